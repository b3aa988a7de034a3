"""All that the review page says about a round, apart from its diff."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.db.models import Count, F, Q, QuerySet, Sum

from reviews.agents.session import Speaker
from reviews.models import (
    Approval,
    Charge,
    Entry,
    Evaluation,
    Feature,
    Revert,
    Round,
    Rubric,
    State,
    Step,
    Thread,
    Worker,
    states,
)
from reviews.models.prepared import prepared
from reviews.values import Verdict
from reviews.views.common.controls import FeatureControls
from reviews.views.review.findings import Findings, ShownLine
from reviews.views.review.thread_list import ThreadList
from reviews.workflow import decide
from reviews.workflow.features import runs
from reviews.workflow.rounds import evaluate
from reviews.workflow.state.seen import Seen
from reviews.workflow.state.table import Action


@dataclass
class ReviewContext:
    """What the review page's templates know as `review`. A feature may have no round yet."""

    feature: Feature
    round: Round | None

    @property
    def url(self) -> str:
        """The address that the page polls. It names the round, so a poll never switches rounds."""
        return (self.round or self.feature).get_absolute_url()

    @property
    def busy(self) -> bool:
        """Whether a job is at work on the feature, so that the page should ask for news often."""
        is_moving = self.feature.job is not None and self.feature.job.is_active
        return is_moving or bool(self.threads and self.threads.is_judge_answering)

    @property
    def is_current(self) -> bool:
        return self.round == self.feature.current

    @property
    def status_template(self) -> str:
        return f"review/status/{self.feature.state}.html"

    @cached_property
    def controls(self) -> FeatureControls:
        return FeatureControls(self.feature)

    @cached_property
    def seen(self) -> Seen:
        """What the page shows. Its forms send this back with each decision."""
        return Seen.of(self.feature, self.open_flags)

    def may(self, action: Action) -> bool:
        """Return whether the action can be taken now, on the round that is shown."""
        return self.is_current and bool(self.controls.may[action])

    @property
    def can_decide(self) -> bool:
        return self.may(Action.REQUEST_CHANGES)

    @property
    def can_drop(self) -> bool:
        return self.may(Action.DROP)

    @cached_property
    def can_apply(self) -> bool:
        return self.may(Action.APPLY_SUGGESTIONS)

    @property
    def can_waive(self) -> bool:
        return self.may(Action.WAIVE)

    @property
    def is_being_evaluated(self) -> bool:
        return self.is_current and self.feature.state == State.EVALUATING

    @property
    def merge_is_next_step(self) -> bool:
        """Whether Merge is the button to stress. In other states it is only possible."""
        return self.feature.state == State.IN_REVIEW and not (self.round and self.round.is_uploaded)

    @property
    def merge_confirms(self) -> bool:
        """Whether a merge confirms changes in the same step."""
        has_changes = bool(self.evaluation and self.evaluation.to_confirm)
        return has_changes and not decide.is_retry(self.feature)

    @cached_property
    def is_adding_notes(self) -> bool:
        is_short = any(shown.result is None for shown in self.lines)
        return is_short and self.feature.jobs.active().filter(step=Step.ADD_NOTES).exists()

    @property
    def merge_forecast(self) -> str:
        """A sentence on what the Merge button will do."""
        assert self.round
        project = self.feature.project
        passed = self.round.verdict == Verdict.PASS or self.merge_confirms
        how = "squashed" if project.merge_method == "squash" else "as a merge commit"
        text = f"Lands round {self.round.number} on {project.branch}, {how}"
        if pull := self.feature.open_pull:
            text = f"Merges {pull} into {project.branch}, {how}"
        elif project.landing != project.LandingMethod.DIRECT:
            text += " by pull request"
        if self.feature.source == Feature.Source.PLAN and not pull:
            text += ", and marks it as passing" if passed else ", but does not mark it as passing"
        beneath = project.features.filter(pk__in=[pk for pk, _ in self.round.parents])
        if self.round.parents and beneath.exclude(state__in=states.OVER).exists():
            text += ", once what it is built on has landed"
        elif self.outdated_part:
            text += f". {self.outdated_part}, so it is evaluated again first"
        elif project.tip != self.round.base:
            text += f". {project.branch} has moved, so the tests run again first"
        if self.round.is_uploaded:
            return f"Approve leaves the commit to its author. Merge {text[0].lower()}{text[1:]}."
        return f"{text}."

    @cached_property
    def objections(self) -> str:
        """What a merge needs a reason for, a line for each thing. It is empty if there is none."""
        if self.round is None or decide.is_retry(self.feature):
            return ""
        against = decide.objections(self.round, self.open_flags, self.merge_confirms)
        return "\n".join([*against, *self.left_behind]) if against else ""

    @property
    def merge_question(self) -> str:
        """What to ask before a merge that needs no reason, if it may land less than is expected."""
        return "\n\n".join([*self.left_behind, "Merge all the same?"]) if self.left_behind else ""

    @cached_property
    def left_behind(self) -> list[str]:
        if self.round is None or not self.is_current:
            return []
        return decide.left_behind(self.feature, self.round)

    @cached_property
    def outdated_part(self) -> str:
        """What has changed in the project since the verdict that a person could now decide on."""
        if not (self.can_decide and self.evaluation):
            return ""
        return evaluate.outdated_part(self.evaluation, self._live_rubric)

    @cached_property
    def _live_rubric(self) -> Rubric:
        return self.feature.project.rubric

    @property
    def rubric_version(self) -> int | None:
        if not (self.evaluation and self.evaluation.rubric_id):
            return None
        is_live = self.evaluation.rubric_id == self._live_rubric.pk
        rubric = self._live_rubric if is_live else self.evaluation.rubric
        return rubric.version if rubric else None

    @cached_property
    def has_judge(self) -> bool:
        """Whether there is a model that could answer a question about the code."""
        return Worker.can_ask(self._live_rubric.model)

    @property
    def not_checked_by_reason(self) -> dict[str, list[str]]:
        """The texts of the lines that were not checked, grouped by the reason."""
        if not self.evaluation:
            return {}
        texts = {line.key: line.text for line in self.evaluation.case.lines}
        reasons = defaultdict(list)
        for item in self.evaluation.not_checked:
            key, _, why = item.partition(": ")
            reasons[why].append(texts[key])
        return dict(reasons)

    @property
    def latest_activity(self) -> list[str]:
        tools = Entry.objects.filter(job=self.feature.job_id, speaker=Speaker.TOOL).order_by("-pk")
        return [title[:200] for title in tools.values_list("title", flat=True)[:3]][::-1]

    @property
    def evaluation(self) -> Evaluation | None:
        return self.round.evaluation if self.round else None

    @cached_property
    def rounds(self) -> list[Round]:
        rounds = _rounds_of(self.feature.pk)
        for round in rounds:
            round.feature = self.feature
        return rounds

    @property
    def identical_round(self) -> Round | None:
        """The first earlier round that has the very same commits, if there is one."""
        first = next((r for r in self.rounds if self.round and r.head == self.round.head), None)
        return None if first == self.round else first

    @cached_property
    def findings(self) -> Findings | None:
        return Findings(self.evaluation) if self.evaluation else None

    @property
    def lines(self) -> list[ShownLine]:
        return self.findings.lines if self.findings else []

    @property
    def pictures(self) -> list[tuple[int, int, str]]:
        """Each distinct screenshot, as its result's key, its index there, and its caption."""
        results = (shown.result for shown in self.lines if shown.result)
        found = {
            key: (r.pk, at, caption)
            for r in results
            for at, (caption, key) in enumerate(r.pictures)
        }
        return list(found.values())

    @cached_property
    def merge_lines(self) -> list[ShownLine]:
        """The results of the commands that a merge ran again, because the target had moved."""
        if not self.round or self.round.base == self.feature.project.tip:
            return []
        later = self.round.evaluations.filter(pk__gt=self.round.evaluation_id or 0)
        latest = later.filter(purpose=Evaluation.Purpose.MERGE).order_by("pk").last()
        return Findings(latest).lines if latest else []

    @cached_property
    def threads(self) -> ThreadList | None:
        return ThreadList(self.round, self.rounds, self.findings) if self.round else None

    @property
    def thread_cache_key(self) -> str:
        """A text that differs whenever the page would show the same thread differently."""
        project = self.feature.project
        return repr(
            (self.round and self.round.pk, self.can_apply, project.name, project.self_approval)
        )

    @property
    def open_flags(self) -> list[Thread]:
        return self.threads.open_flags if self.threads else []

    @property
    def noted_paths(self) -> list[str]:
        """The path of each open finding and thread, so a file is listed once for each."""
        groups = self.findings.groups if self.findings else []
        threads = self.threads.open if self.threads else []
        return [
            *(shown.lead.path for shown in groups if shown.is_open),
            *(shown.place.path for shown in threads if shown.place),
        ]

    @property
    def late_flags(self) -> list[Thread]:
        return list(Thread.late_flags().on(self.feature))

    @cached_property
    def approval(self) -> Approval | None:
        """The approval by which the feature has landed, or else the one that is waiting to."""
        if self.feature.state in states.ON_TARGET:
            return Approval.landed_on(self.feature)
        return Approval.pending_on(self.feature)

    @cached_property
    def revert(self) -> Revert | None:
        return Revert.pending_on(self.feature)

    @cached_property
    def spending(self) -> Sequence[Mapping[str, Any]]:
        """The round's cost by role and model. With no round, that of the one being built."""
        return _spending(self.feature.pk, self.round.number if self.round else 1)

    @property
    def cost(self) -> Decimal:
        return sum((use["cost"] for use in self.spending), Decimal(0))

    @cached_property
    def no_generator(self) -> str:
        return runs.why_no_generator(self.feature.project)


@prepared
def _rounds_of(feature_id: int) -> QuerySet[Round]:
    rounds = Round.objects.filter(feature=feature_id).select_related("evaluation", "sample")
    own = ("feature", "number", "head", "unfinished", "decision", "maker", "earlier", "dropped")
    verdict = ("evaluation__verdict", "evaluation__to_confirm")
    return rounds.only(*own, *verdict, "sample__expect", "sample__round")


@prepared
def _spending(feature_id: int, round_number: int) -> QuerySet[Charge, Mapping[str, Any]]:
    charges = Charge.objects.filter(feature=feature_id, round_number=round_number)
    return (
        charges.values("role", "model")
        .order_by("role")
        .annotate(
            cost=Sum("dollars"),
            guesses=Count("pk", filter=Q(estimated=True)),
            read=Sum(F("input_tokens") + F("cache_write_tokens") + F("cache_read_tokens")),
            cached=Sum("cache_read_tokens"),
            written=Sum("output_tokens"),
        )
    )
