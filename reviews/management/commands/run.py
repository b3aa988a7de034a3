from argparse import ArgumentParser
from decimal import Decimal
from typing import Any

from reviews.errors import Problem
from reviews.management import base
from reviews.models import Project, State
from reviews.text import listed, plural
from reviews.workflow.features import runs
from reviews.workflow.jobs.arguments import FetchJob
from reviews.workflow.people import accounts, links
from reviews.workflow.state import scheduler


class Command(base.Command):
    help = "Have the generator build one feature or all planned ones, or control the run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("--budget", metavar="DOLLARS", help="for the whole run")
        only = parser.add_mutually_exclusive_group()
        only.add_argument("--feature", metavar="ID")
        for word in ("pause", "resume", "stop"):
            only.add_argument(f"--{word}", dest="word", action="store_const", const=word)

    def handle(self, *, name: str, feature: str | None, word: str | None, **options: Any) -> None:
        project, budget = base.find_project(name), base.budget(options["budget"])
        if word:
            self._control(project, word, budget)
            return
        if feature is not None and budget is not None:
            raise Problem(f"One feature has no run. Use: harnessweb project set {project} --budget")
        base.run_job(FetchJob(), project)
        if project.plan_note:
            self.warn(project.plan_note)
        if project.uncommitted:
            self.warn(f"Uncommitted edits are not included: {listed(project.uncommitted)}.")
        if feature is None:
            run = runs.build_all(project, accounts.owner(), budget)
            self.say(f"Building {plural(run.features.count(), 'feature')}.")
            self.say(links.link(run))
        else:
            asked = runs.build(base.find_feature(project, feature), accounts.owner())
            if asked.state == State.BUILDING:
                self.say(f"Building {asked}.")
            else:
                self.say(f"{asked} is queued. {scheduler.why_still_queued(asked)}")
            self.say(links.link(asked))
        if unavailable_reason := runs.why_no_generator(project):
            self.warn(unavailable_reason)
        self.warn_if_stalled(project)

    def _control(self, project: Project, word: str, budget: Decimal | None) -> None:
        if (run := runs.open_runs(project).last()) is None:
            raise Problem(f"{project} has no run under way.")
        if budget is not None:
            runs.change_budget(run, budget, accounts.owner())
        controls = {"pause": runs.pause_run, "resume": runs.resume_run, "stop": runs.stop_run}
        controls[word](run, accounts.owner())
        run.refresh_from_db()
        self.say(f"{run} is {run.status}.")
