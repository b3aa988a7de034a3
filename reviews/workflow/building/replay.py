"""Building merged features again from their bases, to see what another model or mode would do."""

from decimal import Decimal

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from reviews.errors import Problem
from reviews.models import Feature, Project, Run, states
from reviews.workflow.features import runs
from reviews.workflow.people import team


def candidates(project: Project) -> QuerySet[Feature]:
    return project.features.filter(state__in=states.ON_TARGET).exclude(current=None)


@transaction.atomic
def request(
    project: Project,
    by: User,
    originals: list[Feature],
    model: str,
    mode: str,
    budget: Decimal | None,
) -> Run:
    """Start a run of copies of these features. Each copy is closed where it would be reviewed."""
    if not originals:
        raise Problem(f"{project} has no merged feature to build again.")
    if not project.builds_with_model:
        raise Problem("The project's generator command has no model or mode to compare.")
    if model not in ("", project.generator_model):
        team.require_admin(project, by, "choose another model")
    run = project.runs.create(
        generator_model=model or project.generator_model, mode=mode or project.mode, budget=budget
    )
    copied = ("position", "title", "description", "steps", "files", "max_rounds")
    copies = [
        project.features.create(
            ident=f"{original.ident[:180]}~{run.pk}.{original.pk}",
            source=Feature.Source.REPLAY,
            replays=original.current,
            **{name: getattr(original, name) for name in copied},
        )
        for original in originals
    ]
    runs.add_to_run(run, copies, by)
    return run
