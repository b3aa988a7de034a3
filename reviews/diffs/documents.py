"""Renders a candidate's Markdown file as HTML that runs nothing and loads nothing."""

import re
from collections.abc import Sequence, Set
from functools import cache
from typing import TYPE_CHECKING

from reviews.diffs.lexing import escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Any other address would be read as one of harnessweb's own.
_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)
# The blocks that hold text of their own, and so can be marked as changed.
_MARKED = {"paragraph_open", "heading_open", "tr_open", "fence", "code_block"}
# A file's own name is a third-level heading, so the document's headings start below that.
_HEADINGS = {"h1": "h4", "h2": "h5", **dict.fromkeys(("h3", "h4", "h5"), "h6")}


def as_html(text: str, added: Set[int]) -> str:
    """Return the document, with the class `changed` on blocks that have an added line.

    Lines count from 1.
    """
    parser = _parser()
    # A carriage return on its own ends a line in Markdown, but not in the diff.
    tokens = parser.parse(re.sub(r"\r(?!\n)", " ", text.removeprefix("\ufeff")))
    for token in tokens:
        token.tag = _HEADINGS.get(token.tag, token.tag)
        # The pages' security policy allows no inline style, which is how a table is aligned.
        token.attrs.pop("style", None)
        if token.type in _MARKED and token.map:
            # A paragraph in a tight list has no tags unless it is given them.
            token.hidden = False
            if not added.isdisjoint(range(token.map[0] + 1, token.map[1] + 1)):
                token.attrSet("class", "changed")
        elif token.type == "paragraph_close":
            token.hidden = False
        for link in (child for child in token.children or () if child.type == "link_open"):
            address = str(link.attrs["href"])
            is_outside = _OUTSIDE.match(address)
            link.attrs = {"href": address, "rel": "noreferrer"} if is_outside else {}
            link.attrSet("title", address)
    return str(parser.renderer.render(tokens, parser.options, {}))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Few requests need it, and it is slow to import.

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    for kind in ("text", "code_inline", "fence", "code_block", "image"):
        parser.add_render_rule(kind, _as_text)
    return parser


def _as_text(renderer: object, tokens: Sequence["Token"], index: int, *_: object) -> str:
    """Render text as the diff does, with invisible characters shown. An image is only named."""
    token = tokens[index]
    text = escape(token.content)
    if token.type == "text":
        return text
    if token.type == "code_inline":
        return f"<code>{text}</code>"
    if token.type == "image":
        return f'<span class="muted">[Image: {text} ({escape(str(token.attrs["src"]))})]</span>'
    return f'<pre class="{token.attrs.get("class", "")}">{text}</pre>'
