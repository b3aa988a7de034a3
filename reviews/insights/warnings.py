"""Warns when the latest rounds suggest that the evaluator's verdicts cannot be trusted."""

from django.db.models import Exists, OuterRef, Q

from reviews.evaluator.agreement import Share
from reviews.insights.outcomes import RIGHT_VERDICT
from reviews.models import LineResult, Project, Round
from reviews.values import Kind, Status, Verdict

_RECENT_ROUNDS, _EARLIER_ROUNDS = 20, 200


def evaluator_warnings(project: Project) -> list[str]:
    """Return a warning if every recent round passed, and one if agreement has fallen."""
    # This is a subquery, because with a join the database would sort all of the project's rounds.
    is_counted = Exists(project.features.filter(pk=OuterRef("feature"), replays=None))
    rounds = Round.objects.filter(is_counted).exclude(_failed_by_person())
    judged = rounds.exclude(first_verdict="").order_by("-pk")
    warnings = []
    recent = list(judged.values_list("first_verdict", flat=True)[:_RECENT_ROUNDS])
    if recent.count(Verdict.PASS) == _RECENT_ROUNDS:
        warnings.append(
            f"The evaluator passed each of the last {_RECENT_ROUNDS} rounds. "
            "Calibrate it on bad samples, to see that it can still fail one."
        )
    decided = judged.exclude(decision="").values_list("first_verdict", "decision")
    latest = list(decided[: _RECENT_ROUNDS + _EARLIER_ROUNDS])
    now, before = _agreement(latest[:_RECENT_ROUNDS]), _agreement(latest[_RECENT_ROUNDS:])
    # The whole interval must lie below the earlier share, so that chance is unlikely to explain it.
    if before.total >= _RECENT_ROUNDS and now.interval[1] < (before.percent or 0):
        warnings.append(
            f"The evaluator's agreement with people has drifted: {now} of the latest decisions, "
            f"against {before} before them. Keep the rounds that it got wrong as samples."
        )
    return warnings


def _failed_by_person() -> Q:
    """Match the rounds whose first verdict is a fail that a person gave, on a line of their own.

    Such a verdict says nothing about the evaluator.
    """
    answers = LineResult.objects.filter(
        evaluation=OuterRef("first_evaluation"), checker=Kind.PERSON, status=Status.FAIL
    )
    return Q(first_verdict=Verdict.FAIL) & Q(Exists(answers))


def _agreement(decided: list[tuple[str, str]]) -> Share:
    agreed = sum(1 for verdict, decision in decided if verdict == RIGHT_VERDICT[decision])
    return Share(agreed, len(decided))
