import json
import os
import shutil
import subprocess

import pytest
from pathspec import GitIgnoreSpec

from reviews import demo
from reviews.errors import Problem
from tests.support.repo import Repo

PLAN = "feature_list.json"
NAMES = [branch.name for branch in demo.BRANCHES]
NOT_A_MODEL = "a fixed script, not a model"


@pytest.fixture
def board(tmp_path):
    demo.create(tmp_path / "board")
    return Repo(tmp_path / "board")


def run(board, command, **env):
    return subprocess.run(
        ["sh", "-c", command.replace("{report}", "")],
        cwd=board.path,
        # Byte code is matched by size and second, so it can outlive a quick edit.
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | env,
        input="The task",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=60,
    )


def generate(board, number, feature=demo.LIVE_FEATURE):
    return run(board, demo.GENERATOR_COMMAND, HARNESS_FEATURE=feature, HARNESS_ROUND=str(number))


def build_round(board, number):
    """Commit what the script leaves, and return its notes."""
    done = generate(board, number)
    assert done.returncode == 0, done.stdout
    assert NOT_A_MODEL in done.stdout
    board.commit({})
    notes = (board.path / "harness/sprint-result.md").read_text()
    assert NOT_A_MODEL in notes
    return notes


def features(board, rev="main"):
    return {feature["id"]: feature for feature in json.loads(board.show(PLAN, rev))["features"]}


def changed(board, *options):
    return board.git("diff", "--name-only", "--no-renames", *options, "main", "HEAD").split()


def out_of_scope(board, name):
    named = GitIgnoreSpec.from_lines(features(board)[name]["files"])
    new_tests = [path for path in changed(board, "--diff-filter=A") if path.startswith("tests/")]
    return {path for path in changed(board) if not named.match_file(path)} - {PLAN, *new_tests}


def failed_lines(board, name):
    """The five lines for HEAD, worked out without the evaluator that the demo shows off."""
    edits = board.git("diff", "--diff-filter=a", "main", "HEAD", "--", "tests", "e2e").splitlines()
    weakened = any("skip" in line or (line[:1] == "-" and line[:3] != "---") for line in edits)
    plan = features(board, "HEAD")
    plan[name]["passes"] = features(board)[name]["passes"]
    failed = {
        "unit-tests": run(board, demo.TEST_COMMAND).returncode,
        "e2e": run(board, demo.E2E_COMMAND).returncode,
        "test-integrity": weakened,
        "feature-unchanged": plan != features(board),
        "scope": out_of_scope(board, name),
    }
    return [key for key, failure in failed.items() if failure]


def test_main_is_checked_out_and_passes(board):
    assert board.git("branch", "--show-current") == "main"
    assert board.git("status", "--porcelain", "--ignored") == ""
    assert failed_lines(board, demo.LIVE_FEATURE) == []


def test_each_open_feature_has_a_branch_or_is_built_live(board):
    plan = features(board)
    assert len(plan) == 9
    assert [name for name in plan if not plan[name]["passes"]] == [*NAMES, demo.LIVE_FEATURE]


@pytest.mark.parametrize("branch", demo.BRANCHES, ids=NAMES)
def test_a_branch_fails_its_one_line_and_no_other(board, branch):
    board.git("switch", branch.name)
    assert board.git("log", "--format=%an, %cn", "main..") == "Demo script, Demo script"
    assert failed_lines(board, branch.name) == branch.fails.split()[:1]


def test_the_end_to_end_check_names_the_dead_button(board):
    board.git("switch", "clear-done")
    last_line = run(board, demo.E2E_COMMAND).stdout.splitlines()[-1]
    assert 'the "Clear done" button (POST /done/clear) leads nowhere: 404' in last_line


def test_the_end_to_end_check_names_a_dead_link(board):
    pages = board.show("board/pages.py").replace("<footer>", '<footer><a href="/help">Help</a>')
    board.write({"board/pages.py": pages.encode()})
    done = run(board, demo.E2E_COMMAND)
    assert done.returncode == 1
    assert 'the "Help" link (GET /help) leads nowhere' in done.stdout


def test_the_skipped_test_hides_a_real_fault(board):
    board.git("switch", "urgent-first")
    board.git("restore", "--source=main", "tests")
    assert "FAIL: test_a_column_keeps_the_order" in run(board, demo.TEST_COMMAND).stdout


def test_the_sprawling_branch_touches_fourteen_unrelated_files(board):
    board.git("switch", "column-counts")
    unrelated = out_of_scope(board, "column-counts")
    assert len(unrelated) == 14
    assert not any(path.startswith(("tests/", "e2e/")) for path in unrelated)


def test_the_script_fails_then_passes_then_rests(board):
    board.git("switch", "--create", "live")
    build_round(board, 1)
    assert failed_lines(board, demo.LIVE_FEATURE) == ["unit-tests"]
    assert "ZeroDivisionError" in run(board, demo.TEST_COMMAND).stdout

    assert "divided by zero" in build_round(board, 2)
    assert failed_lines(board, demo.LIVE_FEATURE) == []

    assert "nothing to change" in build_round(board, 3)
    assert board.tip("HEAD^{tree}") == board.tip("HEAD~^{tree}")


def test_the_script_works_after_other_merges(board):
    for branch in demo.BRANCHES:
        # These two would break main's own commands, whatever the script did.
        if branch.fails not in ("unit-tests", "e2e"):
            board.git("merge", "--no-edit", branch.name)
    board.git("switch", "--create", "live")
    build_round(board, 1)
    assert failed_lines(board, demo.LIVE_FEATURE) == ["unit-tests"]
    build_round(board, 2)
    assert failed_lines(board, demo.LIVE_FEATURE) == []


@pytest.mark.parametrize("names", [NAMES, NAMES[::-1]], ids=["forwards", "backwards"])
def test_all_the_work_merges_without_a_conflict(board, names):
    board.git("switch", "--create", "live")
    build_round(board, 2)
    for name in names:
        board.git("merge", "--no-edit", name)


def test_the_script_builds_on_all_the_branches(board):
    for name in NAMES:
        board.git("merge", "--no-edit", name)
    build_round(board, 2)
    assert run(board, "python3 -m unittest discover -s tests -p test_progress.py").returncode == 0


def test_the_script_refuses_other_features(board):
    done = generate(board, 1, feature="export-csv")
    assert done.returncode == 1
    assert f"only knows how to build {demo.LIVE_FEATURE}" in done.stdout
    assert "ANTHROPIC_API_KEY" in done.stdout
    assert board.git("status", "--porcelain", "--ignored") == ""


def test_the_users_git_configuration_changes_nothing(board, tmp_path, monkeypatch):
    home = tmp_path / "home"
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("*.css\n")
    (home / ".config/git/attributes").write_text("* text eol=crlf\n")
    (home / ".gitconfig").write_text("[commit]\ngpgSign = true\n[init]\ndefaultBranch = trunk\n")
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.delenv("XDG_CONFIG_HOME", raising=False)
        patch.setenv("GIT_AUTHOR_NAME", "Someone else")
        demo.create(tmp_path / "other")
    other = Repo(tmp_path / "other")
    for name in ("main", *NAMES):
        assert other.tip(f"{name}^{{tree}}") == board.tip(f"{name}^{{tree}}")
    assert other.git("log", "--format=%an") == "Demo script"
    assert b"\r" not in (other.path / "board/pages.py").read_bytes()


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A copy of the package's files that a test may spoil."""
    copy = shutil.copytree(demo._HERE, tmp_path / "installed")
    monkeypatch.setattr(demo, "_HERE", copy)
    return copy


def test_byte_code_is_left_behind(installed, tmp_path):
    cache = installed / "taskboard/board/__pycache__"
    cache.mkdir(exist_ok=True)
    (cache / "store.pyc").touch()
    demo.create(tmp_path / "board")
    assert not list((tmp_path / "board").rglob("__pycache__"))


def test_a_failure_half_way_leaves_nothing(installed, tmp_path):
    (installed / f"branches/{NAMES[-1]}.patch").write_text("Not a patch")
    with pytest.raises(Problem):
        demo.create(tmp_path / "data/board")
    assert not list((tmp_path / "data").iterdir())


def test_an_existing_folder_is_not_overwritten(board):
    tip = board.commit({"mine.txt": "Keep this"})
    with pytest.raises(Problem, match="already there"):
        demo.create(board.path)
    assert board.tip() == tip
