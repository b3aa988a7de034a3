"""What was held against a feature's earlier rounds, for the judge to follow up."""

from dataclasses import dataclass

from reviews.values import CRITICAL, Finding


@dataclass(frozen=True)
class Objection:
    """A reviewer's flag."""

    number: int
    place: str
    text: str
    quote: str


@dataclass(frozen=True)
class EarlierReview:
    # Whether the judge has read an earlier round. If so, it adds no new notes.
    was_judged: bool = False
    # What it found there, each with the key of its line.
    findings: tuple[tuple[str, Finding], ...] = ()
    # The flags on earlier rounds that are still open.
    flags: tuple[Objection, ...] = ()
    # The head of the round that it read, if that had the same base as this one.
    head: str = ""

    def findings_for(self, line_key: str) -> list[Finding]:
        """Return the findings on which a line's result can depend."""
        return [each for key, each in self.findings if key == line_key or each.topic == CRITICAL]
