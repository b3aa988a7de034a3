"""The JSON that the API gives, to which later versions only add."""

from datetime import datetime
from enum import StrEnum
from typing import Generic, TypeVar

from django.db.models import Q
from pydantic import BaseModel, Field

from reviews import models, values
from reviews.evaluator.report import Report
from reviews.evidence import FollowUp, Reproduction, StepEvidence
from reviews.values import Level, Side, Status, Verdict
from reviews.views.projects.rows import Row, rows_of
from reviews.workflow.state import allowed, table
from reviews.workflow.state.seen import Seen

Item = TypeVar("Item")
# Programs that are generated from the OpenAPI document take this name.
State = StrEnum("State", {state.name: state.value for state in models.PublicState})  # type: ignore[misc]


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    after: int | None = Field(description="Pass it back for the next page. Null on the last")


class Refusal(BaseModel):
    detail: str
    seen: str = Field(default="", description="Send it back to decide on what the detail tells")


class Project(BaseModel):
    name: str
    repository: str
    branch: str
    tip: str
    folder: str = Field(description="The part of a monorepo that it is, if any")
    url: str

    @classmethod
    def of(cls, project: models.Project) -> "Project":
        return cls(
            name=project.name, repository=str(project.origin), branch=project.branch,
            tip=project.tip, folder=project.folder, url=project.get_absolute_url(),
        )  # fmt: skip


class Size(BaseModel):
    files: int
    added: int = Field(description="Lines")
    removed: int = Field(description="Lines")

    @classmethod
    def of(cls, round: models.Round) -> "Size | None":
        if round.file_count is None:
            return None
        return cls(files=round.file_count, added=round.lines_added, removed=round.lines_removed)


class Feature(BaseModel):
    key: int = Field(description="Permanent. It stands for the feature in addresses")
    project: str
    id: str
    title: str
    description: str
    state: State
    reason: str
    next_step: str = Field(description="What has to happen for it to get further")
    remedy: models.Remedy | None = Field(description="What to ask for, if something has failed")
    rounds: int = Field(description="How many it has")
    round: int | None = Field(description="The one that decisions must name")
    verdict: Verdict | None
    to_confirm: int = Field(description="Changes that wait for a person, if that is all it lacks")
    basis: str = Field(description="Which commands ran, and whether a judge read it")
    fix_first: str
    pull: int | None = Field(description="The number of the pull request that it came from")
    author: str | None = Field(description="Who submitted it, or had it built")
    branch: str | None = Field(description="The one that was submitted. Null for generated work")
    since: datetime = Field(description="When its wait began, or it came into its state")
    size: Size | None = Field(description="Of the round's diff, once that has been rendered")
    open_flags: int
    open_comments: int
    conflicts: list[str] = Field(description="The files in which it conflicts with the target")
    reverted_beneath: list[str] = Field(description="The ids of reverted features that it needs")
    task: str | None = Field(description="What a person has to do next. Null if nothing")
    turn_of: list[str] = Field(description="Who has to. With none, any reviewer can")
    url: str = Field(description="The path of its page")

    @classmethod
    def of(cls, feature: models.Feature) -> "Feature":
        return cls.of_row(rows_of([feature])[0])

    @classmethod
    def of_row(cls, row: Row) -> "Feature":
        feature, round, turn = row.feature, row.feature.current, row.turn
        evaluation = round.evaluation if round else None
        return cls(
            key=feature.pk,
            project=feature.project.name,
            id=feature.ident,
            title=feature.text.headline,
            description=feature.description,
            state=State(feature.public_state),
            reason=feature.status_text,
            next_step=allowed.next_step(feature),
            remedy=feature.remedy,
            rounds=row.round_count,
            round=round.number if round else None,
            verdict=Verdict(round.verdict) if round and round.verdict else None,
            to_confirm=evaluation.to_confirm if evaluation else 0,
            basis=evaluation.basis if evaluation else "",
            fix_first=evaluation.fix_first if evaluation else "",
            pull=feature.pull.number if feature.pull else None,
            author=feature.author.username if feature.author else None,
            branch=round.branch if round and round.branch else None,
            since=row.since,
            size=Size.of(round) if round else None,
            open_flags=row.open_flags,
            open_comments=row.open_comments,
            conflicts=feature.known_conflicts,
            reverted_beneath=row.reverted_beneath,
            task=turn.task if turn else None,
            turn_of=[person.username for person in turn.people] if turn else [],
            url=feature.get_absolute_url(),
        )


class Action(BaseModel):
    name: str = Field(json_schema_extra={"enum": [action.value for action in table.Action]})
    is_allowed: bool
    why_not: str

    @classmethod
    def of(cls, feature: models.Feature, action: table.Action) -> "Action":
        why_not = allowed.why_not(feature, action)
        return cls(name=action, is_allowed=not why_not, why_not=why_not)


class Finding(BaseModel):
    fingerprint: str
    level: Level
    group: str = Field(description="Findings with one cause share it, on whichever line they are")
    message: str
    path: str | None
    line: int | None
    side: Side
    before: str
    after: str
    reproduction: Reproduction | None = Field(description="A command that shows the judge's fault")
    second_look: str = Field(description="What became of a fault of the judge's that had none")

    @classmethod
    def of(cls, finding: values.Finding) -> "Finding":
        return cls(
            fingerprint=finding.fingerprint, level=finding.level, group=finding.group,
            message=finding.message, path=finding.path or None, line=finding.line,
            side=finding.side, before=finding.before, after=finding.after,
            reproduction=finding.reproduction, second_look=finding.second_look,
        )  # fmt: skip


class Line(BaseModel):
    key: str
    text: str
    status: Status
    reason: str
    score: int | None
    findings: list[Finding]


class Flag(BaseModel):
    number: int
    round: int
    author: str
    text: str
    path: str | None
    line: int | None
    last_line: int | None
    side: Side
    is_open: bool

    @classmethod
    def of(cls, flag: models.Thread) -> "Flag":
        author = flag.author.username if flag.author else flag.author_name
        return cls(
            number=flag.number, round=flag.round.number, author=author,
            text=flag.text, path=flag.path or None, line=flag.line,
            last_line=flag.last_line or flag.line, side=Side(flag.side), is_open=not flag.closed_at,
        )  # fmt: skip


class Round(BaseModel):
    number: int
    base: str
    head: str
    notes: str
    verdict: Verdict | None
    score: float | None
    not_checked: list[str]
    lines: list[Line]
    steps: list[StepEvidence] = Field(
        description="The code and tests that the judge found for each"
    )
    follow_ups: list[FollowUp] = Field(description="Whether earlier findings and flags are fixed")
    flags: list[Flag] = Field(description="Those raised on this round, and the others' open ones")
    restored_drops: list[str] = Field(description="What a reviewer dropped, and it has again")
    seen: str | None = Field(description="Send it with a decision. Null unless it is current")
    feedback: str = Field(description="What to change, as text for any agent")

    @classmethod
    def of(cls, round: models.Round, feedback: str) -> "Round":
        """Describe a round. The caller may be its builder, so held-out tests stay hidden."""
        evaluation, feature = round.evaluation, round.feature
        flags = models.Thread.objects.on(feature).flags().select_related("author", "round")
        shown = list(flags.filter(Q(round=round) | Q(closed_at=None)))
        seen = Seen.of(feature, [flag for flag in shown if not flag.closed_at])
        report = evaluation.report().for_builders() if evaluation else Report([])
        lines = [
            Line(
                key=line.key, text=line.text, status=result.status, reason=result.reason,
                score=result.score, findings=list(map(Finding.of, result.findings)),
            )
            for line, result in report.results
        ]  # fmt: skip
        return cls(
            number=round.number,
            base=round.base,
            head=round.head,
            notes=round.notes,
            verdict=Verdict(round.verdict) if round.verdict else None,
            score=evaluation.score if evaluation else None,
            not_checked=evaluation.not_checked if evaluation else [],
            lines=lines,
            steps=list(report.judge_review.steps),
            follow_ups=list(report.judge_review.follow_ups),
            flags=list(map(Flag.of, shown)),
            restored_drops=round.restored_drops,
            seen=str(seen) if round == feature.current else None,
            feedback=feedback,
        )


class Diff(BaseModel):
    base: str
    head: str
    patch: str = Field(description="As git diff prints it. A byte that is not UTF-8 is escaped")


class Event(BaseModel):
    at: datetime
    author: str | None = Field(description="Null for the harness")
    text: str

    @classmethod
    def of(cls, event: models.Event) -> "Event":
        author = event.author.username if event.author else None
        return cls(at=event.created_at, author=author, text=event.text)


class Job(BaseModel):
    key: int
    status: str = Field(json_schema_extra={"enum": [*models.Job.Status.values]})
    message: str
    feature_key: int | None = Field(description="Once that is known")

    @classmethod
    def of(cls, job: models.Job) -> "Job":
        return cls(key=job.pk, status=job.status, message=job.message, feature_key=job.feature_id)


class Run(BaseModel):
    key: int
    status: str = Field(json_schema_extra={"enum": [*models.Run.Status.values]})
    reason: str
    dollars: float
    url: str

    @classmethod
    def of(cls, run: models.Run) -> "Run":
        return cls(
            key=run.pk, status=run.status, reason=run.reason, dollars=float(run.spent()),
            url=run.get_absolute_url(),
        )  # fmt: skip


# Each kind of page has a class of its own, because generated clients take these names.
class Projects(Page[Project]):
    pass


class Features(Page[Feature]):
    pass


class Events(Page[Event]):
    pass
