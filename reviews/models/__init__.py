"""What is stored. Only the workflow changes it."""

from reviews.models.evaluations import Evaluation, LineFinding, LineResult, StoredRun
from reviews.models.features import ChangedFile, Feature, Remedy, Round, State
from reviews.models.jobs import Charge, Entry, Job, Step, Worker
from reviews.models.people import Advice, Answer, Approval, Flag, Waiver
from reviews.models.projects import Project, Rubric
from reviews.models.store import Blob

__all__ = [
    "Advice",
    "Answer",
    "Approval",
    "Blob",
    "ChangedFile",
    "Charge",
    "Entry",
    "Evaluation",
    "Feature",
    "Flag",
    "Job",
    "LineFinding",
    "LineResult",
    "Project",
    "Remedy",
    "Round",
    "Rubric",
    "State",
    "Step",
    "StoredRun",
    "Waiver",
    "Worker",
]
