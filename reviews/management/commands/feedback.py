from typing import Any

from reviews.errors import Problem
from reviews.management.feature_command import FeatureCommand
from reviews.models import Feature
from reviews.terminal import remote_commands
from reviews.workflow.rounds import feedback


class Command(FeatureCommand):
    help = "Print the open flags and what the evaluator found, to paste into any agent."
    act_remotely = staticmethod(remote_commands.feedback)
    round_help = "default: the one up for review"

    def act(self, feature: Feature, *, round: int | None, **_: Any) -> None:
        meant = feature.current if round is None else feature.rounds.filter(number=round).first()
        if meant is None:
            raise Problem(f"{feature} has no round {'yet' if round is None else round}.")
        self.say(feedback.to_paste(meant))
