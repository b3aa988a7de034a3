"""Landing an approved round on the target branch."""

from django.utils import timezone

from reviews.errors import Problem
from reviews.formats.plan import PLAN_FILE
from reviews.git.clone import Clone, Person
from reviews.models import Approval, Decision, Feature, Project, Remedy, State
from reviews.values import Status, Verdict, listed
from reviews.workflow.features import plan_file, sync
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import MergeJob
from reviews.workflow.jobs.lease import Lease, Stopped
from reviews.workflow.merging import landing, watch
from reviews.workflow.people import history
from reviews.workflow.rounds import evaluate, viewed
from reviews.workflow.state import scheduler, transitions


class _AlreadyThere(Exception):
    pass


def merge(lease: Lease, arguments: MergeJob) -> None:
    project = lease.job.project
    with lease.write():
        feature = transitions.feature_of(lease.job)
        if feature is None:
            raise Stopped
        feature.state = State.MERGING
        feature.save()
        approval = Approval.objects.get(pk=arguments.approval_id)
    with clones.open_clone(project) as clone:

        def make() -> str:
            clones.restore(clone, approval.round)
            commit = _commit(clone, project, approval)
            if project.tip != approval.round.base:
                _check_again(lease, clone, approval, commit)
            return commit

        try:
            landing.land(lease, clone, approval, make)
        except _AlreadyThere:
            with lease.finish():
                if feature := transitions.feature_of(lease.job):
                    watch.note_merged_by_hand(feature, approval.round)
            return
    with lease.finish():
        approval.landed_at = timezone.now()
        approval.save(update_fields=["landed_at"])
        viewed.note_decision(approval.round, Decision.MERGED)
        history.record(feature, None, f"merged it into {project.branch} as {approval.commit[:10]}")
        transitions.move(transitions.locked(feature.pk), State.MERGED)
        Project.objects.filter(pk=project.pk, watched_tip=project.tip).update(
            watched_tip=approval.commit
        )
        sync.refresh(project)
        scheduler.advance(project)


def _commit(clone: Clone, project: Project, approval: Approval) -> str:
    round, tip = approval.round, project.tip
    feature = Feature.objects.get(pk=round.feature_id)
    evaluate.require_fresh(approval)
    applied = plan_file.apply(clone, round.base, round.head, tip)
    if applied.conflicts:
        raise transitions.NeedsAttention(
            f"Round {round.number} conflicts with {project.branch} in {listed(applied.conflicts)}."
            + _or_resubmit(approval),
            Remedy.BUILD,
        )
    tree = applied.tree
    if feature.source == Feature.Source.PLAN:
        marked = plan_file.marked(
            clone, tip, feature, done=approval.evaluation.verdict == Verdict.PASS
        )
        tree = clone.with_file(tree, PLAN_FILE, marked)
    if tree == clone.tree(tip):
        raise _AlreadyThere
    outcome = f"round {round.number}, {approval.evaluation.verdict}"
    tree = landing.with_progress(clone, tree, f"{feature.text.headline} ({feature}, {outcome})")

    approver, author = landing.person(approval.author), clone.author(round.head)
    message = _message(feature, approval, approver, project)
    if _is_one_commit(project):
        return clone.commit(tree, [tip], message, author, approver)
    side = round.head
    if not clone.is_ancestor(round.base, tip):
        # The round's history holds commits that the target has dropped. They must not come back.
        side = clone.commit(applied.tree, [tip], feature.text.headline, author, approver)
    return clone.commit(tree, [tip, side], message, approver, approver)


def _is_one_commit(project: Project) -> bool:
    """A host may be told to rebase, which would drop a merge commit and the mark with it."""
    is_direct = project.landing == Project.LandingMethod.DIRECT
    return project.merge_method == Project.MergeMethod.SQUASH or not is_direct


def _message(feature: Feature, approval: Approval, approver: Person, project: Project) -> str:
    evaluation = approval.evaluation
    assert evaluation.rubric
    trailers = {
        "Feature": feature.ident,
        "Round": approval.round.number,
        "Verdict": evaluation.verdict,
        "Rubric-Version": evaluation.rubric.version,
        "Waived": ", ".join(r.key for r in evaluation.results.filter(status=Status.WAIVED)),
        "Merged-Anyway": approval.anyway,
        "Approved-by": approver,
        # People choose their own names, but cannot take another's account.
        "Approver-Account": approval.author.username,
    }
    # On one line each, so that nobody's text can add a trailer.
    lines = [f"{name}: {' '.join(str(value).split())}" for name, value in trailers.items() if value]
    subject = " ".join(feature.text.headline.split())
    return "\n".join([subject if _is_one_commit(project) else f"Merge: {subject}", "", *lines])


def _check_again(lease: Lease, clone: Clone, approval: Approval, commit: str) -> None:
    project, report = lease.job.project, landing.run_commands(lease, clone, approval, commit)
    if report is None:
        return
    moved = f"{project.branch} has moved since round {approval.round.number}"
    if report.verdict is Verdict.FAIL:
        raise transitions.NeedsAttention(
            f"{moved}, and the two together fail. {report.fix_first}{_or_resubmit(approval)}",
            Remedy.BUILD,
        )
    if report.verdict is Verdict.INCOMPLETE:
        raise Problem(
            f"{moved}, and the two together could not be tested. {report.incomplete_reason}"
        )


def _or_resubmit(approval: Approval) -> str:
    if not approval.round.is_submitted:
        return ""
    return f"\nBring {approval.round.branch} up to date and submit it again."
