"""What the results of the lines add up to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from reviews.evaluator.checkers import is_private
from reviews.evaluator.explanations import explanation
from reviews.values import Line, Result, Status, Verdict


@dataclass(frozen=True)
class Report:
    # In the rubric's order.
    results: Sequence[tuple[Line, Result]]
    not_checked: Sequence[str] = ()
    # The builder's.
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
        for line, result in self._with(Status.FAIL):
            finding = next(iter(result.findings), None)
            if finding is None:
                return f"“{line.text}” does not hold. {result.reason}"
            more = len(result.findings) - 1
            return f"{finding} (and {more:,} more)" if more else str(finding)
        return ""

    @property
    def incomplete_reason(self) -> str:
        """Why the verdict is incomplete, unless it only waits for a person."""
        if not self.results:
            return "No line of the rubric could be checked."
        for line, result in self.results:
            if result.blames_project:
                return f"“{line.text}” fails in the same way on the base. {result.reason}"
        if self.verdict is not Verdict.INCOMPLETE:
            return ""
        for line, result in (*self._with(Status.ERROR), *self._with(Status.NOT_RUN)):
            if result.status is Status.ERROR or not self._with(Status.PENDING):
                return f"“{line.text}” could not be checked. {result.reason}"
        return ""

    @property
    def is_explained(self) -> bool:
        """Whether all that failed can be waived, and the notes say why it should be."""
        return not self._with(Status.ERROR) and all(
            line.kind.waivable
            and result.findings
            and all(explanation(self.notes, line, finding) for finding in result.findings)
            for line, result in self._with(Status.FAIL)
        )

    def for_builders(self) -> "Report":
        """Of a private line, they learn only the status and the reason."""
        results = [
            (line, Result(result.status, result.reason) if is_private(line) else result)
            for line, result in self.results
        ]
        return replace(self, results=results)

    def without(self, waived: Mapping[str, Collection[str]]) -> "Report":
        """The same report, less the findings that a person has accepted."""

        def open_part(line: Line, result: Result) -> Result:
            left = (f for f in result.findings if f.fingerprint not in waived.get(line.key, ()))
            return replace(result, findings=tuple(left))

        return replace(self, results=[(line, open_part(line, r)) for line, r in self.results])

    def _with(self, status: Status) -> list[tuple[Line, Result]]:
        return [(line, result) for line, result in self.results if result.status is status]
