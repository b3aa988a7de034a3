"""What the judge offers in support of its answers, as plain values."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Reproduction:
    """A command that shows a fault, as the harness ran it in a fresh copy of the candidate."""

    command: str
    # The part of the output that shows the fault.
    shows: str
    output: str
    passes_on_base: bool = False
    # If this is set, the fault may be older than the change.
    is_same_on_base: bool = False


@dataclass(frozen=True)
class Citation:
    """A place in the candidate that the judge quoted, and where the quote was found."""

    path: str
    line: int
    quote: str
    # Whether the change touches this file, so that the diff has it.
    is_in_diff: bool = True

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True)
class StepEvidence:
    """The code that carries out one step of the feature, and the tests that check it."""

    step: str
    code: tuple[Citation, ...] = ()
    tests: tuple[Citation, ...] = ()

    @property
    def has_neither(self) -> bool:
        return not (self.code or self.tests)


@dataclass(frozen=True)
class FollowUp:
    """The judge's word on whether one of its earlier findings, or a person's flag, is fixed."""

    # The finding or the flag, as it was put.
    about: str
    is_fixed: bool
    reason: str
    # The flag's number, or None for a finding.
    flag: int | None = None


@dataclass(frozen=True)
class JudgeReview:
    """What the judge said of the change as a whole. It has no say in the verdict."""

    steps: tuple[StepEvidence, ...] = ()
    follow_ups: tuple[FollowUp, ...] = ()

    @classmethod
    def combined(cls, reviews: Iterable["JudgeReview | None"]) -> "JudgeReview":
        """Join the reviews on several lines, which may come from different conversations."""
        given = [review for review in reviews if review]
        follow_ups = {(f.about, f.flag): f for review in given for f in review.follow_ups}
        steps = next((review.steps for review in given if review.steps), ())
        return cls(steps, tuple(follow_ups.values()))
