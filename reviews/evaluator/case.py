"""Everything that an evaluation depends on, frozen when it is asked for."""

import hashlib
from dataclasses import dataclass, field

from reviews.checks.size import changed_lines
from reviews.formats import paths
from reviews.git.change import Change
from reviews.values import FeatureText, Line, ToolCall, fingerprint
from reviews.workspace.recipe import Recipe


@dataclass(frozen=True)
class JudgeScope:
    """Which changes are worth the judge's cost: all, or those that meet any rule given."""

    paths: tuple[str, ...] = ()
    least_lines: int | None = None
    percent: int | None = None
    # Decides the sample, so that neither a new round nor a second look can draw again.
    seed: str = ""

    def skip_reason(self, change: Change) -> str:
        """Why this change is not judged, or nothing if it is."""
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
    # Execute nothing and call no model.
    static: bool = False
    # The fingerprints of waived findings, by line.
    waived: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # What people said of the lines that are theirs to check.
    answers: dict[str, bool] = field(default_factory=dict)
    known_failures: tuple[str, ...] = ()
    trajectory: tuple[ToolCall, ...] | None = None
    judge_scope: JudgeScope = JudgeScope()
    instructions: str = ""
    # A sample is judged by the SPEC.md that it had, and not by today's.
    is_sample: bool = False
    # Another number has the judge asked anew, to see whether it says the same.
    draw: int = 1

    @property
    def judge(self) -> str:
        """Names the judge that a calibration vouches for."""
        return fingerprint(self.judge_model, self.instructions)
