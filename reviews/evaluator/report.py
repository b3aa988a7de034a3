"""The results of an evaluation's lines, and the verdict and score that follow from them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from reviews.evaluator.checkers import is_private
from reviews.evaluator.explanations import explanation
from reviews.values import Line, Result, Status, Verdict


@dataclass(frozen=True)
class Report:
    # The results are in the rubric's order.
    results: Sequence[tuple[Line, Result]]
    not_checked: Sequence[str] = ()
    # The builder's notes on the change.
    notes: str = ""

    @property
    def verdict(self) -> Verdict:
        return Verdict.of(result.status for _, result in self.results)

    @property
    def score(self) -> float | None:
        scored = [(line.weight, result.score) for line, result in self.results if result.score]
        if not scored:
            return None
        return round(sum(w * score for w, score in scored) / sum(w for w, _ in scored), 2)

    @property
    def fix_first(self) -> str:
        for line, result in self._with_status(Status.FAIL):
            finding = next(iter(result.findings), None)
            if finding is None:
                return f"“{line.text}” does not hold. {result.reason}"
            more = len(result.findings) - 1
            return f"{finding} (and {more:,} more)" if more else str(finding)
        return ""

    @property
    def incomplete_reason(self) -> str:
        """Why the change could not be fully checked. It is empty if only a person is awaited."""
        if not self.results:
            return "No line of the rubric could be checked."
        for line, result in self.results:
            if result.blames_project:
                return f"“{line.text}” fails in the same way on the base. {result.reason}"
        if self.verdict is not Verdict.INCOMPLETE:
            return ""
        for line, result in (*self._with_status(Status.ERROR), *self._with_status(Status.NOT_RUN)):
            if result.status is Status.ERROR or not self._with_status(Status.PENDING):
                return f"“{line.text}” could not be checked. {result.reason}"
        return ""

    @property
    def is_explained(self) -> bool:
        """Whether every failure can be waived, and the builder's notes explain each finding."""
        return not self._with_status(Status.ERROR) and all(
            line.kind.waivable
            and result.findings
            and all(explanation(self.notes, line, finding) for finding in result.findings)
            for line, result in self._with_status(Status.FAIL)
        )

    def for_builders(self) -> "Report":
        """Return the report as a builder may see it: a private line has only status and reason."""
        results = [
            (line, Result(result.status, result.reason) if is_private(line) else result)
            for line, result in self.results
        ]
        return replace(self, results=results)

    def without_waived(self, waived: Mapping[str, Collection[str]]) -> "Report":
        """Return the report without the findings that a person has waived."""

        def without_waived(line: Line, result: Result) -> Result:
            left = (f for f in result.findings if f.fingerprint not in waived.get(line.key, ()))
            return replace(result, findings=tuple(left))

        return replace(self, results=[(line, without_waived(line, r)) for line, r in self.results])

    def _with_status(self, status: Status) -> list[tuple[Line, Result]]:
        return [(line, result) for line, result in self.results if result.status is status]
