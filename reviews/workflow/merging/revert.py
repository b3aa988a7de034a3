"""Taking a merge back with a new commit. The feature then waits to be reworked."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from reviews.errors import Problem
from reviews.git.clone import Clone
from reviews.models import Approval, Decision, Feature, Project, Revert, State
from reviews.text import listed
from reviews.values import Verdict
from reviews.workflow.features import plan_file, sync
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import RevertJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.merging import landing
from reviews.workflow.people import accounts, history
from reviews.workflow.people.history import clean_text
from reviews.workflow.rounds import threads, viewed
from reviews.workflow.state import allowed, transitions
from reviews.workflow.state.table import Action, SystemAction


@transaction.atomic
def request(feature: Feature, number: int, by: User, reason: str) -> None:
    """Queue the revert of a merge, or another try at one that failed."""
    feature = transitions.locked(feature.pk)
    allowed.current_round(feature, number)
    if feature.state == State.REVERTING:
        history.record(feature, by, "also asked for the merge to be reverted", reason)
        return
    allowed.require(feature, Action.REVERT)
    if revert := Revert.pending_on(feature):
        note = "had the revert tried again"
    else:
        approval = Approval.landed_on(feature)
        assert approval
        revert = approval.reverts.create(author=by, reason=clean_text(reason))
        note = "asked for the merge to be reverted"
    transitions.apply(feature, Action.REVERT, note, by=by, words=reason, job=RevertJob(revert.pk))


def revert(lease: Lease, arguments: RevertJob) -> None:
    project, decision = lease.job.project, Revert.objects.get(pk=arguments.revert_id)
    approval = decision.approval
    with clones.open_clone(project) as clone:

        def make() -> str:
            commit = _commit(clone, project, decision)
            if project.tip != approval.commit:
                _check(lease, clone, approval, commit)
            return commit

        landing.land(lease, clone, decision, make)
    with lease.finish():
        Approval.objects.filter(pk=approval.pk).update(undone_at=timezone.now())
        viewed.note_decision(approval.round, Decision.SENT_BACK)
        feature = transitions.locked(approval.round.feature_id)
        if feature.marked_done:
            feature.marked_done = False
            feature.save(update_fields=["marked_done"])
        flag = threads.store(approval.round, decision.author, decision.reason)
        note = f"reverted the merge, and opened the reason as flag {flag.number}"
        reason = f"Its merge was reverted by {decision.commit[:10]}."
        transitions.apply(feature, SystemAction.FINISH_REVERT, note, reason=reason)
        sync.refresh(project)


def _commit(clone: Clone, project: Project, decision: Revert) -> str:
    merged, feature = decision.approval.commit, decision.approval.round.feature
    if not clone.is_ancestor(merged, project.tip):
        raise Problem(f"{project.branch} no longer has the commit {merged[:10]}.")
    before = clone.git("rev-parse", f"{merged}^").text
    undone = plan_file.apply(clone, project, merged, before, project.tip)
    if undone.conflicts:
        raise Problem(f"Later commits have changed the same lines of {listed(undone.conflicts)}.")
    tree = undone.tree
    if feature.source == Feature.Source.PLAN and not feature.removed_from_plan:
        tree = plan_file.with_mark(clone, project, tree, feature, done=False)
    tree = landing.with_progress(clone, tree, f"Reverted {feature}: {decision.reason}")
    author = accounts.in_git(decision.author)
    subject, ident = (" ".join(text.split()) for text in (feature.text.headline, feature.ident))
    message = (
        f"Revert: {subject}\n\n{decision.reason}\n\nThis reverts commit {merged}.\n\n"
        f"Feature: {ident}"
    )
    return clone.commit(
        tree, [project.tip], message, author, author, signing=project.origin.signing()
    )


def _check(lease: Lease, clone: Clone, approval: Approval, commit: str) -> None:
    report = landing.run_commands(lease, clone, approval, commit)
    if report and report.verdict is not Verdict.PASS:
        raise Problem(
            f"{lease.job.project.branch} has moved on, and does not pass without it. "
            f"{report.fix_first or report.incomplete_reason}"
        )
