"""Reviewers' threads as a builder is told them, and its answers to them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from textwrap import indent

_LEAD = r"[^\w\n]{0,9}"


@dataclass(frozen=True)
class Discussion:
    """An open flag or comment."""

    number: int
    place: str
    text: str
    quote: str
    # Each later message, after its speaker's name.
    replies: Sequence[str] = ()

    def as_bullet(self, kind: str) -> str:
        opening = f"{kind} {self.number}, on {self.place or 'the whole change'}: {self.text}"
        parts = [opening, indent(self.quote, "> "), *self.replies]
        return "- " + indent("\n".join(filter(None, parts)), "  ").lstrip()


@dataclass(frozen=True)
class Answer:
    text: str
    # "resolved" or "reopened", if the builder asked for that.
    change: str = ""
    # How many answers to the same thread stand before it in the notes.
    position: int = field(default=0, compare=False)


def answer_to(number: int, notes: str) -> Answer | None:
    """Return the builder's last answer to a thread, written as "Flag N: …" or "Comment N: …"."""
    change = r"[ ,(]*(resolved|reopened)\W{0,3}:"
    # "Comment" needs its colon, since a commit's subject can begin with that word and a number.
    opening = rf"(?:flag {number}\b|comment {number}(?=[\w ,(]{{0,10}}\W{{0,3}}:)\b)(?:{change})?"
    # Emphasis may close before or after the colon or dash. Any other sign belongs to the answer.
    separator = r"[*_)]*(?:\s*[:.,\N{EN DASH}\N{EM DASH}]|\s+-(?=\s))?(?:[*_]+(?=\s))?\s*"
    pattern = rf"^{_LEAD}{opening}{separator}(\S.*?)(?=\n[ \t]*\n|\n{_LEAD}(?:flag|comment) \d|\Z)"
    said = re.findall(pattern, notes, re.IGNORECASE | re.MULTILINE | re.DOTALL)
    return Answer(said[-1][1].strip(), said[-1][0].lower(), len(said) - 1) if said else None


def about_flags(flags: Sequence[Discussion], answer_in: str) -> Iterator[str]:
    """Yield the paragraphs of a task that ask the builder to deal with the flags."""
    if flags:
        yield "# What the reviewer asks for"
        yield (
            f"Deal with each of these. Answer each in your {answer_in}, on a line of its own: "
            f'"Flag {flags[0].number}: what you did, or why not". The reviewer sees that '
            "beside the flag."
        )
        yield "\n".join(flag.as_bullet("Flag") for flag in flags)


def about_comments(comments: Sequence[Discussion], answer_in: str) -> Iterator[str]:
    """Yield the paragraphs of a task that give the comments as context."""
    if comments:
        first = f"Comment {comments[0].number}"
        yield "# What the reviewers are discussing"
        yield (
            "These are comments. They are context, and ask for no change to the code. If you can "
            f'answer one, do so in your {answer_in}, on a line of its own: "{first}: your answer". '
            f'Write "{first} resolved: your answer" if that settles it.'
        )
        yield "\n".join(comment.as_bullet("Comment") for comment in comments)
