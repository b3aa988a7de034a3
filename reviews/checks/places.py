"""Where in a commit a reported test stands, as far as its report lets us tell."""

import re
from functools import cached_property

from reviews import limits
from reviews.formats import paths
from reviews.git.change import Change
from reviews.git.process import decode
from reviews.values import Finding, ReportedTest, Side, storable

_SUFFIXES = (".py", ".java", ".kt", ".cs")


class Places:
    def __init__(self, change: Change, commit: str) -> None:
        self._change, self._files = change, change.clone.files(commit)
        self._commit = commit
        self._side = Side.NEW if commit == change.head else Side.OLD

    @cached_property
    def finder(self) -> paths.Finder:
        return paths.Finder(self._files)

    def finding(self, test: ReportedTest, message: str) -> Finding:
        path = self.path(test)
        return Finding(message, path, self._line(path, test), self._side, detail=test.message)

    def path(self, test: ReportedTest) -> str:
        parts = re.split(r"[.$+]", test.group or test.name)
        # A group may end in classes within the file, and begin with a namespace that is no folder.
        stems = ["/".join(parts[:end]) for end in range(len(parts), 0, -1)] + parts[-1:]
        guesses = (test.file, test.group, *(stem + end for stem in stems for end in _SUFFIXES))
        return next(filter(None, map(self.finder.find, guesses)), "") or self._searched(test)

    def _searched(self, test: ReportedTest) -> str:
        """Some runners, such as Node's, name no file."""
        found = self._change.clone.git(
            "grep", "-lzFIw", "-e", storable(stem(test)), self._commit, "--", check=False
        )
        names = [decode(name).partition(":")[2] for name in found.records]
        tests = list(filter(paths.is_test, names))
        return tests[0] if len(tests) == 1 else ""

    def _line(self, path: str, test: ReportedTest) -> int | None:
        if not path or self._files[path].size > limits.SOURCE_FILE_BYTES:
            return None
        name = re.compile(rf"(?<!\w){re.escape(stem(test))}(?!\w)")
        lines = enumerate(self._change.lines(path, self._files[path]), 1)
        return next((number for number, text in lines if name.search(text)), None)


def stem(test: ReportedTest) -> str:
    """Its name in the source: without the suites around it, or the data that it was given."""
    return re.split(r" ?[\[(]", test.name.rpartition(" > ")[2])[0] or test.name
