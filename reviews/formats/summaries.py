"""Reads test results from a runner's plain output, for commands that write no report."""

import re
from dataclasses import dataclass

_FAILED_TEST = re.compile(
    r"^ *(?:(?:FAILED|FAIL|ERROR):? (?!\()|--- FAIL: |not ok \d+ (?:- )?|[✖✘●] (?!failing))(.+)$"
    r"|^test (\S+) \.\.\. FAILED$",
    re.MULTILINE,
)
_COUNT = r"\b(\d{1,9})"
# The closing lines of pytest, cargo, Jest, Vitest, Mocha and AVA, and then those of Node.
_SUMMARY = re.compile(
    r"^(?:=+ |test result: \w+\. |\s{0,9}Tests:? +|\s{0,4})"
    r"(\d{1,9} (?:tests? )?(?:pass|fail|skip).*)",
    re.M,
)
_NODE = re.compile(rf"^[#\N{{INFORMATION SOURCE}}] (pass|fail) {_COUNT}$", re.MULTILINE)
_UNITTEST = re.compile(rf"^Ran {_COUNT} tests? in .*\n+(?:OK|FAILED)(.*)", re.MULTILINE)
_SKIPS = re.compile(
    rf"{_COUNT} (?:skipped|pending|ignored|xfailed|deselected)\b|\bskipped[= ]{_COUNT}"
)
_ERROR = re.compile(r"^.{0,200}?(?:Error|Exception|error(?:\[\w+\])?): .+", re.MULTILINE)


@dataclass(frozen=True)
class Tally:
    passed: int
    failed: int

    def __str__(self) -> str:
        return f"{self.failed:,} failed, {self.passed:,} passed".removeprefix("0 failed, ")


def tally(output: str) -> Tally | None:
    """Sum the passes and failures of every summary in the output. None if there is no summary."""
    counts = [(word, int(n)) for word, n in _NODE.findall(output)]
    for line in _SUMMARY.findall(output):
        counts += (
            (word, int(n)) for n, word in re.findall(rf"{_COUNT} (?:tests? )?(pass|fail)", line)
        )
    for ran, rest in _UNITTEST.findall(output):
        others = {word: int(n) for word, n in re.findall(rf"(\w[\w ]{{0,30}})={_COUNT}", rest)}
        failed = others.get("failures", 0) + others.get("errors", 0)
        counts += [("pass", max(int(ran) - sum(others.values()), 0)), ("fail", failed)]
    if not counts:
        return None
    return Tally(*(sum(n for word, n in counts if word == kind) for kind in ("pass", "fail")))


def skip_count(output: str) -> int:
    """Return how many tests the runner's summaries say were skipped or left out."""
    return sum(int(first or second) for first, second in _SKIPS.findall(output))


def failed_names(output: str) -> list[str]:
    names = ("".join(groups).strip()[:300] for groups in _FAILED_TEST.findall(output))
    return list(dict.fromkeys(names))


def causes(output: str) -> list[str]:
    """Return the first few lines of the output that name an error."""
    return list(dict.fromkeys(line.strip()[:300] for line in _ERROR.findall(output)))[:3]
