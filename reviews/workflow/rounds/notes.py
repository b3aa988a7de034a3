"""Checks the lines that only add notes. They come after the verdict, so that it never waits."""

from reviews.evaluator.checkers import only_notes
from reviews.git.clone import Clone
from reviews.models import Evaluation, Feature, State
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import AddNotesJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.jobs.transcript import Recorder
from reviews.workflow.rounds import results


def request(feature: Feature, evaluation: Evaluation) -> None:
    """Queue the evaluation's notes, unless the generator's next build is going to add them."""
    if _lacks_notes(evaluation) and not feature.is_at_work:
        assert evaluation.round
        job, number = AddNotesJob(evaluation.pk), evaluation.round.number
        queue.enqueue(job, feature.project, feature, round_number=number)


def add(lease: Lease, arguments: AddNotesJob) -> None:
    up_for_review = Feature.objects.filter(current__evaluation=arguments.evaluation_id)
    if feature := up_for_review.exclude(state=State.CLOSED).first():
        recorder = Recorder(lease)
        with clones.open_clone(lease.job.project) as clone:
            add_to_current_round(lease, clone, feature, recorder)
        recorder.flush()
    with lease.finish():
        pass


def add_to_current_round(
    lease: Lease, clone: Clone, feature: Feature, recorder: Recorder | None = None
) -> None:
    """Check the lines that only add notes, if the current round's verdict still lacks any."""
    round = feature.current
    if round and round.evaluation and round.verdict and _lacks_notes(round.evaluation):
        clones.restore(clone, round)
        results.add_notes(lease, clone, round.evaluation, recorder)


def _lacks_notes(evaluation: Evaluation) -> bool:
    keys = [line.key for line in evaluation.lines if only_notes(line)]
    return evaluation.results.filter(key__in=keys).count() < len(keys)
