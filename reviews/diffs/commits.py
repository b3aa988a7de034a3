"""Lists the commits of a submitted branch."""

from typing import TypedDict

from reviews import limits
from reviews.git.clone import Clone
from reviews.git.process import decode
from reviews.text import storable

_CHARS = 200


class Commit(TypedDict):
    id: str
    author: str
    subject: str


def latest_commits(clone: Clone, base: str, head: str) -> tuple[list[Commit], int]:
    """Return the latest commits in base..head, oldest first, and how many there are in all."""
    span, most = f"{base}..{head}", limits.COMMITS_SHOWN
    log = clone.git("log", "-z", "--topo-order", f"-{most}", "--format=%H%n%an%n%s", span)
    commits = []
    for record in reversed(log.records):
        ident, author, subject = storable(decode(record)).split("\n", 2)
        commits.append(Commit(id=ident, author=author[:_CHARS], subject=subject[:_CHARS]))
    if len(commits) < most:
        return commits, len(commits)
    return commits, int(clone.git("rev-list", "--count", span).text)
