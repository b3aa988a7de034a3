"""The results of an evaluation's lines, and the verdict and score that follow from them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from reviews.evaluator.checkers import is_private, only_notes
from reviews.evaluator.groups import Group, grouped
from reviews.evidence import JudgeReview
from reviews.values import TO_CONFIRM, Finding, Level, Line, Result, Status, Verdict


@dataclass(frozen=True)
class Report:
    # The results are in the rubric's order.
    results: Sequence[tuple[Line, Result]]
    not_checked: Sequence[str] = ()
    # The builder's notes on the change.
    notes: str = ""
    # The fingerprints of the findings that a person has waived or confirmed, by line.
    waived: Mapping[str, Collection[str]] = field(default_factory=dict)
    # What the verdict rests on: which commands ran, and whether a judge read the change.
    basis: str = ""

    @property
    def verdict(self) -> Verdict:
        return Verdict.of(result.status for _, result in self.deciding)

    @property
    def deciding(self) -> list[tuple[Line, Result]]:
        """The results that have a say in the verdict."""
        return [(line, result) for line, result in self.results if not only_notes(line)]

    @property
    def score(self) -> float | None:
        scored = [(line.weight, result.score) for line, result in self.deciding if result.score]
        if not scored:
            return None
        return round(sum(w * score for w, score in scored) / sum(w for w, _ in scored), 2)

    @property
    def judge_review(self) -> JudgeReview:
        return JudgeReview.combined(result.review for _, result in self.results)

    @cached_property
    def all_groups(self) -> list[Group]:
        return grouped(self._findings())

    @cached_property
    def groups(self) -> list[Group]:
        """The groups of the findings that nobody has waived or confirmed."""
        return grouped(pair for pair in self._findings() if not self._is_waived(*pair))

    @cached_property
    def waived_groups(self) -> list[Group]:
        return grouped(pair for pair in self._findings() if self._is_waived(*pair))

    @property
    def to_confirm(self) -> list[Group]:
        return [group for group in self.groups if group.level is Level.CONFIRM]

    @property
    def confirmed(self) -> list[Group]:
        return [group for group in self.waived_groups if group.level is Level.CONFIRM]

    @property
    def unexplained(self) -> list[Group]:
        """The changes of behaviour for which the builder's notes give no reason."""
        changes = (group for group in self.to_confirm if group.lead.is_about_behaviour)
        return [group for group in changes if not group.explanation_in(self.notes)]

    @property
    def passes_once_confirmed(self) -> bool:
        """Whether the changes to confirm are all that stands between the change and a pass."""
        return bool(self.to_confirm) and all(
            result.status.holds or (result.status is Status.PENDING and result.findings)
            for _, result in self.deciding
        )

    @property
    def standing(self) -> str:
        """The verdict, except that one which lacks only confirmations has a name of its own."""
        return TO_CONFIRM if self.passes_once_confirmed else self.verdict

    @property
    def objections(self) -> set[tuple[str, str]]:
        """All that keeps the change from a pass, in a form that two reports can be compared by."""
        lines = {(line.key, str(r.status)) for line, r in self.deciding if not r.status.holds}
        members = (pair for group in self.groups for pair in group.members)
        return lines | {(ln.key, f.fingerprint) for ln, f in members if f.level is not Level.NOTE}

    @property
    def fix_first(self) -> str:
        for line, result in self._with_status(Status.FAIL):
            faults = [
                finding
                for finding in result.findings
                if finding.level is Level.FAULT and not self._is_waived(line, finding)
            ]
            if not faults:
                return f"“{line.text}” does not hold. {result.reason}"
            more = len({finding.group for finding in faults}) - 1
            return f"{faults[0]} (and {more:,} more)" if more else str(faults[0])
        return ""

    @property
    def incomplete_reason(self) -> str:
        """Why the change could not be fully checked. It is empty if only a person is awaited."""
        if not self.deciding:
            return "No line of the rubric could be checked."
        for line, result in self.deciding:
            if result.blames_project:
                return f"“{line.text}” fails in the same way on the base. {result.reason}"
        if self.verdict is not Verdict.INCOMPLETE:
            return ""
        for line, result in (*self._with_status(Status.ERROR), *self._with_status(Status.NOT_RUN)):
            return f"“{line.text}” could not be checked. {result.reason}"
        return ""

    @property
    def is_explained(self) -> bool:
        """Whether every failure can be waived, and the builder's notes explain each of them."""
        failed = self._with_status(Status.FAIL)
        faults = (group for group in self.groups if group.level is Level.FAULT)
        return (
            not self._with_status(Status.ERROR)
            and all(line.kind.waivable and result.findings for line, result in failed)
            and all(group.explanation_in(self.notes) for group in faults)
        )

    def for_builders(self) -> "Report":
        """Return the report as a builder may see it: a private line has only status and reason."""
        results = [
            (line, Result(result.status, result.reason) if is_private(line) else result)
            for line, result in self.results
        ]
        return replace(self, results=results)

    def _findings(self) -> Iterator[tuple[Line, Finding]]:
        return ((line, finding) for line, result in self.results for finding in result.findings)

    def _is_waived(self, line: Line, finding: Finding) -> bool:
        return line.kind.waivable and finding.fingerprint in self.waived.get(line.key, ())

    def _with_status(self, status: Status) -> list[tuple[Line, Result]]:
        return [(line, result) for line, result in self.deciding if result.status is status]
