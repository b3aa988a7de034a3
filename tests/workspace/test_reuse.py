"""One set-up serves many runs, and no reuse changes what a command sees."""

from dataclasses import replace

import pytest

from reviews.workspace.command_runner import CommandRunner, Request
from reviews.workspace.installation import SetUp

FILES = {"needs.txt": "one", "src/code.txt": "old", "plugins/a.txt": "a", ".gitignore": "out\n"}
SET_UP = "mkdir out && cp needs.txt out/ && ls plugins >out/plugins"
SHOW = "cat out/* src/*"


@pytest.fixture
def set_ups(monkeypatch):
    """The commits on which set-up was really run."""
    commits, run_in = [], SetUp.run_in

    def recording(workspace):
        commits.append(workspace.checkout.commit)
        return run_in(workspace)

    monkeypatch.setattr(SetUp, "run_in", recording)
    return commits


@pytest.fixture
def runner(config, tmp_path):
    def make(target, setup=SET_UP, caches=tmp_path / "caches"):
        return CommandRunner(replace(config(setup=setup), caches=caches, target=target))

    return make


def test_the_runs_on_a_commit_share_one_set_up(repo, runner, set_ups):
    commit = repo.commit(FILES)
    with runner(commit, caches=None) as commands:
        assert all(commands.run(f"{SHOW} # {number}", commit).ok for number in range(3))
    assert set_ups == [commit]


@pytest.mark.parametrize(
    "spoiler",
    ["echo x >>out/needs.txt", "touch out/new", "echo x >src/code.txt", "rm out/plugins"],
)
def test_no_run_sees_what_an_earlier_one_left(repo, runner, spoiler):
    commit = repo.commit(FILES)
    with runner(commit) as commands:
        listing = f"{SHOW}; ls out"
        clean = commands.run(listing, commit).output
        assert commands.run(spoiler, commit).ok
        assert commands.run(f"{listing} # again", commit).output == clean


@pytest.mark.parametrize(
    ("edit", "is_set_up_again"),
    [
        ({"src/code.txt": "new"}, False),
        ({"src/more.txt": "new"}, False),
        ({"needs.txt": "two"}, True),
        ({"plugins/b.txt": "b"}, True),
        ({".npmrc": "new"}, True),
        ({"src/package.json": "{}"}, True),
    ],
    ids=["unread", "new and unread", "read", "in a listed folder", "settings", "manifest"],
)
def test_the_targets_installation_is_used_only_if_set_up_would_do_the_same(
    repo, runner, set_ups, edit, is_set_up_again
):
    target, head = repo.commit(FILES), repo.commit(edit)
    with runner(target) as commands:
        seen = commands.run(SHOW, head).output
    assert (head in set_ups) == is_set_up_again
    with runner(target, caches=None) as commands:
        assert seen == commands.run(SHOW, head).output


def test_a_set_up_that_reads_the_history_is_never_reused(repo, runner, set_ups):
    target, head = repo.commit(FILES), repo.commit({"src/code.txt": "new"})
    with runner(target, setup="git rev-parse HEAD^{commit} >out") as commands:
        assert commands.run("cat out", head).output.strip() == head
    assert head in set_ups


def test_broken_code_is_not_waited_for_once_the_runner_has_reported_a_failure(repo, runner):
    """The summary is in the middle of so much output that it is not kept."""
    flood, commit = "yes | head -c 300000", repo.commit(FILES)
    command = f"{flood}; echo '  3 failing'; {flood}; sleep 600"
    with runner(commit) as commands:
        run = commands.result(Request(command, commit, is_broken=True))
    assert run.error == "The command went on running after it had given its result."


def test_a_pause_after_tests_that_passed_is_waited_for(repo, runner):
    commit = repo.commit(FILES)
    with runner(commit) as commands:
        assert commands.result(Request("echo '  3 passing'; sleep 2", commit, is_broken=True)).ok


@pytest.mark.parametrize(
    "setup", ["cat src/extra >out || touch out", "sh plugins/run.sh", "git ls-files src >out"]
)
def test_a_set_up_that_would_notice_a_new_file_runs_again(repo, runner, setup):
    target = repo.commit({**FILES, "plugins/run.sh": "cat src/extra >out || touch out"})
    head = repo.commit({"src/extra": "extra"})
    with runner(target, setup) as commands:
        assert "extra" in commands.run("cat out", head).output


def test_a_file_that_is_copied_in_stays_when_the_change_edits_its_path(repo, config, tmp_path):
    target, head = repo.commit(FILES), repo.commit({"src/code.txt": "new"})
    (own := tmp_path / "own").write_text("copied")
    copying = config(setup="true", copy_files=(f"src/code.txt={own}",))
    with CommandRunner(replace(copying, caches=tmp_path / "caches", target=target)) as commands:
        assert commands.run("cat src/code.txt", head).output == "copied"
