"""Numbers the drafts of rubrics, records what became of them, and counts incomplete rounds."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

_TEXT_FIELDS = ("frozen_lines", "instructions", "judge_model")


def number_drafts(apps: Any, _: object) -> None:
    """Number each project's drafts, and link each to a later version that says the same."""
    for project in apps.get_model("reviews.Project").objects.all():
        versions = list(project.rubrics.exclude(version=None).order_by("version"))
        for number, draft in enumerate(project.rubrics.filter(version=None).order_by("pk"), 1):
            same = (
                version
                for version in versions
                if version.version > draft.based_on
                and all(getattr(version, name) == getattr(draft, name) for name in _TEXT_FIELDS)
            )
            draft.draft_number, draft.replaced_by = number, next(same, None)
            draft.save(update_fields=["draft_number", "replaced_by"])


def count_incomplete_rounds(apps: Any, _: object) -> None:
    """Let Insights count the lines that were checked in rounds that never got a pass or a fail."""
    rounds = apps.get_model("reviews.Round").objects
    incomplete = rounds.filter(first_evaluation=None, evaluation__verdict="incomplete")
    incomplete.update(first_evaluation=models.F("evaluation"))


def forget_incomplete_rounds(apps: Any, _: object) -> None:
    rounds = apps.get_model("reviews.Round").objects
    rounds.filter(first_verdict="").update(first_evaluation=None)


def check_constraints(_: object, schema_editor: Any) -> None:
    """PostgreSQL cannot alter or index a table whose changed rows are still to be checked."""
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("reviews", "0006_lifecycle_cleanup")]

    operations = [
        migrations.AddField("rubric", "draft_number", models.PositiveIntegerField(null=True)),
        migrations.AddField("rubric", "is_discarded", models.BooleanField(default=False)),
        migrations.AddField(
            "rubric",
            "replaced_by",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="reviews.rubric",
            ),
        ),
        # The changes to rows are checked once they are made, in either direction.
        migrations.RunPython(migrations.RunPython.noop, check_constraints),
        migrations.RunPython(number_drafts, migrations.RunPython.noop),
        migrations.RunPython(count_incomplete_rounds, forget_incomplete_rounds),
        migrations.RunPython(check_constraints, migrations.RunPython.noop),
    ]
