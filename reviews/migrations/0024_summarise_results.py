"""Gives each round that has been evaluated the summary of its first results."""

from typing import Any

from django.db import migrations


def _summarise(apps: Any, schema_editor: Any) -> None:
    rounds, results, summaries = (
        apps.get_model("reviews", name).objects for name in ("Round", "LineResult", "ResultSummary")
    )
    evaluated = rounds.exclude(first_evaluation=None).values_list(
        "pk", "first_evaluation", "feature__project", "first_evaluation__rubric"
    )
    for key, evaluation, project, rubric in list(evaluated):
        found = results.filter(evaluation=evaluation).values_list("key", "checker", "status")
        summary, _ = summaries.get_or_create(
            project_id=project, rubric_id=rubric, lines=sorted(map(list, found))
        )
        rounds.filter(pk=key).update(first_results=summary)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0023_result_summaries")]

    operations = [migrations.RunPython(_summarise, migrations.RunPython.noop)]
