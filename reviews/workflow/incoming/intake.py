"""Keeps features in step with the pull requests that they came from."""

from dataclasses import asdict, replace
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.forges.base import Forge
from reviews.forges.connection import Refused, Unavailable
from reviews.forges.values import Checks, Pull, PullState, Remark
from reviews.models import Decision, Feature, IncomingPull, Job, Project, Role, State, states
from reviews.values import FeatureText, clipped
from reviews.workflow.features import edit, sync
from reviews.workflow.incoming import objections, report
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import SubmitJob, TakePullJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import history, team, webhooks
from reviews.workflow.rounds import evaluate, viewed
from reviews.workflow.state import allowed, table, transitions
from reviews.workflow.state.approval_rules import aliases_in
from reviews.workflow.state.table import Action, SystemAction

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
    if _is_ours(pull):
        raise Problem(f"harnessweb opened pull request {pull.number} itself.")
    with clones.open_clone(project) as clone:
        feature = look_at(lease, pull, sync.sync_project(lease, clone), arguments.ident)
    with lease.finish():
        message = f"Pull request {pull.number} is {feature}. {feature.reason}".strip()
        Job.objects.filter(pk=lease.job.pk).update(feature=feature, message=message)


def take_all(lease: Lease, tips: Tips) -> set[str]:
    """Look at the requests that are new or have changed. Return the branches that have one.

    Only a few are looked at each time, to keep within the host's limits. The next fetch goes on.
    """
    project, error, branches = lease.job.project, "", set[str]()
    is_wanted = project.takes_pull_requests or _untied_branches(project)
    if project.forge and (
        is_wanted or project.incoming_pulls.filter(state=PullState.OPEN).exists()
    ):
        try:
            listed = [
                pull for pull in project.forge.open_pulls(project.branch) if not _is_ours(pull)
            ]
            branches = {pull.branch for pull in listed if not pull.is_from_a_fork}
            faults = _look_at_those_due(lease, {pull.number: pull for pull in listed}, tips)
            error = next(iter(faults), "")
        except Problem as problem:
            error = str(problem)
    if error != project.host_error:
        with lease.write():
            Project.objects.filter(pk=project.pk).update(host_error=error)
    return branches if project.takes_pull_requests else set()


def _look_at_those_due(lease: Lease, listed: dict[int, Pull], tips: Tips) -> list[str]:
    """Return what went wrong with single requests, which does not hold up the others."""
    project, faults = lease.job.project, []
    rows = {row.number: row for row in project.incoming_pulls.defer("frozen_remarks", "body")}
    untied = _untied_branches(project)
    gone = [number for number, row in rows.items() if row.is_open and number not in listed]
    changed = [n for n, pull in listed.items() if n in rows and _has_changed(rows[n], pull)]
    new = [
        number
        for number, pull in listed.items()
        if number not in rows and (project.takes_pull_requests or untied & _names_of(pull))
    ]
    unsettled = [number for number in listed if number in rows and _is_unsettled(rows[number])]
    # Of those that are known, the one that has waited longest for a look comes first.
    known = sorted({*gone, *changed}, key=lambda number: rows[number].looked_at)
    unsettled.sort(key=lambda number: rows[number].looked_at)
    looks = pushes = 0
    for number in dict.fromkeys([*known, *new, *unsettled]):
        is_push = number in listed and (
            number not in rows or rows[number].head != listed[number].head
        )
        if looks == limits.PULLS_A_FETCH:
            break
        if not (is_push and pushes == limits.PUSHES_A_FETCH):
            looks, pushes = looks + 1, pushes + is_push
            lease.checkpoint()
            try:
                _look_at_number(lease, number, listed.get(number), tips)
            except Unavailable:
                raise
            except Problem as problem:
                faults.append(f"Pull request {number} could not be read. {problem}")
                with lease.write():
                    project.incoming_pulls.filter(number=number).update(looked_at=timezone.now())
    return faults


def _look_at_number(lease: Lease, number: int, listed: Pull | None, tips: Tips) -> None:
    try:
        pull = listed or forge_of(lease.job.project).pull(number)
    except Refused as refusal:
        if refusal.status != 404:
            raise
        _note_end(lease, number, f"Pull request {number} was deleted.")
    else:
        look_at(lease, pull, tips)


def _has_changed(row: IncomingPull, pull: Pull) -> bool:
    is_untaken = row.taken_head != pull.head and (
        row.is_by_a_writer or row.awaited_head != pull.head
    )
    return is_untaken or (row.updated_at, row.head, row.state) != (
        pull.updated_at,
        pull.head,
        pull.state,
    )


def _is_unsettled(row: IncomingPull) -> bool:
    """Return whether to look again unprompted. A check ends without changing `updated_at`."""
    is_recent = timezone.now() - row.pushed_at < timedelta(seconds=limits.PULL_CHECKS_WATCH_SECONDS)
    return bool(row.fault) or (is_recent and set(row.checks.values()) != {Checks.PASSED})


def _is_ours(pull: Pull) -> bool:
    return not pull.is_from_a_fork and pull.branch.startswith(OWN_BRANCHES)


def _names_of(pull: Pull) -> set[str]:
    """Return the names under which a person may have submitted a request's commits."""
    ref = f"refs/pull/{pull.number}/head"
    return {ref} if pull.is_from_a_fork else {ref, pull.branch}


def _untied(project: Project) -> QuerySet[Feature]:
    unfinished = project.features.exclude(state__in=states.OVER).exclude(current__is_uploaded=True)
    return unfinished.exclude(pull__state=PullState.OPEN)


def _untied_branches(project: Project) -> set[str]:
    return set(
        _untied(project).filter(current__branch__gt="").values_list("current__branch", flat=True)
    )


def tie_to_its_request(lease: Lease, feature: Feature, tips: Tips) -> None:
    """Tie a submitted branch to its pull request now, in case no fetch has found that yet."""
    project = lease.job.project
    for pull in forge_of(project).open_pulls(project.branch):
        if feature.current and feature.current.branch in _names_of(pull) and not _is_ours(pull):
            look_at(lease, pull, tips, feature.ident)
            return


def look_at(lease: Lease, pull: Pull, tips: Tips, ident: str = "") -> Feature:
    """Store what the host says of a request, and bring its feature into line with that."""
    project, forge = lease.job.project, forge_of(lease.job.project)
    if pull.target != project.branch and pull.state is not PullState.CLOSED:
        return _note_end(
            lease, pull.number, f"Pull request {pull.number} now goes into {pull.target}."
        )
    if pull.state is not PullState.OPEN:
        reason = f"Pull request {pull.number} was {pull.state} on {forge.name}."
        merged_at = pull.head if pull.state is PullState.MERGED else ""
        return _note_end(lease, pull.number, reason, merged_at)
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
        _take_head(feature, row, was_closed)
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
    submitted = (
        None if ident else _untied(project).filter(current__branch__in=_names_of(pull)).last()
    )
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
        _take_text(feature, row)
    return transitions.locked(feature.pk)


def _account_of(project: Project, login: str) -> User | None:
    """Return the reviewer here who has this name on the host, going by names as CODEOWNERS does."""
    usernames = aliases_in(project.owner_aliases).get(f"@{login.lower()}", [login.lower()])
    return team.people_of(project, Role.REVIEWER).filter(username__in=usernames).first()


def _take_text(feature: Feature, row: IncomingPull) -> None:
    text = row.title[: limits.ID_CHARS], clipped(row.body.strip(), limits.TEXT_CHARS)
    if row.gives_text and (feature.title, feature.description) != text:
        feature.title, feature.description = text
        feature.save(update_fields=["title", "description"])
        evaluate.again_if_text_changed(feature)


def _take_head(feature: Feature, row: IncomingPull, was_closed: bool) -> None:
    """Have a new head made into a round, or have it wait for permission. A busy feature waits."""
    round = feature.current
    # An outsider's text is taken only with a commit that was allowed, since the judge reads it.
    if row.is_by_a_writer:
        _take_text(feature, row)
    if round and row.head == round.pushed_as:
        row.taken_head = row.head
        row.save(update_fields=["taken_head"])
    is_current = round and not round.is_uploaded and row.head in (round.branch_tip, round.pushed_as)
    if round and is_current and was_closed and feature.state == State.CLOSED:
        note, job = f"found {row} open again", evaluate.job_for(round)
        transitions.apply(feature, SystemAction.RETURN_TO_PLAN, note, to=State.EVALUATING, job=job)
    elif row.head == row.taken_head and feature.state != State.NEEDS_PERMISSION:
        return
    elif row.is_by_a_writer or row.head == row.taken_head:
        if not allowed.why_not(feature, Action.SUBMIT):
            _hand_in(feature, row)
    elif row.head != row.awaited_head or was_closed:
        _await_permission(feature, row)


def _await_permission(feature: Feature, row: IncomingPull) -> None:
    if not table.following(feature.state, SystemAction.AWAIT_PERMISSION):
        return
    row.awaited_head = row.head
    row.save(update_fields=["awaited_head"])
    reason = f"{row.head[:10]} may be an outsider's, so it runs only if a reviewer allows it."
    transitions.apply(
        feature, SystemAction.AWAIT_PERMISSION, f"found a push to {row}", reason=reason
    )
    webhooks.about_feature(feature)


def _hand_in(feature: Feature, row: IncomingPull) -> None:
    row.taken_head = row.head
    row.save()
    queue.enqueue(SubmitJob(row.ref, feature.ident, commit=row.head), feature.project, feature)


def give_up(feature: Feature, commit: str, reason: str, may_work_later: bool) -> None:
    """Record that a request's head could not be made into a round."""
    if may_work_later:
        IncomingPull.objects.filter(feature=feature, taken_head=commit).update(taken_head="")
    else:
        IncomingPull.objects.filter(feature=feature).update(refused_head=commit)
        history.record(feature, None, f"could not take in {commit[:10]}", reason)
        transitions.report_to_host(feature)


@transaction.atomic
def allow(feature: Feature, commit: str, by: User) -> None:
    """Let one commit of an outsider's request run. A later push has to be allowed again."""
    feature = transitions.locked(feature.pk)
    allowed.require(feature, Action.ALLOW)
    row = feature.pull
    assert row
    # Two commits can be made to begin alike, so the whole id is needed.
    if commit.lower() != row.head:
        raise Problem(f"{row.author} has pushed {row.head}. Read that, then allow it by that id.")
    _take_text(feature, row)
    _hand_in(feature, row)
    transitions.apply(feature, Action.ALLOW, f"allowed {row.head[:10]} to run", by=by)


def _note_end(lease: Lease, number: int, reason: str, merged_at: str = "") -> Feature:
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
