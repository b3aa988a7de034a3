"""What a person may do to a feature or a run just now, and if they may not, why.

The table says which actions a state has. A few of them have a further condition, which is here.
Pages use this to choose their buttons, and the workflow uses it to refuse, so the two always agree.
"""

from collections.abc import Callable

from reviews.errors import Problem
from reviews.models import Approval, Feature, Revert, Round, Run, State
from reviews.text import listed
from reviews.workflow.state import budgets, table
from reviews.workflow.state.table import RUN_TABLE, TABLE, Action, RunAction

# How a refusal describes a state, where its label would not fit after "it is".
_PHRASES = {
    State.BUILDING: "being built",
    State.EVALUATING: "being evaluated",
    State.DROPPING: "having a part dropped",
    State.APPLYING: "having suggestions applied",
    State.MOVING: "being moved to a new base",
    State.CHANGES_REQUESTED: "waiting for changes",
    State.NEEDS_ROUND: "waiting for a new round",
    State.NEEDS_VERDICT: "waiting for a new verdict",
    State.NEEDS_PERMISSION: "waiting for permission to run",
    State.MERGING: "being merged",
    State.MERGE_FAILED: "waiting for its merge to be tried again",
    State.REVERTING: "being reverted",
    State.REVERT_FAILED: "waiting for its revert to be tried again",
}


def why_not(feature: Feature, action: Action) -> str:
    """Return why the action cannot be taken now, or an empty string if it can."""
    if action is Action.WITHDRAW:  # "There is nothing to withdraw" says more than the state would.
        return _why_not_withdraw(feature)
    if not table.following(feature.state, action):
        state = State(feature.state)
        phrase = _PHRASES.get(state, state.label.lower())
        return f"That cannot be done while {feature} is {phrase}. {next_step(feature)}"
    condition = _CONDITIONS.get(action)
    return condition(feature) if condition else ""


def require(feature: Feature, action: Action) -> None:
    if reason := why_not(feature, action):
        raise Problem(reason)


def next_step(feature: Feature) -> str:
    return TABLE[State(feature.state)].next_step


def current_round(feature: Feature, number: int) -> Round:
    """Return the round that a decision names. It is refused unless that is the current one."""
    if feature.current is None:
        raise Problem(_why_no_round(feature))
    if feature.current.number != number:
        raise Problem(
            f"Round {number} is not the one up for review: {feature} is at round "
            f"{feature.current.number}. Look at that one, then decide."
        )
    return feature.current


def why_not_for_run(run: Run, action: RunAction) -> str:
    """Return why the action cannot be taken on a run now, or an empty string if it can."""
    if action not in RUN_TABLE[Run.Status(run.status)]:
        return f"That cannot be done while {str(run).lower()} is {run.status}."
    shortfall = budgets.shortfall_of_run(run) if action is RunAction.RESUME else None
    return f"{shortfall} Raise that budget, and the run goes on." if shortfall else ""


def require_for_run(run: Run, action: RunAction) -> None:
    if reason := why_not_for_run(run, action):
        raise Problem(reason)


def _why_no_round(feature: Feature) -> str:
    return "" if feature.current else f"{feature} has no round yet."


def _why_no_evaluation(feature: Feature) -> str:
    if feature.current and feature.current.evaluation is None:
        return f"Round {feature.current.number} has not been evaluated."
    return _why_no_round(feature)


def _why_it_cannot_land(feature: Feature) -> str:
    if feature.replays_id:
        return f"{feature} is built again only to compare, and is never merged."
    if files := feature.known_conflicts:
        return f"It conflicts with {feature.project.branch} in {listed(files)}."
    return _why_no_round(feature)


def _why_not_merge(feature: Feature) -> str:
    round = feature.current
    if round and not round.verdict:
        return f"Round {round.number} has no verdict yet. Have it evaluated first."
    if round and round.has_outdated_evaluation:
        return "The feature's text has changed since this verdict. Have it evaluated again."
    return _why_it_cannot_land(feature)


def _why_not_replace_round(feature: Feature) -> str:
    if pull := feature.open_pull:
        return f"The rounds of {feature} come from {pull}. Request changes, and its author is told."
    return ""


def _why_not_edit(feature: Feature) -> str:
    if (pull := feature.open_pull) and not pull.is_own_branch:
        return f"harnessweb cannot push to the fork that {pull} comes from. Flag the lines instead."
    return _why_no_round(feature)


def _why_not_withdraw(feature: Feature) -> str:
    decision = Revert.pending_on(feature) or Approval.pending_on(feature)
    if decision and decision.is_moving_branch:
        return f"It is too late: {feature} is {_PHRASES[State(feature.state)]}."
    if decision and table.following(feature.state, Action.WITHDRAW):
        return ""
    if feature.state == State.MERGED:
        return f"It is too late: {feature} is merged. You can revert it."
    return f"{feature} has no approval to withdraw."


def _why_not_revert(feature: Feature) -> str:
    if Approval.landed_on(feature):
        return ""
    return f"harnessweb did not merge {feature}, so it cannot revert it. Use git revert."


def _why_not_resume(feature: Feature) -> str:
    shortfall = budgets.shortfall_of_job(feature.job) if feature.job else None
    return f"{shortfall} Raise that budget, and the work goes on." if shortfall else ""


def _why_not_reopen(feature: Feature) -> str:
    if feature.replays_id:
        return f"{feature} was built again only to compare."
    if feature.removed_from_plan:
        return f"{feature} reopens when its entry is back in {feature.project.plan_path}."
    return ""


_CONDITIONS: dict[Action, Callable[[Feature], str]] = {
    Action.MERGE: _why_not_merge,
    Action.MERGE_WHEN_IT_PASSES: _why_it_cannot_land,
    Action.APPROVE: _why_no_evaluation,
    Action.APPLY_SUGGESTIONS: _why_not_edit,
    Action.REQUEST_CHANGES: _why_no_round,
    Action.EVALUATE: _why_no_round,
    Action.DROP: _why_not_edit,
    Action.BUILD: _why_not_replace_round,
    Action.CHOOSE_ROUND: _why_not_replace_round,
    Action.FLAG: _why_no_round,
    Action.WAIVE: _why_no_evaluation,
    Action.ANSWER: _why_no_evaluation,
    Action.REVERT: _why_not_revert,
    Action.RESUME: _why_not_resume,
    Action.REOPEN: _why_not_reopen,
}
