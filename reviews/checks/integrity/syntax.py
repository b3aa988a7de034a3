"""Parses source code into syntax trees, and turns trees into tokens."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from ast_grep_py import SgNode, SgRoot

from reviews import limits
from reviews.checks.integrity import trial_parse
from reviews.checks.integrity.tokens import CLOSERS, Tokens, is_name, is_string

Node = SgNode

QUOTE_CHARS = 160

_STRING = re.compile(
    r"(\w+_)?string(_literal|_expression)?|char(acter)?_literal|rune_literal|regex"
)
_QUOTED = re.compile(r"""[\w@$]*#*("{3}|'{3}|["'`])(.*)\1#*\w*""", re.DOTALL)
_NUMBER = re.compile(r"(\d[\d_]*\.?[\d_]*(?:e[-+]?\d+)?)(?:[lfdmu]{1,2}|[iuf](?:\d+|size))?", re.I)
_SPELLINGS = {"True": "true", "False": "false", "None": "null", "nil": "null", "?.": "."}
_OPERATORS = {"and": "&&", "or": "||", "not": "!", "===": "==", "!==": "!=", "::": "."}
_INTERPOLATIONS = ("interpolation", "template_substitution")
_IGNORED_TOKENS = frozenset({"", ";", "await", "async", "\\"})
# Casts matter only to the type checker, so the tokens leave them out.
_CASTS = frozenset(
    f"{kind}_expression" for kind in ("cast", "type_cast", "as", "satisfies", "non_null")
)
_ANGLES = {"<": "⟨", ">": "⟩"}


class Unreadable(Exception):
    """Raised for a file that cannot be read. The message completes "Not read: ..." in a finding."""


@dataclass(frozen=True)
class Excerpt:
    """A quoted piece of a file and its location, which a finding shows as evidence."""

    path: str
    line: int
    quote: str

    @classmethod
    def of(cls, path: str, node: Node) -> "Excerpt":
        return cls(path, node.range().start.line + 1, quoted(node.text()))

    @classmethod
    def first_line(cls, path: str, node: Node) -> "Excerpt":
        """Quote only the node's first line, so that the quote survives an edit to its body."""
        return cls(path, node.range().start.line + 1, quoted(node.text().partition("\n")[0]))


def quoted(text: str) -> str:
    """Return the text on one line, cut to the length of a finding's quote."""
    text = " ".join(text[: 8 * QUOTE_CHARS].split())
    return text if len(text) <= QUOTE_CHARS else text[: QUOTE_CHARS - 1] + "…"


def parses_in_time(text: str, grammar: str) -> bool:
    is_short = len(text) <= limits.PARSE_UNTRIED_CHARS
    return is_short or trial_parse.finishes(text, grammar, limits.PARSE_CPU_SECONDS)


def parse(text: str, grammar: str) -> Node:
    if not parses_in_time(text, grammar):
        raise Unreadable("this file takes too long to parse")
    return SgRoot(text, grammar).root()


def syntax_errors(root: Node) -> list[str]:
    """Return the text that the parser could not place, or in which it assumed a missing token."""
    incomplete = (node.parent() for node in root.find_all(regex="^$") if not node.is_named())
    return [node.text() for node in (*root.find_all(kind="ERROR"), *incomplete) if node]


def field_text(node: Node, name: str) -> str:
    child = node.field(name)
    return child.text() if child else ""


def parts(node: Node | None) -> list[Node]:
    """Return the node's named children, without comments."""
    children = node.named_children() if node else []
    return [child for child in children if not child.kind().endswith("comment")]


def statement_of(expression: Node) -> Node:
    """Return the statement that consists of this expression, or else the expression itself."""
    parent = expression.parent()
    return parent if parent and parent.kind() == "expression_statement" else expression


def is_statement(expression: Node) -> bool:
    """Whether the expression is a statement by itself, so that its value is thrown away."""
    return statement_of(expression) is not expression


def is_rust_test(node: Node) -> bool:
    """Whether this is a Rust function or module that exists only for tests."""
    before = node.prev() if node.kind() in ("mod_item", "function_item") else None
    while before and before.kind() == "attribute_item":
        if re.match(r"#\[(cfg\(test\)|[\w:]*test\b)", before.text()):
            return True
        before = before.prev()
    return False


def is_docstring(node: Node) -> bool:
    return node.kind() == "expression_statement" and node.children()[0].kind() == "string"


def tokens_of(node: Node | None) -> Tokens:
    """Return the node's code as tokens, without comments, casts or differences of formatting."""
    tokens: list[str] = []
    for token in _leaves(node) if node else ():
        if token not in _IGNORED_TOKENS:
            _append(tokens, token)
    return tuple(tokens)


def _leaves(root: Node) -> Iterator[str]:
    stack = [(root, "")]
    while stack:
        node, parent = stack.pop()
        kind = node.kind()
        if _is_special(kind) and (tokens := _special_tokens(node, kind)) is not None:
            yield from tokens
        elif children := node.children():
            stack += [(child, kind) for child in reversed(children)]
        elif kind in _ANGLES and parent.startswith("type_argument"):
            yield _ANGLES[kind]
        else:
            yield _OPERATORS.get(kind) or _word(node.text().strip())


@cache
def _is_special(kind: str) -> bool:
    others = (*_CASTS, "postfix_unary_expression", "line_continuation")
    return bool(_STRING.fullmatch(kind)) or kind.endswith("comment") or kind in others


def _special_tokens(node: Node, kind: str) -> Iterable[str] | None:
    """Return the tokens of a comment, cast or string, or None if the node is an ordinary one."""
    if kind.endswith("comment") or kind == "line_continuation":
        return ()
    if kind in _CASTS:
        return _leaves(node.field("value") or node.children()[0])
    if kind == "postfix_unary_expression":
        return _leaves(node.children()[0]) if node.text().endswith("!") else None
    return _string_tokens(node) if node.is_named() and kind != "concatenated_string" else None


def _string_tokens(string: Node) -> Iterator[str]:
    """Yield a string's tokens. A template becomes its text and expressions, joined by `+`."""
    text = string.text()
    if _is_quoted_key(string, text):
        yield text[1:-1]
        return
    interpolations = (
        [part for part in parts(string) if part.kind() in _INTERPOLATIONS] if "{" in text else []
    )
    for interpolation in interpolations:
        text = text.replace(interpolation.text(), "\0", 1)
    first, *pieces = _string(text).split("\0", len(interpolations))
    yield first
    for interpolation, piece in zip(interpolations, pieces, strict=False):
        inner = (
            part for part in parts(interpolation) if not part.kind().startswith("interpolation_")
        )
        yield from ("+", *tokens_of(next(inner, None)), "+", '"' + piece)


def _is_quoted_key(string: Node, text: str) -> bool:
    """Whether this is a JavaScript key as in `{"name": 1}`, whose quotes are optional."""
    after = string.next() if text[1:-1].isidentifier() else None
    pair = string.parent() if after and after.kind() == ":" else None
    if not pair or pair.kind() != "pair":
        return False
    return [part.kind() for part in parts(string)] == ["string_fragment"]


def _string(text: str) -> str:
    content = match[2] if (match := _QUOTED.fullmatch(text)) else text
    if "\\" not in content and "\n" not in content:
        return '"' + content
    content = re.sub(r"\\\r?\n\s*", "", content)
    content = re.sub(r"""\\(["'`\\])""", r"\1", content)
    return '"' + re.sub(r"[ \t]*(\r?\n|\\n)\s*", "\n", content)


def _word(text: str) -> str:
    if text[:1].isdigit() and (number := _NUMBER.fullmatch(text)):
        digits = number[1].replace("_", "")
        return digits if digits.isdigit() else repr(float(digits)).removesuffix(".0")
    return _SPELLINGS.get(text, text)


def _append(tokens: list[str], token: str) -> None:
    """Adds a token, undoing what formatters do: trailing commas and strings cut in two."""
    last = tokens[-1] if tokens else ""
    before = tokens[-2] if len(tokens) > 1 else "("
    if token in CLOSERS and last == ",":
        tokens[-1] = token
    elif is_string(token) and last == "+" and is_string(before):
        tokens[-2:] = [before + token[1:]]
    elif is_string(token) and last and is_string(last):
        tokens[-1] += token[1:]
    elif token[0].isdigit() and last == "-" and not _ends_value(before):
        tokens[-1] += token
    else:
        tokens.append(token)


def _ends_value(token: str) -> bool:
    return token in CLOSERS or token[0].isdigit() or is_name(token)


def as_text(tokens: Tokens) -> str:
    """Turn tokens back into text that a person can read."""
    text = " ".join(token + '"' if is_string(token) else token for token in tokens)
    return re.sub(r"(?<=[(\[{.]) | (?=[()\]},.:])", "", text).replace("\n", "\\n")


def contrasting_quotes(one: str, other: str) -> tuple[str, str]:
    """Return a quote of each text. Long texts are quoted from shortly before they first differ."""
    differences = (
        at for at, pair in enumerate(zip(one, other, strict=False)) if len(set(pair)) > 1
    )
    start = next(differences, min(len(one), len(other))) - QUOTE_CHARS // 4
    if start > 0 and max(len(one), len(other)) > QUOTE_CHARS:
        one, other = f"…{one[start:]}", f"…{other[start:]}"
    return quoted(one), quoted(other)
