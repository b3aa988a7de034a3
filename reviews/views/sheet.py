"""All that the review page says about a round, apart from its diff."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.db.models import Count, F, Q, Sum

from reviews.agents.session import Voice
from reviews.checks.commands import ON_BASE
from reviews.evaluator.explanations import explanation
from reviews.models import (
    Approval,
    Entry,
    Evaluation,
    Feature,
    Flag,
    LineFinding,
    LineResult,
    Round,
    State,
    Waiver,
)
from reviews.values import Kind, Line, Status, plural
from reviews.views.listing import WORKING
from reviews.workflow import decide, runs


@dataclass(frozen=True)
class ShownFinding:
    row: LineFinding
    waiver: Waiver | None
    # What the builder's notes say for it.
    explanation: str


@dataclass(frozen=True)
class ShownLine:
    line: Line
    # None until it has been checked.
    result: LineResult | None
    findings: list[ShownFinding]

    @property
    def is_for_a_person(self) -> bool:
        return self.line.kind is Kind.PERSON

    @property
    def has_failures_of_the_base(self) -> bool:
        return any(finding.row.message.endswith(f"({ON_BASE})") for finding in self.findings)

    @property
    def unwaived(self) -> list[str]:
        """The fingerprints that a person could still waive."""
        objects = self.result and self.result.status in (Status.FAIL, Status.PENDING)
        if not (objects and self.line.kind.waivable):
            return []
        return [finding.row.fingerprint for finding in self.findings if not finding.waiver]


@dataclass
class Sheet:
    feature: Feature
    round: Round | None

    @property
    def busy(self) -> bool:
        return self.feature.state in WORKING

    @property
    def poll_query(self) -> str:
        """A round that a person may be deciding on is never swapped for another."""
        looping = self.evaluation and self.evaluation.purpose == Evaluation.Purpose.LOOP
        at_work = self.feature.state == State.BUILDING or (self.busy and looping)
        follow = "&follow" if at_work and self.is_current else ""
        return f"?round={self.round.number if self.round else 0}{follow}"

    @property
    def is_current(self) -> bool:
        return self.round == self.feature.current

    @property
    def can_decide(self) -> bool:
        return bool(self.round) and self.is_current and self.feature.state in decide.UP_FOR_DECISION

    @cached_property
    def why_not_merge(self) -> str:
        return decide.why_not_merge(self.feature, self.round) if self.round else ""

    @property
    def merge_hint(self) -> str:
        project = self.feature.project
        return f"Lands on {project.branch}: {project.get_merge_method_display().lower()}"

    @property
    def merge_question(self) -> str:
        flags = [f"{plural(self.open_flags, 'flag')} still open."] if self.open_flags else []
        doubts = [*flags, *self.left_behind]
        return "\n\n".join([*doubts, "Merge all the same?"]) if doubts else ""

    @cached_property
    def left_behind(self) -> list[str]:
        if not (self.round and self.is_current):
            return []
        return decide.left_behind(self.feature, self.round)

    @property
    def rubric_has_changed(self) -> bool:
        latest = self.feature.project.rubric
        return bool(self.can_decide and self.evaluation and self.evaluation.rubric != latest)

    @property
    def left_out(self) -> dict[str, list[str]]:
        """The lines that were not checked, by reason."""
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
        tools = Entry.objects.filter(job=self.feature.job_id, voice=Voice.TOOL).order_by("-pk")
        return [title[:200] for title in tools.values_list("title", flat=True)[:3]][::-1]

    @property
    def evaluation(self) -> Evaluation | None:
        return self.round.evaluation if self.round else None

    @cached_property
    def rounds(self) -> list[Round]:
        return list(self.feature.rounds.select_related("evaluation"))

    @property
    def twin(self) -> Round | None:
        """An earlier round with the very same commits."""
        first = next((r for r in self.rounds if self.round and r.head == self.round.head), None)
        return None if first == self.round else first

    @cached_property
    def lines(self) -> list[ShownLine]:
        return self._lines_of(self.evaluation) if self.evaluation else []

    @property
    def all_waivable(self) -> list[ShownFinding]:
        """The open findings of several lines, if waiving them would leave nothing failed."""
        failed = [ln for ln in self.lines if ln.result and ln.result.status == Status.FAIL]
        if len(failed) < 2 or not all(shown.unwaived for shown in failed):
            return []
        return [finding for shown in failed for finding in shown.findings if not finding.waiver]

    @cached_property
    def merge_lines(self) -> list[ShownLine]:
        """The command lines as they came out on the target as it had moved."""
        if not self.round:
            return []
        latest = self.round.evaluations.order_by("pk").last()
        return self._lines_of(latest) if latest and latest != self.evaluation else []

    def _lines_of(self, evaluation: Evaluation) -> list[ShownLine]:
        results = {row.key: row for row in evaluation.results.prefetch_related("findings")}
        waived = evaluation.case.waived
        waivers = {
            (waiver.line_key, waiver.fingerprint): waiver
            for waiver in self.feature.waivers.select_related("author")
            if waiver.fingerprint in waived.get(waiver.line_key, ())
        }
        shown = []
        for line in evaluation.lines:
            result = results.get(line.key)
            rows = result.findings.all() if result else ()
            notes = self.round.notes if self.round and line.kind.waivable else ""
            findings = [
                ShownFinding(
                    row, waivers.get((line.key, row.fingerprint)), explanation(notes, row.value())
                )
                for row in rows
            ]
            shown.append(ShownLine(line, result, findings))
        return shown

    @cached_property
    def flags(self) -> list[Flag]:
        """This round's flags, and every open one of the others."""
        flags = Flag.objects.filter(round__feature=self.feature)
        wanted = flags.filter(Q(round=self.round) | Q(closed_at=None))
        return list(wanted.select_related("author", "closed_by", "round"))

    @property
    def open_flags(self) -> int:
        return sum(flag.closed_at is None for flag in self.flags)

    @cached_property
    def approval(self) -> Approval | None:
        """The approval that has landed, or that still stands for a retry."""
        if not self.round:
            return None
        standing = self.round.approvals.filter(evaluation=self.round.evaluation_id)
        return standing.select_related("author").last()

    @cached_property
    def spending(self) -> list[Mapping[str, Any]]:
        """By role and model. Before the first round, what the one being built has cost so far."""
        number = self.round.number if self.round else 1
        charges = self.feature.charges.filter(round_number=number).values("role", "model")
        totals = charges.order_by("role").annotate(
            cost=Sum("dollars"),
            guesses=Count("pk", filter=Q(estimated=True)),
            read=Sum(F("input_tokens") + F("cache_write_tokens") + F("cache_read_tokens")),
            cached=Sum("cache_read_tokens"),
            written=Sum("output_tokens"),
        )
        return list(totals)

    @property
    def cost(self) -> Decimal:
        return sum((use["cost"] for use in self.spending), Decimal(0))

    @cached_property
    def waits_for(self) -> list[str]:
        return runs.waits_for(self.feature)

    @cached_property
    def no_generator(self) -> str:
        return runs.obstacle(self.feature.project)
