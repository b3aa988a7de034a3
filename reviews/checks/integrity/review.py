"""Reads both sides of a change and gives the result."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from reviews import limits
from reviews.checks.integrity import snapshots, syntax
from reviews.checks.integrity.compare import Comparison
from reviews.checks.integrity.inventory import Inventory, Source
from reviews.checks.integrity.languages import language_of
from reviews.checks.integrity.names import Names
from reviews.checks.integrity.runners import readers_of
from reviews.checks.integrity.runners.compare import Configurations
from reviews.checks.integrity.runners.settings import Document, Setting
from reviews.checks.integrity.syntax import Unreadable
from reviews.formats import paths
from reviews.git.change import Change, FileChange
from reviews.git.clone import Entry
from reviews.values import Finding, Result, Side, Status, plural

_OTHER_CODE = re.compile(
    r"\.(rb|php|kts?|scala|groovy|swift|mm?|c|cc|cpp|cxx|dart|exs?|erl|hs|ml|clj[sc]?|lua|pl|t|r|jl"
    r"|fs|vb|zig|nim|sh|bash|bats|ps1|coffee|feature|robot|sol|elm|cr|d|vue|svelte"
    r"|py|[cm]?[jt]sx?|cs|go|rs|java)$",
    re.IGNORECASE,
)


def review(change: Change) -> Result:
    reading = _Reading(change)
    for file in change.files:
        reading.add(file)
    old, new = Inventory(reading.old), Inventory(reading.new)
    moved = {file.old_path: file.path for file in change.files}
    findings = [
        *Comparison(old, new, moved, Names(reading.texts)).findings(),
        *Configurations(change, reading.old_settings, reading.new_settings).findings(),
        *reading.snapshots,
    ]
    if findings:
        reason = f"{plural(len(findings), 'sign')} of tests switched off or weakened"
        return Result(Status.FAIL, reason, (*findings, *reading.unread))
    if reading.unread:
        reason = f"{plural(len(reading.unread), 'changed test file')} could not be read"
        return Result(Status.PENDING, reason, tuple(reading.unread))
    return Result(Status.PASS, _compared(old))


def _compared(old: Inventory) -> str:
    tests = [unit for unit in old.units if unit.is_test]
    if not tests:
        return "No existing test was changed"
    files = plural(len({test.path for test in tests}), "changed file")
    verbs = "runs and checks" if len(tests) == 1 else "run and check"
    return f"{plural(len(tests), 'test')} in {files} still {verbs} as much"


class _Reading:
    def __init__(self, change: Change) -> None:
        self._change = change
        self.old: list[Source] = []
        self.new: list[Source] = []
        self.old_settings: list[Setting] = []
        self.new_settings: list[Setting] = []
        self.snapshots: list[Finding] = []
        self.unread: list[Finding] = []

    def add(self, file: FileChange) -> None:
        try:
            old = self._source(file.old_path, file.old)
            new = self._source(file.path, file.new, old)
            old_settings = self._settings(file.old_path, file.old)
            new_settings = self._settings(file.path, file.new)
            if snapshots.is_snapshot(file.old_path):
                self.snapshots += snapshots.findings(
                    file, self._text(file.old), self._text(file.new)
                )
        except Unreadable as problem:
            if file.old:
                side, entry = (Side.NEW, file.new) if file.new else (Side.OLD, file.old)
                self.unread.append(
                    Finding(f"Not read: {problem}.", file.path, side=side, digest=entry.blob)
                )
            return
        self.old += [old] if old else []
        self.new += [new] if new else []
        self.old_settings += old_settings
        self.new_settings += new_settings

    def _settings(self, path: str, entry: Entry | None) -> list[Setting]:
        readers = readers_of(path) if entry else []
        return [one for read in readers for one in read(Document(path, self._text(entry)))]

    def _source(
        self, path: str, entry: Entry | None, before: Source | None = None
    ) -> Source | None:
        language = language_of(path)
        if not entry:
            return None
        if not language:
            if paths.is_test(path) and _OTHER_CODE.search(path):
                raise Unreadable("this test file is in a language that the check does not know")
            return None
        if entry.size > limits.SOURCE_FILE_BYTES:
            if before or paths.is_test(path):
                raise Unreadable("this test file is too large")
            return None
        text = self._text(entry)
        if not before and not language.concerns(path, text):
            return None
        root = syntax.parse(text, language.grammars[PurePosixPath(path).suffix])
        if syntax.faults(root):
            raise Unreadable("this test file does not parse")
        try:
            return Source(path, language, root)
        except RecursionError:
            raise Unreadable("this test file is nested too deeply") from None

    def _text(self, entry: Entry | None) -> str:
        return self._change.clone.content(entry).decode("utf-8-sig", errors="replace")

    def texts(self) -> Iterator[tuple[str, str]]:
        for file in self._change.files:
            if language_of(file.path) and file.size <= limits.SOURCE_FILE_BYTES:
                yield self._text(file.old), self._text(file.new)
