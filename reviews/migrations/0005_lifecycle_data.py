"""Gives each feature the state that names what it was doing, and fills in the new fields."""

from typing import Any

from django.db import migrations
from django.db.models import F

_BY_REMEDY = {"build": "needs_round", "evaluate": "needs_verdict", "merge": "merge_failed"}
_BY_STEP = {"drop": "dropping", "move": "moving", "merge": "merging", "revert": "reverting"}
_WITH_AN_APPROVAL = ("evaluating", "paused", "moving", "approved", "merging", "merge_failed")
_NO_REASON = "It was approved before harnessweb asked for a reason."


def _state_of(feature: Any) -> str:
    job = feature.job
    if feature.wanted and feature.state in ("planned", "needs_attention"):
        return "queued" if feature.state == "planned" else "requeued"
    if feature.state == "needs_attention":
        return _BY_REMEDY.get(feature.remedy, "needs_round")
    if job is None:
        return "revert_failed" if feature.remedy == "revert" else str(feature.state)
    if job.status == "paused":
        return "paused"
    if job.step == "build" and job.pause_requested:
        return "pausing" if job.status == "running" else "paused"
    return _BY_STEP.get(job.step, feature.state)


def _features(apps: Any) -> None:
    features, jobs = (apps.get_model("reviews", name).objects for name in ("Feature", "Job"))
    for feature in features.select_related("job"):
        state = _state_of(feature)
        if state == feature.state:
            continue
        changes = {"state": state, "queued_by_person": feature.wanted and not feature.run_id}
        if state == "paused":
            jobs.filter(pk=feature.job_id, status="queued").update(status="paused")
            jobs.filter(pk=feature.job_id).update(pause_requested=True)
            changes["reason"] = feature.job.message
        features.filter(pk=feature.pk).update(**changes)
    # A run's pause used to mark all of its jobs, though only these kinds heed it at once.
    others = jobs.filter(finished_at=None).exclude(step__in=["build", "final"])
    others.exclude(status="paused").update(pause_requested=False)
    # A move named the approval that it carried. Any other on its round had lapsed.
    approvals = apps.get_model("reviews.Approval").objects
    for feature in features.filter(state="moving").select_related("job"):
        carried = feature.job.arguments.get("approval_id") or 0
        approvals.filter(round=feature.current_id, landed_at=None).exclude(pk=carried).delete()
    jobs.filter(step="move").update(arguments={})


def _approvals(apps: Any) -> None:
    approvals, flags = (apps.get_model("reviews", name).objects for name in ("Approval", "Flag"))
    for approval in approvals.filter(landed_at=None).select_related("round__feature__project"):
        feature = approval.round.feature
        is_latest = not approvals.filter(round=approval.round, pk__gt=approval.pk).exists()
        is_current = feature.current_id == approval.round_id and feature.state in _WITH_AN_APPROVAL
        if not (
            is_latest and is_current and approval.evaluation_id == approval.round.evaluation_id
        ):
            approval.delete()  # It had lapsed, and could no longer land. The history still has it.
            continue
        earlier = flags.filter(
            round__feature=feature, closed_at=None, created_at__lte=approval.created_at
        )
        approval.flags_seen = list(earlier.values_list("number", flat=True))
        if approval.flags_seen and not approval.anyway:
            approval.anyway = _NO_REASON
        is_direct = feature.project.landing == "direct"
        approval.is_moving_branch = (
            feature.state == "merging" and is_direct and bool(approval.tries)
        )
        approval.save()
    reverting = apps.get_model("reviews.Revert").objects.filter(
        commit="",
        approval__round__feature__state="reverting",
        approval__round__feature__project__landing="direct",
    )
    reverting.exclude(tries=[]).update(is_moving_branch=True)


def _restored_drops(apps: Any) -> None:
    """Record the dropped files that a current round has again. Its next evaluation adds edits."""
    rounds = apps.get_model("reviews.Round").objects
    with_drops = rounds.exclude(dropped=[]).values("feature")
    for round in rounds.filter(feature__in=with_drops, feature__current=F("pk")):
        by_number = {each.number: each for each in rounds.filter(feature=round.feature_id)}
        dropped, earlier = set(), by_number.get(round.earlier)
        while earlier:
            dropped.update(earlier.dropped)
            earlier = by_number.get(earlier.earlier)
        if diff := round.diffs.filter(since=0).order_by("version").last():
            back = [file["path"] for file in diff.shown if file["path"] in dropped]
            rounds.filter(pk=round.pk).update(restored_drops=back)


def _projects(apps: Any) -> None:
    approvals = apps.get_model("reviews.Approval").objects
    for project in apps.get_model("reviews.Project").objects.all():
        if project.watched_tip:
            project.watched_tips = {project.branch: project.watched_tip}
            project.save(update_fields=["watched_tips"])
        landed = approvals.filter(round__feature__project=project).exclude(landed_at=None)
        landed.update(branch=project.branch)
        # Whoever approves any other plan is first shown where it differs from the settings.
        names = ("setup", "test", "e2e", "start")
        commands = {name: getattr(project, f"{name}_command") for name in names}
        being_committed = project.drafts.filter(job__step="adopt", job__finished_at=None)
        being_committed.update(commands_seen=commands)


def forwards(apps: Any, _: object) -> None:
    _features(apps)
    _approvals(apps)
    _restored_drops(apps)
    _projects(apps)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0004_lifecycle_fields")]

    # A restore goes backwards only through an empty database.
    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
