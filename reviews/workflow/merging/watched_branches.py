"""Watched branches: whatever is pushed to one is submitted."""

import time
from datetime import timedelta
from fnmatch import fnmatchcase

from reviews import limits
from reviews.formats.paths import expand_globs, split_globs
from reviews.git.clone import Clone
from reviews.models import Feature, Project, Upload
from reviews.models.store import from_json
from reviews.workflow.building import submit
from reviews.workflow.incoming import heads, intake
from reviews.workflow.jobs.arguments import SubmitJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import history
from reviews.workflow.state import allowed
from reviews.workflow.state.table import Action


def take_in(lease: Lease, clone: Clone, tips: dict[str, str], passed_over: set[str]) -> None:
    """Submit each watched branch that has moved since it was last taken in.

    Those in `passed_over` come in as pull requests instead.
    """
    project = lease.job.project
    watched = {
        branch: tip
        for branch, tip in tips.items()
        if _is_watched(project, branch) and branch not in passed_over
    }
    moved = [branch for branch, tip in watched.items() if project.taken_tips.get(branch) != tip]
    taken = {branch: tip for branch, tip in watched.items() if branch not in moved}
    due: dict[str, str] = {}
    for branch in moved:
        feature = _feature_of(project, branch)
        is_duplicate = (
            not feature and project.features.filter(current__branch_tip=watched[branch]).exists()
        )
        is_stale = not (feature and feature.current) and _is_old(clone, watched[branch])
        if is_duplicate or is_stale or clone.is_ancestor(watched[branch], project.tip):
            taken[branch] = watched[branch]
        # A branch that is passed over here is looked at again by the next fetch.
        elif len(due) < limits.BRANCHES_A_FETCH and not (
            feature and allowed.why_not(feature, Action.SUBMIT)
        ):
            taken[branch], due[branch] = watched[branch], feature.ident if feature else branch
    if taken != project.taken_tips:
        with lease.write():
            Project.objects.filter(pk=project.pk).update(taken_tips=taken)
            for branch, ident in due.items():
                submit.request(project, None, branch, ident)


def give_up(lease: Lease, reason: str) -> None:
    """Put a failed submit in the history, or have a watched branch that is not at fault retried."""
    arguments = from_json(SubmitJob, lease.job.arguments)
    Upload.objects.filter(job=lease.job).delete()
    project, branch = Project.objects.get(pk=lease.job.project_id), arguments.branch
    feature = project.features.filter(ident=arguments.ident or branch).first()
    is_watched = arguments.user_id is None and branch in project.taken_tips
    may_work_later = project.fetch_error or (feature and allowed.why_not(feature, Action.SUBMIT))
    if lease.job.feature and feature and feature.pull:
        heads.give_up(feature, arguments.commit, reason, bool(may_work_later))
    elif is_watched and may_work_later:
        del project.taken_tips[branch]
        project.save(update_fields=["taken_tips"])
    elif is_watched or feature:
        history.record(feature or project, None, f"could not take in {branch}", reason)


def _is_old(clone: Clone, commit: str) -> bool:
    """Return whether a branch is too old to take in. A new pattern must not fill the inbox."""
    committed = int(clone.git("log", "-1", "--format=%ct", commit).text or 0)
    return time.time() - committed > timedelta(days=limits.WATCH_DAYS).total_seconds()


def _is_watched(project: Project, branch: str) -> bool:
    is_ours = branch == project.branch or branch.startswith(intake.OWN_BRANCHES)
    globs = expand_globs(split_globs(project.watched_branches))
    return not is_ours and any(fnmatchcase(branch, glob) for glob in globs)


def _feature_of(project: Project, branch: str) -> Feature | None:
    """Return the feature that a branch was submitted for, or else whose id its name ends in."""
    features = project.features.filter(removed_from_plan=False)
    return (
        features.filter(current__branch=branch).last()
        or features.filter(ident=branch).first()
        or features.filter(ident=branch.rpartition("/")[2], current=None).first()
    )
