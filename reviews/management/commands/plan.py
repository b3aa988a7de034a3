from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviews import limits
from reviews.errors import Problem
from reviews.formats.plan import parse_plan
from reviews.formats.plan_preview import Preview, preview
from reviews.management import base
from reviews.models import Draft, Feature
from reviews.text import plural
from reviews.values import FeatureText
from reviews.workflow import planning
from reviews.workflow.jobs.arguments import FetchJob
from reviews.workflow.people import accounts, links
from reviews.workflow.state.seen import Outdated


class Command(base.Command):
    help = "Have the planner turn a goal into a plan, approve one, or preview a plan file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "name", help="the project or, with --preview, the path of any JSON file"
        )
        only = parser.add_mutually_exclusive_group(required=True)
        only.add_argument("--goal", metavar="TEXT")
        only.add_argument("--approve", type=int, metavar="PLAN", help="commit it and start its run")
        only.add_argument("--preview", action="store_true", help="show how the plan's file is read")
        parser.add_argument("--stack", default="", metavar="TEXT")
        parser.add_argument("--budget", metavar="DOLLARS", help="for the whole run")

    def handle(self, *, name: str, goal: str | None, approve: int | None, **options: Any) -> None:
        if options["preview"]:
            # A project's name has neither a full stop nor a slash.
            show = self._preview_file if {".", "/"} & set(name) else self._preview_project
            show(name)
            return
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

    def _preview_file(self, path: str) -> None:
        try:
            with Path(path).open("rb") as stream:
                plan = parse_plan(stream.read(limits.PLAN_BYTES + 1), Path(path).name)
        except OSError as error:
            raise Problem(f"{path} cannot be read: {error.strerror}.") from None
        self._show_parts(preview(plan))
        for text, entry in zip(plan.features().values(), plan.entries, strict=True):
            self._show_feature(text, entry.done)

    def _preview_project(self, name: str) -> None:
        base.run_job(FetchJob(), base.find_project(name))
        project = base.find_project(name)
        if project.plan_preview is None:
            raise Problem(project.plan_note or f"{project.branch} has no {project.plan_path}.")
        if project.plan_note:
            self.warn(project.plan_note)
        self._show_parts(project.plan_preview)
        for feature in project.features.filter(source=Feature.Source.PLAN, removed_from_plan=False):
            self._show_feature(feature.text, bool(feature.marked_done))

    def _show_parts(self, shown: Preview) -> None:
        self.say(shown.summary)
        for heading, parts in (("Read", shown.used), ("Left out", shown.left_out)):
            self.say(f"\n{heading}:" if parts else f"\n{heading}: nothing")
            for part in parts:
                self.say(f"  {part.name} ({part.place}): {part.outcome}.")
        self.say("\nFeatures:")

    def _show_feature(self, text: FeatureText, done: bool) -> None:
        steps = plural(len(text.steps), "step")
        self.say(f"  [{'x' if done else ' '}] {text.id}: {text.headline} ({steps})")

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
