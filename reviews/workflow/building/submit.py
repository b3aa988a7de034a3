"""Taking in a branch, or any other ref or commit, that was made elsewhere."""

from collections.abc import Sequence

from django.contrib.auth.models import User

from reviews import limits
from reviews.errors import Problem
from reviews.formats.paths import is_within
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.git.process import GitError
from reviews.models import Approval, Feature, Job, Project, Role, Round, states
from reviews.values import FeatureText, listed, storable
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


def submit(lease: Lease, arguments: SubmitJob) -> None:
    """Freeze the branch as the next round of its feature, and queue its evaluation."""
    project, branch, description = lease.job.project, arguments.branch, arguments.description
    ident = arguments.ident or branch
    if len(ident) > limits.ID_CHARS:
        raise Problem(f"A feature's id can have at most {limits.ID_CHARS} characters.")
    with clones.open_clone(project) as clone:
        head = _commit_named(clone, project, sync.sync_project(lease, clone), branch)
        known = project.features.filter(ident=ident).first()
        candidate = None
        if not (known and known.current and known.current.branch_tip == head):
            beneath = _beneath(clone, known, head) if known else []
            base = beneath[0].head if beneath else _base(clone, project, branch, head)
            _require_change_in_folder(Change(clone, base, head), project, branch)
            parents = [[round.feature_id, round.number] for round in beneath]
            candidate = create.Candidate.pack(clone, known, base, head, project.tip, parents)
        messages = clone.messages(candidate.base, head) if candidate else []
        writers = _writers(project, clone.emails(candidate.base, head)) if candidate else []

    with lease.finish():
        feature = _feature(project, FeatureText(ident, description, _title(description, messages)))
        if candidate and not (feature.current and feature.current.branch_tip == head):
            allowed.require(feature, Action.SUBMIT)
            author = User.objects.filter(pk=arguments.user_id or 0).first()
            author = author and history.acting_via_token(author, arguments.token)
            feature.author = author or next(iter(writers), feature.author)
            feature.save(update_fields=["author"])
            round = create.add_round(
                feature,
                candidate,
                Round.Maker.BRANCH,
                branch,
                "\n\n".join(messages),
                author,
                writers,
                branch=branch,
                branch_tip=head,
            )
            note, job = create.describe(round), evaluate.job_for(round)
            transitions.apply(feature, Action.SUBMIT, note, by=author, round=round, job=job)
            message = f"{branch} is round {round.number} of {feature}."
            if not known and project.features.filter(source=Feature.Source.PLAN).exists():
                message += f" That is a new feature: {project.plan_path} has no “{ident}”."
        else:
            assert feature.current
            message = f"{branch} has not changed since round {feature.current.number} of {feature}."
        Job.objects.filter(pk=lease.job.pk).update(feature=feature, message=message)


def _writers(project: Project, emails: Sequence[str]) -> list[User]:
    """Return the project's people who have these addresses, in the addresses' order."""
    aliases, people = (
        aliases_in(project.owner_aliases),
        list(team.people_of(project, Role.REVIEWER)),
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
    if clone.tree(base) == clone.tree(head):
        raise Problem(
            f"{branch} has no change that {project.branch} lacks. "
            "Uncommitted edits are not included."
        )
    return base


def _title(description: str, messages: list[str]) -> str:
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
