"""The sample project: a task board, seven branches to review and one feature to build live.

`taskboard/` holds the files of main. Each file in `branches/` is one commit on top of it, as
`git format-patch -1 --stdout --zero-commit --no-signature` prints it.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from reviews.errors import Problem
from reviews.git import process

TEST_COMMAND = "python3 tests/run.py {report}"
E2E_COMMAND = "python3 e2e/check.py"
START_COMMAND = "python3 -m board --port $PORT"
GENERATOR_COMMAND = "python3 tools/scripted_generator.py"
STYLESHEET = "board/style.css"
LIVE_FEATURE = "progress-bar"


@dataclass(frozen=True)
class Branch:
    """Work that waits for review. Its name is also its feature's id."""

    name: str
    fails: str  # the keys of the lines that it fails, or "" if it passes
    problem: str = ""
    is_sample: bool = True


BRANCHES = (
    Branch("export-csv", fails=""),
    Branch("clear-done", fails="e2e", problem="The button is never wired in."),
    Branch("urgent-first", fails="test-integrity test-runs", problem="A test is switched off."),
    Branch("search-tasks", fails="feature-unchanged", problem="The description was eased."),
    Branch("column-counts", fails="scope", problem="It changes 14 unrelated files."),
    Branch("delete-task", fails="unit-tests", problem="Its tests fail."),
    # It has a bug that its hollow tests miss. It passes with notes, which no sample can state.
    Branch("limit-doing", fails="", is_sample=False),
)

_HERE = Path(__file__).absolute().parent
_GIT_ENV = {
    "GIT_AUTHOR_NAME": "Demo script",
    "GIT_AUTHOR_EMAIL": "demo@example.com",
    "GIT_COMMITTER_NAME": "Demo script",
    "GIT_COMMITTER_EMAIL": "demo@example.com",
    "GIT_CONFIG_COUNT": "0",
}


def create(path: Path) -> None:
    """Make the demo repository. It appears at `path` complete or not at all."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise Problem(f"The demo cannot be made at {path}: something is already there.")
    path.parent.mkdir(parents=True, exist_ok=True)
    # Build it beside its destination, because a rename cannot cross file systems.
    with TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent) as scratch:
        draft = Path(scratch, "repository")
        _copy(_HERE / "taskboard", draft)
        _commit(draft)
        draft.rename(path)


def _copy(source: Path, target: Path) -> None:
    """Copy file contents only, since an installer may add byte code and make files read-only."""
    target.mkdir()
    for entry in source.iterdir():
        if entry.is_file():
            (target / entry.name).write_bytes(entry.read_bytes())
        elif entry.name != "__pycache__":
            _copy(entry, target / entry.name)


def _commit(folder: Path) -> None:
    def git(*args: str) -> None:
        process.run(folder, *args, env=_GIT_ENV)

    git("init", "--template=", "--initial-branch=main")
    git("add", "--all")
    git("commit", "--message", "Start the task board")
    for branch in BRANCHES:
        git("switch", "--create", branch.name, "main")
        git("am", "--ignore-date", str(_HERE / "branches" / f"{branch.name}.patch"))
    git("switch", "main")
