"""All that the review page says about a round, apart from its diff."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.db.models import Count, F, Q, Sum, prefetch_related_objects

from reviews import limits
from reviews.agents.session import Speaker
from reviews.checks.commands import ON_BASE
from reviews.evaluator.explanations import explanation
from reviews.models import (
    Approval,
    Entry,
    Evaluation,
    Event,
    Feature,
    Flag,
    FlagPlace,
    Job,
    LineFinding,
    LineResult,
    Revert,
    Round,
    Step,
    Waiver,
)
from reviews.values import Kind, Line, Status, Verdict, listed, plural
from reviews.workflow import decide
from reviews.workflow.features import runs
from reviews.workflow.rounds import render
from reviews.workflow.state import transitions

_EVENTS_SHOWN = 12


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
    def first_findings(self) -> list[ShownFinding]:
        """The page lays these over the diff. The line's evidence has them all."""
        return self.findings[: limits.NOTES_SHOWN_A_LINE]

    @property
    def has_failures_of_the_base(self) -> bool:
        return any(finding.row.message.endswith(f"({ON_BASE})") for finding in self.findings)

    @property
    def is_waivable(self) -> bool:
        objects = self.result is not None and self.result.status in (Status.FAIL, Status.PENDING)
        return objects and self.line.kind.waivable

    @property
    def unwaived(self) -> list[str]:
        """The fingerprints that a person could still waive."""
        return [f.row.fingerprint for f in self.findings if self.is_waivable and not f.waiver]


@dataclass(frozen=True)
class ShownFlag:
    flag: Flag
    # Where it stands in the round that is shown, if that is known.
    place: Flag | FlagPlace | None
    # What builders have said to it, by round.
    answers: list[tuple[int, str]]
    has_later_round: bool


@dataclass
class ReviewContext:
    feature: Feature
    round: Round | None

    @property
    def busy(self) -> bool:
        return self.feature.job is not None and self.feature.job.status != Job.Status.WAITING

    @property
    def poll_query(self) -> str:
        """A round that a person may be deciding on is never swapped for another."""
        looping = self.evaluation and self.evaluation.purpose == Evaluation.Purpose.LOOP
        job = self.feature.job
        makes_a_round = job and (job.step in (Step.BUILD, Step.DROP, Step.MOVE) or looping)
        follow = "&follow" if makes_a_round and self.is_current else ""
        return f"?round={self.round.number if self.round else 0}{follow}"

    @property
    def is_current(self) -> bool:
        return self.round == self.feature.current

    @property
    def can_decide(self) -> bool:
        return (
            bool(self.round)
            and self.is_current
            and self.feature.state in transitions.UP_FOR_DECISION
        )

    @cached_property
    def why_not_merge(self) -> str:
        if self.round and self.round.known_conflicts:
            files = listed(self.round.known_conflicts)
            return f"It conflicts with {self.feature.project.branch} in {files}."
        return decide.why_not_merge(self.feature, self.round) if self.round else ""

    @property
    def can_drop(self) -> bool:
        return self.can_decide or self.is_being_checked

    @property
    def is_being_checked(self) -> bool:
        job = self.feature.job
        return self.is_current and job is not None and job.step == Step.EVALUATE

    @property
    def merge_forecast(self) -> str:
        """What the Merge button will do."""
        assert self.round
        project, passed = self.feature.project, self.round.verdict == Verdict.PASS
        how = "squashed" if project.merge_method == "squash" else "as a merge commit"
        said = f"Lands round {self.round.number} on {project.branch}, {how}"
        if project.landing != project.LandingMethod.DIRECT:
            said += " by pull request"
        if self.feature.source == Feature.Source.PLAN:
            said += ", and marks it as passing" if passed else ", but does not mark it as passing"
        if self.round.parents:
            said += ", once what it is built on has landed"
        elif project.tip != self.round.base:
            said += f". {project.branch} has moved, so the tests run again first"
        return f"{said}."

    @property
    def merge_doubts(self) -> list[str]:
        flags = [f"{plural(self.open_flags, 'flag')} still open."] if self.open_flags else []
        return [*flags, *self.left_behind]

    @property
    def merge_question(self) -> str:
        doubts = self.merge_doubts
        return "\n\n".join([*doubts, "Merge all the same?"]) if doubts else ""

    @cached_property
    def left_behind(self) -> list[str]:
        if not (self.round and self.is_current):
            return []
        return decide.left_behind(self.feature, self.round) + self._come_back(self.round)

    def _come_back(self, round: Round) -> list[str]:
        dropped = {path for drop in round.drops_among(self.rounds) for path in drop.dropped}
        files = render.diff_of(round).files if dropped else []
        back = [file.path for file in files if file.path in dropped]
        return [f"This round brings back what was dropped: {listed(back)}."] if back else []

    @property
    def rubric_has_changed(self) -> bool:
        return self.can_decide and self.rubric_version not in (None, max(self._versions.values()))

    @property
    def rubric_version(self) -> int | None:
        return self._versions.get(self.evaluation.rubric_id or 0) if self.evaluation else None

    @cached_property
    def _versions(self) -> dict[int, int]:
        versions = self.feature.project.versions.values_list("pk", "version")
        return {pk: version or 0 for pk, version in versions}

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
        tools = Entry.objects.filter(job=self.feature.job_id, speaker=Speaker.TOOL).order_by("-pk")
        return [title[:200] for title in tools.values_list("title", flat=True)[:3]][::-1]

    @property
    def evaluation(self) -> Evaluation | None:
        return self.round.evaluation if self.round else None

    @cached_property
    def rounds(self) -> list[Round]:
        rounds = self.feature.rounds.select_related("evaluation", "sample")
        own = ("feature", "number", "head", "unfinished", "decision", "maker", "earlier", "dropped")
        return list(rounds.only(*own, "evaluation__verdict", "sample__expect", "sample__round"))

    @property
    def twin(self) -> Round | None:
        """An earlier round with the very same commits."""
        first = next((r for r in self.rounds if self.round and r.head == self.round.head), None)
        return None if first == self.round else first

    @cached_property
    def lines(self) -> list[ShownLine]:
        return self.lines_of(self.evaluation) if self.evaluation else []

    @property
    def pictures(self) -> list[tuple[int, int, str]]:
        """Each once, as its result's key, its place there, and its caption."""
        results = (shown.result for shown in self.lines if shown.result)
        found = {
            key: (r.pk, at, caption)
            for r in results
            for at, (caption, key) in enumerate(r.pictures)
        }
        return list(found.values())

    @property
    def all_waivable(self) -> list[ShownFinding]:
        """The open findings, if there are several and waiving them would leave nothing failed."""
        failed = [ln for ln in self.lines if ln.result and ln.result.status == Status.FAIL]
        findings = [finding for shown in failed for finding in shown.findings if not finding.waiver]
        return findings if len(findings) > 1 and all(shown.unwaived for shown in failed) else []

    @cached_property
    def merge_lines(self) -> list[ShownLine]:
        """The command lines as they came out on the target as it had moved."""
        if not self.round or self.round.base == self.feature.project.tip:
            return []
        later = self.round.evaluations.filter(pk__gt=self.round.evaluation_id or 0)
        latest = later.filter(purpose=Evaluation.Purpose.MERGE).order_by("pk").last()
        return self.lines_of(latest) if latest else []

    def lines_of(self, evaluation: Evaluation) -> list[ShownLine]:
        results = {row.key: row for row in evaluation.results.prefetch_related("findings")}
        waived = evaluation.case.waived
        waivers = {
            (waiver.line_key, waiver.fingerprint): waiver
            for waiver in (self.feature.waivers.select_related("author") if waived else ())
            if waiver.fingerprint in waived.get(waiver.line_key, ())
        }
        shown = []
        for line in evaluation.lines:
            result = results.get(line.key)
            rows = result.findings.all() if result else ()
            notes = self.round.notes if self.round else ""
            findings = [
                ShownFinding(
                    row,
                    waivers.get((line.key, row.fingerprint)),
                    explanation(notes, line, row.value()),
                )
                for row in rows
            ]
            shown.append(ShownLine(line, result, findings))
        return shown

    @cached_property
    def flags(self) -> list[ShownFlag]:
        """This round's flags, and every open one of the others."""
        flags = Flag.objects.filter(round__feature=self.feature)
        wanted = list(flags.filter(Q(round=self.round) | Q(closed_at=None)))
        if not (wanted and self.round):
            return []
        prefetch_related_objects(wanted, "author", "closed_by", "round")
        places = {place.flag_id: place for place in self.round.flag_places.all()}
        answering = list(
            self.feature.rounds.filter(number__lte=self.round.number).exclude(
                maker__in=["person", "move"]
            )
        )
        return [
            ShownFlag(
                flag,
                flag if flag.round_id == self.round.pk else places.get(flag.pk),
                _answers(flag, answering),
                has_later_round=any(r.number > flag.round.number for r in answering),
            )
            for flag in wanted
        ]

    @property
    def open_flags(self) -> int:
        return sum(shown.flag.closed_at is None for shown in self.flags)

    @property
    def noted_paths(self) -> list[str]:
        """A file's path for each open finding and flag in it."""
        objecting = (ln for ln in self.lines if ln.result and not Status(ln.result.status).holds)
        return [
            *(f.row.path for shown in objecting for f in shown.findings if not f.waiver),
            *(shown.place.path for shown in self.flags if shown.place and not shown.flag.closed_at),
        ]

    @property
    def first_fault(self) -> LineFinding | None:
        """The finding that "Fix first" speaks of."""
        failed = (ln for ln in self.lines if ln.result and ln.result.status == Status.FAIL)
        shown = next(failed, None)
        return shown.findings[0].row if shown and shown.findings else None

    @cached_property
    def approval(self) -> Approval | None:
        """The approval that has landed, or that still stands for a retry."""
        if not self.round:
            return None
        standing = self.round.approvals.filter(evaluation=self.round.evaluation_id, undone_at=None)
        return standing.select_related("author").last()

    @cached_property
    def revert(self) -> Revert | None:
        return Revert.pending_on(self.feature)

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
    def history(self) -> list[Event]:
        return list(self.feature.events.select_related("author")[:_EVENTS_SHOWN])

    @cached_property
    def no_generator(self) -> str:
        return runs.unavailable_reason(self.feature.project)


def _answers(flag: Flag, rounds: list[Round]) -> list[tuple[int, str]]:
    """Each once: a branch's commit messages are part of every later round's notes too."""
    first = {flag.answer_in(round): round.number for round in reversed(rounds)}
    return sorted((number, said) for said, number in first.items() if said)
