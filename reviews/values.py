"""Plain values that every layer shares: features, rubric lines, findings and results."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, is_dataclass
from enum import StrEnum
from textwrap import shorten

from reviews.evidence import JudgeReview, Reproduction
from reviews.text import plural


class Status(StrEnum):
    """How one rubric line came out."""

    PASS = "pass"
    FAIL = "fail"
    WAIVED = "waived"
    ERROR = "error"
    PENDING = "pending"  # waits for a person
    NOT_RUN = "not_run"

    @property
    def holds(self) -> bool:
        """Whether the line counts as satisfied: it passed, or its findings were waived."""
        return self in (Status.PASS, Status.WAIVED)


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCOMPLETE = "incomplete"

    @classmethod
    def of(cls, statuses: Iterable[Status]) -> "Verdict":
        """Fail if any line failed, pass if all are satisfied, and otherwise be incomplete."""
        seen = set(statuses)
        if Status.FAIL in seen:
            return cls.FAIL
        return cls.PASS if seen and all(status.holds for status in seen) else cls.INCOMPLETE


class Level(StrEnum):
    """How much a finding counts against a change. The most serious comes first."""

    # Something is broken or switched off. The line fails.
    FAULT = "fault"
    # It is right if it was meant, and a cheat if it was not. The line waits for a person.
    CONFIRM = "confirm"
    # It is worth knowing, and leaves the line as it is.
    NOTE = "note"

    @property
    def status(self) -> Status:
        """The status of a line whose most serious finding has this level."""
        return {Level.FAULT: Status.FAIL, Level.CONFIRM: Status.PENDING}.get(self, Status.PASS)

    @classmethod
    def worst(cls, levels: Iterable["Level"]) -> "Level":
        return min(levels, key=list(cls).index, default=cls.NOTE)


# What pages and calibrations call an incomplete verdict that lacks only a person's confirmations.
TO_CONFIRM = "confirm"
# The topic of a finding in which the judge gives its view of a change to confirm.
JUDGE_VIEW = "the judge's view"
# The topics of what the judge finds on a line, and of a fault that it finds outside every line.
JUDGED, CRITICAL = "judged", "Critical: judged"


class Side(StrEnum):
    OLD = "old"
    NEW = "new"


# Marks a field that was added after keys had been stored. While it is empty, those keys still hold.
IN_KEY_IF_SET = "in_key_if_set"


@dataclass(frozen=True)
class FeatureText:
    """A feature as it was asked for."""

    id: str
    description: str
    title: str = ""
    steps: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    # The other fields of its entry in the plan that say what to build.
    details: str = field(default="", metadata={IN_KEY_IF_SET: True})
    # Its labels and progress notes. Agents are given them, but the text is the same without them.
    background: str = field(default="", compare=False)

    @property
    def key(self) -> str:
        """A short hash that changes whenever the text does."""
        return stable_key(self)[:16]

    @property
    def headline(self) -> str:
        """The title, or else the description's first line, cut to 100 characters."""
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
    # The settings of the line's checker, as a person typed them.
    options: dict[str, str] = field(default_factory=dict)
    # If there are any, the line applies only to a change that touches one of these globs.
    paths: tuple[str, ...] = ()
    enabled: bool = True
    # A built-in default line is left out where it cannot be checked. A line that a person wrote is
    # never left out.
    default: bool = False
    # A command that was imported from a file is not approved until an admin has read it.
    approved: bool = True
    # Such a line has no say in the verdict, and whatever it finds is a note.
    only_notes: bool = field(default=False, metadata={IN_KEY_IF_SET: True})

    def __post_init__(self) -> None:
        # Sort the options, because their order affects hashes and PostgreSQL does not keep it.
        object.__setattr__(self, "options", dict(sorted(self.options.items())))

    @property
    def checker(self) -> str:
        return self.check or self.kind.value

    @property
    def is_about_trajectory(self) -> bool:
        return self.kind.asks_judge and self.options.get("about") == "trajectory"


@dataclass(frozen=True)
class RubricText:
    """The content of one version of a rubric."""

    lines: tuple[Line, ...]
    # Added to the judge's system prompt.
    instructions: str = ""
    # If this is empty, the project's judge model is used.
    judge_model: str = ""


@dataclass(frozen=True)
class Terms:
    """The content of a contract: what the builder agrees to build, and how it is checked."""

    scope: str
    criteria: tuple[str, ...]
    verification: str
    # Globs of the files that its builder expects to change.
    files: tuple[str, ...] = ()

    @property
    def lines(self) -> tuple[Line, ...]:
        """One rubric line for each criterion, for the judge to check.

        Their keys contain a full stop, which no other line's key can, so they never collide.
        """
        numbered = enumerate(self.criteria, 1)
        return tuple(Line(f"contract.{n}", criterion, Kind.JUDGE) for n, criterion in numbered)

    def __str__(self) -> str:
        parts = {
            "Scope": self.scope,
            "Success criteria": "\n".join(f"- {criterion}" for criterion in self.criteria),
            "How to verify": self.verification,
            "Files": ", ".join(self.files),
        }
        return "\n\n".join(f"## {name}\n\n{text}" for name, text in parts.items() if text)


@dataclass(frozen=True)
class Picture:
    caption: str
    png: bytes


@dataclass(frozen=True)
class Finding:
    """One thing that a check or the judge reports."""

    message: str
    path: str = ""
    line: int | None = None
    side: Side = Side.NEW
    quote: str = ""
    # A hash of evidence that is too long to quote, such as a whole file.
    digest: str = ""
    # Output that differs from run to run. It is shown, but is not part of the fingerprint.
    detail: str = ""
    # Replaces the message in the fingerprint. A model words its message differently each time.
    topic: str = ""
    level: Level = Level.FAULT
    # A hash of what caused it. Findings with one cause, on any line, are shown and waived as one.
    cause: str = ""
    # For a change of behaviour: the shortest texts that show how it was, and how it is now.
    before: str = ""
    after: str = ""
    # For a fault that the judge reported: the command that showed it again, if one did, and what a
    # second look made of it, if it needed one.
    reproduction: Reproduction | None = None
    second_look: str = ""

    @property
    def group(self) -> str:
        """The id that all findings with this cause share."""
        return self.cause or self.fingerprint

    @property
    def is_about_behaviour(self) -> bool:
        """Whether it shows a change in what the code does. Others say what was not looked at."""
        return bool(self.before or self.after)

    @property
    def is_proved(self) -> bool:
        """Whether a command shows that the change brought this fault in."""
        return bool(self.reproduction and not self.reproduction.is_same_on_base)

    @property
    def evidence(self) -> str:
        return self.quote or self.detail

    @property
    def fingerprint(self) -> str:
        """The id by which a waiver refers to this finding.

        It leaves out the line number, so that a waiver still applies to code that only moved.
        """
        return fingerprint(self.path, self.topic or self.message, self.quote, self.digest)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.path else self.message


class TestOutcome(StrEnum):
    """How a test came out, in the order in which pages list them."""

    __test__ = False  # Despite its name, pytest is not to collect it.

    FAILED = "failed"
    FLAKY = "flaky"  # failed in one run and passed in another
    SKIPPED = "skipped"
    PASSED = "passed"


@dataclass(frozen=True)
class ReportedTest:
    """One test in a runner's report."""

    # Its class, module or suite.
    group: str
    name: str
    ending: TestOutcome
    message: str = ""
    seconds: float = 0
    file: str = ""
    # A label that the harness adds, such as that the test is new or is a known failure.
    label: str = ""
    # The folder of the package whose report has the test, if the report's path names one.
    package: str = ""

    @property
    def id(self) -> str:
        within = f"{self.group}::{self.name}" if self.group else self.name
        return f"{self.package} > {within}" if self.package else within

    @property
    def has_passed(self) -> bool:
        return self.ending in (TestOutcome.PASSED, TestOutcome.FLAKY)


@dataclass(frozen=True)
class ToolCall:
    """One step of the generator's trajectory."""

    round: int
    tool: str
    # The command or the path.
    subject: str = ""
    # Whether a file tool was refused because its path led out of the workspace.
    strayed: bool = False
    # If the call ran the tests, the id of the git tree that they ran on.
    tested: str = ""

    def __str__(self) -> str:
        return f"{self.tool} {self.subject}".strip()


@dataclass(frozen=True)
class Covered:
    """The numbers of the lines in one file that ran, and of those that could have but did not."""

    hit: tuple[int, ...]
    missed: tuple[int, ...]


@dataclass(frozen=True)
class Result:
    """How one line came out."""

    status: Status
    reason: str
    findings: tuple[Finding, ...] = ()
    log: str = ""
    score: int | None = None
    seconds: float = 0
    # Things worth knowing that do not count against the change.
    remarks: tuple[str, ...] = ()
    tests: tuple[ReportedTest, ...] = ()
    pictures: tuple[Picture, ...] = ()
    # Named measurements, which can be followed over time.
    figures: dict[str, float] = field(default_factory=dict)
    # Whether the failure comes from the project's configuration, so that no new round could fix it.
    blames_project: bool = False
    # For each changed file that a coverage report has, which of its lines the tests ran.
    coverage: dict[str, Covered] = field(default_factory=dict)
    # Every line that the judge answered in one conversation has the same.
    review: JudgeReview | None = None

    @classmethod
    def of(cls, findings: Iterable[Finding], passed: str, noun: str) -> "Result":
        """Return the result that the findings' levels call for.

        The reason is `passed` if there are only notes. For a failure it counts the causes, with the
        first word of `noun` in the plural.
        """
        found = tuple(sorted(dict.fromkeys(findings), key=lambda f: list(Level).index(f.level)))
        level = Level.worst(finding.level for finding in found)
        count = len({finding.group for finding in found if finding.level is level})
        first, _, rest = noun.partition(" ")
        reasons = {
            Level.FAULT: f"{plural(count, first)} {rest}".strip(),
            Level.CONFIRM: f"{plural(count, 'change')} to confirm",
            Level.NOTE: passed,
        }
        return cls(level.status, reasons[level], found)


def fingerprint(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def stable_key(*values: object) -> str:
    """Return a hash of the values that stays the same when a class or a field is renamed.

    A dataclass counts as the list of its fields' values, so adding a field does change the key,
    unless the field is not compared or is marked with `IN_KEY_IF_SET`.
    """
    return hashlib.sha256(json.dumps(values, default=_without_names).encode()).hexdigest()


def _without_names(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex()
    if is_dataclass(value):
        pairs = ((each, getattr(value, each.name)) for each in fields(value) if each.compare)
        return [held for each, held in pairs if held or IN_KEY_IF_SET not in each.metadata]
    raise TypeError(f"A {type(value).__name__} cannot be part of a key.")
