from argparse import ArgumentParser
from typing import Any

from reviews.management import base
from reviews.workflow.jobs.arguments import SampleCommits, SampleJob
from reviews.workflow.people import accounts
from reviews.workflow.people.history import clean_text


class Command(base.Command):
    help = "Keep any two commits as a sample with its right verdict, or list the samples."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list").add_argument("name", help="the project")
        add = actions.add_parser("add").add_argument
        add("name", help="the project")
        add("--base", required=True, metavar="REV")
        add("--head", required=True, metavar="REV")
        add("--expect", required=True, choices=["pass", "fail"])
        add("--feature", default="", metavar="ID")
        add("--problem", default="", metavar="TEXT", help="what is wrong with a bad one")
        add("--held-out", action="store_true", help="report it apart from those used for tuning")

    def handle(self, *, action: str, name: str, **options: Any) -> None:
        project = base.find_project(name)
        if action == "list":
            for sample in project.samples.all():
                apart = " (held out)" if sample.held_out else ""
                self.say(f"{sample.pk}\t{sample.expect}\t{sample.name}{apart}")
            return
        commits = SampleCommits(
            base=options["base"],
            head=options["head"],
            ident=options["feature"],
            user_id=accounts.owner().pk,
            expect=options["expect"],
            problem=options["problem"] and clean_text(options["problem"]),
            held_out=options["held_out"],
        )
        self.say(base.run_job(SampleJob(commits=commits), project).message)
