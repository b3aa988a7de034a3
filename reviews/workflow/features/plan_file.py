"""Reading the plan, which is the target's feature_list.json, and keeping features in line."""

from dataclasses import dataclass

from reviews.errors import Problem
from reviews.formats.plan import PLAN_FILE, BrokenPlan, NotAPlan, Plan, PlanEntry, parse_plan
from reviews.git.clone import Applied, Clone
from reviews.models import Feature, Project, State
from reviews.values import listed
from reviews.workflow.features import edit
from reviews.workflow.rounds import evaluate
from reviews.workflow.state import table, transitions
from reviews.workflow.state.table import SystemAction

_MARKED_DONE = f"found it marked as done in {PLAN_FILE}"
_MARKED_NOT_DONE = f"found it no longer marked as done in {PLAN_FILE}"


@dataclass(frozen=True)
class Reading:
    """What came of reading the plan at a commit."""

    plan: Plan | None = None
    # Why the file is not in use.
    note: str = ""
    # The file is meant as a plan, but has a mistake. That must not close every feature.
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
    """Apply base..head to a commit, without its edits to the plan. The target's plan stands."""
    tree = clone.tree(head)
    if read(clone, onto).plan:
        tree = clone.with_file(tree, PLAN_FILE, clone.read(base, PLAN_FILE))
    return clone.apply(base, tree, onto)


def marked(clone: Clone, commit: str, feature: Feature, done: bool) -> bytes:
    """Return the plan at a commit, with this feature's mark set and nothing else changed."""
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


def take_in(project: Project, reading: Reading) -> str:
    """Bring the features into line with the plan. Returns what a person should know of that."""
    if reading.broken:
        return reading.note
    rows = {feature.ident: feature for feature in project.features.select_for_update()}
    planned = [feature for feature in rows.values() if feature.source == Feature.Source.PLAN]
    planned.sort(key=lambda feature: feature.removed_from_plan)
    entries: dict[str, PlanEntry] = {}
    if reading.plan:
        ids = reading.plan.ids([feature.text for feature in planned], taken=list(rows))
        entries = dict(zip(ids, reading.plan.entries, strict=True))

    new, clashes = [], []
    with transitions.batch():
        for position, (ident, entry) in enumerate(entries.items()):
            if ident not in rows:
                new.append(Feature(project=project, ident=ident, **_fields(entry, position)))
            elif _would_overwrite(rows[ident], entry):
                clashes.append(ident)
            else:
                _update(rows[ident], entry, position)
        done = [feature for feature in Feature.objects.bulk_create(new) if feature.marked_done]
        transitions.apply_to_all(done, SystemAction.MARK_DONE, _MARKED_DONE, by=None)
        for feature in planned:
            if feature.ident not in entries and not feature.removed_from_plan:
                _remove(feature)
        transitions.schedule(project.pk)
    return _describe_clashes(clashes) if clashes else reading.note


def _would_overwrite(feature: Feature, entry: PlanEntry) -> bool:
    """Return whether the entry has the id of a feature for which a person wrote something else."""
    written = (feature.description, tuple(feature.steps), tuple(feature.files))
    given = (entry.text.description, entry.text.steps, entry.text.files)
    differs = any(own and own != other for own, other in zip(written, given, strict=True))
    return feature.source != Feature.Source.PLAN and differs


def _describe_clashes(idents: list[str]) -> str:
    return (
        f"{PLAN_FILE} uses ids that features made here already have: {listed(idents)}. "
        "Those entries are left out. Give them other ids, or edit the features to say the same."
    )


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
        "marked_done": entry.done,
    }


def _update(feature: Feature, entry: PlanEntry, position: int) -> None:
    fields = _fields(entry, position)
    changed = [name for name, value in fields.items() if getattr(feature, name) != value]
    if changed:
        for name in changed:
            setattr(feature, name, fields[name])
        feature.save(update_fields=changed)
        evaluate.again_if_text_changed(feature)
    if feature.removed_from_plan:
        feature.removed_from_plan = False
        feature.save(update_fields=["removed_from_plan"])
        if feature.state == State.CLOSED:
            edit.pick_up(feature, SystemAction.RETURN_TO_PLAN, f"found it back in {PLAN_FILE}")
    # For a feature with no round, the mark is all that there is to go by.
    move = SystemAction.MARK_DONE if entry.done else SystemAction.MARK_NOT_DONE
    if not feature.current_id and table.following(feature.state, move):
        transitions.apply(feature, move, _MARKED_DONE if entry.done else _MARKED_NOT_DONE)


def _remove(feature: Feature) -> None:
    can_be_closed = table.following(feature.state, SystemAction.RETIRE)
    if not (can_be_closed or feature.is_over):
        return  # A merge finds the entry gone by itself, and the next fetch sees to anything else.
    feature.removed_from_plan, feature.marked_done = True, None
    feature.save(update_fields=["removed_from_plan", "marked_done"])
    if can_be_closed:
        reason = f"It was removed from {PLAN_FILE}."
        transitions.apply(feature, SystemAction.RETIRE, "closed the feature", reason=reason)
