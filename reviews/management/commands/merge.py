from argparse import ArgumentParser
from typing import Any

from django.db.models import Q, QuerySet

from reviews.errors import Problem
from reviews.management import base
from reviews.models import Feature, Flag, Job, State, Step
from reviews.values import listed, plural
from reviews.workflow import decide
from reviews.workflow.people import accounts
from reviews.workflow.state.stack import Stack


class Command(base.Command):
    help = "Approve a round, and wait until it is merged."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("id", help="the feature")
        parser.add_argument("--round", type=int, help="required once the feature has several")
        parser.add_argument("--anyway", default="", metavar="REASON", help="merge without a pass")
        parser.add_argument("--when-it-passes", action="store_true", help="wait for its verdict")
        parser.add_argument("--stack", action="store_true", help="with all that it is built on")

    def handle(self, *, name: str, id: str, round: int | None, anyway: str, **options: Any) -> None:
        project = base.find_project(name)
        feature, owner = base.find_feature(project, id), accounts.owner()
        number = base.round_meant(feature, round)
        if options["stack"] and not feature.is_over:
            stack = Stack(project)
            beneath = stack.below(stack.merge_waits_for(stack[feature.pk]))
            seen = [*((node.pk, node.number or 0) for node in beneath), (feature.pk, number)]
            decide.approve_stack(project, seen, owner)
        elif options["when_it_passes"]:
            decide.approve_if_it_passes(feature, number, owner)
        else:
            decide.approve(feature, number, owner, anyway)
        on_its_way = Feature.objects.filter(
            pk=feature.pk,
            current__number=number,
            state__in=[State.EVALUATING, State.APPROVED, State.MERGING],
        )
        self._wait(feature, on_its_way)
        feature = Feature.objects.get(pk=feature.pk)
        if feature.state == State.APPROVED:
            stack = Stack(project)
            awaited = listed([node.ident for node in stack.merge_waits_for(stack[feature.pk])])
            raise Problem(f"{feature} is approved, and will be merged after {awaited}.")
        merged = feature.rounds.get(number=number)
        if feature.state != State.MERGED:
            why = feature.reason or f"The verdict on round {number} is {merged.verdict}."
            raise Problem(f"{feature} was not merged. {why}")
        approval = merged.approvals.filter(undone_at=None).exclude(landed_at=None).last()
        if approval is None:
            self.say(feature.reason)
            return
        self.say(f"Merged {feature} into {project.branch} as {approval.commit[:10]}.")
        if count := Flag.open_on(feature).count():
            self.warn(f"It has {plural(count, 'open flag')}.")
        for caution in decide.left_behind(feature, merged):
            self.warn(caution)

    def _wait(self, feature: Feature, on_its_way: QuerySet[Feature]) -> None:
        jobs = feature.project.jobs.filter(
            Q(feature=feature) | Q(step=Step.MERGE), finished_at=None
        )
        moving, told = jobs.exclude(status=Job.Status.PAUSED), set[str]()

        def is_busy() -> bool:
            for why in set(jobs.exclude(message="").values_list("message", flat=True)) - told:
                self.warn(why)
                told.add(why)
            return on_its_way.exists() and moving.exists()

        base.wait_while(feature.project, is_busy)
