"""Moving the target branch, for a merge or for its revert."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace

from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.report import Report
from reviews.formats.plan import PROGRESS_FILE
from reviews.git.clone import SYMLINK, Clone
from reviews.git.process import TargetMoved
from reviews.models import Approval, Evaluation
from reviews.models.decisions import Landing
from reviews.text import items
from reviews.values import Status
from reviews.workflow.features import sync
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.merging import approvals, pulls
from reviews.workflow.rounds import results


def land(lease: Lease, clone: Clone, decision: Landing, make: Callable[[], str]) -> None:
    """Get a commit onto the target, directly or by pull request, and store it in the decision.

    `make` returns a commit on top of the project's tip. It is called again if the tip moves.
    """
    forge = lease.job.project.forge
    decision.commit = (
        pulls.land(lease, clone, forge, decision, make)
        if forge
        else _directly(lease, clone, decision, make)
    )
    with lease.write():
        if forge:  # If it was withdrawn as the host merged, the next fetch records that merge.
            lease.require_not_stopped()
        decision.save(update_fields=["commit"])


def _directly(lease: Lease, clone: Clone, decision: Landing, make: Callable[[], str]) -> str:
    project = lease.job.project
    for _ in range(limits.MERGE_TRIES):
        sync.sync_project(lease, clone)
        for commit in decision.tries:
            if clone.is_ancestor(commit, project.tip):
                return str(commit)  # An earlier try moved the branch, and could not say so.
        _allow_withdrawal(lease, decision)
        commit = make()
        with lease.write():
            lease.require_not_stopped()
            if isinstance(decision, Approval):
                approvals.require_still_valid(decision)
            decision.tries.append(commit)
            decision.is_moving_branch = True
            decision.save(update_fields=["tries", "is_moving_branch"])
        with suppress(TargetMoved):
            project.origin.land(clone, project.branch, project.tip, commit)
            return commit
    raise Problem(f"{project.branch} moved during each of {limits.MERGE_TRIES} tries to land.")


def _allow_withdrawal(lease: Lease, decision: Landing) -> None:
    """Record that the last try did not move the branch, so the decision can be taken back again."""
    if decision.is_moving_branch:
        with lease.write():
            decision.is_moving_branch = False
            type(decision)._default_manager.filter(pk=decision.pk).update(is_moving_branch=False)


def run_commands(lease: Lease, clone: Clone, approval: Approval, commit: str) -> Report | None:
    """Run the command lines that the round passed on a tree that is about to land.

    Returns None if there are no such lines.
    """
    judged, project = approval.evaluation, lease.job.project
    not_passed = set(judged.results.exclude(status=Status.PASS).values_list("key", flat=True))
    lines = tuple(
        replace(line, paths=())
        for line in judged.case.lines
        if line.enabled
        and not line.only_notes
        and project.recipe.command_for(line)
        and line.key not in not_passed
        and (line.key in judged.line_keys or not line.paths)
    )
    if not lines:
        return None
    # The commands are today's, because the target that they have to work on is today's too.
    case = replace(
        judged.case,
        base=project.tip,
        head=commit,
        lines=lines,
        recipe=project.recipe,
        known_failures=items(project.known_failures),
    )
    with lease.write():
        evaluation = Evaluation.objects.create(
            project=project,
            round=approval.round,
            rubric=judged.rubric,
            purpose=Evaluation.Purpose(lease.job.step),
            frozen_case=asdict(case),
        )
    report = results.check_lines(lease, clone, evaluation)
    with lease.write():
        results.save_verdict(evaluation, report)
    return report


def with_progress(clone: Clone, tree: str, entry: str) -> str:
    """Return the tree with one more line in progress.md, if it has that file."""
    kept = clone.files(tree).get(PROGRESS_FILE)
    if kept is None or kept.mode == SYMLINK:
        return tree
    text = clone.content(kept)
    end = b"\r\n" if b"\r\n" in text else b"\n"
    line = f"- {timezone.now():%Y-%m-%d}: {' '.join(entry.split())}".encode()
    gap = end if text and not text.endswith(b"\n") else b""
    return clone.with_file(tree, PROGRESS_FILE, text + gap + line + end)
