"""What the Markdown of a thread's message can hold: mentions, and a suggested edit."""

import re
from collections.abc import Collection
from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MENTION = re.compile(r"(?<![\w@/.])@(\w(?:[\w.@+-]*\w)?)")


@cache
def markdown() -> "MarkdownIt":
    """Return a renderer for anybody's text. Markup is escaped, and no link leads to a script."""
    from markdown_it import MarkdownIt  # Slow to import.

    return MarkdownIt("commonmark", {"html": False}).enable("strikethrough").disable("image")


def mentions_in(text: str) -> set[str]:
    """Return the names that follow an @, in lower case. Those in code do not count."""
    prose = (child for token in markdown().parse(text) for child in token.children or ())
    texts = (token.content for token in prose if token.type == "text")
    return {name.lower() for each in texts for name in _MENTION.findall(each)}


def suggestions_in(text: str) -> list[list[str]]:
    """Return the lines of each block that is fenced as ```suggestion."""
    blocks = filter(_is_suggestion, markdown().parse(text)) if "suggestion" in text.lower() else ()
    return [
        block.content.removesuffix("\n").split("\n") if block.content else [] for block in blocks
    ]


def suggestion_in(text: str) -> list[str] | None:
    """Return the lines that a message suggests. An empty list suggests removing the lines."""
    return next(iter(suggestions_in(text)), None)


def without_suggestion(text: str) -> str:
    """Return a message for a place that shows plain text, with its suggestion only named."""
    lines = re.split(r"\r\n?|\n", text)
    for block in reversed(list(filter(_is_suggestion, markdown().parse(text)))):
        assert block.map
        lines[slice(*block.map)] = ["(a suggested edit)"]
    return "\n".join(lines)


@lru_cache(maxsize=1024)
def as_html(text: str, mentions: Collection[str]) -> str:
    """Render a person's message, with these mentions marked. A page shows its suggestion apart."""
    tokens = [token for token in markdown().parse(text) if not _is_suggestion(token)]

    def marked(found: re.Match[str]) -> str:
        is_known = found[1].lower() in mentions
        return f'<strong class="mention">{found[0]}</strong>' if is_known else found[0]

    for child in (child for token in tokens for child in token.children or ()):
        if child.type == "text":
            child.type, child.content = "html_inline", _MENTION.sub(marked, escape(child.content))
    return str(markdown().renderer.render(tokens, markdown().options, {}))


def _is_suggestion(token: "Token") -> bool:
    # One inside a quotation only repeats what somebody else suggested.
    return token.type == "fence" and token.level == 0 and token.info.strip().lower() == "suggestion"
