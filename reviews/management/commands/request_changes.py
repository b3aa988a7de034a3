import shlex
from argparse import ArgumentParser
from typing import Any

from reviews.management import base
from reviews.management.feature_command import FeatureCommand
from reviews.models import Feature, State
from reviews.terminal import remote_commands
from reviews.workflow import decide
from reviews.workflow.people import accounts
from reviews.workflow.state import scheduler


class Command(FeatureCommand):
    help = "Send a round back, with a message that stays open as a flag."
    act_remotely = staticmethod(remote_commands.request_changes)

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--message", required=True)

    def act(self, feature: Feature, *, round: int | None, message: str, **_: Any) -> None:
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
            arguments = shlex.join([feature.project.name, feature.ident])
            self.say(f"For its builder: harnessweb feedback {arguments}")
