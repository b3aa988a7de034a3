"""The base of the commands that act on one feature, here or through another machine's API."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from reviews.management import base


class FeatureCommand(base.Command):
    works_remotely = True
    # The help of its --round option. It is empty if the command has none.
    round_help = "required once the feature has several"
    # Each command has these two. They take the feature, and the command's options by name.
    act: Callable[..., None]
    act_remotely: Callable[..., str]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("id", help="the feature")
        if self.round_help:
            parser.add_argument("--round", type=int, help=self.round_help)

    def handle(self, *, name: str, id: str, **options: Any) -> None:
        if self.server:
            self.say(self.act_remotely(self.server.feature(name, id), id=id, **options))
        else:
            self.act(base.find_feature(base.find_project(name), id), **options)
