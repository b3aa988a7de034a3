"""Finds the file and line of a reported test, as far as the report makes that possible."""

import re
from functools import cached_property

from reviews import limits
from reviews.formats import paths
from reviews.git.change import Change
from reviews.text import storable
from reviews.values import Finding, ReportedTest, Side

_SUFFIXES = (".py", ".java", ".kt", ".cs")


class TestLocator:
    """Locates reported tests in one commit of a change."""

    def __init__(self, change: Change, commit: str) -> None:
        self._change, self._files = change, change.clone.files(commit)
        self._commit = commit
        self._side = Side.NEW if commit == change.head else Side.OLD

    @cached_property
    def finder(self) -> paths.Finder:
        return paths.Finder(self._files)

    def finding(self, test: ReportedTest, message: str) -> Finding:
        """Return a finding that points at the test's source."""
        path = self.path(test)
        return Finding(message, path, self._line(path, test), self._side, detail=test.message)

    def path(self, test: ReportedTest) -> str:
        """Return the path of the test's file, or "" if it cannot be found."""
        parts = re.split(r"[.$+]", test.group or test.name)
        # A group may end in class names, and may begin with a namespace that is not a folder.
        stems = ["/".join(parts[:end]) for end in range(len(parts), 0, -1)] + parts[-1:]
        guesses = (test.file, test.group, *(stem + end for stem in stems for end in _SUFFIXES))
        in_package = [f"{test.package}/{guess}" for guess in guesses if test.package]
        exact = (path for path in in_package if path in self._files)
        found = next(exact, "") or next(filter(None, map(self.finder.find, guesses)), "")
        return found or self._search_by_name(test)

    def _search_by_name(self, test: ReportedTest) -> str:
        """Return the only test file that contains the test's name, or else "".

        This is for runners, such as Node's, whose reports name no file.
        """
        names = self._change.clone.files_mentioning(self._commit, [storable(source_name(test))])
        tests = list(filter(paths.is_test, names))
        tests = [path for path in tests if path.startswith(f"{test.package}/")] or tests
        return tests[0] if len(tests) == 1 else ""

    def _line(self, path: str, test: ReportedTest) -> int | None:
        if not path or self._files[path].size > limits.SOURCE_FILE_BYTES:
            return None
        name = re.compile(rf"(?<!\w){re.escape(source_name(test))}(?!\w)")
        lines = enumerate(self._change.lines(path, self._files[path]), 1)
        return next((number for number, text in lines if name.search(text)), None)


def source_name(test: ReportedTest) -> str:
    """Return the test's name as the source has it, without enclosing suites or parameters."""
    return re.split(r" ?[\[(]", test.name.rpartition(" > ")[2])[0] or test.name
