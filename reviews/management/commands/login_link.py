from typing import Any

from reviews.management import base
from reviews.workflow import accounts, install


class Command(base.Command):
    help = "Print a link that signs the owner in. It works for an hour."

    def handle(self, **_: Any) -> None:
        self.say(install.sign_in_link(accounts.owner()))
