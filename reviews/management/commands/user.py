from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from reviews.management import base
from reviews.workflow import decide
from reviews.workflow.people import accounts

# Each with the field that it sets, the value, and its help.
_ACTIONS = {
    "disable": ("is_active", False, "end their sessions, tokens and pending merges; keep them out"),
    "enable": ("is_active", True, "let them in again"),
    "promote": ("is_superuser", True, "make them an owner: an admin of every project"),
    "demote": ("is_superuser", False, "leave them only the roles that they were given"),
}


class Command(base.Command):
    help = "List the install's people, or change one's standing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="with their roles")
        for name, (_, _, about) in _ACTIONS.items():
            actions.add_parser(name, help=about).add_argument("username")

    def handle(self, *, action: str, username: str = "", **_: Any) -> None:
        people = User.objects.order_by("username").prefetch_related("memberships__project")
        if action in _ACTIONS:
            user, (field, value) = accounts.named(username), _ACTIONS[action][:2]
            setattr(user, field, value)
            accounts.change(user, field)
            for feature in [] if user.is_active else decide.withdraw_all_of(user):
                self.warn(f"What {user} had asked for {feature} of {feature.project} is withdrawn.")
            people = people.filter(pk=user.pk)
        for user in people:
            roles = ", ".join(f"{each.role} of {each.project}" for each in user.memberships.all())
            standing = "owner" if user.is_superuser else roles or "no role"
            self.say(
                f"{user}\t{user.get_full_name()}\t{standing if user.is_active else 'disabled'}"
            )
