from argparse import ArgumentParser
from typing import Any

from reviews.management import base
from reviews.workflow.jobs.arguments import SubmitJob
from reviews.workflow.people import accounts, links


class Command(base.Command):
    help = "Hand in a branch that was made elsewhere. A new head is a new round."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("branch")
        parser.add_argument("--feature", default="", metavar="ID", help="default: the branch")
        parser.add_argument("--description", default="", help="what a new feature is meant to do")

    def handle(self, *, name: str, branch: str, feature: str, description: str, **_: Any) -> None:
        project = base.find_project(name)
        job = base.run_job(SubmitJob(branch, feature, description, accounts.owner().pk), project)
        assert job.feature
        self.say(job.message)
        self.say(links.link(job.feature))
        self.warn_if_stalled(project)
