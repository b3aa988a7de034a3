import pytest

from reviews.errors import Problem


def test_variables_are_stated_or_borrowed_and_a_borrowed_one_is_masked(opened, monkeypatch):
    monkeypatch.setenv("TOKEN", "made-up-token")
    heard, workspace = [], opened(variables=("URL=d?a=b c", "TOKEN"))

    outcome = workspace.run('echo "$URL" $TOKEN ${#TOKEN}', listener=heard.append)

    assert outcome.output == "".join(heard) == "d?a=b c [TOKEN] 13\n"


@pytest.mark.parametrize("variable", ["TMPDIR=/var/tmp", "PATH=/workspace/bin"])
def test_a_project_can_set_the_variables_that_the_harness_sets(opened, variable):
    outcome = opened(variables=(variable,)).run("echo TMPDIR=$TMPDIR PATH=$PATH; exit 1")

    assert outcome.summary == "exited with 1"
    assert variable in outcome.output.split()


def test_files_are_copied_in_from_the_checkout_or_from_elsewhere(repo, opened, home):
    repo.write({".env": "local\n"})
    (home / "ci.key").write_text("key\n")

    workspace = opened({".gitignore": ".env"}, copy_files=(".env", "keys/a.key = ~/ci.key"))

    assert workspace.run("cat .env keys/a.key; echo changed >.env").output == "local\nkey\n"
    assert (repo.path / ".env").read_text() == "local\n"


def test_a_file_is_not_copied_through_a_link_that_the_candidate_made(repo, opened, home):
    (home / "ci.env").write_text("secret\n")
    (repo.path / ".env").symlink_to(home / "elsewhere")

    with pytest.raises(Problem, match="outside the workspace"):
        opened(copy_files=(".env=~/ci.env",))

    assert not (home / "elsewhere").exists()


@pytest.mark.parametrize(("suffix", "writable"), [("", False), (":ro", False), (":rw", True)])
def test_a_mount_is_read_only_unless_it_says_otherwise(opened, home, suffix, writable):
    folder = home / "fixtures"
    folder.mkdir()
    (folder / "a").write_text("data\n")

    outcome = opened(mounts=(f"~/fixtures{suffix}",)).run(f"cat {folder}/a; touch {folder}/b")

    assert outcome.output.startswith("data\n")
    assert (folder / "b").exists() is writable


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"variables": ("NOT_SET_ANYWHERE",)}, "needs NOT_SET_ANYWHERE, which is not set"),
        ({"copy_files": (".env",)}, r"\.env is one of the files to copy in, but it does not exist"),
        ({"mounts": ("~/missing",)}, "mounts .*missing, but there is no such folder"),
        ({"mounts": (".",)}, "mounts .*full path"),
    ],
)
def test_something_that_the_project_names_wrongly_is_pointed_out(opened, recipe, message):
    with pytest.raises(Problem, match=message):
        opened(**recipe).run("true")


@pytest.mark.parametrize("by_agent", [False, True])
def test_a_report_is_written_outside_the_work_and_never_left_from_before(opened, by_agent):
    command = "test ! -e {report} && echo xml >{report}"
    workspace = opened(test=command)

    assert [workspace.run(command, by_agent=by_agent).ok for _ in range(2)] == [True, True]
    assert (workspace.folders.temp / "report").read_text() == "xml\n"


def test_an_agent_can_write_the_word_report_in_braces(opened):
    assert opened().run("echo 'f\"{report}\"'", by_agent=True).output == 'f"{report}"\n'
