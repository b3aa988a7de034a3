"""The commands in a draft plan, and the project's own, which may be changed while it waits.

A draft remembers the project's commands as its author saw them. A command that the plan leaves as
it was follows the project. If both have changed one, a person has to look before it is replaced.
"""

from collections.abc import Collection

from reviews.formats.plan_writing import DraftPlan
from reviews.models import Draft, Project
from reviews.workflow.people import history
from reviews.workspace.recipe import Recipe

_LABELS = {"setup": "set-up", "test": "test", "e2e": "end-to-end", "start": "start"}


def of(source: DraftPlan | Recipe) -> dict[str, str]:
    return {name: getattr(source, name) for name in _LABELS}


def changed_by(draft: Draft) -> list[str]:
    """Return the names of the project's commands that approving the plan would replace."""
    assert draft.plan
    now = of(draft.project.recipe)
    return [
        name
        for name, planned in of(draft.plan).items()
        if planned not in (now[name], draft.commands_seen.get(name))
    ]


def up_to_date(draft: Draft) -> DraftPlan:
    """Return the plan, with the project's current commands wherever it does not replace them."""
    assert draft.plan
    planned, changed = of(draft.plan), changed_by(draft)
    merged = of(draft.project.recipe) | {name: planned[name] for name in changed}
    return DraftPlan(draft.plan.spec, draft.plan.features, **merged)


def conflicts(draft: Draft) -> list[str]:
    """Return a sentence on each command that both the plan and the settings have changed."""
    assert draft.plan
    now, planned = of(draft.project.recipe), of(draft.plan)
    return [
        f"The project's {_LABELS[name]} command has become “{now[name]}” since the plan was "
        f"written, and the plan would replace it with “{planned[name]}”."
        for name in changed_by(draft)
        if now[name] != draft.commands_seen.get(name, "")
    ]


def save(draft: Draft, names: Collection[str]) -> None:
    """Give the project these commands of an approved plan, unless they were changed since."""
    assert draft.plan
    project = Project.objects.get(pk=draft.project_id)
    now, planned = of(project.recipe), of(draft.plan)
    for name in names:
        if now[name] in (draft.commands_seen.get(name, ""), planned[name]):
            Project.objects.filter(pk=project.pk).update(**{f"{name}_command": planned[name]})
        else:
            note = f"kept the newer {_LABELS[name]} command, and not that of plan {draft.pk}"
            history.record(project, None, note)
