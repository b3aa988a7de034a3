"""The target's feature_list.json is the plan: rows follow it."""

from dataclasses import dataclass

from reviews.errors import Problem
from reviews.formats.plan import PLAN_FILE, BrokenPlan, NotAPlan, Plan, PlanEntry, parse_plan
from reviews.git.clone import Applied, Clone
from reviews.models import Feature, Project, State
from reviews.workflow.rounds import evaluate
from reviews.workflow.state import scheduler, transitions


@dataclass(frozen=True)
class Reading:
    plan: Plan | None = None
    # Why the file is not in use.
    note: str = ""
    # A typing slip must not close every feature.
    broken: bool = False


def read(clone: Clone, commit: str) -> Reading:
    data = clone.read(commit, PLAN_FILE)
    try:
        return Reading() if data is None else Reading(parse_plan(data))
    except NotAPlan as problem:
        return Reading(note=f"{problem} The project works without one.")
    except BrokenPlan as problem:
        return Reading(note=f"{problem} Features stay as they were until it is fixed.", broken=True)


def apply(clone: Clone, base: str, head: str, onto: str) -> Applied:
    """Lay base..head onto a commit. A plan is never merged as text: the target's copy stands."""
    tree = clone.tree(head)
    if read(clone, onto).plan:
        tree = clone.with_file(tree, PLAN_FILE, clone.read(base, PLAN_FILE))
    return clone.apply(base, tree, onto)


def marked(clone: Clone, commit: str, feature: Feature, done: bool) -> bytes:
    """The plan at a commit, with this feature's mark set and nothing else changed."""
    reading = read(clone, commit)
    if reading.plan is None:
        raise Problem(reading.note or f"{PLAN_FILE} is gone, and {feature} with it.")
    if entry := entry_of(reading.plan, feature):
        return reading.plan.with_mark(entry, done)
    raise Problem(f"{feature} is no longer in {PLAN_FILE}.")


def entry_of(plan: Plan, feature: Feature) -> PlanEntry | None:
    siblings = feature.project.features.filter(source=Feature.Source.PLAN, removed_from_plan=False)
    matches = plan.match([sibling.text for sibling in siblings]).items()
    return next((plan.entries[index] for index, text in matches if text.id == feature.ident), None)


def take_in(project: Project, reading: Reading) -> None:
    if reading.broken:
        return
    rows = {feature.ident: feature for feature in project.features.select_for_update()}
    planned = [feature for feature in rows.values() if feature.source == Feature.Source.PLAN]
    planned.sort(key=lambda feature: feature.removed_from_plan)
    entries: dict[str, PlanEntry] = {}
    if reading.plan:
        ids = reading.plan.ids([feature.text for feature in planned], taken=list(rows))
        entries = dict(zip(ids, reading.plan.entries, strict=True))

    new = []
    for position, (ident, entry) in enumerate(entries.items()):
        if ident in rows:
            _update(rows[ident], entry, position)
        else:
            state = State.MERGED if entry.done else State.PLANNED
            new.append(
                Feature(project=project, ident=ident, state=state, **_fields(entry, position))
            )
    Feature.objects.bulk_create(new)
    for feature in planned:
        if feature.ident not in entries and not feature.removed_from_plan:
            _remove(feature)
    scheduler.advance(project)


def _fields(entry: PlanEntry, position: int) -> dict[str, object]:
    return {
        "source": Feature.Source.PLAN,
        "position": position,
        "title": entry.text.title,
        "description": entry.text.description,
        "steps": list(entry.text.steps),
        "files": list(entry.text.files),
        "dependencies": list(entry.dependencies),
        "owner": entry.owner,
    }


def _update(feature: Feature, entry: PlanEntry, position: int) -> None:
    fields = _fields(entry, position)
    changed = [name for name, value in fields.items() if getattr(feature, name) != value]
    if changed:
        for name in changed:
            setattr(feature, name, fields[name])
        feature.save(update_fields=changed)
        evaluate.again_if_stale(feature)
    if feature.removed_from_plan:
        feature.removed_from_plan = False
        feature.save(update_fields=["removed_from_plan"])
        if feature.state == State.CLOSED:
            evaluate.resume(feature)
    # Without a round of ours, the mark is all there is to go by: done, but unverified.
    by_mark = State.MERGED if entry.done else State.PLANNED
    if not feature.current_id and {feature.state, by_mark} == {State.PLANNED, State.MERGED}:
        transitions.move(feature, by_mark)


def _remove(feature: Feature) -> None:
    if feature.is_landing:  # The merge itself will find the entry gone.
        return
    feature.removed_from_plan = True
    feature.save(update_fields=["removed_from_plan"])
    if not feature.is_over:
        transitions.move(feature, State.CLOSED, f"It was removed from {PLAN_FILE}.")
