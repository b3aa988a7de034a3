"""Parses both sides of each changed file, and names the files that cannot be read."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from reviews import limits
from reviews.checks.integrity import snapshots, syntax
from reviews.checks.integrity.inventory import Source
from reviews.checks.integrity.languages import is_code, language_of
from reviews.checks.integrity.runners import readers_of
from reviews.checks.integrity.runners.settings import Document, Setting
from reviews.checks.integrity.syntax import Unreadable
from reviews.formats import paths
from reviews.git.change import Change, FileChange
from reviews.git.clone import Entry
from reviews.values import Finding, Side

# Input files for tests may be broken on purpose, so their syntax errors are not reported.
_is_sample = paths.matcher(["fixtures/", "__fixtures__/", "testdata/", "resources/"])


class Reading:
    """The tests and runner settings on both sides, with findings for snapshots and unread files."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self.old: list[Source] = []
        self.new: list[Source] = []
        self.old_settings: list[Setting] = []
        self.new_settings: list[Setting] = []
        self.snapshots: list[Finding] = []
        self.unread: list[Finding] = []
        for file in change.files:
            try:
                self._add_tests(file)
                self._add_settings(file)
            except Unreadable as problem:
                self._refuse(file, str(problem))
            except RecursionError:
                self._refuse(file, "this file is nested too deeply")

    def give_up(self, reason: str) -> None:
        """Report every parsed file as not read, for this reason."""
        parsed = {source.path for source in (*self.old, *self.new)}
        for file in self._change.files:
            if file.path in parsed:
                self._refuse(file, reason)

    def texts(self) -> Iterator[tuple[str, str, str]]:
        """Yield the path, old text and new text of each changed source file that can be read."""
        for file in self._change.files:
            if language_of(file.path) and file.size <= limits.SOURCE_FILE_BYTES:
                yield file.path, self._text(file.old), self._text(file.new)

    def _refuse(self, file: FileChange, reason: str) -> None:
        entry = file.new or file.old
        side, digest = Side.NEW if file.new else Side.OLD, entry.blob if entry else ""
        self.unread.append(Finding(f"Not read: {reason}.", file.path, side=side, digest=digest))

    def _add_tests(self, file: FileChange) -> None:
        if file.old and is_code(file.old_path) and not language_of(file.old_path):
            if paths.is_test(file.old_path):
                raise Unreadable("the check does not know the language of this test file")
            return
        old = self._source(file.old_path, file.old, is_due=False)
        new = self._source(file.path, file.new, is_due=bool(old))
        is_misread = _faults(old) != _faults(new) and not _is_sample(file.path)
        # If the file has tests on only one side, whatever could be parsed still counts.
        if not (is_misread and old and new):
            if old:
                self.old.append(old)
            if new:
                self.new.append(new)
        if is_misread:
            raise Unreadable("this test file does not parse")

    def _source(self, path: str, entry: Entry | None, is_due: bool) -> Source | None:
        """Parse the file if it may hold tests, or else return None.

        `held_tests` says that the old version may have held tests, so the file is parsed whatever
        it holds now.
        """
        language = language_of(path)
        if not entry or not language:
            return None
        text = self._text(entry)
        if not is_due and not language.concerns(path, text):
            return None
        if entry.size > limits.SOURCE_FILE_BYTES:
            raise Unreadable("this test file is too large")
        grammar = language.grammars[PurePosixPath(path).suffix]
        return Source(path, language, syntax.parse(language.prepared(text), grammar))

    def _add_settings(self, file: FileChange) -> None:
        old, new = self._settings(file.old_path, file.old), self._settings(file.path, file.new)
        self.old_settings += old
        self.new_settings += new
        if snapshots.is_snapshot(file.old_path):
            self.snapshots += snapshots.findings(file, self._text(file.old), self._text(file.new))

    def _settings(self, path: str, entry: Entry | None) -> list[Setting]:
        readers = readers_of(path)
        if not entry or not readers or _is_sample(path):
            return []
        if entry.size > limits.SOURCE_FILE_BYTES and not language_of(path):
            raise Unreadable("this configuration is too large")
        document = Document(path, self._text(entry))
        return [setting for read in readers for setting in read(document)]

    def _text(self, entry: Entry | None) -> str:
        return self._change.clone.content(entry).decode("utf-8-sig", errors="replace")


def _faults(source: Source | None) -> Counter[str]:
    """Count the file's syntax errors by their text.

    If they are the same on both sides, the change is in a part that does parse.
    """
    found = syntax.faults(source.root) if source else []
    return Counter("".join(fault.split()) for fault in found)
