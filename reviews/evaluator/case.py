"""Everything that an evaluation depends on, frozen when it is asked for."""

import hashlib
from dataclasses import dataclass, field

from reviews.agents.earlier import EarlierReview
from reviews.agents.session import JUDGE_REPLY, unusual_effort
from reviews.checks.size import changed_lines
from reviews.formats import paths
from reviews.git.change import Change
from reviews.values import FeatureText, Line, ToolCall, fingerprint
from reviews.workspace.recipe import Recipe


@dataclass(frozen=True)
class JudgeScope:
    """Limits the judge to the changes that meet any one of these rules. With none, it gets all."""

    paths: tuple[str, ...] = ()
    least_lines: int | None = None
    percent: int | None = None
    # Decides whether the change is among the `percent`. It is fixed for each feature, so that a
    # new round or a second evaluation cannot change the answer.
    seed: str = ""

    def skip_reason(self, change: Change) -> str:
        """Return why the judge is not asked about this change, or an empty string if it is."""
        rules = []
        if self.paths:
            rules.append((touches(change, self.paths), "touches no risky path"))
        if self.least_lines:
            is_large = changed_lines(change) >= self.least_lines
            rules.append((is_large, f"has fewer than {self.least_lines:,} lines"))
        if self.percent is not None:
            draw = int.from_bytes(hashlib.sha256(self.seed.encode()).digest()[:4]) % 100
            rules.append((draw < self.percent, f"is not in the {self.percent}% that are sampled"))
        if not rules or any(is_met for is_met, _ in rules):
            return ""
        return f"the project spares the judge a change that {' and '.join(w for _, w in rules)}"


def touches(change: Change, globs: tuple[str, ...]) -> bool:
    matches = paths.matcher(globs)
    return any(matches(path) for file in change.files for path in file.paths)


@dataclass(frozen=True)
class Case:
    base: str
    head: str
    lines: tuple[Line, ...]
    recipe: Recipe
    feature: FeatureText | None = None
    notes: str = ""
    judge_model: str = ""
    # A static evaluation runs no command and calls no model.
    static: bool = False
    # The fingerprints of waived findings, by line.
    waived: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # People's answers to the lines that a person checks, by line.
    answers: dict[str, bool] = field(default_factory=dict)
    known_failures: tuple[str, ...] = ()
    trajectory: tuple[ToolCall, ...] | None = None
    judge_scope: JudgeScope = JudgeScope()
    instructions: str = ""
    # A sample is judged by the SPEC.md and the rules in its own base, and not the target's.
    is_sample: bool = False
    # Counts the times that a calibration asks the judge. Answers are not reused between draws.
    draw: int = 1
    judge_effort: str = JUDGE_REPLY.effort
    earlier: EarlierReview = field(default_factory=EarlierReview)
    # The path that the project names for its plan, if it names one.
    plan_file: str = ""

    @property
    def judge(self) -> str:
        """A hash of the judge's model, instructions and effort, which finds its calibrations."""
        return fingerprint(self.judge_model, self.instructions, *unusual_effort(self.judge_effort))
