"""A fixed script, not a model. It stands in for the generator when there is no API key.

It knows one feature and always makes the same edits. Round 1 has a bug on purpose, so that you
can watch the evaluator catch it, and round 2 fixes it.
"""

import os
import sys
import time
from pathlib import Path

FEATURE = "progress-bar"
LABEL = "This is a fixed script, not a model."
MODULE_FILE = Path("board/progress.py")
NOTES_FILE = Path("harness/sprint-result.md")

FIXED = '''\
"""How much of the board is done."""


def percent(done, total):
    if not total:
        return 0
    # Rounded down, so that 100% always means that nothing is left.
    return 100 * done // total


def progress_bar(store):
    done, total = len(store.in_column("done")), len(store.tasks)
    return f"""
    <label class="progress">
      <progress max="100" value="{percent(done, total)}"></progress>
      {done} of {total} done
    </label>"""
'''
BUGGY = FIXED.replace("    if not total:\n        return 0\n", "")

TESTS = """\
import unittest

from board import pages
from board.progress import percent
from board.store import Store


class ProgressTest(unittest.TestCase):
    def test_the_board_says_how_much_is_done(self):
        store = Store()
        store.add("Water them")
        store.move(store.add("Sow beans").id, "done")
        assert "1 of 2 done" in pages.board(store)
        assert 'value="50"' in pages.board(store)

    def test_nearly_done_is_not_done(self):
        assert percent(999, 1000) == 99

    def test_an_empty_board_has_no_progress(self):
        assert "0 of 0 done" in pages.board(Store())
"""

STYLE = """\
.progress { display: flex; align-items: center; gap: 0.75rem; margin-bottom: 1rem; }
.progress progress { flex: 1; accent-color: var(--accent); }

"""

# File, landmark, and what goes before it. Unlike a patch, these survive other features' merges.
INSERTIONS = [
    ("board/pages.py", "from board.store import", "from board.progress import progress_bar\n"),
    ("board/pages.py", '    <div class="columns">', "    {progress_bar(store)}\n"),
    ("board/style.css", ".columns {", STYLE),
]

BUILT = "Added a progress bar above the columns, with the count beside it, and three unit tests."
REPAIRED = "An empty board divided by zero in `percent`. It now shows 0 of 0 done and an empty bar."
UNCHANGED = (
    "There is nothing to change: the script has made every edit that it knows, and it cannot "
    "read feedback. Set ANTHROPIC_API_KEY to have Claude act on yours."
)


def say(line):
    print(line, flush=True)
    time.sleep(0.35)  # slow enough to watch in the live transcript


def read(path):
    return path.read_text(encoding="utf-8") if path.exists() else ""


def edits(module):
    """The new text of each file that is not yet as it should be."""
    texts = {MODULE_FILE: module, Path("tests/test_progress.py"): TESTS}
    for name, landmark, addition in INSERTIONS:
        path = Path(name)
        text = texts.get(path) or read(path)
        if addition in text:
            continue
        if landmark not in text:
            sys.exit(f"{LABEL} It cannot go on: {name} no longer has {landmark.strip()!r}.")
        texts[path] = text.replace(landmark, addition + landmark, 1)
    return {path: text for path, text in texts.items() if text != read(path)}


def main():
    if os.environ.get("HARNESS_FEATURE") != FEATURE:
        sys.exit(
            f"{LABEL} It only knows how to build {FEATURE}. "
            "Set ANTHROPIC_API_KEY to let Claude build the other features."
        )
    number = int(os.environ.get("HARNESS_ROUND", "1"))
    if not sys.stdin.isatty():
        sys.stdin.buffer.read()  # the task: unused, but its sender should not meet a closed pipe
    say(LABEL)
    say(f"Round {number} of {FEATURE}")

    before = read(MODULE_FILE)
    changes = edits(BUGGY if number == 1 and not before else FIXED)
    notes = UNCHANGED if not changes else REPAIRED if before == BUGGY else BUILT
    for path, text in changes.items():
        say(f"{'Editing' if path.exists() else 'Writing'} {path}")
        path.write_text(text, encoding="utf-8")

    say(notes)
    NOTES_FILE.parent.mkdir(exist_ok=True)
    NOTES_FILE.write_text(f"{LABEL}\n\n{notes}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
