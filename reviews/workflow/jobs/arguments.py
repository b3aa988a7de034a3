"""What each kind of job is given. To see who queues a job, look for the users of its class.

The fields are stored by name in `Job.arguments`, so renaming one takes a migration.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from reviews.models import Step


@dataclass(frozen=True)
class JobArguments:
    step: ClassVar[Step]


@dataclass(frozen=True)
class FetchJob(JobArguments):
    step = Step.FETCH


@dataclass(frozen=True)
class SubmitJob(JobArguments):
    step = Step.SUBMIT
    branch: str
    # The id of the feature that the branch builds. If it is empty, the branch's name is used.
    ident: str = ""
    description: str = ""
    # None for a watched branch, which nobody submitted.
    user_id: int | None = None
    # The label of the API token that the person used, if they used one.
    token: str = ""
    # For a pull request or an upload: the one commit that may be taken.
    commit: str = ""
    # For an upload: the commit at which its change starts, if that is not where it left the target,
    # and notes that no commit message has.
    base: str = ""
    notes: str = ""


@dataclass(frozen=True)
class TakePullJob(JobArguments):
    step = Step.TAKE_PULL
    number: int
    # The id of the feature that it builds. If it is empty, that is pr-N.
    ident: str = ""


@dataclass(frozen=True)
class ReportToHostJob(JobArguments):
    step = Step.REPORT_TO_HOST


@dataclass(frozen=True)
class TryCommandsJob(JobArguments):
    step = Step.TRY_COMMANDS


@dataclass(frozen=True)
class PlanJob(JobArguments):
    step = Step.PLAN
    draft_id: int
    # What a person wants changed in the plan, if this is a revision.
    request: str = ""


@dataclass(frozen=True)
class CommitPlanJob(JobArguments):
    step = Step.COMMIT_PLAN
    draft_id: int
    user_id: int
    # The names of the project's commands that the plan replaces.
    changed: tuple[str, ...]


@dataclass(frozen=True)
class BuildJob(JobArguments):
    step = Step.BUILD


@dataclass(frozen=True)
class MoveJob(JobArguments):
    step = Step.MOVE


@dataclass(frozen=True)
class RenderJob(JobArguments):
    step = Step.RENDER
    diff_id: int


@dataclass(frozen=True)
class FollowThreadsJob(JobArguments):
    step = Step.FOLLOW_THREADS


@dataclass(frozen=True)
class AnswerQuestionJob(JobArguments):
    step = Step.ANSWER_QUESTION
    # The judge's message, whose text the job fills in.
    message_id: int


@dataclass(frozen=True)
class EvaluateJob(JobArguments):
    step = Step.EVALUATE
    evaluation_id: int


@dataclass(frozen=True)
class AddNotesJob(JobArguments):
    step = Step.ADD_NOTES
    evaluation_id: int


@dataclass(frozen=True)
class ComparePagesJob(JobArguments):
    step = Step.COMPARE_PAGES
    # A person has asked for it, so it reuses no screenshot, and any round will do.
    is_afresh: bool


@dataclass(frozen=True)
class FinalReviewJob(JobArguments):
    step = Step.FINAL_REVIEW


@dataclass(frozen=True)
class PreviewJob(JobArguments):
    """Exactly one of the two is set: a preview runs one round, or all that a run has built."""

    step = Step.PREVIEW
    round_id: int | None = None
    run_id: int | None = None


@dataclass(frozen=True)
class SampleCommits:
    """Two revisions that are to become a sample, and what a person has stated about them."""

    base: str
    head: str
    ident: str
    user_id: int
    expect: str
    problem: str = ""
    held_out: bool = False


@dataclass(frozen=True)
class SampleJob(JobArguments):
    """Exactly one of the two is set: the sample exists already, or the job creates it."""

    step = Step.SAMPLE
    sample_id: int | None = None
    commits: SampleCommits | None = None


@dataclass(frozen=True)
class DraftLineJob(JobArguments):
    step = Step.DRAFT_LINE
    sample_id: int
    user_id: int


@dataclass(frozen=True)
class CalibrateJob(JobArguments):
    step = Step.CALIBRATE
    calibration_id: int


@dataclass(frozen=True)
class DropJob(JobArguments):
    step = Step.DROP
    round_id: int
    user_id: int
    paths: tuple[str, ...]
    # The start and stop of the old lines, and of the new ones. With no lines, whole files go.
    lines: tuple[tuple[int, int], tuple[int, int]]


@dataclass(frozen=True)
class ApplySuggestionsJob(JobArguments):
    step = Step.APPLY_SUGGESTIONS
    round_id: int
    user_id: int
    # Each message's key, with its text as the person saw it, since its author can still edit it.
    suggestions: tuple[tuple[int, str], ...]


@dataclass(frozen=True)
class MergeJob(JobArguments):
    step = Step.MERGE
    approval_id: int


@dataclass(frozen=True)
class RevertJob(JobArguments):
    step = Step.REVERT
    revert_id: int


@dataclass(frozen=True)
class NotifyJob(JobArguments):
    step = Step.NOTIFY
    # The JSON that the webhook is sent.
    body: dict[str, Any]


@dataclass(frozen=True)
class DeliverJob(JobArguments):
    step = Step.DELIVER
    address_id: int
    title: str
    lines: tuple[str, ...]
    link: str
    # A test is tried only once, since its sender is waiting to see how it went.
    is_test: bool = False
