"""Signs, in the latest rounds, that the evaluator has stopped earning trust."""

from django.db.models import Exists, OuterRef

from reviews.evaluator.agreement import Share
from reviews.insights.outcomes import RIGHT_VERDICT, failed_by_person
from reviews.models import Project, Round
from reviews.values import Verdict

_LATELY, _BEFORE = 20, 200


def doubts(project: Project) -> list[str]:
    # With a join, the database would sort all of the project's rounds to find the latest few.
    is_counted = Exists(project.features.filter(pk=OuterRef("feature"), replays=None))
    rounds = Round.objects.filter(is_counted).exclude(failed_by_person())
    judged = rounds.exclude(first_verdict="").order_by("-pk")
    found = []
    if list(judged.values_list("first_verdict", flat=True)[:_LATELY]) == [Verdict.PASS] * _LATELY:
        found.append(
            f"The evaluator passed each of the last {_LATELY} rounds. "
            "Calibrate it on bad samples, to see that it can still fail one."
        )
    decided = judged.exclude(decision="").values_list("first_verdict", "decision")
    agreed = [verdict == RIGHT_VERDICT[said] for verdict, said in decided[: _LATELY + _BEFORE]]
    now, before = (Share(sum(part), len(part)) for part in (agreed[:_LATELY], agreed[_LATELY:]))
    # Only a fall that chance is unlikely to explain.
    if before.total >= _LATELY and now.interval[1] < (before.percent or 0):
        found.append(
            f"The evaluator's agreement with people has drifted: {now} of the latest decisions, "
            f"against {before} before them. Keep the rounds that it got wrong as samples."
        )
    return found
