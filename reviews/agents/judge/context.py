"""What the judge is told, what its tools can reach, and what it has reported so far."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from reviews.agents import browser_tools, reading
from reviews.agents.earlier import EarlierReview
from reviews.errors import Problem
from reviews.evidence import FollowUp, StepEvidence
from reviews.git.change import FileChange
from reviews.values import CRITICAL, FeatureText, Finding, Level, Line, Result, ToolCall
from reviews.workspace.command_runner import CommandRunner

# Stands in for a line's key, for what belongs to no line.
NO_LINE = ""


@dataclass(frozen=True)
class Brief:
    """What the judge is told about a change, besides the change itself."""

    feature: FeatureText | None = None
    spec: str = ""
    notes: str = ""
    trajectory: Sequence[ToolCall] = ()
    programs: Sequence[tuple[Line, Result]] = ()
    instructions: str = ""
    # The target's rules for agents, as a section of a prompt.
    rules: str = ""
    # Runs the judge's commands and the app. None if the judge only reads.
    command_runner: CommandRunner | None = None
    # One finding for each change that a person has to confirm.
    changes: Sequence[Finding] = ()
    earlier: EarlierReview = field(default_factory=EarlierReview)

    @property
    def can_run(self) -> bool:
        return self.command_runner is not None

    @property
    def has_app(self) -> bool:
        return bool(self.command_runner and self.command_runner.config.recipe.start)


@dataclass
class Claim:
    """One finding of the judge's, on its way to being proved or doubted."""

    line_key: str
    finding: Finding
    # A command that the judge says will fail, and what it says the output will hold.
    command: str = ""
    shows: str = ""
    # Why that command did not settle the matter.
    doubt: str = ""
    # Whether it is from an earlier round.
    is_carried: bool = False


@dataclass(frozen=True)
class LineAnswer:
    reason: str
    score: int | None = None


@dataclass
class JudgeContext(reading.Reading):
    lines: Sequence[Line]
    brief: Brief
    # The kinds of mistake for which the report was sent back. Each gets one chance of correction.
    sent_back: set[str] = field(default_factory=set)
    # What was reported once is kept, even if a corrected report lacks it. The key is the line, the
    # fingerprint, and how many findings with that fingerprint came before it in its list.
    reported: dict[tuple[str, str, int], Claim] = field(default_factory=dict)
    # The earlier findings that the latest report does not show to be fixed.
    carried: list[Claim] = field(default_factory=list)
    answers: dict[str, LineAnswer] = field(default_factory=dict)
    # Why a line has no usable answer, by its key.
    errors: dict[str, str] = field(default_factory=dict)
    # Why a line's faults could not be given their second look, by its key.
    unconfirmed: dict[str, str] = field(default_factory=dict)
    steps: tuple[StepEvidence, ...] = ()
    follow_ups: tuple[FollowUp, ...] = ()
    # The files whose diffs the judge had not been shown, or should have read, when it reported.
    # What the second look reads does not count, since that looks for no other faults.
    left_unseen: Sequence[FileChange] = ()
    left_unread: Sequence[FileChange] = ()
    # What the judge's own commands printed, so that its quotes can be checked.
    outputs: list[str] = field(default_factory=list)

    @property
    def claims(self) -> list[Claim]:
        return [*self.reported.values(), *self.carried]

    @cached_property
    def earlier_claims(self) -> list[Claim]:
        """The earlier findings that concern the lines that are asked now."""
        asked, claims = {line.key for line in self.lines}, []
        for key, finding in self.brief.earlier.findings:
            if key in asked or finding.topic == CRITICAL:
                # Its command has to show it again, on the code as it is now.
                unproved = replace(finding, reproduction=None)
                line_key = NO_LINE if finding.topic == CRITICAL else key
                claim = Claim(line_key, unproved, is_carried=True)
                if proof := finding.reproduction:
                    claim.command, claim.shows = proof.command, proof.shows
                claims.append(claim)
        return claims

    @cached_property
    def app_session(self) -> browser_tools.AppSession:
        assert self.brief.command_runner
        return browser_tools.AppSession(self.brief.command_runner, self.change.head)

    def update_app(self) -> None:
        """Do nothing, since the commit that is judged never changes."""

    def statement(self, name: str) -> str:
        """Return a text other than a file that a finding may quote, such as "(notes)"."""
        brief = self.brief
        match name:
            case "(notes)":
                return brief.notes or "(none)"
            case "(spec)":
                return brief.spec
            case "(files)":
                return "\n".join(f"{file.path} ({file.action})" for file in self.change.files)
            case "(trajectory)" if any(line.is_about_trajectory for line in self.lines):
                return "\n".join(f"round {call.round}: {call}" for call in brief.trajectory)
            case "(run)":
                return "\n".join(self.outputs)
            case "(app)" if brief.has_app:
                return "\n".join(self.app_session.seen)
        return ""

    def keep(self, claims: Iterable[Claim]) -> None:
        """Record a list of claims. Repeating one can reword it, but cannot weaken it."""
        counts = Counter[str]()
        for claim in claims:
            fingerprint = claim.finding.fingerprint
            key = claim.line_key, fingerprint, counts[fingerprint]
            counts[fingerprint] += 1
            if known := self.reported.get(key):
                levels = list(Level)  # The most serious comes first.
                is_milder = levels.index(claim.finding.level) > levels.index(known.finding.level)
                if is_milder or (known.command and not claim.command):
                    continue
            self.reported[key] = claim

    def findings_of(self, line_key: str) -> list[Finding]:
        return [claim.finding for claim in self.claims if claim.line_key == line_key]

    def send_back_once(self, kind: str, advice: str) -> None:
        if kind not in self.sent_back:
            self.sent_back.add(kind)
            raise Problem(advice)
