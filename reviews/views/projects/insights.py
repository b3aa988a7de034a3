"""The Insights page, and the same figures as files."""

import csv
import io
import json
import re
from datetime import timedelta

from django.http import HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from reviews.insights.charts import Chart, Period
from reviews.insights.costs import costs
from reviews.insights.outcomes import Outcomes
from reviews.insights.warnings import evaluator_warnings
from reviews.models import Project
from reviews.views.common.access import Request, find_project
from reviews.views.common.respond import download, page

_PERIODS = {"7": "7 days", "30": "30 days", "90": "90 days", "365": "A year", "all": "All time"}
_BARS_SHOWN = 8


def _chosen_days(request: Request) -> str:
    return days if (days := request.GET.get("days", "")) in _PERIODS else "30"


def _period(project: Project, days: str) -> Period:
    today = timezone.now().date()
    if days != "all":
        return Period(today - timedelta(days=int(days) - 1), today)
    # Every round was made by a job, and jobs get their keys in order, so nothing is older.
    first = project.jobs.values_list("created_at", flat=True).first()
    return Period(first.date() if first else today, today)


def _charts(
    project: Project, period: Period, most_features: int | None
) -> tuple[list[Chart], list[Chart]]:
    """Return the charts that show a trend over time, and the bar charts."""
    outcomes = Outcomes(project, period)
    bars = [outcomes.by_round(), outcomes.failing_lines(), *costs(project, period, most_features)]
    return outcomes.over_time(), bars


@require_safe
def insights(request: Request, name: str) -> HttpResponse:
    project, days = find_project(request, name), _chosen_days(request)
    trends, bars = _charts(project, _period(project, days), _BARS_SHOWN - 1)
    context = {
        "project": project,
        "periods": _PERIODS,
        "days": days,
        "evaluator_warnings": evaluator_warnings(project),
        "trends": trends,
        "bars": bars,
        "bars_shown": _BARS_SHOWN,
        "is_empty": not any(chart.figures for chart in bars),
    }
    return page(request, "insights.html", context)


def _export_rows(
    request: Request, name: str
) -> tuple[Project, Period, dict[str, list[dict[str, object]]]]:
    project = find_project(request, name)
    period = _period(project, _chosen_days(request))
    trends, bars = _charts(project, period, None)
    rows: dict[str, list[dict[str, object]]] = {
        chart.key: [
            {
                "label": f.label,
                "value": chart.value(f),
                "unit": chart.unit,
                "amount": f.amount,
                "among": f.among,
            }
            for f in ([chart.overall] if chart in trends else []) + chart.figures
        ]
        for chart in trends + bars
    }
    return project, period, rows


@require_safe
def as_json(request: Request, name: str) -> HttpResponse:
    project, period, charts = _export_rows(request, name)
    whole = {
        "first": str(period.first),
        "last": str(period.last),
        "warnings": evaluator_warnings(project),
        "charts": charts,
    }
    return download(f"{project}-insights.json", "application/json", json.dumps(whole, indent=2))


@require_safe
def as_csv(request: Request, name: str) -> HttpResponse:
    project, _, charts = _export_rows(request, name)
    sheet = io.StringIO()
    writer = csv.DictWriter(
        sheet, ["chart", "label", "value", "unit", "amount", "among"], quoting=csv.QUOTE_NONNUMERIC
    )
    writer.writeheader()
    for key, rows in charts.items():
        writer.writerows(
            {**row, "chart": key, "label": _escape_formula(str(row["label"]))} for row in rows
        )
    # The byte-order mark tells Excel that the file is UTF-8.
    return download(f"{project}-insights.csv", "text/csv", f"\ufeff{sheet.getvalue()}")


def _escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would otherwise run as a formula."""
    return f"'{text}" if re.match(r"\s*[-=+@\uff0b\uff0d\uff1d\uff20]|[\t\r]", text) else text
