"""Taking in a branch, or any other ref or commit, that was made elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.contrib.auth.models import User
from django.db import transaction

from reviews import limits
from reviews.errors import Problem
from reviews.formats.paths import is_within
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.git.process import GitError
from reviews.git.working_tree import Packed
from reviews.models import Approval, Feature, Job, Project, Role, Round, State, Upload, states
from reviews.text import listed, storable
from reviews.values import FeatureText
from reviews.workflow.features import edit, sync
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import SubmitJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import history, team
from reviews.workflow.rounds import create, evaluate
from reviews.workflow.state import allowed, transitions
from reviews.workflow.state.approval_rules import aliases_in
from reviews.workflow.state.table import Action


def request(
    project: Project, by: User | None, branch: str, ident: str = "", description: str = ""
) -> Job:
    arguments = SubmitJob(branch, ident, description, by.pk if by else None, history.token_of(by))
    return queue.enqueue(arguments, project)


@transaction.atomic
def upload(project: Project, by: User, pack: bytes, arguments: SubmitJob) -> Job:
    """Hand in commits that the repository lacks. `arguments.branch` says where they are from."""
    job = queue.enqueue(replace(arguments, user_id=by.pk, token=history.token_of(by)), project)
    Upload.objects.create(job=job, pack=pack)
    return job


@dataclass(frozen=True)
class _Submitted:
    """What git says of the commits that were handed in."""

    head: str
    is_uploaded: bool
    # It is None if the feature's current round has these commits already.
    candidate: create.Candidate | None = None
    messages: Sequence[str] = ()
    writers: Sequence[User] = ()


def submit(lease: Lease, arguments: SubmitJob) -> None:
    """Freeze the branch as the next round of its feature, and queue its evaluation."""
    project, branch, description = lease.job.project, arguments.branch, arguments.description
    ident = arguments.ident or branch
    if len(ident) > limits.ID_CHARS:
        raise Problem(f"A feature's id can have at most {limits.ID_CHARS} characters.")
    known = project.features.filter(ident=ident).first()
    with clones.open_clone(project) as clone:
        submitted = _read(lease, clone, arguments, known)
    with lease.finish():
        Upload.objects.filter(job=lease.job).delete()
        title = _title(description, submitted.messages)
        feature = _feature(project, FeatureText(ident, description, title))
        if submitted.candidate and not _has(
            feature, submitted.head, submitted.is_uploaded, arguments
        ):
            round = _add_round(feature, submitted, arguments)
            message = f"{branch} is round {round.number} of {feature}."
            if not known and project.features.filter(source=Feature.Source.PLAN).exists():
                message += f" That is a new feature: {project.plan_path} has no “{ident}”."
        else:
            assert feature.current
            message = f"{branch} has not changed since round {feature.current.number} of {feature}."
        Job.objects.filter(pk=lease.job.pk).update(feature=feature, message=message)


def _read(lease: Lease, clone: Clone, arguments: SubmitJob, known: Feature | None) -> _Submitted:
    project, branch, tips = lease.job.project, arguments.branch, sync.sync_project(lease, clone)
    if uploaded := Upload.objects.filter(job=lease.job).first():
        Packed(head := arguments.commit, bytes(uploaded.pack)).add_to(clone)
    elif arguments.commit not in ("", head := _commit_named(clone, project, tips, branch)):
        raise Problem(f"{branch} has moved on from {arguments.commit[:10]}.")
    if known and _has(known, head, bool(uploaded), arguments):
        return _Submitted(head, bool(uploaded))
    if arguments.base and not clone.is_ancestor(arguments.base, head):
        raise Problem(f"{branch} does not start from {arguments.base[:10]}.")
    beneath = _beneath(clone, known, head) if known and not arguments.base else []
    base = arguments.base or (beneath[0].head if beneath else _base(clone, project, branch, head))
    if not (arguments.base or beneath) and clone.tree(base) == clone.tree(head):
        advice = "" if uploaded else " Uncommitted edits are not included."
        name = "The work" if uploaded else branch
        raise Problem(f"{name} has no change that {project.branch} lacks.{advice}")
    _require_change_in_folder(Change(clone, base, head), project, branch)
    parents = [[round.feature_id, round.number] for round in beneath]
    candidate = create.Candidate.pack(clone, known, base, head, project.tip, parents)
    writers = _writers(project, clone.emails(base, head))
    return _Submitted(head, bool(uploaded), candidate, clone.messages(base, head), writers)


def _add_round(feature: Feature, submitted: _Submitted, arguments: SubmitJob) -> Round:
    assert submitted.candidate
    allowed.require(feature, Action.SUBMIT)
    if submitted.is_uploaded and (pull := feature.open_pull):
        raise Problem(f"The rounds of {feature} come from {pull}. Push to that instead.")
    author = User.objects.filter(pk=arguments.user_id or 0).first()
    author = author and history.acting_via_token(author, arguments.token)
    if not feature.open_pull:  # Otherwise its author is that of the request.
        feature.author = author or next(iter(submitted.writers), feature.author)
        feature.save(update_fields=["author"])
    notes = "\n\n".join(filter(None, [*submitted.messages, arguments.notes]))
    round = create.add_round(
        feature, submitted.candidate, Round.Maker.BRANCH, arguments.branch, notes, author,
        submitted.writers, branch=arguments.branch, branch_tip=submitted.head,
        is_uploaded=submitted.is_uploaded,
    )  # fmt: skip
    note, job = create.describe(round), evaluate.job_for(round)
    transitions.apply(feature, Action.SUBMIT, note, by=author, round=round, job=job)
    if feature.project.landing != Project.LandingMethod.DIRECT and not feature.open_pull:
        sync.refresh(feature.project)  # The fetch finds the branch's pull request, if it has one.
    return round


def _has(feature: Feature, head: str, is_uploaded: bool, arguments: SubmitJob) -> bool:
    """Return whether the feature's current round stands for what has been handed in."""
    round = feature.current
    if round is None or head not in (round.branch_tip, round.pushed_as):
        return False
    if round.is_uploaded and not is_uploaded:  # The upload may have shown only some of the commits.
        return False
    is_same = arguments.base in ("", round.base) and arguments.notes in round.notes
    # In this state, its pull request was pushed to and then put back as it was.
    return is_same and feature.state != State.NEEDS_PERMISSION


def _writers(project: Project, emails: Sequence[str]) -> list[User]:
    """Return the project's people who have these addresses, in the addresses' order."""
    aliases, people = (
        aliases_in(project.owner_aliases),
        list(team.people_of(project.pk, Role.REVIEWER)),
    )
    return [
        person
        for email in emails
        for person in people
        if email == person.email.lower() or person.username in aliases.get(email, ())
    ]


def _commit_named(clone: Clone, project: Project, tips: dict[str, str], name: str) -> str:
    """Return the tip of the branch with this name, or else any other ref or commit."""
    if name in tips:
        return tips[name]
    try:
        return project.origin.bring(clone, name)[0]
    except GitError as error:
        raise Problem(f"{error} Its branches are {listed(list(tips))}.") from None


def _require_change_in_folder(change: Change, project: Project, branch: str) -> None:
    if not project.folder:
        return
    paths = (path for file in change.files for path in file.paths)
    if not any(is_within(path, project.folder) for path in paths):
        raise Problem(
            f"{branch} changes nothing in {project.folder}, which is all that {project} is."
        )


def _beneath(clone: Clone, feature: Feature, head: str) -> list[Round]:
    """Return the unmerged round of a dependency from which the branch was started, if any."""
    needed = feature.project.features.filter(ident__in=feature.dependencies)
    rounds = Round.objects.filter(feature__in=needed.exclude(state__in=states.OVER)).exclude(
        head=head
    )
    by_head = {round.head: round for round in rounds}
    commits = clone.git("rev-list", "--topo-order", f"{feature.project.tip}..{head}").text.split()
    return [by_head[commit] for commit in commits if commit in by_head][:1]


def _base(clone: Clone, project: Project, branch: str, head: str) -> str:
    """Return the commit at which the branch's own change starts."""
    base = clone.merge_base(project.tip, head)
    if base is None:
        raise Problem(f"{branch} shares no history with {project.branch}.")
    # If an earlier round of the branch was squashed onto the target, start after that round.
    landed = Approval.objects.filter(round__feature__project=project).exclude(landed_at=None)
    standing = landed.filter(undone_at=None).values_list("round__head", "round__branch_tip")
    heads = {commit for commits in standing for commit in commits}
    since = clone.git("rev-list", "--topo-order", "--ancestry-path", f"{base}..{head}").text
    base = next((commit for commit in since.split() if commit in heads), base)
    # If that merge was reverted, start from the round's own base, so that it is reviewed again.
    undone = landed.exclude(undone_at=None).exclude(round__head__in=heads)
    if reverted := undone.filter(round__head=base).select_related("round").last():
        base = reverted.round.base
    return base


def _title(description: str, messages: Sequence[str]) -> str:
    """Return the title of a new feature: with no description, its first commit's subject."""
    subject = "" if description or not messages else messages[0].partition("\n")[0]
    return storable(subject)[: limits.ID_CHARS]


def _feature(project: Project, text: FeatureText) -> Feature:
    """Return the feature that has this id, locked. If there is none, add it."""
    feature = project.features.select_for_update().filter(ident=text.id).first()
    if feature is None:
        return edit.add(project, text, Feature.Source.BRANCH)
    if feature.removed_from_plan:
        raise Problem(f"{feature} was removed from the plan. Submit the branch under another id.")
    if text.description and text.description != feature.description:
        raise Problem(f"{feature} already has a description. Leave it out, or edit the feature.")
    return feature
