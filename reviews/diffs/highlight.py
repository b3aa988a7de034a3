"""Highlighting with a deadline. A size limit is not enough: a small file can stall Pygments."""

import atexit
import json
import subprocess
import sys
from contextlib import suppress
from threading import Lock

from reviews import limits
from reviews.diffs import lexing


class _Lexer:
    """The lexing process, started on first use and again if it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._lock = Lock()
        atexit.register(self._stop)

    def ask(self, path: str, text: str, seconds: float) -> list[str] | None:
        with self._lock:
            process = self._process = self._process or _start()
            assert process.stdin
            assert process.stdout
            try:
                request = json.dumps([path, text, seconds])
                print(request, file=process.stdin, flush=True)
                lines: list[str] | None = json.loads(process.stdout.readline())
            except (OSError, ValueError):
                self._stop()
                return None
            return lines

    def _stop(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()
            self._process = None


def _start() -> subprocess.Popen[str]:
    # -P keeps the folders that hold the script and the user's files off the import path.
    return subprocess.Popen(
        [sys.executable, "-P", lexing.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


_lexer = _Lexer()


def highlight(path: str, lines: list[str], share: float = 1) -> list[str]:
    """Return HTML for each line: coloured if that can be done in time, and otherwise plain.

    The lines must start at the top of the file. `share` is the fraction of the file's time limit
    that they may use.
    """
    if not lines:
        return []
    text = "\n".join(lines)
    if len(text) > limits.HIGHLIGHT_CHARS:
        return lexing.plain(text)
    return _lexer.ask(path, text, limits.HIGHLIGHT_SECONDS * share) or lexing.plain(text)
