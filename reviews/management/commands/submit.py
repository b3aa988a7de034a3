from argparse import ArgumentParser
from typing import Any

from reviews.errors import Problem
from reviews.management import base
from reviews.models import Feature, Project, State, Step
from reviews.terminal import remote_commands
from reviews.workflow import runner
from reviews.workflow.incoming import heads
from reviews.workflow.jobs.arguments import SubmitJob, TakePullJob
from reviews.workflow.people import accounts, links


class Command(base.Command):
    help = "Hand in a branch or a pull request. A new head is a new round."
    works_remotely = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("branch", nargs="?", default="", help="or any other ref or commit")
        parser.add_argument("--pull", type=int, metavar="N", help="a pull request's number")
        parser.add_argument("--allow", metavar="COMMIT", help="run this commit of an outsider's")
        parser.add_argument("--feature", default="", metavar="ID", help="default: the branch")
        parser.add_argument("--description", default="", help="what a new feature is meant to do")

    def handle(self, **options: Any) -> None:
        if bool(options["branch"]) == bool(options["pull"]):
            raise Problem("Give either a branch or --pull.")
        if options["allow"] and not options["pull"]:
            raise Problem("--allow is for a pull request. Name one with --pull.")
        if options["description"] and options["pull"]:
            raise Problem("A pull request's body is its description. Leave --description out.")
        if self.server:
            self.say(remote_commands.submit(self.server, **options))
        else:
            self._locally(**options)

    def _locally(self, *, name: str, branch: str, pull: int | None, **options: Any) -> None:
        project = base.find_project(name)
        if pull:
            feature = self._take_pull(project, pull, options["feature"], options["allow"])
        else:
            owner = accounts.owner().pk
            arguments = SubmitJob(branch, options["feature"], options["description"], owner)
            job = base.run_job(arguments, project)
            assert job.feature
            feature = job.feature
            self.say(job.message)
        self.say(links.link(feature))
        self.warn_if_stalled(project)

    def _take_pull(self, project: Project, number: int, ident: str, commit: str | None) -> Feature:
        job = base.run_job(TakePullJob(number, ident), project)
        feature = job.feature
        assert feature
        assert feature.pull
        self.say(job.message)
        if feature.state == State.NEEDS_PERMISSION and commit:
            heads.allow(feature, commit, accounts.owner())
            self.say("It has been allowed.")
        elif feature.state == State.NEEDS_PERMISSION:
            self.say(f"Once you have read it, add: --allow {feature.pull.head}")
        for queued in feature.jobs.active().filter(step=Step.SUBMIT):
            runner.run(queued.pk)  # So that the round is there even if no worker is.
            base.wait_for(queued)
        return feature
