from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviews.errors import Problem
from reviews.formats.rubric.writing import write_rubric
from reviews.management import base
from reviews.workflow.people import accounts
from reviews.workflow.rounds import rubrics


class Command(base.Command):
    help = "Print a project's rubric as Markdown, or import a file as its next version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("export").add_argument("name", help="the project")
        importing = actions.add_parser("import")
        add = importing.add_argument
        add("name", help="the project")
        add("file", type=Path)
        base.add_import_arguments(importing)
        add("--preview", action="store_true", help="show what the file would become, and stop")
        add("--untested", action="store_true", help="save it without testing it on the samples")

    def handle(self, *, action: str, name: str, **options: Any) -> None:
        project = base.find_project(name)
        if action == "export":
            self.stdout.write(write_rubric(project.rubric.text), ending="")
            return
        planned, text = base.import_rubric(project, options["file"], options)
        self.say("\n".join(planned.as_text()))
        if options["preview"]:
            self.say("Nothing was saved.")
            return
        if project.samples.exists() and text != project.rubric.text and not options["untested"]:
            raise Problem(
                f"Try it on the samples first: harnessweb calibrate {project} --rubric FILE. "
                "Then import it with --untested, or on the Rubric page, which does both."
            )
        saved = rubrics.save(project, text, accounts.owner(), project.rubric.version or 0)
        self.say(f"Version {saved.version} judges rounds from now on.")
        for line in (line for line in saved.lines if not line.approved):
            self.warn(f"This does not run until you approve it: {line.command}")
