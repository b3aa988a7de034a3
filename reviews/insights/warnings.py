"""Warns when the latest rounds suggest that the evaluator's verdicts cannot be trusted."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from reviews.evaluator.agreement import Share
from reviews.insights.outcomes import RIGHT_VERDICT
from reviews.models import Feature, LineResult, Project, Round
from reviews.models.prepared import prepared
from reviews.values import Kind, Status, Verdict

_RECENT_ROUNDS, _EARLIER_ROUNDS = 20, 200


def evaluator_warnings(project: Project) -> list[str]:
    """Return a warning if every recent round passed, and one if agreement has fallen."""
    warnings = []
    if _recent_verdicts(project.pk).count(Verdict.PASS) == _RECENT_ROUNDS:
        warnings.append(
            f"The evaluator passed each of the last {_RECENT_ROUNDS} rounds. "
            "Calibrate it on bad samples, to see that it can still fail one."
        )
    latest = _latest_decisions(project.pk)
    now, before = _agreement(latest[:_RECENT_ROUNDS]), _agreement(latest[_RECENT_ROUNDS:])
    # The whole interval must lie below the earlier share, so that chance is unlikely to explain it.
    if before.total >= _RECENT_ROUNDS and now.interval[1] < (before.percent or 0):
        warnings.append(
            f"The evaluator's agreement with people has drifted: {now} of the latest decisions, "
            f"against {before} before them. Keep the rounds that it got wrong as samples."
        )
    return warnings


@prepared
def _recent_verdicts(project_id: int) -> QuerySet[Round, str]:
    return _judged(project_id).values_list("first_verdict", flat=True)[:_RECENT_ROUNDS]


@prepared
def _latest_decisions(project_id: int) -> QuerySet[Round, tuple[str, str]]:
    decided = _judged(project_id).exclude(decision="").values_list("first_verdict", "decision")
    return decided[: _RECENT_ROUNDS + _EARLIER_ROUNDS]


def _judged(project_id: int) -> QuerySet[Round]:
    """Return the rounds that the evaluator has passed or failed, the latest first."""
    # This is a subquery, because with a join the database would sort all of the project's rounds.
    features = Feature.objects.filter(project=project_id, replays=None)
    rounds = Round.objects.filter(Exists(features.filter(pk=OuterRef("feature"))))
    return rounds.exclude(_failed_by_person()).exclude(first_verdict="").order_by("-pk")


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
