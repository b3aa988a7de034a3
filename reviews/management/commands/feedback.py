from argparse import ArgumentParser
from typing import Any

from reviews.errors import Problem
from reviews.management import base
from reviews.terminal import remote_commands
from reviews.workflow.rounds import feedback


class Command(base.Command):
    help = "Print the open flags and what the evaluator found, to paste into any agent."
    works_remotely = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("id", help="the feature")
        parser.add_argument("--round", type=int, help="default: the one up for review")

    def handle(self, **options: Any) -> None:
        if self.server:
            self.say(remote_commands.feedback(self.server, **options))
        else:
            self._locally(**options)

    def _locally(self, *, name: str, id: str, round: int | None, **_: Any) -> None:
        feature = base.find_feature(base.find_project(name), id)
        meant = feature.current if round is None else feature.rounds.filter(number=round).first()
        if meant is None:
            raise Problem(f"{feature} has no round {'yet' if round is None else round}.")
        self.say(feedback.to_paste(meant))
