"""The lifecycle: every state of a feature and of a run, what can happen in it, and what follows.

This module is only data. `allowed.py` answers questions from it, and `transitions.py` carries it
out. Where a row names several states that may follow, the first is the usual one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto

from reviews.models import Run, State, Step


class Action(StrEnum):
    """Something that a person does to a feature."""

    BUILD = auto()
    SEND_NOTE = auto()
    PAUSE = auto()
    RESUME = auto()
    STOP = auto()
    SUBMIT = auto()
    EVALUATE = auto()
    WAIVE = auto()
    # Give the result of a rubric line that a person has to check.
    ANSWER = auto()
    FLAG = auto()
    DROP = auto()
    APPLY_SUGGESTIONS = auto()
    CHOOSE_ROUND = auto()
    REQUEST_CHANGES = auto()
    # Approve a round without merging it.
    APPROVE = auto()
    MERGE = auto()
    MERGE_WHEN_IT_PASSES = auto()
    # Take back an approval, or a request for a revert.
    WITHDRAW = auto()
    REVERT = auto()
    SPLIT = auto()
    CLOSE = auto()
    REOPEN = auto()


class SystemAction(StrEnum):
    """Something that harnessweb does to a feature: a job reports back, or the scheduler acts."""

    START_BUILD = auto()
    # The work cannot start until a conflict between its dependencies has been resolved.
    POSTPONE_BUILD = auto()
    KEEP_UNFINISHED_ROUND = auto()
    ADD_ROUND = auto()
    # The job has stopped for a pause.
    HOLD = auto()
    SEND_TO_REVIEW = auto()
    SEND_TO_GENERATOR = auto()
    # The new verdict has nothing against the round that its approver had not seen.
    HONOUR_APPROVAL = auto()
    # The feature's text has changed since its verdict.
    EVALUATE_NEW_TEXT = auto()
    # The rubric or the commands have changed since the verdict on which it was about to land.
    UPDATE_VERDICT = auto()
    START_MOVE = auto()
    SKIP_MOVE = auto()
    START_MERGE = auto()
    FINISH_MERGE = auto()
    FINISH_REVERT = auto()
    # The job has failed, or has been stopped.
    GIVE_UP = auto()
    # The host has merged a pull request that harnessweb had given up on.
    NOTICE_HOST_MERGE = auto()
    NOTICE_MERGE_BY_HAND = auto()
    NOTICE_UNDO_BY_HAND = auto()
    # These two follow the plan's mark, for a feature that has no round.
    MARK_DONE = auto()
    MARK_NOT_DONE = auto()
    # The feature has left the plan, has been split, or was only a replay.
    RETIRE = auto()
    RETURN_TO_PLAN = auto()


Move = Action | SystemAction


@dataclass(frozen=True)
class Row:
    # What has to happen for the feature to get further. The API and `status` show it.
    next_step: str
    moves: Mapping[Move, State | tuple[State, ...]]
    # The kinds of job that lead out of the state. With none, a person or the scheduler does.
    jobs: tuple[Step, ...] = ()


# What can be done with a round on which no job is at work.
_DECISIONS: Mapping[Move, State | tuple[State, ...]] = {
    # Confirming changes in the same step takes a moment's evaluation.
    Action.MERGE: (State.APPROVED, State.EVALUATING),
    # A submitted branch goes back to its author, and any other round to the generator.
    Action.REQUEST_CHANGES: (State.CHANGES_REQUESTED, State.REQUEUED),
    Action.BUILD: State.REQUEUED,
    Action.SUBMIT: State.EVALUATING,
    Action.EVALUATE: State.EVALUATING,
    Action.WAIVE: State.EVALUATING,
    Action.ANSWER: State.EVALUATING,
    Action.DROP: State.DROPPING,
    Action.APPLY_SUGGESTIONS: State.APPLYING,
    Action.CHOOSE_ROUND: (State.IN_REVIEW, State.EVALUATING),
    Action.CLOSE: State.CLOSED,
    SystemAction.NOTICE_MERGE_BY_HAND: State.MERGED,
    SystemAction.RETIRE: State.CLOSED,
}
_CLOSING: Mapping[Move, State] = {Action.CLOSE: State.CLOSED, SystemAction.RETIRE: State.CLOSED}


def _staying(state: State, *moves: Move) -> Mapping[Move, State]:
    """Return moves that leave the feature in its state."""
    return dict.fromkeys(moves, state)


def _decisions_in(state: State) -> Mapping[Move, State | tuple[State, ...]]:
    """Return the moves of a state in which a round waits for a decision."""
    return {**_DECISIONS, **_staying(state, Action.FLAG, Action.APPROVE, Action.SPLIT)}


TABLE: Mapping[State, Row] = {
    State.PLANNED: Row(
        "Have the generator build it, or submit a branch for it.",
        {
            Action.BUILD: State.QUEUED,
            Action.SUBMIT: State.EVALUATING,
            SystemAction.MARK_DONE: State.MERGED,
            **_staying(State.PLANNED, Action.SPLIT),
            **_CLOSING,
        },
    ),
    State.QUEUED: Row(
        "The generator builds it when its turn comes.",
        {
            SystemAction.START_BUILD: State.BUILDING,
            Action.STOP: State.PLANNED,
            Action.SUBMIT: State.EVALUATING,
            SystemAction.MARK_DONE: State.MERGED,
            **_staying(State.QUEUED, Action.BUILD, Action.SEND_NOTE, Action.SPLIT),
            **_CLOSING,
        },
    ),
    State.REQUEUED: Row(
        "The generator makes the next round when its turn comes.",
        {
            SystemAction.START_BUILD: State.BUILDING,
            Action.STOP: State.NEEDS_ROUND,
            **_staying(State.REQUEUED, Action.BUILD, Action.SEND_NOTE, Action.FLAG),
            **_CLOSING,
        },
    ),
    State.BUILDING: Row(
        "Wait for the generator to hand in its round.",
        {
            SystemAction.ADD_ROUND: State.EVALUATING,
            SystemAction.GIVE_UP: (State.NEEDS_ROUND, State.NEEDS_VERDICT),
            SystemAction.POSTPONE_BUILD: State.QUEUED,
            SystemAction.HOLD: State.PAUSED,
            Action.PAUSE: (State.PAUSING, State.PAUSED),
            **_staying(State.BUILDING, Action.STOP, Action.SEND_NOTE, Action.FLAG),
            **_staying(State.BUILDING, SystemAction.KEEP_UNFINISHED_ROUND),
            **_CLOSING,
        },
        jobs=(Step.BUILD,),
    ),
    State.PAUSING: Row(
        "It pauses when the generator's current step has ended.",
        {
            SystemAction.HOLD: State.PAUSED,
            # The round is kept, and its evaluation waits for the pause to end.
            SystemAction.ADD_ROUND: State.PAUSED,
            SystemAction.GIVE_UP: (State.NEEDS_ROUND, State.NEEDS_VERDICT),
            Action.RESUME: State.BUILDING,
            **_staying(State.PAUSING, Action.STOP, Action.SEND_NOTE, Action.FLAG),
            **_staying(State.PAUSING, SystemAction.KEEP_UNFINISHED_ROUND),
            **_CLOSING,
        },
        jobs=(Step.BUILD,),
    ),
    State.PAUSED: Row(
        "Resume it, or raise the budget that has run out.",
        {
            # A generator that has given up its worker has to queue for another.
            Action.RESUME: (State.BUILDING, State.REQUEUED, State.EVALUATING),
            SystemAction.GIVE_UP: (State.NEEDS_ROUND, State.NEEDS_VERDICT),
            **_staying(State.PAUSED, Action.STOP, Action.SEND_NOTE, Action.FLAG, Action.WITHDRAW),
            **_staying(State.PAUSED, SystemAction.HOLD, SystemAction.ADD_ROUND),
            **_staying(State.PAUSED, SystemAction.KEEP_UNFINISHED_ROUND),
            **_CLOSING,
        },
        jobs=(Step.BUILD, Step.EVALUATE),
    ),
    State.EVALUATING: Row(
        "Wait for the verdict.",
        {
            SystemAction.SEND_TO_REVIEW: State.IN_REVIEW,
            SystemAction.SEND_TO_GENERATOR: State.REQUEUED,
            SystemAction.HONOUR_APPROVAL: State.APPROVED,
            SystemAction.GIVE_UP: State.NEEDS_VERDICT,
            SystemAction.HOLD: State.PAUSED,
            Action.DROP: State.DROPPING,
            Action.APPLY_SUGGESTIONS: State.APPLYING,
            Action.CHOOSE_ROUND: (State.IN_REVIEW, State.EVALUATING),
            **_staying(State.EVALUATING, Action.MERGE_WHEN_IT_PASSES, Action.WITHDRAW),
            **_staying(State.EVALUATING, Action.APPROVE),
            **_staying(State.EVALUATING, Action.STOP, Action.SEND_NOTE, Action.FLAG),
            # Each of these starts a new evaluation in place of the one under way.
            **_staying(State.EVALUATING, Action.SUBMIT, Action.EVALUATE, Action.WAIVE),
            **_staying(State.EVALUATING, Action.ANSWER, SystemAction.EVALUATE_NEW_TEXT),
            **_CLOSING,
        },
        jobs=(Step.EVALUATE,),
    ),
    # Nothing may take the place of this job, or what was dropped would stay in the change.
    State.DROPPING: Row(
        "Wait a moment for the new round.",
        {
            SystemAction.ADD_ROUND: State.EVALUATING,
            SystemAction.GIVE_UP: (State.IN_REVIEW, State.NEEDS_VERDICT),
            **_staying(State.DROPPING, Action.STOP, Action.FLAG),
        },
        jobs=(Step.DROP,),
    ),
    State.APPLYING: Row(
        "Wait a moment for the new round.",
        {
            SystemAction.ADD_ROUND: State.EVALUATING,
            SystemAction.GIVE_UP: (State.IN_REVIEW, State.NEEDS_VERDICT),
            **_staying(State.APPLYING, Action.STOP, Action.FLAG),
        },
        jobs=(Step.APPLY_SUGGESTIONS,),
    ),
    State.MOVING: Row(
        "Wait a moment for the new round.",
        {
            SystemAction.ADD_ROUND: State.EVALUATING,
            SystemAction.SKIP_MOVE: (State.IN_REVIEW, State.APPROVED),
            SystemAction.SEND_TO_GENERATOR: State.REQUEUED,
            SystemAction.GIVE_UP: State.NEEDS_ROUND,
            Action.SUBMIT: State.EVALUATING,
            **_staying(State.MOVING, Action.STOP, Action.FLAG, Action.WITHDRAW),
            **_CLOSING,
        },
        jobs=(Step.MOVE,),
    ),
    State.IN_REVIEW: Row(
        "Merge it, or request changes.",
        {
            **_decisions_in(State.IN_REVIEW),
            SystemAction.START_MOVE: State.MOVING,
            SystemAction.EVALUATE_NEW_TEXT: State.EVALUATING,
        },
    ),
    State.CHANGES_REQUESTED: Row(
        "Submit its branch again, or have the generator make the changes.",
        _decisions_in(State.CHANGES_REQUESTED),
    ),
    State.NEEDS_ROUND: Row(
        "Have the generator go on, or submit a branch for it.",
        _decisions_in(State.NEEDS_ROUND),
    ),
    State.NEEDS_VERDICT: Row(
        "Have it evaluated again, once the cause has been fixed.",
        _decisions_in(State.NEEDS_VERDICT),
    ),
    State.APPROVED: Row(
        "It is merged as soon as the features beneath it have been.",
        {
            SystemAction.START_MERGE: State.MERGING,
            SystemAction.START_MOVE: State.MOVING,
            SystemAction.EVALUATE_NEW_TEXT: State.EVALUATING,
            SystemAction.GIVE_UP: State.MERGE_FAILED,
            Action.WITHDRAW: State.IN_REVIEW,
            Action.FLAG: State.IN_REVIEW,
            Action.CLOSE: State.CLOSED,
            **_staying(State.APPROVED, Action.APPROVE),
        },
    ),
    State.MERGING: Row(
        "Wait for the merge.",
        {
            SystemAction.FINISH_MERGE: State.MERGED,
            SystemAction.UPDATE_VERDICT: State.EVALUATING,
            SystemAction.NOTICE_MERGE_BY_HAND: State.MERGED,
            SystemAction.GIVE_UP: (
                State.MERGE_FAILED,
                State.NEEDS_ROUND,
                State.NEEDS_VERDICT,
                State.IN_REVIEW,
            ),
            Action.WITHDRAW: State.IN_REVIEW,
            # A flag cannot stop the merge in the moment when the branch is moving.
            Action.FLAG: (State.IN_REVIEW, State.MERGING),
        },
        jobs=(Step.MERGE,),
    ),
    State.MERGE_FAILED: Row(
        "Try the merge again, once the cause has been fixed.",
        {
            **_decisions_in(State.MERGE_FAILED),
            Action.WITHDRAW: State.IN_REVIEW,
            Action.FLAG: State.IN_REVIEW,
            SystemAction.NOTICE_HOST_MERGE: State.APPROVED,
            SystemAction.EVALUATE_NEW_TEXT: State.EVALUATING,
        },
    ),
    State.MERGED: Row(
        "Nothing is left to do.",
        {
            Action.REVERT: State.REVERTING,
            Action.SUBMIT: State.EVALUATING,
            SystemAction.NOTICE_UNDO_BY_HAND: State.IN_REVIEW,
            SystemAction.MARK_NOT_DONE: State.PLANNED,
            **_staying(State.MERGED, Action.FLAG),
        },
    ),
    State.REVERTING: Row(
        "Wait for the revert.",
        {
            SystemAction.FINISH_REVERT: State.CHANGES_REQUESTED,
            SystemAction.GIVE_UP: State.REVERT_FAILED,
            Action.WITHDRAW: State.MERGED,
            **_staying(State.REVERTING, Action.FLAG),
        },
        jobs=(Step.REVERT,),
    ),
    State.REVERT_FAILED: Row(
        "Try the revert again, or call it off.",
        {
            Action.REVERT: State.REVERTING,
            Action.WITHDRAW: State.MERGED,
            SystemAction.NOTICE_HOST_MERGE: State.REVERTING,
            SystemAction.NOTICE_UNDO_BY_HAND: State.IN_REVIEW,
            **_staying(State.REVERT_FAILED, Action.FLAG),
        },
    ),
    State.CLOSED: Row(
        "Nothing happens to it unless it is reopened.",
        {
            Action.REOPEN: (State.PLANNED, State.EVALUATING),
            Action.SUBMIT: State.EVALUATING,
            SystemAction.RETURN_TO_PLAN: (State.PLANNED, State.EVALUATING),
            **_staying(State.CLOSED, Action.FLAG, SystemAction.KEEP_UNFINISHED_ROUND),
        },
    ),
}

# An approval is for one round, one verdict and the flags that were open. It outlasts only these
# moves, and only if they lead to one of the states below. Any other move ends it.
MOVES_THAT_KEEP_AN_APPROVAL: frozenset[Move] = frozenset(
    {
        Action.APPROVE,
        Action.MERGE,
        Action.MERGE_WHEN_IT_PASSES,
        Action.SEND_NOTE,
        Action.RESUME,
        Action.SPLIT,
        SystemAction.HOLD,
        SystemAction.HONOUR_APPROVAL,
        SystemAction.UPDATE_VERDICT,
        SystemAction.START_MOVE,
        SystemAction.SKIP_MOVE,
        SystemAction.START_MERGE,
        SystemAction.GIVE_UP,
        SystemAction.NOTICE_HOST_MERGE,
    }
)
# A merge that has been undone was wrong, so those who approved it have to look again.
MOVES_THAT_END_ALL_VOTES = (SystemAction.FINISH_REVERT, SystemAction.NOTICE_UNDO_BY_HAND)
STATES_WITH_AN_APPROVAL = (
    State.EVALUATING, State.PAUSED, State.MOVING, State.APPROVED, State.MERGING, State.MERGE_FAILED,
)  # fmt: skip


def following(state: str, move: Move) -> tuple[State, ...]:
    """Return the states that a move may lead to. There are none if the state does not allow it."""
    after = TABLE[State(state)].moves.get(move, ())
    return after if isinstance(after, tuple) else (after,)


class RunAction(StrEnum):
    """Something that a person or harnessweb does to a run."""

    ADD_FEATURES = auto()
    PAUSE = auto()
    RESUME = auto()
    STOP = auto()
    CHANGE_BUDGET = auto()
    START_FINAL_REVIEW = auto()
    FINISH = auto()
    # A feature that was held up can be built after all, or a person wants another final review.
    REOPEN = auto()


RUN_TABLE: Mapping[Run.Status, Mapping[RunAction, Run.Status]] = {
    Run.Status.RUNNING: {
        RunAction.PAUSE: Run.Status.PAUSED,
        RunAction.STOP: Run.Status.STOPPED,
        RunAction.FINISH: Run.Status.FINISHED,
        RunAction.ADD_FEATURES: Run.Status.RUNNING,
        RunAction.CHANGE_BUDGET: Run.Status.RUNNING,
        RunAction.START_FINAL_REVIEW: Run.Status.RUNNING,
    },
    Run.Status.PAUSED: {
        RunAction.RESUME: Run.Status.RUNNING,
        RunAction.STOP: Run.Status.STOPPED,
        RunAction.FINISH: Run.Status.FINISHED,
        RunAction.ADD_FEATURES: Run.Status.PAUSED,
        RunAction.CHANGE_BUDGET: Run.Status.PAUSED,
    },
    Run.Status.FINISHED: {
        RunAction.REOPEN: Run.Status.RUNNING,
        RunAction.ADD_FEATURES: Run.Status.RUNNING,
        RunAction.CHANGE_BUDGET: Run.Status.FINISHED,
    },
    Run.Status.STOPPED: {
        RunAction.REOPEN: Run.Status.RUNNING,
        RunAction.ADD_FEATURES: Run.Status.RUNNING,
        RunAction.CHANGE_BUDGET: Run.Status.STOPPED,
    },
}
