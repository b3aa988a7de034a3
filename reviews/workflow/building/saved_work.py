"""Saves a build's files in the database as it goes, so that they outlast a killed worker."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass

from reviews import limits
from reviews.errors import Problem
from reviews.git.bundles import Bundle
from reviews.models import Feature, SavedWork
from reviews.values import ToolCall
from reviews.workflow.building import task
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.rounds.create import Candidate
from reviews.workspace.workspace import Workspace

logger = logging.getLogger(__name__)

# The next save waits this many times as long as the last one took.
_REST_FACTOR = 10


@dataclass
class WorkSaver:
    lease: Lease
    feature: Feature
    workspace: Workspace
    # Turns a tree into a candidate, or into None if it holds no work.
    pack: Callable[[str], Candidate | None]
    _saved: tuple[str, str] | None = None
    _due: float = 0

    def __post_init__(self) -> None:
        self._due = time.monotonic() + limits.SAVE_WORK_SECONDS

    def save_if_due(self) -> None:
        began = time.monotonic()
        if began < self._due or self.workspace.checkout.is_being_set_up:
            return
        try:
            self._save()
        except (Problem, OSError) as error:  # A running command has changed a file meanwhile, say.
            logger.info("The work on %s could not be saved: %s", self.feature, error)
        now = time.monotonic()
        self._due = now + max(limits.SAVE_WORK_SECONDS, (now - began) * _REST_FACTOR)

    def _save(self) -> None:
        tree = self.workspace.checkout.snapshot_while_in_use()
        handoff = task.read_handoff(self.workspace)
        if (tree, handoff) == self._saved:
            return
        candidate = self.pack(tree)
        with self.lease.write():
            discard(self.feature)
            if candidate:
                SavedWork.objects.create(
                    feature=self.feature,
                    earlier=_current_number(self.feature),
                    base=candidate.base,
                    head=candidate.head,
                    paths=candidate.paths,
                    bundle=candidate.bundle.data,
                    bundle_objects=candidate.bundle.objects,
                    needed_bundles=candidate.bundle.needs,
                    parents=candidate.parents,
                    handoff=handoff,
                    tool_calls=list(map(asdict, candidate.tool_calls)),
                )
        self._saved = tree, handoff


def left_on(feature: Feature) -> tuple[Candidate, str] | None:
    """Return the files and the handoff that a lost worker saved, if they still apply."""
    saved = SavedWork.objects.filter(feature=feature, earlier=_current_number(feature)).first()
    if saved is None:
        return None
    calls = [ToolCall(**call) for call in saved.tool_calls]
    bundle = Bundle(bytes(saved.bundle), saved.bundle_objects, saved.needed_bundles)
    return Candidate(
        saved.base, saved.head, bundle, saved.paths, saved.parents, calls
    ), saved.handoff


def discard(feature: Feature) -> None:
    SavedWork.objects.filter(feature=feature).delete()


def _current_number(feature: Feature) -> int:
    return feature.current.number if feature.current else 0
