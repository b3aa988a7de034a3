from argparse import ArgumentParser
from typing import Any

from reviews.errors import Problem
from reviews.forms.accounts import TokenForm
from reviews.forms.base import error_text
from reviews.management import base
from reviews.models import Token
from reviews.workflow.people import accounts


class Command(base.Command):
    help = "Print a new API token. Its person's Account page lists it, and can revoke it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("label", help="what it is for")
        parser.add_argument(
            "--scope", choices=Token.Scope.values, default="read", help="default: %(default)s"
        )
        parser.add_argument("--project", metavar="NAME", help="default: all of that person's")
        parser.add_argument("--days", metavar="N", help="default: it lasts until it is revoked")
        parser.add_argument("--user", metavar="NAME", help="default: the owner")

    def handle(self, *, user: str | None, **options: Any) -> None:
        person = accounts.named(user) if user else accounts.owner()
        if not (form := TokenForm(person, options)).is_valid():
            raise Problem(error_text(form))
        self.say(accounts.make_token(person, **form.cleaned_data))
