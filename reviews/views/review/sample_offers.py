"""What the review page offers so that a round can become a sample for testing the rubric."""

from dataclasses import dataclass
from functools import cached_property

from reviews.models import Decision, Evaluation, Round, Sample
from reviews.values import Level, Status, Verdict
from reviews.views.review.context import ReviewContext
from reviews.views.review.findings import Findings, ShownLine


@dataclass
class SampleOffers:
    review: ReviewContext

    @property
    def sample(self) -> Sample | None:
        return next((_sample(r) for r in self.review.rounds if r == self.review.round), None)

    @property
    def missed(self) -> Round | None:
        """This round or the one before, if it passed, was sent back, and is no bad sample yet."""
        shown = self.review.round
        if shown is None or self.review.feature.is_over:
            return None
        near = (
            r for r in reversed(self.review.rounds) if r.number in (shown.number, shown.earlier)
        )
        sent_back = (r for r in near if r.decision == Decision.SENT_BACK)
        round = next((r for r in sent_back if r.verdict == Verdict.PASS), None)
        return round if round and not _is_kept(round, Verdict.FAIL) else None

    @property
    def missed_was_cut_down(self) -> bool:
        """Whether a part of that round was dropped, as opposed to changes being requested."""
        drops = (each for each in self.review.rounds if each.maker == Round.Maker.DROP)
        return any(self.missed and drop.earlier == self.missed.number for drop in drops)

    @property
    def was_wrongly_blocked(self) -> bool:
        """Whether the round passes only by a waiver, and is not yet a sample of good work."""
        round, sample = self.review.round, self.sample
        if not round or round.verdict != Verdict.PASS or round.decision == Decision.SENT_BACK:
            return False
        groups = self.review.findings.groups if self.review.findings else []
        is_waived = any(shown.waiver and shown.level is Level.FAULT for shown in groups)
        return is_waived and not (sample and sample.expect == Verdict.PASS)

    @property
    def judge_is_untested(self) -> bool:
        evaluation = self.review.evaluation
        judged = (ln.result for ln in self.review.lines if ln.line.kind.asks_judge and ln.result)
        if not evaluation or all(row.status in (Status.NOT_RUN, Status.ERROR) for row in judged):
            return False
        tested = self.review.feature.project.calibrations.filter(judge=evaluation.case.judge)
        return not tested.exclude(finished_at=None).exists()

    @cached_property
    def hindsight(self) -> Evaluation | None:
        """The latest evaluation of an old round under a newer rubric, which changed nothing."""
        if not self.review.round or self.review.can_drop:
            return None
        again = self.review.round.evaluations.filter(purpose=Evaluation.Purpose.HINDSIGHT)
        return again.select_related("rubric").order_by("pk").last()

    @property
    def hindsight_lines(self) -> list[ShownLine]:
        return Findings(self.hindsight).lines if self.hindsight else []


def _sample(round: Round) -> Sample | None:
    return getattr(round, "sample", None)


def _is_kept(round: Round, expect: Verdict) -> bool:
    sample = _sample(round)
    return sample is not None and sample.expect == expect
