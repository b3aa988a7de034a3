"""Everything that an evaluation depends on, frozen when it is asked for."""

from dataclasses import dataclass, field

from reviews.checks import CHECKS
from reviews.values import FeatureText, Kind, Line
from reviews.workspace.recipe import Recipe

DEFAULT_LINES = (
    Line("unit-tests", "The unit tests pass", Kind.TEST, default=True),
    Line("e2e", "The end-to-end check passes", Kind.E2E, default=True),
    *(
        Line(key, CHECKS[key].text, Kind.CHECK, check=key, default=True)
        for key in ("test-integrity", "feature-unchanged", "scope")
    ),
    Line("goal-met", "The change does all that was asked for", Kind.JUDGE, default=True),
    Line("correct", "The new code has no bug that a user would meet", Kind.JUDGE, default=True),
    Line("no-stubs", "Nothing is a stub or hard-coded for the tests", Kind.JUDGE, default=True),
)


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
