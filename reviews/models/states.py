"""The states of a feature. `reviews/workflow/state/table.py` says how one leads to another."""

from django.db import models


class PublicState(models.TextChoices):
    """The states that the API and the commands report, in the order in which pages list them.

    Each covers one or more of the stored states. Programs depend on these, so none is ever added.
    """

    NEEDS_ATTENTION = "needs_attention", "Needs attention"
    IN_REVIEW = "in_review", "In review"
    BUILDING = "building"
    EVALUATING = "evaluating"
    APPROVED = "approved"
    MERGING = "merging"
    CHANGES_REQUESTED = "changes_requested", "Changes requested"
    PLANNED = "planned"
    MERGED = "merged"
    CLOSED = "closed"

    @property
    def states(self) -> list["State"]:
        """The stored states that are reported as this one."""
        return [state for state in State if state.public is self]


class State(models.TextChoices):
    """The states that are stored."""

    PLANNED = "planned"
    # It waits for its first turn with the generator.
    QUEUED = "queued"
    # It has had a turn with the generator or a round from elsewhere, and waits for another turn.
    REQUEUED = "requeued", "Queued"
    BUILDING = "building"
    # A pause has been asked for, and the generator has not yet come to a place where it can stop.
    PAUSING = "pausing"
    PAUSED = "paused"
    EVALUATING = "evaluating"
    # A new round is being made without the files or lines that a reviewer dropped.
    DROPPING = "dropping"
    # A new round is being made with the edits that reviewers suggested.
    APPLYING = "applying", "Applying suggestions"
    # What it is built on has changed, and a new round is being made on top of that.
    MOVING = "moving", "Moving to a new base"
    IN_REVIEW = "in_review", "In review"
    CHANGES_REQUESTED = "changes_requested", "Changes requested"
    # Its build stopped short, or its round does not fit onto the target.
    NEEDS_ROUND = "needs_round", "Needs attention"
    # Its round has no verdict that could be used.
    NEEDS_VERDICT = "needs_verdict", "Needs attention"
    # Its pull request has a commit by an outsider, which runs only once a reviewer allows that.
    NEEDS_PERMISSION = "needs_permission", "Needs permission"
    # It waits for the features beneath it to be merged.
    APPROVED = "approved"
    MERGING = "merging"
    MERGE_FAILED = "merge_failed", "Merge failed"
    MERGED = "merged"
    REVERTING = "reverting"
    REVERT_FAILED = "revert_failed", "Revert failed"
    CLOSED = "closed"

    @property
    def public(self) -> PublicState:
        return _REPORTED_AS.get(self) or PublicState(self.value)


class Remedy(models.TextChoices):
    """The operation that the API names as the way on, when something has failed."""

    BUILD = "build"
    EVALUATE = "evaluate"
    MERGE = "merge"
    REVERT = "revert"


# Every other state is reported under its own name.
_REPORTED_AS = {
    State.QUEUED: PublicState.PLANNED,
    State.REQUEUED: PublicState.BUILDING,
    State.PAUSING: PublicState.BUILDING,
    State.PAUSED: PublicState.BUILDING,
    State.DROPPING: PublicState.EVALUATING,
    State.APPLYING: PublicState.EVALUATING,
    State.MOVING: PublicState.EVALUATING,
    State.NEEDS_ROUND: PublicState.NEEDS_ATTENTION,
    State.NEEDS_VERDICT: PublicState.NEEDS_ATTENTION,
    State.NEEDS_PERMISSION: PublicState.NEEDS_ATTENTION,
    State.MERGE_FAILED: PublicState.NEEDS_ATTENTION,
    State.REVERTING: PublicState.MERGED,
    State.REVERT_FAILED: PublicState.MERGED,
}
REMEDIES: dict[str, Remedy] = {
    State.NEEDS_ROUND: Remedy.BUILD,
    State.NEEDS_VERDICT: Remedy.EVALUATE,
    State.MERGE_FAILED: Remedy.MERGE,
    State.REVERT_FAILED: Remedy.REVERT,
}

# Groups of states that queries ask for.
IN_QUEUE = (State.QUEUED, State.REQUEUED)
# A reviewer's edit is being made into a round.
BEING_EDITED = (State.DROPPING, State.APPLYING)
# The next round is being made, or the current one is being evaluated.
AT_WORK = (
    State.BUILDING, State.PAUSING, State.PAUSED, State.EVALUATING, *BEING_EDITED, State.MOVING,
)  # fmt: skip
# The inbox counts these.
WAITING_FOR_A_PERSON = (*PublicState.NEEDS_ATTENTION.states, State.IN_REVIEW)
UP_FOR_DECISION = (*WAITING_FOR_A_PERSON, State.CHANGES_REQUESTED)
LANDING = (State.APPROVED, State.MERGING)
# The target branch has the feature's change.
ON_TARGET = (State.MERGED, State.REVERTING, State.REVERT_FAILED)
OVER = (*ON_TARGET, State.CLOSED)
# A query for these can use an index, where one that excludes the others reads every feature.
OPEN = tuple(state for state in State if state not in OVER)
