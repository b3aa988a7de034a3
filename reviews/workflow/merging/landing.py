"""Moving the target branch, for a merge or for its revert."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace

from django.contrib.auth.models import User
from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.report import Report
from reviews.formats.plan import PROGRESS_FILE
from reviews.git.clone import SYMLINK, Clone, Person
from reviews.git.origin import TargetMoved
from reviews.models import Approval, Evaluation
from reviews.models.decisions import Landing
from reviews.models.projects import items
from reviews.values import Status
from reviews.workflow.features import sync
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.merging import pulls
from reviews.workflow.rounds import results


def land(lease: Lease, clone: Clone, decision: Landing, make: Callable[[], str]) -> None:
    """`make` gives a commit on the project's tip, and is asked again if that moves."""
    forge = lease.job.project.forge
    decision.commit = (
        pulls.land(lease, clone, forge, decision, make)
        if forge
        else _directly(lease, clone, decision, make)
    )
    with lease.write():
        if forge:  # If it was taken back too late, the next fetch finds it merged by hand.
            lease.require_not_stopped()
        decision.save(update_fields=["commit"])


def _directly(lease: Lease, clone: Clone, decision: Landing, make: Callable[[], str]) -> str:
    project = lease.job.project
    for _ in range(limits.MERGE_TRIES):
        sync.sync_project(lease, clone)
        for commit in decision.tries:
            if clone.is_ancestor(commit, project.tip):
                return str(commit)  # An earlier try moved the branch, and could not say so.
        commit = make()
        with lease.write():
            lease.require_not_stopped()
            decision.tries.append(commit)
            decision.save(update_fields=["tries"])
        with suppress(TargetMoved):
            project.origin.land(clone, project.branch, project.tip, commit)
            return commit
    raise Problem(f"{project.branch} moved during each of {limits.MERGE_TRIES} tries to land.")


def run_commands(lease: Lease, clone: Clone, approval: Approval, commit: str) -> Report | None:
    """Test a tree that nobody has tested, on the command lines that the round passed."""
    judged, project = approval.evaluation, lease.job.project
    excused = set(judged.results.exclude(status=Status.PASS).values_list("key", flat=True))
    lines = tuple(
        replace(line, paths=())
        for line in judged.case.lines
        if line.enabled
        and project.recipe.command_for(line)
        and line.key not in excused
        and (line.key in judged.line_keys or not line.paths)
    )
    if not lines:
        return None
    # Today's commands, since the target that they were written for is today's.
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
        results.conclude(evaluation, report)
    return report


def with_progress(clone: Clone, tree: str, entry: str) -> str:
    """One more line in progress.md, where the project keeps one."""
    kept = clone.files(tree).get(PROGRESS_FILE)
    if kept is None or kept.mode == SYMLINK:
        return tree
    text = clone.content(kept)
    end = b"\r\n" if b"\r\n" in text else b"\n"
    line = f"- {timezone.now():%Y-%m-%d}: {' '.join(entry.split())}".encode()
    gap = end * (bool(text) and not text.endswith(b"\n"))
    return clone.with_file(tree, PROGRESS_FILE, text + gap + line + end)


def person(user: User) -> Person:
    return Person(user.get_full_name() or user.username, user.email or f"{user.username}@localhost")
