from argparse import ArgumentParser
from typing import Any

from reviews.management import base
from reviews.models import State, Step
from reviews.values import listed, plural
from reviews.workflow import runner, runs


class Command(base.Command):
    help = "Have the generator build one feature, or all planned ones in turn."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("--feature", metavar="ID")

    def handle(self, *, name: str, feature: str | None, **_: Any) -> None:
        project = base.find_project(name)
        runner.run_here(Step.FETCH, project)
        if project.plan_note:
            self.warn(project.plan_note)
        if project.uncommitted:
            self.warn(f"Uncommitted edits are not included: {listed(project.uncommitted)}.")
        if feature is None:
            self.say(f"Building {plural(runs.build_all(project), 'feature')} in turn.")
            self.say(base.link(project))
        else:
            asked = runs.build(base.find_feature(project, feature))
            if asked.state == State.BUILDING:
                self.say(f"Building {asked}.")
            else:
                self.say(f"{asked} will be built once {listed(runs.waits_for(asked))} is merged.")
            self.say(base.link(asked))
        if obstacle := runs.obstacle(project):
            self.warn(obstacle)
        self.warn_if_no_worker()
