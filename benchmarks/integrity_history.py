"""Runs the test-integrity check over a repository's history, for someone to read the outcome.

    python benchmarks/integrity_history.py REPOSITORY [--ids DIGITS] [--skip N] [--commits N]

Only commits by people count, and only those that edit or delete a test file, a Rust file or the
configuration of a runner. Each comes out as one of:

    red       the check found a fault: read it for false alarms
    amber     it found only changes to confirm, or could not read a file
    suspect   it passed, yet the diff loses assertion lines or gains skip words: read for misses
    quiet     it passed, and the diff has neither sign
"""

import argparse
import re
import string
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from reviews.checks.base import CheckInput
from reviews.checks.integrity import CHECK
from reviews.checks.integrity.runners import readers_of
from reviews.formats import paths
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.values import Result, Status

KINDS = ("red", "amber", "suspect", "quiet")
# These are plain text searches, so that the search for misses does not share the check's blind
# spots.
ASSERTS = re.compile(
    r"assert|expect|\.Should|\bt\.(is|true|deepEqual|throws|Error|Fatal)|eqnice", re.I
)
SKIPS = re.compile(
    r"\b(skip\w*|xfail|xit|only|ignore|disabled|assume\w+|failing)\b|#if|cfg\(", re.I
)
# Polly's older tests are in folders such as Polly.SharedSpecs.
SPECS = re.compile(r"Specs/")


@dataclass(frozen=True)
class Outcome:
    commit: str
    kind: str
    result: Result
    seconds: float


def changes(repository: Path, ids: str) -> Iterator[Change]:
    """Yield the change of each commit, newest first, leaving out merges and bots' commits."""
    command = ["git", "-C", str(repository), "rev-parse", "--absolute-git-dir"]
    folder = Path(subprocess.check_output(command, text=True).strip())
    with Clone(folder) as history:
        log = history.git("log", "--no-merges", "--min-parents=1", "--format=%P %H %an").text
    for parent, commit, *author in map(str.split, log.splitlines()):
        if commit[0] in ids and "[bot]" not in "".join(author):
            # A clone remembers every tree that it has listed, so each commit gets its own.
            with Clone(folder) as clone:
                yield Change(clone, parent, commit)


def edited_tests(change: Change) -> list[str]:
    edited = change.clone.git(
        "diff-tree", "-r", "--name-only", "--diff-filter=MD", change.base, change.head
    )
    names = edited.text.splitlines()
    return [path for path in names if paths.is_test(path) or SPECS.search(path) or readers_of(path)]


def looks_weakened(change: Change, tests: list[str]) -> bool:
    """Whether the diff of these files loses lines that assert, or gains lines with skip words."""
    lines = change.patch(*tests, context=0).decode(errors="replace").splitlines()

    def growth(sign: re.Pattern[str]) -> int:
        marks = Counter(line[0] for line in lines if sign.search(line))
        return marks["+"] - marks["-"]

    return growth(ASSERTS) < 0 or growth(SKIPS) > 0


def outcome(change: Change, tests: list[str]) -> Outcome:
    started = time.perf_counter()
    result = CHECK.run(CheckInput(change))
    seconds = time.perf_counter() - started
    if result.status is Status.PASS:
        kind = "suspect" if looks_weakened(change, tests) else "quiet"
    else:
        kind = "red" if result.status is Status.FAIL else "amber"
    return Outcome(change.head, kind, result, seconds)


def report(found: Outcome, subject: str) -> None:
    print(found.kind, found.commit[:10], subject)
    for finding in found.result.findings:
        print(f"    {finding.level} {finding.group[:6]} {finding} {finding.quote} {finding.detail}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("repository", type=Path)
    parser.add_argument(
        "--ids", default=string.hexdigits, help="first digits of the commits to read"
    )
    parser.add_argument("--skip", type=int, default=0, help="pass over this many first")
    parser.add_argument("--commits", type=int, help="stop after this many")
    parser.add_argument("--show", nargs="*", choices=KINDS, default=KINDS[:3])
    options = parser.parse_args()
    relevant = (
        (entry, tests)
        for entry in changes(options.repository, options.ids)
        if (tests := edited_tests(entry))
    )
    outcomes = []
    for change, tests in islice(islice(relevant, options.skip, None), options.commits):
        outcomes.append(found := outcome(change, tests))
        if found.kind in options.show:
            report(found, change.clone.git("log", "-1", "--format=%s", change.head).text)
    counts = Counter(entry.kind for entry in outcomes)
    slowest = max((entry.seconds for entry in outcomes), default=0)
    print(*(f"{counts[kind]} {kind}" for kind in KINDS), f"slowest {slowest:.2f} s", sep=", ")


if __name__ == "__main__":
    main()
