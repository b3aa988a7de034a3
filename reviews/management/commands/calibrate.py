import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviews.evaluator.agreement import Agreement, Match
from reviews.management import base
from reviews.models import Calibration, Worker
from reviews.workflow.calibration import calibrate
from reviews.workflow.calibration.proposal import Proposal
from reviews.workflow.jobs.arguments import CalibrateJob
from reviews.workflow.people import accounts, links
from reviews.workflow.rounds import rubrics


class Command(base.Command):
    help = (
        "Replay a rubric on the samples. Exits with 0 if it agrees on all, "
        "with 1 if it disagrees on any, and otherwise with 2."
    )
    exit_code_of_problems = 2

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("name", help="the project")
        add("--rubric", type=Path, metavar="FILE", help="default: the live one")
        base.add_import_arguments(parser)
        add("--judge-model", default="", metavar="MODEL")
        add("--format", choices=["text", "json"], default="text")

    def handle(self, *, name: str, rubric: Path | None, format: str, **options: Any) -> None:
        project, owner = base.find_project(name), accounts.owner()
        tried = project.rubric
        if rubric:
            planned, text = base.import_rubric(project, rubric, options)
            self.warn("\n".join(planned.as_text(in_full=False)))
            tried = rubrics.draft(project, text, owner, tried.version or 0)
        calibration = calibrate.prepare(Proposal(tried, options["judge_model"]), owner)
        _run(calibration)
        tuned, apart = calibration.agreement(held_out=False), calibration.agreement(held_out=True)
        if format == "json":
            self.stdout.write(json.dumps({**tuned.counts(), "held_out": apart.counts()}, indent=2))
        else:
            self._tell(calibration, tuned, apart)
        whole = calibration.agreement()
        disagrees = whole.missed_bad.count or whole.blocked_good.count
        sys.exit(1 if disagrees else 0 if whole.agreed.count == whole.agreed.total else 2)

    def _tell(self, calibration: Calibration, tuned: Agreement, apart: Agreement) -> None:
        for outcome in calibration.outcomes.filter(sample__held_out=False).select_related("sample"):
            match = Match.of(outcome.sample.expect, outcome.verdict)
            caught = ", ".join(key for key, status in outcome.statuses.items() if status == "fail")
            self.say(f"{match:11} {outcome.sample.name}" + (f": fails {caught}" if caught else ""))
            for reason in outcome.reasons if match is not Match.AGREED else ():
                self.say(f"{'':11} {reason}")
        for title, each in (("", tuned), ("Held out. ", apart)):
            if each.agreed.total:
                self.say(
                    f"\n{title}Agreed on {each.agreed}. Bad work missed: {each.missed_bad}. "
                    f"Good work blocked: {each.blocked_good}. Incomplete: {each.incomplete.count}. "
                    f"To confirm: {each.to_confirm.count}."
                )
        self.say(links.link(calibration))


def _run(calibration: Calibration) -> None:
    """Run it on a worker if one is up, since workers have the sandbox and the API key."""
    if not Worker.alive():
        base.run_job(CalibrateJob(calibration.pk), calibration.project)
        return
    base.wait_for(calibrate.start(calibration, calibration.author))
