"""Reading the plan, which is a file on the target, and keeping the features in line with it."""

from dataclasses import dataclass, replace

from reviews.errors import Problem
from reviews.formats.plan import BrokenPlan, NotAPlan, Plan, PlanEntry, parse_plan
from reviews.formats.plan_location import plan_path, would_replace
from reviews.git.clone import Applied, Clone
from reviews.models import Feature, Project, State
from reviews.text import listed
from reviews.workflow.features import edit
from reviews.workflow.rounds import evaluate
from reviews.workflow.state import table, transitions
from reviews.workflow.state.table import SystemAction


@dataclass(frozen=True)
class Reading:
    """What came of reading the plan at a commit."""

    path: str
    plan: Plan | None = None
    # Why the file is not in use.
    note: str = ""
    # The file or its name has a mistake. That must not close every feature.
    broken: bool = False


def read(clone: Clone, project: Project, commit: str) -> Reading:
    path = plan_path(clone.files(commit), project.plan_file, project.folder)
    data = clone.read(commit, path)
    if data is None and project.plan_file:
        note = f"The project's plan file, {path}, is not on the target branch."
        return Reading(path, note=f"{note} Features stay as they were until it is.", broken=True)
    try:
        return Reading(path, None if data is None else parse_plan(data, path))
    except (NotAPlan, BrokenPlan) as problem:
        if isinstance(problem, NotAPlan) and not project.plan_file:
            return Reading(path, note=f"{problem} The project works without one.")
        note = f"{problem} Features stay as they were until it is fixed."
        return Reading(path, note=note, broken=True)


def path_for_new_features(clone: Clone, project: Project, reading: Reading) -> str:
    """Return the path of the target's plan, or else of a new one. No other file is overwritten."""
    if reading.plan:
        return reading.path
    files = clone.files(project.tip)
    path = reading.path if reading.broken else plan_path((), project.plan_file, project.folder)
    if path in files:
        raise Problem(f"The plan cannot be added to {path}. {reading.note}")
    for other in files:
        if other.startswith(f"{path}/") or path.startswith(f"{other}/"):
            raise Problem(f"The plan cannot be added to {path}, because {other} is in the way.")
    return path


def apply(clone: Clone, project: Project, base: str, head: str, onto: str) -> Applied:
    """Apply base..head to a commit, without its edits to the plan. The target's plan stands.

    A new file that would be taken for the plan instead of the target's is left out too.
    """
    reading, tree = read(clone, project, onto), clone.tree(head)
    left_out = [reading.path] if reading.plan else []
    if reading.plan or reading.broken:
        new = clone.files(head).keys() - clone.files(onto).keys()
        left_out += [
            path
            for path in new
            if would_replace(path, reading.path, project.plan_file, project.folder)
        ]
    for path in left_out:
        tree = clone.with_file(tree, path, clone.read(base, path))
    applied = clone.apply(base, tree, onto)
    if reading.plan and reading.path not in clone.files(base):
        # The plan may have been renamed since the base, and git carries edits over a rename.
        kept = clone.with_file(applied.tree, reading.path, clone.read(onto, reading.path))
        return replace(applied, tree=kept)
    return applied


def with_mark(clone: Clone, project: Project, tree: str, feature: Feature, done: bool) -> str:
    """Return `tree` with the target's plan, in which only this feature's mark is changed."""
    reading = read(clone, project, project.tip)
    if reading.plan is None:
        raise Problem(reading.note or f"{reading.path} is gone, and {feature} with it.")
    if entry := entry_of(reading.plan, feature):
        return clone.with_file(tree, reading.path, reading.plan.with_mark(entry, done))
    raise Problem(f"{feature} is no longer in {reading.path}.")


def entry_of(plan: Plan, feature: Feature) -> PlanEntry | None:
    siblings = feature.project.features.filter(source=Feature.Source.PLAN, removed_from_plan=False)
    matches = plan.match([sibling.text for sibling in siblings]).items()
    return next((plan.entries[index] for index, text in matches if text.id == feature.ident), None)


def take_in(project: Project, reading: Reading) -> str:
    """Bring the features into line with the plan. Returns what a person should know of that."""
    if reading.broken:
        return reading.note
    # Every fetch comes here, so submitted features, which may be thousands, are not loaded.
    locked = project.features.select_for_update()
    planned = list(locked.filter(source=Feature.Source.PLAN))
    planned.sort(key=lambda feature: feature.removed_from_plan)
    entries: dict[str, PlanEntry] = {}
    if reading.plan:
        taken = list(project.features.order_by().values_list("ident", flat=True))
        ids = reading.plan.ids([feature.text for feature in planned], taken)
        entries = dict(zip(ids, reading.plan.entries, strict=True))
    rows = {feature.ident: feature for feature in planned}
    rows |= {feature.ident: feature for feature in locked.filter(ident__in=entries.keys() - rows)}

    new, clashes = [], []
    with transitions.batch():
        for position, (ident, entry) in enumerate(entries.items()):
            if ident not in rows:
                new.append(Feature(project=project, ident=ident, **_fields(entry, position)))
            elif _would_overwrite(rows[ident], entry):
                clashes.append(ident)
            else:
                _update(rows[ident], entry, position, reading.path)
        done = [feature for feature in Feature.objects.bulk_create(new) if feature.marked_done]
        transitions.apply_to_all(done, SystemAction.MARK_DONE, _marked(True, reading.path), by=None)
        for feature in planned:
            if feature.ident not in entries and not feature.removed_from_plan:
                _remove(feature, reading.path)
        transitions.schedule(project.pk)
    return _describe_clashes(clashes, reading.path) if clashes else reading.note


def _would_overwrite(feature: Feature, entry: PlanEntry) -> bool:
    """Return whether the entry has the id of a feature for which a person wrote something else."""
    written = (feature.description, tuple(feature.steps), tuple(feature.files))
    given = (entry.text.description, entry.text.steps, entry.text.files)
    differs = any(own and own != other for own, other in zip(written, given, strict=True))
    return feature.source != Feature.Source.PLAN and differs


def _describe_clashes(idents: list[str], path: str) -> str:
    return (
        f"{path} uses ids that features made here already have: {listed(idents)}. "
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
        "details": entry.text.details,
        "background": entry.text.background,
        "dependencies": list(entry.dependencies),
        "owner": entry.owner,
        "marked_done": entry.done,
    }


def _update(feature: Feature, entry: PlanEntry, position: int, path: str) -> None:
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
            edit.pick_up(feature, SystemAction.RETURN_TO_PLAN, f"found it back in {path}")
    # For a feature with no round, the mark is all that there is to go by.
    move = SystemAction.MARK_DONE if entry.done else SystemAction.MARK_NOT_DONE
    if not feature.current_id and table.following(feature.state, move):
        transitions.apply(feature, move, _marked(entry.done, path))


def _marked(done: bool, path: str) -> str:
    return f"found it {'marked' if done else 'no longer marked'} as done in {path}"


def _remove(feature: Feature, path: str) -> None:
    can_be_closed = table.following(feature.state, SystemAction.RETIRE)
    if not (can_be_closed or feature.is_over):
        return  # A merge finds the entry gone by itself, and the next fetch sees to anything else.
    feature.removed_from_plan, feature.marked_done = True, None
    feature.save(update_fields=["removed_from_plan", "marked_done"])
    if can_be_closed:
        reason = f"It was removed from {path}."
        transitions.apply(feature, SystemAction.RETIRE, "closed the feature", reason=reason)
