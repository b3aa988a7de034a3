"""Building merged features again from their bases, to see what another model or mode would do."""

from decimal import Decimal

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from reviews.errors import Problem
from reviews.models import Feature, Project, Run, State
from reviews.workflow.people import history, team
from reviews.workflow.state import scheduler


def candidates(project: Project) -> QuerySet[Feature]:
    return project.features.filter(state=State.MERGED).exclude(current=None)


@transaction.atomic
def request(
    project: Project,
    by: User,
    originals: list[Feature],
    model: str,
    mode: str,
    budget: Decimal | None,
) -> Run:
    """Each gets a stand-in that goes through the same loop, and is closed in place of a review."""
    if not originals:
        raise Problem(f"{project} has no merged feature to build again.")
    if not project.builds_with_model:
        raise Problem("The project's generator command has no model or mode to compare.")
    if model not in ("", project.generator_model):
        team.require_admin(project, by, "choose another model")
    run = project.runs.create(
        generator_model=model or project.generator_model, mode=mode or project.mode, budget=budget
    )
    history.record(project, by, f"started replay {run.pk}")
    copied = ("position", "title", "description", "steps", "files", "max_rounds")
    for original in originals:
        project.features.create(
            ident=f"{original.ident[:180]}~{run.pk}.{original.pk}",
            source=Feature.Source.REPLAY,
            replays=original.current,
            run=run,
            wanted=True,
            **{name: getattr(original, name) for name in copied},
        )
    scheduler.advance(project)
    return run
