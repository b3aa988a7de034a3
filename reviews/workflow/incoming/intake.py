"""Keeps features in step with the pull requests that they came from."""

from dataclasses import asdict, replace

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.forges.base import Forge
from reviews.forges.connection import Refused
from reviews.forges.values import Pull, PullState, Remark
from reviews.models import Decision, Feature, IncomingPull, Job, Project, Role, State, states
from reviews.text import clipped
from reviews.values import FeatureText
from reviews.workflow.features import edit, sync
from reviews.workflow.incoming import heads, objections, report
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import TakePullJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import history, team, webhooks
from reviews.workflow.rounds import viewed
from reviews.workflow.state import table, transitions
from reviews.workflow.state.approval_rules import aliases_in
from reviews.workflow.state.table import SystemAction

# The branches of the requests that harnessweb opens itself begin with this.
OWN_BRANCHES = "harnessweb/"

Tips = dict[str, str]


def forge_of(project: Project) -> Forge:
    if forge := project.forge:
        return forge
    raise Problem(
        f"{project} is not connected to a code host. Connect it in its settings, under Merging."
    )


def request(project: Project, number: int, ident: str = "") -> Job:
    forge_of(project)
    return queue.enqueue(TakePullJob(number, ident), project)


def take_one(lease: Lease, arguments: TakePullJob) -> None:
    """Take in the pull request that a person has named."""
    project = lease.job.project
    try:
        pull = forge_of(project).pull(arguments.number)
    except Refused as refusal:
        if refusal.status != 404:
            raise
        raise Problem(f"There is no pull request {arguments.number} that the token sees.") from None
    if pull.state is not PullState.OPEN:
        raise Problem(f"Pull request {pull.number} is {pull.state}.")
    if pull.target != project.branch:
        raise Problem(f"Pull request {pull.number} is for {pull.target}, not {project.branch}.")
    if is_ours(pull):
        raise Problem(f"harnessweb opened pull request {pull.number} itself.")
    with clones.open_clone(project) as clone:
        feature = look_at(lease, pull, sync.sync_project(lease, clone), arguments.ident)
    with lease.finish():
        message = f"Pull request {pull.number} is {feature}. {feature.reason}".strip()
        Job.objects.filter(pk=lease.job.pk).update(feature=feature, message=message)


def is_ours(pull: Pull) -> bool:
    return not pull.is_from_a_fork and pull.branch.startswith(OWN_BRANCHES)


def names_of(pull: Pull) -> set[str]:
    """Return the names under which a person may have submitted a request's commits."""
    ref = f"refs/pull/{pull.number}/head"
    return {ref} if pull.is_from_a_fork else {ref, pull.branch}


def untied(project: Project) -> QuerySet[Feature]:
    unfinished = project.features.exclude(state__in=states.OVER).exclude(current__is_uploaded=True)
    return unfinished.exclude(pull__state=PullState.OPEN)


def tie_to_its_request(lease: Lease, feature: Feature, tips: Tips) -> None:
    """Tie a submitted branch to its pull request now, in case no fetch has found that yet."""
    project = lease.job.project
    for pull in forge_of(project).open_pulls(project.branch):
        if feature.current and feature.current.branch in names_of(pull) and not is_ours(pull):
            look_at(lease, pull, tips, feature.ident)
            return


def look_at(lease: Lease, pull: Pull, tips: Tips, ident: str = "") -> Feature:
    """Store what the host says of a request, and bring its feature into line with that."""
    project, forge = lease.job.project, forge_of(lease.job.project)
    if pull.target != project.branch and pull.state is not PullState.CLOSED:
        return note_end(
            lease, pull.number, f"Pull request {pull.number} now goes into {pull.target}."
        )
    if pull.state is not PullState.OPEN:
        reason = f"Pull request {pull.number} was {pull.state} on {forge.name}."
        merged_at = pull.head if pull.state is PullState.MERGED else ""
        return note_end(lease, pull.number, reason, merged_at)
    # On Gitea, anybody who can read can open a request that has neither a fork nor a branch.
    is_own_branch = not pull.is_from_a_fork and pull.branch in tips
    facts = {
        "is_own_branch": is_own_branch,
        # Whoever owns a fork can push to it, whoever opened the request.
        "is_by_a_writer": pull.fork_owner in ("", pull.author)
        and forge.is_by_a_writer(pull, is_own_branch),
        "checks": forge.checks(pull.head),
    }
    remarks = forge.remarks(pull.number)
    with lease.write(), transitions.batch():
        was_closed = project.incoming_pulls.filter(
            number=pull.number, state=PullState.CLOSED
        ).exists()
        row = _store(project, pull, facts, remarks)
        feature = _feature_of(row, pull, ident)
        heads.take_head(feature, row, was_closed)
        objections.take_in(transitions.locked(feature.pk), remarks)
        if row.fault or not row.status_sent:
            transitions.report_to_host(transitions.locked(feature.pk))
        return transitions.locked(feature.pk)


def _store(
    project: Project, pull: Pull, facts: dict[str, object], remarks: list[Remark]
) -> IncomingPull:
    row = project.incoming_pulls.filter(number=pull.number).first()
    row = row or IncomingPull(project=project, number=pull.number)
    row.looked_at = timezone.now()
    if row.head != pull.head:
        row.pushed_at = row.looked_at
    said = (
        each
        for each in remarks
        if (each.text or each.kind != Remark.Kind.COMMENT) and not report.is_ours(each)
    )
    shown = [replace(each, text=clipped(each.text, limits.PULL_REMARK_CHARS)) for each in said]
    row.frozen_remarks = list(map(asdict, shown[-limits.PULL_REMARKS :]))
    for name in ("url", "title", "body", "author", "branch", "head", "state", "updated_at"):
        setattr(row, name, getattr(pull, name))
    vars(row).update(facts)
    row.save()
    return row


def _feature_of(row: IncomingPull, pull: Pull, ident: str) -> Feature:
    """Return the request's feature, locked. The first time, it is found or added."""
    project = row.project
    if tied := project.features.filter(pull=row).first():
        if ident not in ("", tied.ident):
            raise Problem(f"Pull request {row.number} is {tied} already.")
        return transitions.locked(tied.pk)
    submitted = None if ident else untied(project).filter(current__branch__in=names_of(pull)).last()
    ident = ident or f"pr-{row.number}"
    feature = submitted or project.features.filter(ident=ident).first()
    feature = feature or edit.add(project, FeatureText(ident, ""), Feature.Source.BRANCH)
    if feature.open_pull:
        raise Problem(f"{feature} has {feature.open_pull} already.")
    if feature.is_at_work and not (feature.current and feature.current.is_submitted):
        raise Problem(f"The generator is at work on {feature}. Stop that first.")
    round = feature.current
    row.gives_text = feature.source == Feature.Source.BRANCH and not feature.description
    row.taken_head = round.branch_tip if round and not round.is_uploaded else ""
    row.save()
    feature.pull, feature.author = row, _account_of(project, row.author) or feature.author
    feature.save(update_fields=["pull", "author"])
    if feature.current and feature.author:
        feature.current.contributors.add(feature.author)
    history.record(feature, None, f"tied it to {row}, by {row.author}")
    if feature.current is None:
        heads.take_text(feature, row)
    return transitions.locked(feature.pk)


def _account_of(project: Project, login: str) -> User | None:
    """Return the reviewer here who has this name on the host, going by names as CODEOWNERS does."""
    usernames = aliases_in(project.owner_aliases).get(f"@{login.lower()}", [login.lower()])
    return team.people_of(project.pk, Role.REVIEWER).filter(username__in=usernames).first()


def note_end(lease: Lease, number: int, reason: str, merged_at: str = "") -> Feature:
    """Merge or close the feature of a request that is no longer open. A busy feature waits.

    `merged_at` is the request's head, if it was merged into the target.
    """
    is_merged = bool(merged_at)
    move = SystemAction.NOTICE_MERGE_BY_HAND if is_merged else SystemAction.RETIRE
    with lease.write():
        row = lease.job.project.incoming_pulls.get(number=number)
        feature = transitions.locked(row.feature.pk)
        # A merge job finds out for itself, and records whose approval it was.
        can_move = feature.state != State.MERGING and table.following(feature.state, move)
        if can_move or feature.is_over:
            row.note_end(is_merged=is_merged)
        row.looked_at = timezone.now()
        row.save(update_fields=["looked_at"])
        if can_move:
            round = feature.current
            if is_merged and round and round.commit_on_host == merged_at:
                viewed.note_decision(round, Decision.MERGED)
            elif is_merged:
                reason += f" Its last commit, {merged_at[:10]}, was not judged."
            transitions.apply(feature, move, f"found {row} {row.state}", reason=reason)
            if is_merged:
                webhooks.about_merge(feature)
        return feature
