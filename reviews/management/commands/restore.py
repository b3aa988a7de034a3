from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviews.management import base
from reviews.models import Project
from reviews.text import plural
from reviews.workflow.admin import backup


class Command(base.Command):
    help = "Fill a new install from a backup. It may use another kind of database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_: Any) -> None:
        for remark in backup.restore(file):
            self.say(remark)
        projects = plural(Project.objects.reached().count(), "project")
        self.say(f"Restored {projects}. Work that was under way goes on with “harnessweb serve”.")
