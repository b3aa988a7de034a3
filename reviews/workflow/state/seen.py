"""What a person had in front of them when they decided, and what has changed since.

A page puts a `Seen` into the forms that merge, request changes, build or close, and the API gives
one with each round. A decision that brings one back is refused if it is out of date.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import shorten
from typing import Self

from django.contrib.auth.models import User

from reviews.errors import Problem
from reviews.models import Feature, State, Thread
from reviews.text import listed

_FLAGS_QUOTED, _QUOTED_CHARS = 5, 300


class Outdated(Problem):
    """The person decided on something that has changed since. The message says what changed."""

    def __init__(self, message: str, seen: str = "") -> None:
        super().__init__(message)
        # What to send with the same decision to go ahead, if the message has told all that is new.
        self.seen = seen


@dataclass(frozen=True)
class Seen:
    # The number of the current round, and the key of its evaluation. Each is 0 if there was none.
    round: int
    evaluation: int
    verdict: str
    state: str
    # The `version` of each.
    open_flags: tuple[str, ...]
    # How many dropped parts the round was said to bring back.
    restored_drops: int
    # A hash of the settings that say where and how a merge lands.
    destination: str

    @classmethod
    def of(cls, feature: Feature, open_flags: Iterable[Thread] | None = None) -> Self:
        """Describe the feature as it is. A page passes the flags that it shows."""
        if open_flags is None:
            open_flags = Thread.open_flags_on(feature)
        round = feature.current
        return cls(
            round.number if round else 0,
            (round.evaluation_id or 0) if round else 0,
            round.verdict if round else "",
            feature.state,
            tuple(flag.version for flag in open_flags),
            len(round.restored_drops) if round else 0,
            feature.project.destination_key,
        )

    def __str__(self) -> str:
        flags = "-".join(self.open_flags)
        parts = (self.round, self.evaluation, self.verdict, self.state, flags, self.restored_drops)
        return ".".join(map(str, (*parts, self.destination)))

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Read what `str` wrote. An empty text gives None: the caller names only the round."""
        if not text:
            return None
        try:
            round, evaluation, verdict, state, flags, drops, destination = text.split(".")
            versions = tuple(filter(None, flags.split("-")))
            return cls(
                int(round), int(evaluation), verdict, state, versions, int(drops), destination
            )
        except ValueError:
            raise Problem(
                f"“{text[:100]}” is not a value that harnessweb gave as “seen”."
            ) from None


def require_same_round(feature: Feature, seen: Seen | None) -> None:
    if seen and feature.current and feature.current.number != seen.round:
        raise Outdated(
            f"{feature} has gone on to round {feature.current.number} since you looked. "
            "Look at that one, then decide."
        )


def require_nothing_new(feature: Feature, seen: Seen | None, except_by: User | None = None) -> None:
    """Refuse a decision on a round if anything that could change the person's mind is new.

    The flags of `except_by` do not count, since a page can be behind its own person's last flag.
    """
    if seen is None:
        return
    require_same_round(feature, seen)
    flags = Thread.open_flags_on(feature)
    if except_by:
        flags = flags.exclude(author=except_by)
    unseen = [flag for flag in flags if flag.version not in seen.open_flags]
    if news := [*_news_of_round(feature, seen), *quote_flags(unseen)]:
        message = "\n".join(["Nothing was done, because this is new since you looked:", *news])
        raise Outdated(message, str(Seen.of(feature)))


def quote_flags(flags: list[Thread]) -> list[str]:
    """Return a line for each of the first few flags, with its author and its text."""
    lines = [
        f"{flag.author_name} raised flag {flag.number}"
        + (f" at {flag.place}" if flag.path else "")
        + f": “{shorten(flag.text, _QUOTED_CHARS, placeholder='…')}”"
        for flag in flags[:_FLAGS_QUOTED]
    ]
    if more := [str(flag.number) for flag in flags[_FLAGS_QUOTED:]]:
        lines.append(f"These flags are open too: {listed(more, 50)}.")
    return lines


def _news_of_round(feature: Feature, seen: Seen) -> list[str]:
    now, project, news = Seen.of(feature, open_flags=[]), feature.project, []
    if now.evaluation != seen.evaluation:
        verdict = f"its verdict is now {now.verdict}" if now.verdict else "it has no verdict yet"
        news.append(f"Round {now.round} has been evaluated again, and {verdict}.")
    elif now.verdict not in (seen.verdict, "pass"):
        news.append(f"The verdict on round {now.round} is {now.verdict}.")
    if now.state == State.CHANGES_REQUESTED and seen.state != State.CHANGES_REQUESTED:
        news.append("Somebody has requested changes.")
    if feature.current and now.restored_drops > seen.restored_drops:
        news.append(f"It brings back what was dropped: {listed(feature.current.restored_drops)}.")
    if now.destination != seen.destination:
        how = f"{project.get_merge_method_display()}, {project.get_landing_display()}".lower()
        news.append(f"The project's settings have changed: it lands on {project.branch} ({how}).")
    return news


def pack(stack: Iterable[tuple[int, Seen]]) -> str:
    """Write what was seen of several features, each given with its primary key, as one text."""
    return ",".join(f"{key}:{seen}" for key, seen in stack)


def unpack(text: str) -> list[tuple[int, Seen]]:
    """Read what `pack` wrote."""
    stack = []
    for entry in text.split(","):
        key, _, rest = entry.partition(":")
        if not (key.isdecimal() and (seen := Seen.parse(rest))):
            raise Problem(f"“{text[:100]}” is not a value that harnessweb gave for a stack.")
        stack.append((int(key[:18]), seen))
    return stack
