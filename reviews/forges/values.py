"""What a code host says of a pull request, in the same terms for every host."""

from collections.abc import Container
from dataclasses import dataclass
from enum import StrEnum

from reviews.values import Side


class Checks(StrEnum):
    """The state of one of the host's checks, or of all of them on a commit."""

    NONE = "none"
    PENDING = "pending"
    PASSED = "passed"
    FAILED = "failed"

    @classmethod
    def of(cls, state: str, passing: Container[str]) -> "Checks":
        """Translate a host's state. Any state not known to be pending or passing is a failure."""
        if state == "pending":
            return cls.PENDING
        return cls.PASSED if state in passing else cls.FAILED


class CommitStatus(StrEnum):
    PENDING = "pending"
    SUCCESS = "success"
    FAILURE = "failure"
    ERROR = "error"


class PullState(StrEnum):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    title: str
    body: str
    # The author's name on the host, and whether that is an app which the repository has installed.
    author: str
    is_by_an_app: bool
    branch: str
    is_from_a_fork: bool
    # It is empty for a branch of the repository itself, and "ghost" for a fork that is gone.
    fork_owner: str
    head: str
    # The branch that it merges into. Anybody with write access can change this.
    target: str
    state: PullState
    merge_commit: str
    # The host changes this whenever somebody pushes, edits, reviews or comments.
    updated_at: str


@dataclass(frozen=True)
class Readiness:
    """What decides whether the host would merge a pull request now."""

    pull: Pull
    checks: Checks
    failed: tuple[str, ...]
    # Whether it conflicts with its base, or is behind a base that requires branches to be up to
    # date. False until the host has worked that out.
    needs_update: bool


@dataclass(frozen=True)
class Remark:
    """A review or a comment on the host."""

    class Kind(StrEnum):
        COMMENT = "comment"
        APPROVAL = "approval"
        OBJECTION = "objection"

    id: int
    kind: Kind
    author: str
    text: str
    url: str
    at: str
    # For a comment on the code, its place as "path:line" and the id of the review that it is in.
    place: str = ""
    review_id: int = 0
    # Whether this is an objection that its author, who has write access, has not taken back.
    stands: bool = False


@dataclass(frozen=True)
class LineComment:
    path: str
    lines: range
    side: Side
    text: str
