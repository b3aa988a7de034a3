"""What is stored. Only the workflow changes it."""

from reviews.models.diffs import Diff, Reviewed, Viewed
from reviews.models.evaluations import Evaluation, LineFinding, LineResult, StoredRun
from reviews.models.features import Feature, Remedy, Round, State
from reviews.models.jobs import Charge, Entry, Job, Step, Worker
from reviews.models.people import Advice, Answer, Approval, Flag, FlagPlace, Revert, Waiver
from reviews.models.projects import Project, Rubric
from reviews.models.store import Blob

__all__ = [
    "Advice",
    "Answer",
    "Approval",
    "Blob",
    "Charge",
    "Diff",
    "Entry",
    "Evaluation",
    "Feature",
    "Flag",
    "FlagPlace",
    "Job",
    "LineFinding",
    "LineResult",
    "Project",
    "Remedy",
    "Revert",
    "Reviewed",
    "Round",
    "Rubric",
    "State",
    "Step",
    "StoredRun",
    "Viewed",
    "Waiver",
    "Worker",
]
