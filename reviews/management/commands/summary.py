import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from reviews.errors import Problem
from reviews.insights.summary import Summary
from reviews.management import base
from reviews.text import plural
from reviews.workflow.people import links


class Command(base.Command):
    help = "Say what came of a run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("--run", type=int, help="default: the latest")
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, *, name: str, format: str, **options: Any) -> None:
        project = base.find_project(name)
        run = (project.runs.filter(pk=options["run"]) if options["run"] else project.runs).last()
        if run is None:
            raise Problem(f"{project} has no such run.")
        summary = Summary(run)
        review = run.review.verdict if run.review and not run.review_is_stale else None
        if format == "json":
            rows = [
                {"id": row.ident, "state": row.state.public, **asdict(row.effort)}
                for row in summary.rows
            ]
            whole = {
                "run": run.pk, "status": run.status, "reason": run.reason,
                "seconds": summary.seconds, "dollars": run.spent(), "final_review": review,
                "features": rows,
            }  # fmt: skip
            self.stdout.write(json.dumps(whole, indent=2, default=float))
            return
        for row in summary.rows:
            effort = row.effort
            self.say(f"{effort.verdict:10} {effort.rounds:2}  ${effort.dollars:7.2f}  {row.ident}")
        self.say(
            f"{run} is {run.status}. {summary.total.passed} passed, in "
            f"{plural(summary.total.rounds, 'round')} and {summary.seconds / 60:.0f} min, "
            f"for ${run.spent():.2f}. Final review: {review or 'none'}. {run.reason}".strip()
        )
        self.say(links.link(run))
