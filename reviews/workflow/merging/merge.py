"""Landing an approved round on the target branch."""

from collections.abc import Callable, Iterator
from textwrap import shorten

from django.utils import timezone

from reviews.errors import Problem
from reviews.evaluator.report import Report
from reviews.evaluator.wording import one_line
from reviews.git.clone import Clone
from reviews.models import Approval, Decision, Feature, Project, State
from reviews.text import listed
from reviews.values import Level, Status, Verdict
from reviews.workflow.features import plan_file, sync
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import MergeJob
from reviews.workflow.jobs.lease import Lease, Stopped
from reviews.workflow.merging import approvals, incoming_pulls, landing, watch
from reviews.workflow.people import accounts, webhooks
from reviews.workflow.rounds import evaluate, viewed
from reviews.workflow.state import transitions
from reviews.workflow.state.approval_rules import Tally
from reviews.workflow.state.table import SystemAction

_CHANGES_NAMED = 20


class _AlreadyThere(Exception):
    """The target has the round's change already."""


def merge(lease: Lease, arguments: MergeJob) -> None:
    project = lease.job.project
    with lease.write():
        if transitions.feature_of(lease.job) is None:
            raise Stopped
        approval = Approval.objects.get(pk=arguments.approval_id)
    with clones.open_clone(project) as clone:

        def make() -> str:
            clones.restore(clone, approval.round)
            commit = _commit(lease, clone, approval)
            if project.tip != approval.round.base:
                _check_again(lease, clone, approval, commit)
            return commit

        try:
            _land(lease, clone, approval, make)
        except incoming_pulls.MergedOtherCommit as other:
            with lease.finish():
                if feature := transitions.feature_of(lease.job):
                    move = SystemAction.NOTICE_MERGE_BY_HAND
                    transitions.apply(feature, move, "found it merged", reason=str(other))
                    webhooks.about_merge(feature)
            return
        except _AlreadyThere:
            with lease.finish():
                if feature := transitions.feature_of(lease.job):
                    watch.note_merged_by_hand(feature, approval.round)
            return
        except approvals.VerdictOutdated as outdated:
            with lease.finish(f"{outdated}, so the round is evaluated again first."):
                _update_verdict(lease, approval, str(outdated))
            return
    with lease.finish():
        _record(project, approval)


def _land(lease: Lease, clone: Clone, approval: Approval, make: Callable[[], str]) -> None:
    """Merge the round's own pull request if it has one, and otherwise land what `make` returns."""
    project, round = lease.job.project, approval.round
    if (pull := incoming_pulls.request_of(lease, clone, approval)) is None:
        landing.land(lease, clone, approval, make)
        return
    message = _message(round.feature, approval, project)
    if project.merge_method == Project.MergeMethod.SQUASH:
        clones.restore(clone, round)
        message = "\n".join([message, *clone.credits(round.base, round.head)])
    incoming_pulls.land(lease, clone, approval, pull, make, message)


def _update_verdict(lease: Lease, approval: Approval, changed: str) -> None:
    """Have the round evaluated again. The approval waits for that."""
    if feature := transitions.feature_of(lease.job):
        note = f"began to evaluate round {approval.round.number} again, before it lands"
        transitions.apply(
            feature, SystemAction.UPDATE_VERDICT, note, reason=f"{changed} since its verdict.",
            job=evaluate.job_for(approval.round),
        )  # fmt: skip


def _record(project: Project, approval: Approval) -> None:
    """Record that the approval has landed."""
    approval.landed_at, approval.branch = timezone.now(), project.branch
    approval.is_moving_branch = False
    approval.save(update_fields=["landed_at", "branch", "is_moving_branch"])
    viewed.note_decision(approval.round, Decision.MERGED)
    feature = transitions.locked(approval.round.feature_id)
    if (pull := feature.open_pull) and not approval.pull:
        pull.note_end(is_merged=True)
    elif feature.source == Feature.Source.PLAN:
        feature.marked_done = approval.evaluation.verdict == Verdict.PASS
        feature.save(update_fields=["marked_done"])
    note = f"merged it into {project.branch} as {approval.commit[:10]}"
    transitions.apply(feature, SystemAction.FINISH_MERGE, note)
    webhooks.about_merge(feature)
    watch.note_own_commit(project, approval.commit)
    sync.refresh(project)


def _commit(lease: Lease, clone: Clone, approval: Approval) -> str:
    """Return the commit that would land the round on the target's tip."""
    project = lease.job.project
    round, tip = approval.round, project.tip
    feature = Feature.objects.get(pk=round.feature_id)
    approvals.require_still_valid(approval)
    if round.base != clone.empty_commit() and not project.origin.merge_base(clone, round.base, tip):
        raise Problem(
            f"{project.branch} no longer shares any history with round {round.number}, so it lacks "
            "the code that the round was judged with. Was the repository emptied or replaced?"
        )
    applied = plan_file.apply(clone, project, round.base, round.head, tip)
    if applied.conflicts:
        with lease.write():
            watch.record_conflicts(round, applied.conflicts, tip)
        raise transitions.NeedsAttention(
            f"Round {round.number} conflicts with {project.branch} in {listed(applied.conflicts)}."
            + _or_resubmit(approval),
            State.NEEDS_ROUND,
        )
    tree = applied.tree
    if feature.source == Feature.Source.PLAN:
        done = approval.evaluation.verdict == Verdict.PASS
        tree = plan_file.with_mark(clone, project, tree, feature, done)
    if tree == clone.tree(tip):
        raise _AlreadyThere
    outcome = f"round {round.number}, {approval.evaluation.verdict}"
    tree = landing.with_progress(clone, tree, f"{feature.text.headline} ({feature}, {outcome})")

    approver, author = accounts.in_git(approval.author), clone.author(round.head)
    message = _message(feature, approval, project)
    signing = project.origin.signing()
    if _is_one_commit(project):
        message = "\n".join([message, *clone.credits(round.base, round.head)])
        return clone.commit(tree, [tip], message, author, approver, signing=signing)
    side = round.head
    # One commit stands in for the round's own if those include some that the target has dropped,
    # which must not come back, or if harnessweb made them and they lack a signature.
    if not clone.is_ancestor(round.base, tip) or (signing and round.head != round.branch_tip):
        summary = "\n".join([feature.text.headline, "", *clone.credits(round.base, round.head)])
        side = clone.commit(applied.tree, [tip], summary, author, approver, signing=signing)
    return clone.commit(tree, [tip, side], message, approver, approver, signing=signing)


def _is_one_commit(project: Project) -> bool:
    """Return whether the round lands as one commit.

    By pull request it always does: a host may rebase, which would drop a merge commit and its mark.
    """
    is_direct = project.landing == Project.LandingMethod.DIRECT
    return project.merge_method == Project.MergeMethod.SQUASH or not is_direct


def _message(feature: Feature, approval: Approval, project: Project) -> str:
    evaluation = approval.evaluation
    assert evaluation.rubric
    report = evaluation.report()
    trailers = [
        ("Feature", feature.ident),
        ("Round", approval.round.number),
        ("Verdict", evaluation.verdict),
        ("Verdict-Basis", evaluation.basis),
        ("Rubric-Version", evaluation.rubric.version),
        ("Waived", ", ".join(_waived_lines(report))),
        *(("Confirmed", change) for change in _confirmed(report)),
        ("Merged-Anyway", "" if evaluation.verdict == Verdict.PASS else approval.anyway),
        ("Merged-Despite", approval.overrides and f"{approval.overrides}: {approval.anyway}"),
        *_credits(approval, project),
    ]
    # Each value is put on one line, so that nobody's text can add a trailer.
    lines = [f"{name}: {' '.join(str(value).split())}" for name, value in trailers if value]
    subject = " ".join(feature.text.headline.split())
    return "\n".join([subject if _is_one_commit(project) else f"Merge: {subject}", "", *lines])


def _credits(approval: Approval, project: Project) -> Iterator[tuple[str, object]]:
    """Yield the trailers that name each approver, and whoever merged it without being one."""
    approvers = Tally(approval.round, project).approvers
    for approver in approvers:
        yield "Approved-by", accounts.in_git(approver)
        # People choose their own names, but cannot take another's account.
        yield "Approver-Account", approver.username
    if approval.author not in approvers:
        yield "Merged-by", accounts.in_git(approval.author)


def _waived_lines(report: Report) -> list[str]:
    """Return the keys of the lines that hold only because a fault was waived."""
    return [
        line.key
        for line, result in report.results
        if result.status is Status.WAIVED and any(f.level is Level.FAULT for f in result.findings)
    ]


def _confirmed(report: Report) -> list[str]:
    """Return a short text for each change that a person has confirmed."""
    groups = report.confirmed
    texts = [shorten(one_line(group), 200, placeholder="…") for group in groups[:_CHANGES_NAMED]]
    return texts + ([f"{more} more"] if (more := len(groups) - len(texts)) else [])


def _check_again(lease: Lease, clone: Clone, approval: Approval, commit: str) -> None:
    """Refuse the merge unless the round still passes on the target as that has become."""
    project, report = lease.job.project, landing.run_commands(lease, clone, approval, commit)
    if report is None:
        return
    moved = f"{project.branch} has moved since round {approval.round.number}"
    if report.verdict is Verdict.FAIL:
        raise transitions.NeedsAttention(
            f"{moved}, and the two together fail. {report.fix_first}{_or_resubmit(approval)}",
            State.NEEDS_ROUND,
        )
    if report.verdict is Verdict.INCOMPLETE:
        raise Problem(
            f"{moved}, and the two together could not be tested. {report.incomplete_reason}"
        )


def _or_resubmit(approval: Approval) -> str:
    if not approval.round.is_submitted:
        return ""
    return f"\nBring {approval.round.branch} up to date and submit it again."
