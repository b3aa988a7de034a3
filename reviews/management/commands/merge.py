from argparse import ArgumentParser
from typing import Any

from reviews.errors import Problem
from reviews.management import base
from reviews.models import Approval, Feature, State
from reviews.workflow import accounts, decide


class Command(base.Command):
    help = "Approve a round, and wait until it is merged."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("id", help="the feature")
        parser.add_argument("--round", type=int, help="required once the feature has several")
        parser.add_argument("--anyway", default="", metavar="REASON", help="merge without a pass")

    def handle(self, *, name: str, id: str, round: int | None, anyway: str, **_: Any) -> None:
        project = base.find_project(name)
        feature = base.find_feature(project, id)
        decide.approve(feature, base.round_meant(feature, round), accounts.owner(), anyway)
        landing = Feature.objects.filter(pk=feature.pk, state__in=[State.APPROVED, State.MERGING])
        base.wait_while(landing.exists)
        feature = Feature.objects.get(pk=feature.pk)
        if feature.state != State.MERGED:
            raise Problem(f"{feature} was not merged. {feature.reason}")
        approval = Approval.objects.filter(round=feature.current).exclude(landed_at=None).last()
        assert approval
        self.say(f"Merged {feature} into {project.branch} as {approval.commit[:10]}.")
        for caution in decide.left_behind(feature, approval.round):
            self.warn(caution)
