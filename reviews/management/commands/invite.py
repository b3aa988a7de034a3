from argparse import ArgumentParser
from typing import Any

from reviews import limits
from reviews.management import base
from reviews.models import Role
from reviews.workflow.people import accounts, team


class Command(base.Command):
    help = (
        f"Print a link by which one person joins a project, within {limits.INVITATION_DAYS} days."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument(
            "--role", choices=Role.values, default=Role.REVIEWER.value, help="default: %(default)s"
        )

    def handle(self, *, name: str, role: str, **_: Any) -> None:
        self.say(team.invite(base.find_project(name), Role(role), accounts.owner()))
