from argparse import ArgumentParser
from typing import Any

from reviews.errors import Problem
from reviews.management import base
from reviews.models import Draft
from reviews.workflow import planning
from reviews.workflow.people import accounts, links
from reviews.workflow.state.seen import Outdated


class Command(base.Command):
    help = "Have the planner turn a goal into a plan, or approve one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        only = parser.add_mutually_exclusive_group(required=True)
        only.add_argument("--goal", metavar="TEXT")
        only.add_argument("--approve", type=int, metavar="PLAN", help="commit it and start its run")
        parser.add_argument("--stack", default="", metavar="TEXT")
        parser.add_argument("--budget", metavar="DOLLARS", help="for the whole run")

    def handle(self, *, name: str, goal: str | None, approve: int | None, **options: Any) -> None:
        project, owner = base.find_project(name), accounts.owner()
        if goal is not None:
            budget = base.budget(options["budget"])
            draft = planning.request(project, owner, goal, options["stack"], budget)
        elif found := project.drafts.filter(pk=approve or 0).first():
            try:
                draft = planning.approve(found, found.revision, owner)
            except Outdated as news:
                raise Problem(f"{news}\nDecide on the plan's page: {links.link(found)}") from None
        else:
            raise Problem(f"{project} has no plan {approve}.")
        assert draft.job
        base.wait_for(draft.job)
        self._tell(Draft.objects.get(pk=draft.pk))

    def _tell(self, draft: Draft) -> None:
        if draft.run:
            self.say(f"The plan is on {draft.project.branch}. {draft.run} has begun.")
            self.say(links.link(draft.run))
            return
        assert draft.plan
        for feature in draft.plan.features:
            self.say(f"{feature.id}: {feature.title}")
        for name in ("setup", "test", "e2e", "start"):
            self.say(f"--{name} {getattr(draft.plan, name) or '(none)'}")
        self.say(f"Read and edit it at {links.link(draft)}")
        self.say(f"Or take it as it is: harnessweb plan {draft.project} --approve {draft.pk}")
