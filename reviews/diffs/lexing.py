"""Colours source code. It runs as a process of its own, where an alarm can end a slow lexer."""

import html
import json
import re
import signal
import sys
from contextlib import suppress
from fnmatch import translate
from functools import cache
from itertools import groupby, starmap
from pathlib import PurePosixPath
from types import FrameType

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_all_lexers
from pygments.token import Token, _TokenType

# CSS classes by token type. A token gets the class of the most specific type that it belongs to.
_CLASSES = {
    Token.Comment: "c",
    Token.Keyword: "k",
    Token.Operator.Word: "k",
    Token.String: "s",
    Token.Number: "n",
    Token.Keyword.Constant: "n",
    Token.Name.Builtin: "n",
    Token.Name.Attribute: "n",
    Token.Name.Function: "f",
    Token.Name.Class: "f",
    Token.Name.Decorator: "f",
    Token.Name.Tag: "t",
    Token.Generic.Heading: "t",
    Token.Generic.Subheading: "t",
}
# Characters that are shown as markers, because they could disguise code: control characters,
# unusual spaces, whatever Unicode lets a font ignore, and the surrogates that stand for bytes that
# are not UTF-8.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u034f\u061c\u115f\u1160\u1680\u17b4\u17b5\u180b-\u180f"
    "\u2000-\u200f\u2028-\u202f\u205f-\u206f\u2800\u3164\udc80-\udcff\ufe00-\ufe0f\ufeff\uffa0"
    "\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)


def plain(text: str) -> list[str]:
    """Return escaped HTML for each line, without colours."""
    return escape(text).split("\n")


def coloured(path: str, text: str) -> list[str] | None:
    lexer = _lexer(PurePosixPath(path).name)
    if lexer is None:
        return None
    # Unlike get_tokens, this leaves line ends and a byte-order mark as they are.
    tokens = lexer.get_tokens_unprocessed(text + "\n")
    runs = [
        (name, "".join([value for _, _, value in run]))
        for name, run in groupby(tokens, lambda token: _css_class(token[1]))
    ]
    if "".join(value for _, value in runs) != text + "\n":
        return None
    return "".join(starmap(_span, runs)).split("\n")[:-1]


def _span(name: str, text: str) -> str:
    if not name:
        return escape(text)
    return "\n".join([line and f'<span class="{name}">{line}</span>' for line in plain(text)])


def escape(text: str) -> str:
    return _INVISIBLE.sub(_marker, html.escape(text, quote=False))


def _marker(found: re.Match[str]) -> str:
    code = ord(found[0])
    name = f"0x{code & 0xFF:X}" if 0xDC80 <= code <= 0xDCFF else f"U+{code:04X}"
    name = "CR" if found[0] == "\r" else name
    return f'<span class="unseen" data-char="{name}"></span>'


def _lexer(name: str) -> Lexer | None:
    """Return the lexer for a file name. Look-ups are slow, so most are cached by suffix alone."""
    suffix = PurePosixPath(name).suffix
    return _lexer_for(name if _special_names().match(name) else f"file{suffix}")


@cache
def _special_names() -> re.Pattern[str]:
    globs = (glob for _, _, globs, _ in get_all_lexers(plugins=False) for glob in globs)
    return re.compile("|".join(translate(g) for g in globs if not re.fullmatch(r"\*\.[^.*]+", g)))


@cache
def _lexer_for(name: str) -> Lexer | None:
    kind = find_lexer_class_for_filename(name)
    return kind() if kind else None


@cache
def _css_class(kind: _TokenType) -> str:
    return _CLASSES.get(kind) or (_css_class(kind.parent) if kind.parent else "")


def _time_is_up(number: int, frame: FrameType | None) -> None:
    raise TimeoutError


def serve() -> None:
    """Answer one JSON request a line, until standard input closes."""
    signal.signal(signal.SIGALRM, _time_is_up)
    for request in sys.stdin:
        path, text, seconds = json.loads(request)
        lines = None
        with suppress(Exception):  # Whatever stops a lexer, plain text will do.
            try:
                signal.setitimer(signal.ITIMER_REAL, seconds)
                lines = coloured(path, text)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        print(json.dumps(lines), flush=True)


if __name__ == "__main__":
    serve()
