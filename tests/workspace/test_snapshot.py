from dataclasses import replace

import pytest

from reviews.git.change import Change
from reviews.workspace.opening import open_workspace


def changes(workspace):
    """What a round made of this workspace would hold."""
    checkout = workspace.checkout
    files = Change(checkout.clone, checkout.commit, checkout.snapshot()).files
    return {file.path: file.action for file in files}


def after(workspace, command):
    outcome = workspace.run(command)
    assert outcome.ok, outcome.output
    return changes(workspace)


def test_gitattributes_apply_to_the_workspace_and_make_no_change_by_themselves(repo, opened):
    files = {"hidden": b"a\n", "dos": b"a\r\n"}
    repo.write({".git/info/attributes": "* -text\n"})  # So they are committed as they are.
    workspace = opened({".gitattributes": "* text eol=crlf\nhidden export-ignore\n", **files})

    assert [(workspace.folders.work / name).read_bytes() for name in files] == [b"a\r\n"] * 2
    assert changes(workspace) == {}


def test_the_workspace_is_a_repository_that_shares_nothing_with_the_clone(opened):
    workspace = opened({"a": "1"})

    outcome = workspace.run("git status --short; git log --format=%s; find .git -type f -links +1")

    assert outcome.output == "Change\n"


def test_all_work_is_taken_whether_committed_or_not(opened):
    workspace = opened({"edited": "1", "gone": "2", "script": "3", ".gitignore": "*.log"})

    assert after(
        workspace,
        "echo new >edited; git commit -qam Work; rm gone; chmod +x script; ln -s edited link; "
        "mkdir a; echo new >'a/né w'; echo noise >run.log; mkfifo pipe",
    ) == {
        "edited": "modified",
        "gone": "deleted",
        "script": "modified",
        "link": "added",
        "a/né w": "added",
    }


def test_a_file_can_become_a_folder_and_a_folder_a_file(opened):
    workspace = opened({"a": "1", "b/c": "2"})

    assert after(workspace, "rm -r a b; mkdir a; echo x >a/d; echo y >b") == {
        "a": "deleted",
        "a/d": "added",
        "b": "added",
        "b/c": "deleted",
    }


def test_a_link_in_place_of_a_folder_brings_in_nothing_from_outside(opened, home):
    (home / "key").write_text("private")
    workspace = opened({"docs/key": "public"})

    assert after(workspace, f"rm -r docs; ln -s {home} docs") == {
        "docs": "added",
        "docs/key": "deleted",
    }


def test_set_ups_output_stays_out_but_its_edit_to_a_lock_file_stays_in(opened):
    setup = "mkdir -p env/lib; echo 1 >env/lib/a; echo 2 >src/built.py; echo 3 >deps.lock"
    workspace = opened({"deps.lock": "0", "src/app.py": "0"}, setup=setup)
    workspace.set_up()

    assert after(workspace, "echo 4 >env/later; echo 5 >src/new.py") == {
        "deps.lock": "modified",
        "src/new.py": "added",
    }


def test_set_ups_output_stays_out_when_gitignore_is_rewritten(opened):
    workspace = opened({".gitignore": "env/\n*.db"}, setup="mkdir env; touch env/a test.db")
    workspace.set_up()

    assert after(workspace, "echo dist/ >.gitignore") == {".gitignore": "modified"}


def test_running_set_up_again_drops_no_work(opened):
    workspace = opened(setup="touch new/built")
    workspace.run("mkdir new; echo 1 >new/before.py")
    assert workspace.set_up().ok

    assert set(after(workspace, "echo 2 >new/after.py")) == {"new/before.py", "new/after.py"}


def test_copied_files_agent_files_and_litter_stay_out(opened, home):
    (home / "secret").write_text("secret")
    workspace = opened({"config": "public"}, copy_files=("./.env=~/secret", "config=~/secret"))

    assert after(
        workspace,
        "mkdir harness __pycache__; touch harness/sprint-result.md harness/qa-feedback.md "
        "harness/runner.py __pycache__/a.pyc; git add --force .; git commit -qm All",
    ) == {"harness/runner.py": "added"}


def test_the_workers_own_ignore_rules_drop_no_work(opened, home):
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("*.sql\n")

    assert after(opened(), "touch schema.sql") == {"schema.sql": "added"}


@pytest.mark.parametrize(
    "meddling",
    [
        "rm -rf .git",
        "echo '[broken' >.git/config",
        "echo new >.git/info/exclude; git update-index --assume-unchanged a",
    ],
)
def test_the_workspaces_own_git_folder_has_no_say(opened, meddling):
    workspace = opened({"a": "1"})

    assert after(workspace, f"{meddling}; echo 2 >a; touch new") == {
        "a": "modified",
        "new": "added",
    }


def test_a_repository_left_by_a_scaffolding_tool_is_taken_as_files(opened):
    assert after(opened(), "git init -q web; git init -q web/ui; touch web/ui/a.js") == {
        "web/ui/a.js": "added"
    }


def test_an_undeclared_submodule_is_kept_as_the_commit_has_it(repo, config):
    commit = repo.commit({})
    (repo.path / "vendor").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},vendor")
    commit = repo.commit({})

    with open_workspace(replace(config(), target=commit), commit) as workspace:
        assert changes(workspace) == {}


def test_nothing_is_left_afterwards(repo, config):
    project = config()

    with open_workspace(project, repo.commit({})) as workspace:
        assert workspace.run("mkdir -p ~/cache/a; chmod -R a-w ~/cache").ok

    assert list(project.scratch.iterdir()) == []
