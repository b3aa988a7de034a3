from argparse import ArgumentParser
from typing import Any

from reviews.errors import Problem
from reviews.management.feature_command import FeatureCommand
from reviews.models import Feature, Thread
from reviews.terminal import remote_commands
from reviews.workflow.people import accounts, links
from reviews.workflow.rounds import threads


class Command(FeatureCommand):
    help = "Comment on a feature's current round, or reply in a thread. It blocks nothing."
    act_remotely = staticmethod(remote_commands.comment)
    round_help = ""

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--message", required=True)
        parser.add_argument(
            "--reply-to", type=int, metavar="N", help="a flag's or comment's number"
        )

    def act(self, feature: Feature, *, message: str, reply_to: int | None, **_: Any) -> None:
        if feature.current is None:
            raise Problem(f"{feature} has no round yet.")
        if reply_to is None:
            thread = threads.comment(feature.current, accounts.owner(), message)
            self.say(f"Added {thread} to round {feature.current.number} of {feature}.")
        elif found := Thread.objects.on(feature).filter(number=reply_to).first():
            thread = threads.reply(found, accounts.owner(), message).thread
            self.say(f"Replied to {thread} of {feature}.")
        else:
            raise Problem(f"{feature} has no flag or comment {reply_to}.")
        self.say(links.link(thread))
