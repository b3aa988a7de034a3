"""A feature's row as one reader sees it, in words and as HTML."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from django.contrib.auth.models import User
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from reviews.models import Feature, Job, Notification, PublicState, State
from reviews.text import listed, plural
from reviews.views.projects.rows import Row

_NOTE_CHARS = 220
# The heading of the row's group says as much as these states do.
_PLAIN_STATES = (State.IN_REVIEW, State.PLANNED, State.MERGED, State.CLOSED)


@dataclass(frozen=True)
class Unread:
    text: str
    words: str
    thread_number: int | None


@dataclass(frozen=True)
class ShownRow:
    """All that a row's HTML depends on, so that rows which are equal are rendered only once.

    Every open list asks for its rows every few seconds, and nearly all of them have not changed.
    """

    key: int
    project: str
    title: str
    # The state is empty where the group's heading names it.
    state: str
    verdict: str
    to_confirm: int
    is_busy: bool
    has_conflicts: bool
    author: str
    origin: str
    note: str
    unread: Unread | None
    reverted_beneath: str
    open_flags: int
    open_comments: int
    approvals: str
    # It is None until the diff has been rendered.
    file_count: int | None
    lines_added: int
    lines_removed: int
    task: str
    people: str
    since: datetime
    age: str

    @classmethod
    def of(
        cls, row: Row, reader: User, unread: Notification | None, *, is_in_inbox: bool
    ) -> "ShownRow":
        feature, round = row.feature, row.feature.current
        evaluation = round.evaluation if round else None
        # A project's page has a group for every public state.
        names_state = not is_in_inbox and feature.state in PublicState.values
        return cls(
            key=feature.pk,
            project=feature.project.name,
            title=feature.text.headline,
            state="" if names_state or feature.state in _PLAIN_STATES else feature.state,
            # While a push waits for permission, the verdict is that of an earlier commit.
            verdict=evaluation.verdict
            if evaluation and feature.state != State.NEEDS_PERMISSION
            else "",
            to_confirm=evaluation.to_confirm if evaluation else 0,
            is_busy=bool(feature.job and feature.job.is_active and feature.state != State.PAUSED),
            has_conflicts=bool(feature.known_conflicts),
            author=_author(feature),
            origin=" · ".join(_origin(feature, is_in_inbox)),
            note=_cut(_note(feature), _NOTE_CHARS),
            unread=_unread(unread) if unread else None,
            reverted_beneath=_cut(listed(row.reverted_beneath), _NOTE_CHARS),
            open_flags=row.open_flags,
            open_comments=row.open_comments,
            approvals=_approvals(row),
            file_count=round.file_count if round else None,
            lines_added=round.lines_added if round else 0,
            lines_removed=round.lines_removed if round else 0,
            task=row.turn.task if row.turn else "",
            people=_people(row, reader),
            since=row.since,
            age=_age(row.since),
        )

    @property
    def state_label(self) -> str:
        return State(self.state).label

    def html(self) -> SafeString:
        return _rendered(self)


@lru_cache(maxsize=4096)
def _rendered(row: ShownRow) -> SafeString:
    return render_to_string("parts/feature_row.html", {"row": row})


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _author(feature: Feature) -> str:
    """Name the person whose work it is or, without one, where the work came from."""
    if feature.pull:
        return feature.pull.author
    if feature.author:
        return feature.author.username
    if feature.current is None:
        return _cut(feature.owner, 30) if feature.is_human_owned else ""
    branch = feature.current.branch
    return f"branch {_cut(branch, 40)}" if branch else "the generator"


def _origin(feature: Feature, is_in_inbox: bool) -> Iterator[str]:
    round = feature.current
    if is_in_inbox:
        yield feature.project.name
    # The id is left out where the branch stands in for the author, and has the same name.
    if feature.author or feature.pull or round is None or round.branch != feature.ident:
        yield _cut(feature.ident, 40)
    if round:
        yield f"round {round.number}"
    elif feature.state == State.MERGED:
        yield "marked done, unverified"


def _note(feature: Feature) -> str:
    """Return the one thing that is most worth knowing before the feature is opened."""
    project, is_waiting = feature.project, feature.job and feature.job.status == Job.Status.WAITING
    if feature.reason or feature.approval_note or is_waiting:
        return feature.status_text
    if feature.known_conflicts:
        return f"It conflicts with {project.branch} in {listed(feature.known_conflicts)}."
    if feature.disagrees_with_plan and feature.marked_done:
        return f"{project.plan_path} marks it as done, but it has not been merged."
    if feature.disagrees_with_plan:
        return f"It is merged, but {project.plan_path} marks it as not done."
    evaluation = feature.current.evaluation if feature.current else None
    if evaluation is None or feature.is_over:
        return ""
    to_confirm = evaluation.first_to_confirm if evaluation.to_confirm else ""
    return evaluation.fix_first or to_confirm or evaluation.basis


def _approvals(row: Row) -> str:
    """Say how many approvals a round in review has, if it has any or needs several."""
    needed, given = row.feature.project.approvals, row.turn.approvals if row.turn else 0
    if row.feature.state != State.IN_REVIEW or not (given or needed > 1):
        return ""
    if given < needed:
        return f"{given} of {needed} approvals"
    return plural(given, "approval")


def _unread(message: Notification) -> Unread:
    number = message.thread.number if message.thread else None
    return Unread(message.text, _cut(message.words, 160), number)


def _people(row: Row, reader: User) -> str:
    people = row.turn.people if row.turn else ()
    others = [person.username for person in people if person != reader]
    return listed(["you", *others] if reader in people else others, most=3)


def _age(since: datetime) -> str:
    minutes = int((timezone.now() - since).total_seconds() // 60)
    if minutes < 60:
        return f"{minutes} min" if minutes > 0 else "now"
    return f"{minutes // 60} h" if minutes < 48 * 60 else f"{minutes // (24 * 60):,} d"
