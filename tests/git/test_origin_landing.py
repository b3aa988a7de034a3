import pytest

from reviews.git.origin import Origin
from reviews.git.process import GitError, TargetMoved


@pytest.fixture
def ready(clone):
    """Makes a commit that only the clone has. Gives it, and a function that lands it on main."""

    def prepare(location, files):
        origin = Origin.parse(str(location))
        tree = tip = origin.fetch(clone)["main"]
        for name, content in files.items():
            tree = clone.with_file(tree, name, content)
        commit = clone.commit(tree, [tip], "Merge")
        return commit, lambda: origin.land(clone, "main", tip, commit)

    return prepare


@pytest.fixture
def checkout(repo):
    repo.commit({"app.py": "old\n", "notes.md": "old\n", ".gitignore": ".env\n"})
    return repo


def add_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_the_branch_moves_to_the_commit(repo, location, ready):
    commit, land = ready(location, {"app.py": b"new\n"})

    land()

    assert (repo.tip(), repo.show("app.py")) == (commit, "new")


@pytest.mark.parametrize("moved_to", ["topic", "main~"], ids=["forward", "back"])
def test_a_branch_that_has_moved_stays_where_its_owner_put_it(repo, location, ready, moved_to):
    _, land = ready(location, {"new.py": b"new\n"})
    theirs = repo.tip(moved_to)
    repo.git("--work-tree=.", "reset", "--hard", theirs)

    with pytest.raises(TargetMoved):
        land()

    assert repo.tip() == theirs


def test_history_is_never_rewritten(repo, clone, location):
    origin = Origin.parse(location)
    tip = origin.fetch(clone)["main"]
    sibling = clone.commit(clone.tree(tip), [repo.tip("main~")], "Beside the tip")

    with pytest.raises(GitError, match="not a descendant"):
        origin.land(clone, "main", tip, sibling)

    assert repo.tip() == tip


def test_a_checkout_on_another_branch_is_left_as_it_is(checkout, ready):
    checkout.git("switch", "--create", "mine")
    checkout.write({"app.py": "mine\n"})
    commit, land = ready(checkout.path, {"app.py": b"new\n"})

    land()

    assert checkout.tip() == commit
    assert checkout.git("status", "--short", "--branch") == "## mine\n M app.py"


def test_a_linked_worktree_that_has_the_branch_moves_with_it(checkout, ready, tmp_path):
    linked = tmp_path / "linked"
    checkout.git("switch", "--create", "mine")
    checkout.git("worktree", "add", linked, "main")
    _, land = ready(checkout.path, {"new.py": b"new\n"})

    land()

    assert (linked / "new.py").read_text() == "new\n"
    assert checkout.git("-C", linked, "status", "--short") == ""


def test_uncommitted_edits_elsewhere_are_kept(checkout, ready):
    checkout.write({"notes.md": "mine\n", "staged": "mine\n", "untracked": "mine\n"})
    checkout.git("add", "staged")
    before = checkout.git("status", "--short")
    _, land = ready(checkout.path, {"app.py": b"new\n"})

    land()

    assert (checkout.path / "app.py").read_text() == "new\n"
    assert checkout.git("status", "--short") == before


@pytest.mark.parametrize(
    ("name", "content"),
    [("app.py", b"new\n"), ("app.py", None), ("né w.py", b"new\n"), (".env", b"new\n")],
    ids=["edited", "deleted by the merge", "untracked", "ignored"],
)
def test_an_edit_that_overlaps_blocks_the_merge_until_it_is_moved(checkout, ready, name, content):
    checkout.git("config", "merge.autoStash", "true")
    checkout.write({name: "mine\n"})
    tip = checkout.tip()
    commit, land = ready(checkout.path, {name: content})

    with pytest.raises(GitError, match=f"Uncommitted edits to {name} overlap"):
        land()
    assert (checkout.tip(), (checkout.path / name).read_text()) == (tip, "mine\n")

    checkout.git("stash", "--all")
    land()
    assert checkout.tip() == commit


def test_the_candidates_hooks_do_not_run(checkout, clone):
    checkout.git("switch", "--create", "topic")
    add_script(checkout.path / "hooks/post-merge", "touch hook-ran")
    commit = checkout.commit({})
    checkout.git("switch", "main")
    checkout.git("config", "core.hooksPath", "hooks")
    origin = Origin.parse(str(checkout.path))

    origin.land(clone, "main", origin.fetch(clone)["main"], commit)

    assert (checkout.path / "hooks/post-merge").exists()
    assert not (checkout.path / "hook-ran").exists()


def test_a_habit_of_squashing_does_not_stop_the_branch_from_moving(checkout, ready):
    checkout.git("config", "branch.main.mergeOptions", "--squash")
    commit, land = ready(checkout.path, {"app.py": b"new\n"})

    land()

    assert checkout.tip() == commit


def test_a_branch_is_not_moved_under_a_rebase(checkout, ready):
    tip = checkout.commit({"app.py": "later\n"})
    _, land = ready(checkout.path, {"new.py": b"new\n"})
    checkout.git("-c", "sequence.editor=echo break >", "rebase", "--interactive", "HEAD~")

    with pytest.raises(GitError, match=r"A rebase of .*main is under way"):
        land()

    assert checkout.tip() == tip


def test_a_servers_refusal_is_passed_on_without_the_password(checkout, ready, served):
    checkout.git("config", "core.bare", "true")
    url = served(checkout.path / ".git")
    add_script(checkout.path / ".git/hooks/pre-receive", f"echo {url} is protected; exit 1")
    _, land = ready(url, {"app.py": b"new\n"})

    with pytest.raises(GitError, match=r"(?s)would not move main.*is protected") as raised:
        land()

    assert "hunter2" not in str(raised.value)
