from argparse import ArgumentParser
from typing import Any

from reviews.management import base
from reviews.workflow.people import accounts
from reviews.workflow.rounds import votes
from reviews.workflow.state.approval_rules import Tally


class Command(base.Command):
    help = "Approve a round without merging it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the project")
        parser.add_argument("id", help="the feature")
        parser.add_argument("--round", type=int, help="required once the feature has several")

    def handle(self, *, name: str, id: str, round: int | None, **_: Any) -> None:
        feature = base.find_feature(base.find_project(name), id)
        number = base.round_meant(feature, round)
        votes.approve(feature, number, accounts.owner())
        lack = Tally.of(feature.rounds.get(number=number)).why_not_enough()
        self.say(f"Approved round {number} of {feature}. {lack or 'It has all its approvals.'}")
