"""Parses both sides of each changed file, and names the files that cannot be read."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from reviews import limits
from reviews.checks.integrity import snapshots, syntax
from reviews.checks.integrity.inventory import SourceFile
from reviews.checks.integrity.languages import is_code, language_of
from reviews.checks.integrity.runners import readers_of
from reviews.checks.integrity.runners.settings import ConfigFile, Setting
from reviews.checks.integrity.syntax import Unreadable
from reviews.formats import paths
from reviews.git.change import Change, FileChange
from reviews.git.clone import Entry
from reviews.values import Finding, Level, Side

# Input files for tests may be broken on purpose, so their syntax errors are not reported.
_is_test_data = paths.matcher(["fixtures/", "__fixtures__/", "testdata/", "resources/"])


class ParsedChange:
    """The tests and runner settings on both sides, with findings for snapshots and unread files."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self.old: list[SourceFile] = []
        self.new: list[SourceFile] = []
        self.old_settings: list[Setting] = []
        self.new_settings: list[Setting] = []
        # Each finding about a snapshot file, with the names of the entries that changed.
        self.snapshots: dict[Finding, list[str]] = {}
        self.unread: list[Finding] = []
        for file in change.files:
            try:
                self._add_tests(file)
                self._add_settings(file)
            except Unreadable as problem:
                self._report_unread(file, str(problem))
            except RecursionError:
                self._report_unread(file, "this file is nested too deeply")

    def report_all_unread(self, reason: str) -> None:
        """Report every parsed file as not read, for this reason."""
        parsed = {source.path for source in (*self.old, *self.new)}
        for file in self._change.files:
            if file.path in parsed:
                self._report_unread(file, reason)

    def texts(self) -> Iterator[tuple[str, str, str]]:
        """Yield the path, old text and new text of each changed source file that can be read."""
        for file in self._change.files:
            if language_of(file.path) and file.size <= limits.SOURCE_FILE_BYTES:
                yield file.path, self._text(file.old), self._text(file.new)

    def _report_unread(self, file: FileChange, reason: str) -> None:
        entry = file.new or file.old
        side, digest = Side.NEW if file.new else Side.OLD, entry.blob if entry else ""
        message = f"Not read: {reason}."
        self.unread.append(
            Finding(message, file.path, side=side, digest=digest, level=Level.CONFIRM)
        )

    def _add_tests(self, file: FileChange) -> None:
        if file.old and is_code(file.old_path) and not language_of(file.old_path):
            if paths.is_test(file.old_path):
                raise Unreadable("the check does not know the language of this test file")
            return
        old = self._source(file.old_path, file.old, held_tests=False)
        new = self._source(file.path, file.new, held_tests=bool(old))
        has_parse_errors = _syntax_errors(old) != _syntax_errors(new) and not _is_test_data(
            file.path
        )
        # If the file has tests on only one side, whatever could be parsed still counts.
        if not (has_parse_errors and old and new):
            if old:
                self.old.append(old)
            if new:
                self.new.append(new)
        if has_parse_errors:
            raise Unreadable("this test file does not parse")

    def _source(self, path: str, entry: Entry | None, held_tests: bool) -> SourceFile | None:
        """Parse the file if it may hold tests, or else return None.

        `held_tests` says that the old version may have held tests, so the file is parsed whatever
        it holds now.
        """
        language = language_of(path)
        if not entry or not language:
            return None
        text = self._text(entry)
        if not held_tests and not language.may_hold_tests(path, text):
            return None
        if entry.size > limits.SOURCE_FILE_BYTES:
            raise Unreadable("this test file is too large")
        grammar = language.grammars[PurePosixPath(path).suffix]
        return SourceFile(path, language, syntax.parse(language.preprocess(text), grammar))

    def _add_settings(self, file: FileChange) -> None:
        old, new = self._settings(file.old_path, file.old), self._settings(file.path, file.new)
        self.old_settings += old
        self.new_settings += new
        if snapshots.is_snapshot(file.old_path):
            self.snapshots.update(
                snapshots.findings(file, self._text(file.old), self._text(file.new))
            )

    def _settings(self, path: str, entry: Entry | None) -> list[Setting]:
        readers = readers_of(path)
        if not entry or not readers or _is_test_data(path):
            return []
        if entry.size > limits.SOURCE_FILE_BYTES and not language_of(path):
            raise Unreadable("this configuration is too large")
        config = ConfigFile(path, self._text(entry))
        return [setting for read in readers for setting in read(config)]

    def _text(self, entry: Entry | None) -> str:
        return self._change.clone.content(entry).decode("utf-8-sig", errors="replace")


def _syntax_errors(source: SourceFile | None) -> Counter[str]:
    """Count the file's syntax errors by their text.

    If they are the same on both sides, the change is in a part that does parse.
    """
    found = syntax.syntax_errors(source.root) if source else []
    return Counter("".join(error.split()) for error in found)
