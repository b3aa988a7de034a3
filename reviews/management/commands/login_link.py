from argparse import ArgumentParser
from typing import Any

from reviews.errors import Problem
from reviews.management import base
from reviews.workflow.people import accounts, links


class Command(base.Command):
    help = "Print a link that signs somebody in. It works for an hour."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", metavar="NAME", help="default: the owner")

    def handle(self, *, user: str | None, **_: Any) -> None:
        person = accounts.named(user) if user else accounts.owner()
        if not person.is_active:
            raise Problem(f"{person} is disabled. Use: harnessweb user enable {person}")
        self.say(links.sign_in_link(person))
