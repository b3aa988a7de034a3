from argparse import ArgumentParser
from typing import Any

from reviews.errors import Problem
from reviews.management import base
from reviews.models import Thread
from reviews.workflow.people import accounts, links
from reviews.workflow.rounds import threads


class Command(base.Command):
    help = "Comment on a feature's current round, or reply in a thread. It blocks nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("id", help="the feature")
        parser.add_argument("--message", required=True)
        parser.add_argument(
            "--reply-to", type=int, metavar="N", help="a flag's or comment's number"
        )

    def handle(self, *, name: str, id: str, message: str, reply_to: int | None, **_: Any) -> None:
        feature = base.find_feature(base.find_project(name), id)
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
