"""What is stored. Only the workflow changes it."""

from reviews.models.calibration import Calibration, Outcome, Sample
from reviews.models.decisions import (
    Advice,
    Answer,
    Approval,
    PullRequest,
    Revert,
    Waiver,
)
from reviews.models.diffs import Diff, Reviewed, Viewed
from reviews.models.evaluations import Evaluation, LineFinding, LineResult, ResultSummary, StoredRun
from reviews.models.features import Decision, Feature, Round, SavedWork
from reviews.models.incoming import IncomingPull
from reviews.models.install import Disk, SharedValue, Worker
from reviews.models.jobs import Charge, Entry, Job, Step, Upload
from reviews.models.notifications import Notification, NotificationAddress
from reviews.models.projects import Mode, Project, WebhookEvent
from reviews.models.reviewers import Reviewer, Vote
from reviews.models.rubrics import Rubric
from reviews.models.runs import Contract, Draft, Run
from reviews.models.screens import PageComparison
from reviews.models.states import PublicState, Remedy, State
from reviews.models.store import Blob
from reviews.models.team import Event, Invitation, LoginAttempt, Member, Role, Token
from reviews.models.threads import Message, Thread, ThreadPlace

__all__ = [
    "Advice",
    "Answer",
    "Approval",
    "Blob",
    "Calibration",
    "Charge",
    "Contract",
    "Decision",
    "Diff",
    "Disk",
    "Draft",
    "Entry",
    "Evaluation",
    "Event",
    "Feature",
    "IncomingPull",
    "Invitation",
    "Job",
    "LineFinding",
    "LineResult",
    "LoginAttempt",
    "Member",
    "Message",
    "Mode",
    "Notification",
    "NotificationAddress",
    "Outcome",
    "PageComparison",
    "Project",
    "PublicState",
    "PullRequest",
    "Remedy",
    "ResultSummary",
    "Revert",
    "Reviewed",
    "Reviewer",
    "Role",
    "Round",
    "Rubric",
    "Run",
    "Sample",
    "SavedWork",
    "SharedValue",
    "State",
    "Step",
    "StoredRun",
    "Thread",
    "ThreadPlace",
    "Token",
    "Upload",
    "Viewed",
    "Vote",
    "Waiver",
    "WebhookEvent",
    "Worker",
]
