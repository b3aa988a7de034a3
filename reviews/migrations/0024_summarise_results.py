"""Gives each round that has been evaluated the summary of its first results."""

from typing import Any

from django.db import migrations


def _noting_keys(frozen_case: dict[str, Any]) -> list[str]:
    """Return the keys of the lines that only add notes, which a summary leaves out."""
    lines = frozen_case["lines"]
    return [ln["key"] for ln in lines if ln.get("only_notes") or ln.get("check") == "test-strength"]


def _summarise(apps: Any, schema_editor: Any) -> None:
    rounds, evaluations, summaries = (
        apps.get_model("reviews", name).objects for name in ("Round", "Evaluation", "ResultSummary")
    )
    for evaluation in evaluations.filter(pk__in=rounds.values("first_evaluation")).iterator():
        deciding = evaluation.results.exclude(key__in=_noting_keys(evaluation.frozen_case))
        summary, _ = summaries.get_or_create(
            project_id=evaluation.project_id,
            rubric_id=evaluation.rubric_id,
            lines=sorted(map(list, deciding.values_list("key", "checker", "status"))),
        )
        rounds.filter(first_evaluation=evaluation).update(first_summary=summary)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0023_result_summaries")]

    operations = [migrations.RunPython(_summarise, migrations.RunPython.noop)]
