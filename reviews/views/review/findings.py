"""The lines of an evaluation and the groups of its findings, as the review page shows them."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet

from reviews import limits
from reviews.checks.commands import FAILS_ON_BASE
from reviews.diffs.files import key_of
from reviews.evaluator import wording
from reviews.evaluator.checkers import only_notes
from reviews.evaluator.groups import Group, grouped
from reviews.evidence import FollowUp, JudgeReview
from reviews.models import Evaluation, LineFinding, LineResult, Waiver
from reviews.models.prepared import prepared
from reviews.values import Finding, Kind, Level, Line, Status


@dataclass(frozen=True)
class ShownGroup:
    group: Group
    # The waiver or the confirmation, if the group has one.
    waiver: Waiver | None
    # What the builder's notes say for it.
    explanation: str

    @property
    def lead(self) -> Finding:
        return self.group.lead

    @property
    def level(self) -> Level:
        return self.group.level

    @property
    def is_open(self) -> bool:
        """Whether the group keeps the round from a pass."""
        return self.level is not Level.NOTE and self.waiver is None

    @property
    def can_be_waived(self) -> bool:
        return self.is_open and self.group.is_waivable

    @property
    def line_keys(self) -> list[str]:
        return list(dict.fromkeys(line.key for line, _ in self.group.members))

    @property
    def others(self) -> list[Finding]:
        """The group's other findings, which the page folds away."""
        return [each for each in self.group.findings if each is not self.lead]


@dataclass(frozen=True)
class ShownLine:
    line: Line
    # The result is None until the line has been checked.
    result: LineResult | None
    groups: list[ShownGroup]

    @property
    def is_for_a_person(self) -> bool:
        return self.line.kind is Kind.PERSON

    @property
    def status(self) -> str:
        """The result's status. Changes to confirm, and lines that only note, have their own."""
        assert self.result
        if only_notes(self.line) and self.result.status == Status.PASS:
            has_looked = self.line.only_notes or self.result.figures.get("tried")
            return Status.PASS if has_looked and not self.groups else "information"
        waits_for_confirmation = self.result.status == Status.PENDING and self.groups
        return Level.CONFIRM if waits_for_confirmation else self.result.status

    @property
    def notes(self) -> list[ShownGroup]:
        return [shown for shown in self.groups if shown.level is Level.NOTE]

    @property
    def has_failures_of_the_base(self) -> bool:
        return any(shown.lead.message.endswith(f"({FAILS_ON_BASE})") for shown in self.groups)

    @property
    def waivable(self) -> list[ShownGroup]:
        return [shown for shown in self.groups if shown.can_be_waived]


@dataclass
class Findings:
    evaluation: Evaluation

    @cached_property
    def lines(self) -> list[ShownLine]:
        return [
            ShownLine(
                line,
                self._results.get(line.key),
                [shown for shown in self.groups if line.key in shown.line_keys],
            )
            for line in self.evaluation.lines
        ]

    @cached_property
    def groups(self) -> list[ShownGroup]:
        """Every group once, the open ones first. One that is partly waived is there twice."""
        by_waiver: dict[bool, list[tuple[Line, Finding]]] = {False: [], True: []}
        # The results are read first, so that none of them can lack its findings.
        results, stored = self._results, defaultdict(list)
        for row in _findings_of(self.evaluation.pk):
            stored[row.result_id].append(row)
        for line in self.evaluation.lines:
            for row in stored[result.pk] if (result := results.get(line.key)) else ():
                by_waiver[(line.key, row.fingerprint) in self._waivers].append((line, row.value()))
        return [
            ShownGroup(
                group, self._waiver_of(group), group.explanation_in(self.evaluation.case.notes)
            )
            for findings in by_waiver.values()
            for group in grouped(findings)
        ]

    @property
    def to_confirm(self) -> list[ShownGroup]:
        return [shown for shown in self.groups if shown.is_open and shown.level is Level.CONFIRM]

    @property
    def heading_to_confirm(self) -> str:
        return wording.heading_for([shown.group for shown in self.to_confirm])

    @property
    def in_diff(self) -> list[ShownGroup]:
        """The groups that are laid over the diff. Those to confirm have a panel of their own."""
        to_confirm = {id(shown) for shown in self.to_confirm}
        of_lines = (
            shown for line in self.lines for shown in line.groups[: limits.NOTES_SHOWN_A_LINE]
        )
        distinct = {id(shown): shown for shown in of_lines}
        return [shown for key, shown in distinct.items() if key not in to_confirm]

    @property
    def all_waivable(self) -> list[ShownGroup]:
        """The open faults, if there are several and waiving them would leave nothing failed."""
        failed = [ln for ln in self.lines if ln.result and ln.result.status == Status.FAIL]
        faults = [shown for shown in self.groups if shown.is_open and shown.level is Level.FAULT]
        return faults if len(faults) > 1 and all(shown.waivable for shown in failed) else []

    @property
    def first_fault(self) -> Finding | None:
        """The finding that "Fix first" speaks of."""
        failed = (ln for ln in self.lines if ln.result and ln.result.status == Status.FAIL)
        shown = next(failed, None)
        return shown.groups[0].lead if shown and shown.groups else None

    @cached_property
    def fix_first_note(self) -> ShownGroup | None:
        """The group that "Fix first" speaks of, if it has no place and so stands above the diff."""
        first = next((shown for shown in self.in_diff if shown.lead == self.first_fault), None)
        is_meant = first and self.evaluation.fix_first.startswith(str(first.lead))
        return first if first and is_meant and not first.lead.path else None

    @cached_property
    def judge_review(self) -> JudgeReview:
        return JudgeReview.combined(result.judge_review for result in self._results.values())

    @property
    def earlier_findings(self) -> list[FollowUp]:
        """What the judge says of its findings in an earlier round, those not fixed first."""
        own = (each for each in self.judge_review.follow_ups if each.flag is None)
        return sorted(own, key=lambda each: each.is_fixed)

    @property
    def fixed_count(self) -> int:
        return sum(each.is_fixed for each in self.earlier_findings)

    @property
    def untraced_count(self) -> int:
        return sum(step.has_neither for step in self.judge_review.steps)

    def follow_up_of(self, flag: int) -> FollowUp | None:
        return next((each for each in self.judge_review.follow_ups if each.flag == flag), None)

    @property
    def coverage(self) -> str:
        """JSON that gives, by each file's key, the lines that the tests ran and missed."""
        merged: dict[str, dict[str, set[int]]] = {}
        for result in self._results.values():
            for path, lines in result.coverage.items():
                known = merged.setdefault(key_of(path), {"hit": set(), "missed": set()})
                for kind, numbers in known.items():
                    numbers.update(lines[kind])
        return json.dumps(merged, default=sorted) if merged else ""

    @cached_property
    def _results(self) -> dict[str, LineResult]:
        return {row.key: row for row in _results_of(self.evaluation.pk)}

    @cached_property
    def _waivers(self) -> dict[tuple[str, str], Waiver]:
        """The waivers that were in force for this evaluation, by line and fingerprint."""
        waived, round = self.evaluation.case.waived, self.evaluation.round
        rows = Waiver.objects.filter(feature=round.feature_id) if waived and round else None
        return {
            (waiver.line_key, waiver.fingerprint): waiver
            for waiver in (() if rows is None else rows.select_related("author"))
            if waiver.fingerprint in waived.get(waiver.line_key, ())
        }

    def _waiver_of(self, group: Group) -> Waiver | None:
        line, finding = group.members[0]
        return self._waivers.get((line.key, finding.fingerprint))


@prepared
def _results_of(evaluation_id: int) -> QuerySet[LineResult]:
    return LineResult.objects.filter(evaluation=evaluation_id)


@prepared
def _findings_of(evaluation_id: int) -> QuerySet[LineFinding]:
    return LineFinding.objects.filter(result__evaluation=evaluation_id)
