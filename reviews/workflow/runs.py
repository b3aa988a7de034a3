"""Asking the generator to build: one feature now, or the planned ones in turn."""

from django.db import transaction

from reviews.agents import providers
from reviews.errors import Problem
from reviews.models import Feature, Project, Remedy, State, Step, Worker
from reviews.values import Verdict
from reviews.workflow import jobs, states


@transaction.atomic
def build(feature: Feature) -> Feature:
    """Start now, or as soon as the features that it depends on are merged."""
    feature = states.locked(feature.pk)
    if feature.state == State.BUILDING:
        return feature
    states.require(
        feature, State.PLANNED, State.NEEDS_ATTENTION, State.CHANGES_REQUESTED, State.IN_REVIEW
    )
    if feature.state == State.PLANNED and waits_for(feature):
        feature.wanted = True
        feature.save(update_fields=["wanted"])
    else:
        # Going on after an interruption keeps the count, so that the cap still means something.
        has_passed = feature.current is not None and feature.current.verdict == Verdict.PASS
        start(feature, count_again=has_passed or feature.remedy != Remedy.BUILD)
    return feature


@transaction.atomic
def build_all(project: Project) -> int:
    count = project.features.filter(state=State.PLANNED).update(wanted=True)
    if not count:
        raise Problem(f"{project} has no planned feature to build.")
    advance(project)
    return count


def start(feature: Feature, count_again: bool = False) -> None:
    if count_again:
        feature.counted_after = feature.next_round_number - 1
    states.hand_to(feature, State.BUILDING, Step.BUILD)


def advance(project: Project) -> None:
    """Start the run's next feature, unless the generator is still busy with one."""
    wanted = project.features.select_for_update().filter(state=State.PLANNED, wanted=True)
    if not wanted.exists() or _is_busy(project):
        return
    if ready := next((feature for feature in wanted if not waits_for(feature)), None):
        start(ready)


@transaction.atomic
def call_off(project: Project) -> None:
    project.features.filter(wanted=True).update(wanted=False)


@transaction.atomic
def stop(feature: Feature) -> None:
    """Stop its build or evaluation, and the rest of the run with it."""
    feature = states.locked(feature.pk)
    states.require(feature, State.BUILDING, State.EVALUATING)
    assert feature.job
    call_off(feature.project)
    jobs.stop(feature.job)
    feature.job.refresh_from_db()
    if not feature.job.is_active:  # It never began, so no worker will report back.
        states.give_up(feature, Step(feature.job.step), feature.job.message)


def obstacle(project: Project, at_hand: list[str] | None = None) -> str:
    """Why a build would fail at once: with these providers, or with those of the live workers."""
    if project.generator_command or (at_hand is None and not Worker.alive().exists()):
        return ""
    lack = providers.obstacle(
        project.generator_model, Worker.providers_alive() if at_hand is None else at_hand
    )
    return lack and (
        f"Where the worker runs, {lack}. Mend that and start harnessweb again, "
        "or give the project a generator command."
    )


def waits_for(feature: Feature) -> list[str]:
    unmerged = feature.project.features.exclude(state=State.MERGED)
    return list(unmerged.filter(ident__in=feature.dependencies).values_list("ident", flat=True))


def _is_busy(project: Project) -> bool:
    building = project.features.filter(state=State.BUILDING)
    looping = project.features.filter(state=State.EVALUATING, current__evaluation__purpose="loop")
    return building.exists() or looping.exists()
