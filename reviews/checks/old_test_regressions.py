"""Makes the findings for tests that fail on the new code as the base wrote them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from textwrap import dedent

from reviews.checks.old_test_causes import Causes, joined
from reviews.formats.summaries import causes, failed_names
from reviews.git.change import Change, is_source
from reviews.text import clipped, listed
from reviews.values import Finding, Level, ReportedTest, fingerprint
from reviews.workspace.checkout import Overlay
from reviews.workspace.command_result import CommandResult

_TEST_FILE_NAME = re.compile(r"(^|/)test_\w*\.py$|([._](test|spec)|Tests?)\.\w+$")
_EXCERPT_LINES, _EXCERPT_CHARS = 4, 400


@dataclass
class Regressions:
    """Ties each failure to the edits that the change made to the tests and the runner's files."""

    change: Change
    causes: Causes
    edited_files: list[str]
    runner_files: set[str]
    inline_tests: Overlay

    def finding(self, test: ReportedTest) -> Finding:
        files, what = self.edited_files, "fails on the new code as the base wrote it"
        # The digest covers this test's file, helpers, data and settings. If its own file was
        # edited, the files of other tests do not affect it.
        if (own := self.causes.locator.path(test)) in files:
            files = [own, *(path for path in files if not self._holds_only_tests(path))]
        elif own:
            what = f"passes only with the edits to {listed(files)}"
        found = self.causes.finding(test, what, Level.CONFIRM)
        before, after = (found.before, found.after) if found.cause else self._first_rewrite(files)
        digest = self._rewrite_digest(files)
        return replace(found, detail=test.message, digest=digest, before=before, after=after)

    def _holds_only_tests(self, path: str) -> bool:
        is_named_so = is_source(path) and bool(_TEST_FILE_NAME.search(path))
        return is_named_so and path not in self.runner_files

    def finding_for_all_files(self, run: CommandResult) -> Finding:
        """Return one finding for all the edited files, for when no single test can be blamed."""
        output = "\n".join([run.output, *(test.message for test in run.failures)])
        before, after = self._first_rewrite(self.edited_files)
        finding = Finding(
            f"With {listed(self.edited_files)} as in the base, the tests fail on the new code.",
            self.edited_files[0],
            digest=self._rewrite_digest(self.edited_files),
            detail="\n".join([*failed_names(output)[:20], *causes(output)]) or run.outcome.ending,
            level=Level.CONFIRM,
            before=before,
            after=after,
        )
        return self.causes.with_likeliest_cause(finding)

    def _first_rewrite(self, names: Sequence[str]) -> tuple[str, str]:
        """Return the first lines that were replaced in these files, or else added: old and new."""
        change = self.change
        for file in (file for file in change.files if file.old_path in names and file.old):
            # For a file that is code too, compare with the version that has its old tests.
            old = self.inline_tests.get(file.path) or file.old
            was, now = change.lines(file.path, old), change.lines(file.path, file.new)
            for kind, start, end, first, last in SequenceMatcher(None, was, now).get_opcodes():
                if kind in ("replace", "delete"):
                    return _excerpt(was[start:end]), _excerpt(now[first:last])
        only_added = (change.added(file) for file in change.files if file.path in names)
        return "", _excerpt([line for line in next(only_added, {}).values() if line.strip()])

    def _rewrite_digest(self, names: Sequence[str]) -> str:
        """Return a digest of the lines that replaced existing lines in the named files.

        A waiver then survives a test that is added beside them, but not another rewrite. A runner
        file, or a file that only gained lines, counts in full.
        """
        parts = []
        for file in (file for file in self.change.files if file.old_path in names):
            lines = self.change.lines(file.path, file.new)
            edits = [edit for edit in self.change.edits(file) if edit.old]
            replaced = [lines[index] for edit in edits for index in edit.new]
            parts += replaced if edits and file.old_path not in self.runner_files else [file.digest]
        return fingerprint(*parts)


def _excerpt(lines: Sequence[str]) -> str:
    return clipped(dedent("\n".join(lines[:_EXCERPT_LINES])), _EXCERPT_CHARS)


def grouped_by_file(findings: list[Finding]) -> list[Finding]:
    """Give each finding without a cause that of its file's others, or else that of its edits."""
    causes = {each.path: each for each in findings if each.cause and each.level is Level.CONFIRM}

    def with_cause(finding: Finding) -> Finding:
        if finding.path in causes:
            return joined(finding, causes[finding.path])
        return replace(finding, cause=fingerprint(finding.digest))

    return [each if each.cause else with_cause(each) for each in findings]
