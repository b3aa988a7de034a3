from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.template.defaultfilters import filesizeformat

from reviews.management import base
from reviews.workflow.admin import backup


class Command(base.Command):
    help = "Write the database and the projects' repositories to one file, while work goes on."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a zip file, which is replaced if it exists")

    def handle(self, *, file: Path, **_: Any) -> None:
        for remark in backup.back_up(file.resolve()):
            self.warn(remark)
        size = filesizeformat(file.stat().st_size)
        self.say(f"Wrote {file} ({size}). It holds code and credentials, so keep it private.")
