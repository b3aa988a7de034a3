import json
from argparse import ArgumentParser
from contextlib import suppress
from textwrap import indent
from typing import Any

from django.db.models import Count

from reviews.errors import Problem
from reviews.evaluator.wording import changes_to_confirm
from reviews.management import base
from reviews.models import Feature, Project, Step
from reviews.terminal import remote_commands
from reviews.workflow.jobs.arguments import FetchJob
from reviews.workflow.state import allowed

# The API has each of these under the same name.
_KEYS = (
    "id", "title", "description", "state", "reason", "next_step", "rounds", "round", "verdict",
    "to_confirm", "basis", "fix_first", "url",
)  # fmt: skip


class Command(base.Command):
    help = "List a project's features, with their states and verdicts."
    works_remotely = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument(
            "--wait",
            action="store_true",
            help="until no job is queued or running, apart from previews and screenshots",
        )
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, *, name: str, wait: bool, format: str, **_: Any) -> None:
        if self.server:
            found = remote_commands.features(self.server, name, wait)
            rows = [{key: feature[key] for key in _KEYS} for feature in found]
        else:
            rows = self._local_rows(base.find_project(name), wait)
        if format == "json":
            self.stdout.write(json.dumps({"features": rows}, indent=2))
        elif rows:
            self._table(rows)
        else:
            self.say(f"{name} has no features. Submit a branch, or add one on its page.")

    def _local_rows(self, project: Project, wait: bool) -> list[dict[str, Any]]:
        if project.origin.path and project.is_workable_here:
            with suppress(Problem):  # It is kept as the project's fetch_error.
                base.run_job(FetchJob(), project)
        if wait:
            awaited = project.jobs.active().exclude(step__in=[Step.PREVIEW, Step.COMPARE_PAGES])
            base.wait_while(project, awaited.exists)
        project.refresh_from_db()
        for trouble in filter(None, (project.fetch_error, project.plan_note)):
            self.warn(trouble)
        features = project.features.filter(replays=None).select_related(
            "current__evaluation", "job"
        )
        counted = features.annotate(round_count=Count("rounds")).order_by(
            *Feature._meta.ordering or ()
        )
        return [_row(feature, feature.round_count) for feature in counted]

    def _table(self, rows: list[dict[str, Any]]) -> None:
        width = max((len(row["id"]) for row in rows), default=0)
        for row in rows:
            round = f"round {row['round']}" if row["round"] else ""
            line = f"{row['id']:{width}}  {row['state']:17}  {round:8}  {row['verdict'] or '':10}"
            self.say(f"{line}  {row['title']}")
            waiting = row["to_confirm"] and f"It has {changes_to_confirm(row['to_confirm'])}."
            for detail in filter(None, (row["reason"], row["fix_first"], waiting)):
                self.say(indent(detail, "    "))


def _row(feature: Feature, rounds: int) -> dict[str, Any]:
    round = feature.current
    evaluation = round.evaluation if round else None
    return {
        "id": feature.ident,
        "title": feature.text.headline,
        "description": feature.description,
        "state": feature.public_state,
        "reason": feature.status_text,
        "next_step": allowed.next_step(feature),
        "rounds": rounds,
        "round": round and round.number,
        "verdict": (round and round.verdict) or None,
        "to_confirm": evaluation.to_confirm if evaluation else 0,
        "basis": evaluation.basis if evaluation else "",
        "fix_first": evaluation.fix_first if evaluation else "",
        "url": feature.get_absolute_url(),
    }
