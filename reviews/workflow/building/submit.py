"""Taking in a branch that was made elsewhere."""

from django.contrib.auth.models import User

from reviews import limits
from reviews.errors import Problem
from reviews.formats.plan import PLAN_FILE
from reviews.git.clone import Clone
from reviews.models import Approval, Feature, Job, Project, Round, State, Step
from reviews.values import FeatureText, storable
from reviews.workflow.features import edit, sync
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import SubmitJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import history
from reviews.workflow.rounds import create, evaluate

_UNMERGED = set(State) - {State.MERGED, State.CLOSED}
_BUSY = {State.BUILDING, State.APPROVED, State.MERGING}


def unavailable_reason(feature: Feature) -> str:
    """Why it cannot take a new round just now."""
    if feature.state in _BUSY:
        return f"{feature} cannot take a new round while it is {feature.state}."
    if feature.job and feature.job.step == Step.REVERT:
        return f"{feature} is being reverted. Submit it once that is done."
    return ""


def request(
    project: Project, by: User | None, branch: str, ident: str = "", description: str = ""
) -> Job:
    arguments = SubmitJob(branch, ident, description, by.pk if by else None, history.token_of(by))
    return queue.enqueue(arguments, project)


def submit(lease: Lease, arguments: SubmitJob) -> None:
    project, branch, description = lease.job.project, arguments.branch, arguments.description
    ident = arguments.ident or branch
    if len(ident) > limits.ID_CHARS:
        raise Problem(f"A feature's id can have at most {limits.ID_CHARS} characters.")
    with clones.open_clone(project) as clone:
        head = project.origin.tip(sync.sync_project(lease, clone), branch)
        known = project.features.filter(ident=ident).first()
        candidate = None
        if not (known and known.current and known.current.branch_tip == head):
            beneath = _beneath(clone, known, head) if known else []
            base = beneath[0].head if beneath else _base(clone, project, branch, head)
            parents = [[round.feature_id, round.number] for round in beneath]
            candidate = create.Candidate.pack(clone, base, head, project.tip, parents)
        messages = clone.messages(candidate.base, head) if candidate else []

    with lease.finish():
        feature = _feature(project, FeatureText(ident, description, _title(description, messages)))
        if candidate and not (feature.current and feature.current.branch_tip == head):
            if why := unavailable_reason(feature):
                raise Problem(why)
            author = User.objects.filter(pk=arguments.user_id or 0).first()
            round = feature.current = create.add(
                feature,
                candidate,
                Round.Maker.BRANCH,
                branch,
                "\n\n".join(messages),
                author and history.through(author, arguments.token),
                branch=branch,
                branch_tip=head,
            )
            evaluate.request(feature)
            message = f"{branch} is round {round.number} of {feature}."
            if not known and project.features.filter(source=Feature.Source.PLAN).exists():
                message += f" That is a new feature: {PLAN_FILE} has no “{ident}”."
        else:
            assert feature.current
            message = f"{branch} has not changed since round {feature.current.number} of {feature}."
        Job.objects.filter(pk=lease.job.pk).update(feature=feature, message=message)


def _beneath(clone: Clone, feature: Feature, head: str) -> list[Round]:
    """The unmerged round of a feature that it depends on, if the branch was started from one."""
    needed = feature.project.features.filter(ident__in=feature.dependencies)
    rounds = Round.objects.filter(feature__in=needed.filter(state__in=_UNMERGED)).exclude(head=head)
    by_head = {round.head: round for round in rounds}
    commits = clone.git("rev-list", "--topo-order", f"{feature.project.tip}..{head}").text.split()
    return [by_head[commit] for commit in commits if commit in by_head][:1]


def _base(clone: Clone, project: Project, branch: str, head: str) -> str:
    base = clone.merge_base(project.tip, head)
    if base is None:
        raise Problem(f"{branch} shares no history with {project.branch}.")
    # A squash leaves no trace in the branch's history, but what it landed is not new.
    landed = Approval.objects.filter(round__feature__project=project).exclude(landed_at=None)
    standing = landed.filter(undone_at=None).values_list("round__head", "round__branch_tip")
    heads = {commit for commits in standing for commit in commits}
    since = clone.git("rev-list", "--topo-order", "--ancestry-path", f"{base}..{head}").text
    base = next((commit for commit in since.split() if commit in heads), base)
    # A revert leaves the commits in the target's history, but what they did is new again.
    undone = landed.exclude(undone_at=None).exclude(round__head__in=heads)
    base = dict(undone.values_list("round__head", "round__base")).get(base, base)
    if clone.tree(base) == clone.tree(head):
        raise Problem(
            f"{branch} has no change that {project.branch} lacks. "
            "Uncommitted edits are not included."
        )
    return base


def _title(description: str, messages: list[str]) -> str:
    """Where nothing was written down, the first commit's subject says more than a branch's name."""
    subject = "" if description or not messages else messages[0].partition("\n")[0]
    return storable(subject)[: limits.ID_CHARS]


def _feature(project: Project, text: FeatureText) -> Feature:
    feature = project.features.select_for_update().filter(ident=text.id).first()
    if feature is None:
        return edit.add(project, text, Feature.Source.BRANCH)
    if feature.removed_from_plan:
        raise Problem(f"{feature} was removed from the plan. Submit the branch under another id.")
    if text.description and text.description != feature.description:
        raise Problem(f"{feature} already has a description. Leave it out, or edit the feature.")
    return feature
