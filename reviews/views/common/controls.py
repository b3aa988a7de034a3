"""What a page needs in order to offer the right buttons for a feature or a run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

from django.contrib.auth.models import User
from django.db.models import QuerySet

from reviews.models import Feature, Run, Thread, states
from reviews.text import listed
from reviews.workflow import decide
from reviews.workflow.state import allowed, budgets, scheduler
from reviews.workflow.state.approval_rules import Tally
from reviews.workflow.state.seen import Seen, pack
from reviews.workflow.state.table import Action, RunAction


class _ByName:
    """Lets a template call a function with a name, by writing `lookup.name`."""

    def __init__(self, function: Callable[[str], object]) -> None:
        self._function = cache(function)

    def __getitem__(self, name: str) -> object:
        return self._function(name)


class FeatureControls:
    """Asks the lifecycle's table for a template: `controls.may.pause`, `controls.why_not.merge`."""

    def __init__(self, feature: Feature) -> None:
        self.feature = feature
        self.why_not = _ByName(lambda name: allowed.why_not(feature, Action(name)))
        self.may = _ByName(lambda name: not self.why_not[name])

    @cached_property
    def shortfall(self) -> budgets.Shortfall | None:
        """The budget that has paused the work, if it still cannot cover the next model call."""
        return budgets.shortfall_of_job(self.feature.job) if self.feature.job else None

    @property
    def why_still_queued(self) -> str:
        return scheduler.why_still_queued(self.feature)


class RunControls:
    """Does for a run what `FeatureControls` does for a feature."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.may = _ByName(lambda name: not allowed.why_not_for_run(run, RunAction(name)))

    @cached_property
    def shortfall(self) -> budgets.Shortfall | None:
        return budgets.shortfall_of_run(self.run) if self.run.out_of_budget_since else None


@dataclass(frozen=True)
class StackMerge:
    """What a button that merges several features has to show, and to send."""

    question: str
    # What the page shows of each feature, to be sent back with the decision.
    seen: str
    # What needs a reason, a line for each thing.
    objections: str
    # Who is still needed, if one of the features has too few approvals.
    why_not: str

    @classmethod
    def of(cls, features: QuerySet[Feature], keys: list[int], merger: User) -> "StackMerge":
        """Describe the merge of those of a project's features that have these keys."""
        found = features.select_related("current__evaluation").defer(
            "current__evaluation__frozen_case",
            "current__notes",
            "current__tool_calls",
            "current__paths",
        )
        by_key = found.in_bulk(keys)
        flags: dict[int, list[Thread]] = {key: [] for key in keys}
        still_open = Thread.objects.flags().open().filter(round__feature__in=keys)
        for flag in still_open.select_related("author", "round"):
            flags[flag.round.feature_id].append(flag)

        rounds, seen, objections = [], [], list[str]()
        for key in keys:
            feature = by_key[key]
            assert feature.current
            rounds.append(f"{feature} (round {feature.current.number})")
            seen.append((key, Seen.of(feature, flags[key])))
            against = decide.objections(feature.current, flags[key])
            objections += (f"{feature}: {objection}" for objection in against)
        question = f"Merge {listed(rounds, 20)}, lowest first?"
        lacks = (_lacking_approvals(by_key[key], merger) for key in keys)
        return cls(question, pack(seen), "\n".join(objections), next(filter(None, lacks), ""))


def _lacking_approvals(feature: Feature, merger: User) -> str:
    """Say which approvals a feature would lack even with this person's, if any."""
    assert feature.current
    if not (feature.project.has_approval_rules and feature.state in states.UP_FOR_DECISION):
        return ""
    lack = Tally(feature.current, feature.project).why_not_enough(merger)
    return lack and f"{feature} cannot be merged yet. {lack}"
