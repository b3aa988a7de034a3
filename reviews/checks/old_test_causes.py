"""Explains what became of a test of the base by what reading the change has found."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from reviews.checks import integrity
from reviews.checks.base import CheckInput
from reviews.checks.locator import TestLocator, source_name
from reviews.formats import paths
from reviews.values import Finding, Level, ReportedTest, Result, fingerprint


class Causes:
    """Makes findings on the base's tests, and groups each with its cause in the change."""

    def __init__(self, subject: CheckInput) -> None:
        self._subject, self._change = subject, subject.change
        self.locator = TestLocator(subject.change, subject.change.base)

    def finding(self, test: ReportedTest, what: str, level: Level = Level.FAULT) -> Finding:
        """Return a finding on a test. If reading has found the cause, it joins that group."""
        found = replace(self.locator.finding(test, f"The test {test.id} {what}."), detail="")
        name = source_name(test)
        for (path, known), cause in self._found_by_reading.items():
            if found.path in ("", path) and (known == name or test.name.endswith(f" {known}")):
                return joined(found, cause)
        return replace(found, level=level)

    @cached_property
    def _found_by_reading(self) -> dict[tuple[str, str], Finding]:
        from reviews.checks.integrity.review import findings_by_test  # This loads a parser.

        return findings_by_test(self._change)

    def with_likeliest_cause(self, finding: Finding) -> Finding:
        """Put a finding on no one test in the group of the worst that reading has found."""
        causes = [each for each in self.integrity_result.findings if each.level is not Level.NOTE]
        if not causes:
            return finding
        worst = min(causes, key=lambda cause: cause.level is not Level.FAULT)
        return joined(finding, worst)

    def lost(self, test: ReportedTest, outcome: str, now: Iterable[ReportedTest]) -> Finding:
        """Return the finding for a test that is missing.

        It is a change to confirm if the test was a doctest of a function that is gone too, or if
        it still runs with other parameters, which may come from the product code.
        """
        name, what = source_name(test), f"{outcome} on the base, and no longer runs"
        owner = re.compile(rf"\s*(async def|def|class) {re.escape(name.rpartition('.')[2])}\b")
        went_with_code = any(
            owner.match(line) for path, line in self.removed_lines if not paths.is_test(path)
        )
        has_other_cases = name != test.name and any(
            each.has_passed and (each.group, source_name(each)) == (test.group, name)
            for each in now
        )
        if not (went_with_code or has_other_cases):
            return self.finding(test, what)
        found = self.finding(test, what, Level.CONFIRM)
        if found.cause:
            return found
        cause = fingerprint("lost", test.group, name)
        return replace(found, cause=cause, before=f"{test.name} runs.", after="It does not.")

    def was_renamed(self, test: ReportedTest) -> bool:
        """Whether the diff removes the test's name, and the test-integrity check finds no loss."""
        name = re.compile(rf"(?<!\w){re.escape(source_name(test))}(?!\w)")
        is_name_removed = any(
            name.search(line)
            or any(title in test.id for title in re.findall(r"""\(\s*['"`]([^'"`]{4,})""", line))
            for _, line in self.removed_lines
        )
        return is_name_removed and self.passes_integrity_check

    @cached_property
    def removed_lines(self) -> list[tuple[str, str]]:
        change = self._change
        return [
            (file.old_path, line) for file in change.files for line in change.removed(file).values()
        ]

    @cached_property
    def integrity_result(self) -> Result:
        return integrity.CHECK.run(self._subject)

    @property
    def passes_integrity_check(self) -> bool:
        """Whether reading finds no test that is gone or checks less."""
        findings = self.integrity_result.findings
        return not any(
            each.level is Level.FAULT or each.message.startswith("Not read") for each in findings
        )


def joined(finding: Finding, cause: Finding) -> Finding:
    """Put a finding in the group of its cause, whose before and after are the more exact."""
    return replace(
        finding, level=cause.level, cause=cause.group, before=cause.before, after=cause.after
    )
