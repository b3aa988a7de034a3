"""Gathers what the judge has to follow up in a round: its earlier findings, and the open flags."""

from reviews import limits
from reviews.agents.earlier import EarlierReview, Objection
from reviews.models import Evaluation, Round, Thread
from reviews.values import CRITICAL, JUDGED, Finding, Level, Line, Status

_UNANSWERED = (Status.ERROR, Status.NOT_RUN)


def review_before(round: Round, lines: tuple[Line, ...]) -> EarlierReview:
    older = Thread.open_flags_on(round.feature).filter(round__number__lt=round.number)
    flags = tuple(
        Objection(f.number, f.path, f.text, f.quote) for f in older[: limits.FLAGS_JUDGED]
    )
    if (evaluation := _last_judged_before(round)) is None:
        return EarlierReview(flags=flags)
    # A line that has been reworded or removed no longer asks for what was found under it.
    unchanged = {line.key for line in evaluation.case.lines if line in lines}
    noting = [line.key for line in evaluation.case.lines if line.only_notes]
    results = evaluation.results.exclude(key__in=noting)
    findings: list[tuple[str, Finding]] = [
        (result.key, row.value())
        for result in results.order_by("pk").prefetch_related("findings")
        for row in result.findings.all()
        if row.topic == CRITICAL or (row.topic == JUDGED and result.key in unchanged)
        if not (row.level == Level.NOTE and row.second_look)  # That was refuted.
    ]
    findings.sort(key=lambda pair: list(Level).index(pair[1].level))
    head = evaluation.case.head if evaluation.case.base == round.base else ""
    return EarlierReview(True, tuple(findings[: limits.EARLIER_FINDINGS]), flags, head)


def _last_judged_before(round: Round) -> Evaluation | None:
    """Return the evaluation of the latest round that this one goes on from and the judge read.

    It counts only if it was for the feature's text as that is now.
    """
    rounds = {each.number: each for each in round.feature.rounds.select_related("evaluation")}
    earlier = rounds.get(round.earlier)
    while earlier:
        if evaluation := earlier.evaluation:
            lines = evaluation.case.lines
            judged = [line.key for line in lines if line.kind.asks_judge and not line.only_notes]
            if evaluation.results.filter(key__in=judged).exclude(status__in=_UNANSWERED).exists():
                return evaluation if evaluation.case.feature == round.feature.text else None
        earlier = rounds.get(earlier.earlier)
    return None
