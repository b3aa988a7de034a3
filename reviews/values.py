"""The values that cross layers: what is asked for, what is checked and what was found."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from textwrap import shorten


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    WAIVED = "waived"
    ERROR = "error"
    PENDING = "pending"  # waits for a person
    NOT_RUN = "not_run"

    @property
    def holds(self) -> bool:
        return self in (Status.PASS, Status.WAIVED)


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCOMPLETE = "incomplete"

    @classmethod
    def of(cls, statuses: Iterable[Status]) -> "Verdict":
        seen = set(statuses)
        if Status.FAIL in seen:
            return cls.FAIL
        return cls.PASS if seen and all(status.holds for status in seen) else cls.INCOMPLETE


class Side(StrEnum):
    OLD = "old"
    NEW = "new"


@dataclass(frozen=True)
class FeatureText:
    """What was asked for."""

    id: str
    description: str
    title: str = ""
    steps: tuple[str, ...] = ()
    files: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        words = self.title or self.description.partition("\n")[0]
        return shorten(words, 100, placeholder="…").removeprefix("…") or words[:100] or self.id


class Kind(StrEnum):
    """Who or what checks a line."""

    CHECK = "check"
    TEST = "test"  # the project's test command
    E2E = "e2e"  # the project's end-to-end command
    COMMAND = "command"  # the line's own command
    JUDGE = "judge"
    SCORED = "scored"
    PERSON = "person"

    @property
    def runs_command(self) -> bool:
        return self in (Kind.TEST, Kind.E2E, Kind.COMMAND)

    @property
    def asks_judge(self) -> bool:
        return self in (Kind.JUDGE, Kind.SCORED)

    @property
    def waivable(self) -> bool:
        return self is Kind.CHECK or self.asks_judge


@dataclass(frozen=True)
class Line:
    """One item of a rubric."""

    key: str
    text: str
    kind: Kind
    check: str = ""
    command: str = ""
    weight: float = 1
    threshold: float = 3
    enabled: bool = True
    # A default line is left out where it cannot be checked. One that a person wrote never is.
    default: bool = False


@dataclass(frozen=True)
class Finding:
    """One thing that a check or the judge objects to."""

    message: str
    path: str = ""
    line: int | None = None
    side: Side = Side.NEW
    quote: str = ""
    # Stands for evidence that is too long to quote, such as a whole file.
    digest: str = ""

    @property
    def fingerprint(self) -> str:
        """Names the content but not its line, so a waiver follows code that only moved."""
        content = "\0".join((self.path, self.message, self.quote, self.digest))
        return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:16]

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.path else self.message


@dataclass(frozen=True)
class Result:
    """How one line came out."""

    status: Status
    reason: str
    findings: tuple[Finding, ...] = ()
    log: str = ""
    score: int | None = None
    seconds: float = 0


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def storable(text: str) -> str:
    """Without what a database refuses: NUL, and the lone surrogates that JSON can spell."""
    return text.encode(errors="replace").decode().replace("\0", "\N{SYMBOL FOR NULL}")


def printable(text: str) -> str:
    """Without the control characters by which a candidate's text could redraw a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", storable(text))


def clipped(text: str, most: int) -> str:
    """The start and the end of a long text. Errors tend to come last, so the end gets more."""
    if len(text) <= most:
        return text
    head, tail = most // 4, most - most // 4
    return f"{text[:head]}\n[… {len(text) - most:,} characters left out …]\n{text[-tail:]}"
