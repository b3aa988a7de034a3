from argparse import ArgumentParser
from typing import Any

from django.db.models import Q

from reviews.errors import Problem
from reviews.management import base
from reviews.management.feature_command import FeatureCommand
from reviews.models import Approval, Feature, Job, State, Step, states
from reviews.terminal import remote_commands
from reviews.text import listed
from reviews.workflow import decide
from reviews.workflow.jobs.arguments import FetchJob
from reviews.workflow.people import accounts
from reviews.workflow.state import allowed
from reviews.workflow.state.seen import Seen, unpack
from reviews.workflow.state.stack import Stack


class Command(FeatureCommand):
    help = "Approve a round, and wait until it is merged."
    act_remotely = staticmethod(remote_commands.merge)

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--anyway", default="", metavar="REASON", help="merge without a pass, or over a flag"
        )
        parser.add_argument(
            "--confirm", action="store_true", help="confirm its changes of behaviour as well"
        )
        parser.add_argument(
            "--seen",
            default="",
            metavar="TEXT",
            help="from a refusal; refuse again if anything is new",
        )
        parser.add_argument("--when-it-passes", action="store_true", help="wait for its verdict")
        parser.add_argument("--stack", action="store_true", help="with all that it is built on")

    def act(self, feature: Feature, *, round: int | None, **options: Any) -> None:
        if feature.known_conflicts:
            # The conflict may have been fixed on the target.
            base.run_job(FetchJob(), feature.project)
            feature = Feature.objects.get(pk=feature.pk)
        number = base.round_meant(feature, round)
        try:
            self._approve(feature, number, options)
        except decide.NeedsReason as refusal:
            seen = f" --seen {refusal.seen}" if refusal.seen else ""
            if isinstance(refusal, decide.NeedsConfirmation):
                advice = f"If that was meant, add: --confirm{seen}"
            else:
                advice = f"To merge it all the same, add: --anyway REASON{seen}"
            raise Problem(f"{refusal}\n{advice}") from None
        self._wait(feature, number)
        self._report(Feature.objects.get(pk=feature.pk), number)

    def _approve(self, feature: Feature, number: int, options: dict[str, Any]) -> None:
        owner, anyway, seen = accounts.owner(), options["anyway"], options["seen"]
        if options["stack"] and not feature.is_over:
            allowed.current_round(feature, number)
            rounds = unpack(seen) if seen else _stack_as_it_is(feature)
            decide.merge_stack(feature.project, rounds, owner, anyway)
        elif options["when_it_passes"]:
            decide.merge_if_it_passes(feature, number, owner, anyway, Seen.parse(seen))
        else:
            decide.merge(feature, number, owner, anyway, Seen.parse(seen), options["confirm"])

    def _wait(self, feature: Feature, number: int) -> None:
        """Wait while the approval stands and some job is bringing it nearer to landing."""
        on_its_way = Feature.objects.filter(
            pk=feature.pk,
            current__number=number,
            state__in=[State.EVALUATING, State.MOVING, *states.LANDING],
        )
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

    def _report(self, feature: Feature, number: int) -> None:
        round = feature.rounds.get(number=number)
        if feature.state == State.APPROVED:
            stack = Stack(feature.project)
            awaited = listed([node.ident for node in stack.merge_waits_for(stack[feature.pk])])
            raise Problem(f"{feature} is approved, and will be merged after {awaited}.")
        if feature.state != State.MERGED:
            why = feature.status_text or f"The verdict on round {number} is {round.verdict}."
            raise Problem(f"{feature} was not merged. {why}")
        approval = Approval.landed_on(feature)
        if approval is None:
            self.say(feature.reason)
            return
        self.say(f"Merged {feature} into {approval.branch} as {approval.commit[:10]}.")
        for group in approval.evaluation.report().confirmed:
            self.say(f"Confirmed: {group.lead}")
        if approval.overrides:
            self.warn(f"It was merged despite {approval.overrides}.")
        for caution in decide.left_behind(feature, round):
            self.warn(caution)


def _stack_as_it_is(feature: Feature) -> list[tuple[int, Seen]]:
    """Return the feature and all that it waits for, lowest first."""
    stack = Stack(feature.project)
    beneath = stack.below(stack.merge_waits_for(stack[feature.pk]))
    keys = [*(node.pk for node in beneath), feature.pk]
    return [(key, Seen.of(Feature.objects.get(pk=key))) for key in keys]
