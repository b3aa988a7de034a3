from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviews.errors import Problem
from reviews.formats.rubric_writing import write_rubric
from reviews.management import base
from reviews.workflow.people import accounts
from reviews.workflow.rounds import rubrics


class Command(base.Command):
    help = "Print a project's rubric as Markdown, or make a file its next version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("export").add_argument("name", help="the project")
        add = actions.add_parser("import").add_argument
        add("name", help="the project")
        add("file", type=Path)
        add("--approve-commands", action="store_true", help="let the file's own commands run")
        add("--untested", action="store_true", help="save it without testing it on the samples")

    def handle(self, *, action: str, name: str, **options: Any) -> None:
        project = base.find_project(name)
        if action == "export":
            self.stdout.write(write_rubric(project.rubric.text), ending="")
            return
        text = base.imported_rubric(project, options["file"], options["approve_commands"])
        if project.samples.exists() and text != project.rubric.text and not options["untested"]:
            raise Problem(
                f"Try it on the samples first: harnessweb calibrate {project} --rubric FILE. "
                "Then import it with --untested, or on the Rubric page, which does both."
            )
        saved = rubrics.save(project, text, accounts.owner(), project.rubric.version or 0)
        self.say(f"Version {saved.version} judges rounds from now on.")
        for line in (line for line in saved.lines if not line.approved):
            self.warn(f"This does not run until you approve it: {line.command}")
