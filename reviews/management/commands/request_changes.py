import shlex
from argparse import ArgumentParser
from typing import Any

from reviews.management import base
from reviews.models import State
from reviews.terminal import remote_commands
from reviews.workflow import decide
from reviews.workflow.people import accounts
from reviews.workflow.state import scheduler


class Command(base.Command):
    help = "Send a round back, with a message that stays open as a flag."
    works_remotely = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("id", help="the feature")
        parser.add_argument("--round", type=int, help="required once the feature has several")
        parser.add_argument("--message", required=True)

    def handle(self, **options: Any) -> None:
        if self.server:
            self.say(remote_commands.request_changes(self.server, **options))
        else:
            self._locally(**options)

    def _locally(self, *, name: str, id: str, round: int | None, message: str, **_: Any) -> None:
        feature = base.find_feature(base.find_project(name), id)
        number = base.round_meant(feature, round)
        feature = decide.request_changes(feature, number, accounts.owner(), message)
        if feature.state == State.BUILDING:
            self.say(f"The generator is building round {feature.next_round_number} of {feature}.")
            self.warn_if_stalled(feature.project)
        elif feature.state == State.REQUEUED:
            self.say(
                f"Changes requested. {feature} is queued. {scheduler.why_still_queued(feature)}"
            )
        else:
            self.say(f"Changes requested. {feature} waits for its next submit.")
            self.say(f"For its builder: harnessweb feedback {shlex.join([name, id])}")
