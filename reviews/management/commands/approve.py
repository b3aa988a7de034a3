from typing import Any

from reviews.management import base
from reviews.management.feature_command import FeatureCommand
from reviews.models import Feature
from reviews.terminal import remote_commands
from reviews.workflow.people import accounts
from reviews.workflow.rounds import votes
from reviews.workflow.state.approval_rules import Tally


class Command(FeatureCommand):
    help = "Approve a round without merging it."
    act_remotely = staticmethod(remote_commands.approve)

    def act(self, feature: Feature, *, round: int | None, **_: Any) -> None:
        number = base.round_meant(feature, round)
        votes.approve(feature, number, accounts.owner())
        lack = Tally.of(feature.rounds.get(number=number)).why_not_enough()
        self.say(f"Approved round {number} of {feature}. {lack or 'It has all its approvals.'}")
