import pytest

from reviews.git.origin import Origin
from reviews.git.process import GitError


@pytest.mark.parametrize(
    "url",
    [
        "https://git.invalid/a.git",
        "ssh://git@git.invalid:22/a",
        "git@git.invalid:a/b.git",
        "work:a",
    ],
)
def test_a_url_is_kept_as_typed(url):
    origin = Origin.parse(f" {url}\n")

    assert (origin.location, origin.path) == (url, None)


@pytest.mark.parametrize("typed", ["my app", "./my app/", "~/my app", "file://{}/my%20app"])
def test_a_path_becomes_absolute(typed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))

    assert Origin.parse(typed.format(tmp_path)).path == tmp_path / "my app"


def test_fetching_brings_every_branch(repo, clone, location):
    origin = Origin.parse(location)

    tips = origin.fetch(clone)

    assert tips == {"main": repo.tip(), "topic": repo.tip("topic")}
    assert clone.read(tips["topic"], "app.py") == b"three\n"
    assert origin.default_branch(clone, tips) == "main"


def test_lending_makes_any_revision_readable(repo, clone, location):
    repo.git("tag", "--annotate", "--message=First", "v1", "main~")

    commits = Origin.parse(location).lend(clone, "v1", "topic~", repo.tip("topic")[:10])

    assert [clone.read(commit, "app.py") for commit in commits] == [b"one\n", b"two\n", b"three\n"]


@pytest.mark.parametrize("name", ["nothing", "--all"])
def test_lending_names_a_revision_that_is_missing(repo, clone, name):
    repo.commit({})

    with pytest.raises(GitError, match=f"has no branch or commit “{name}”"):
        Origin.parse(str(repo.path)).lend(clone, name)


@pytest.mark.parametrize("read", [Origin.fetch, lambda origin, to: origin.lend(to, "HEAD")])
def test_a_shallow_checkout_can_be_read(repo, clone, tmp_path, read):
    for message in ("One", "Two", "Three"):
        repo.commit({}, message)
    repo.git("clone", "--quiet", "--depth=2", repo.path.as_uri(), tmp_path / "shallow")

    read(Origin.parse(str(tmp_path / "shallow")), clone)

    assert clone.git("log", "--format=%s", repo.tip()).text == "Three\nTwo"


def test_a_later_fetch_follows_rewritten_and_deleted_branches(repo, clone):
    first = repo.commit({"a": "1"})
    repo.commit({"a": "2"})
    repo.git("branch", "topic")
    origin = Origin.parse(str(repo.path))
    origin.fetch(clone)
    repo.git("reset", "--hard", first)
    repo.git("branch", "--move", "topic", "topic/moved")

    assert origin.fetch(clone) == {"main": first, "topic/moved": repo.tip("topic/moved")}


def test_a_checkout_also_offers_the_branches_of_its_remotes(repo, clone):
    tip = repo.commit({})
    repo.git("update-ref", "refs/remotes/origin/theirs", tip)
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/theirs")

    assert Origin.parse(str(repo.path)).fetch(clone) == {"main": tip, "origin/theirs": tip}


def test_head_names_the_default_branch_of_a_server_but_not_of_a_checkout(repo, clone, served):
    repo.commit({})
    repo.git("switch", "--create", "topic")
    local, remote = Origin.parse(str(repo.path)), Origin.parse(served(repo.path))

    assert local.default_branch(clone, local.fetch(clone)) == "main"
    assert remote.default_branch(clone, remote.fetch(clone)) == "topic"


def test_the_clone_shares_no_file_with_the_users_repository(repo, clone):
    repo.commit({"app.py": "one\n"})

    Origin.parse(str(repo.path)).fetch(clone)

    files = [path for path in (clone.path / "objects").rglob("*") if path.is_file()]
    assert {path.stat().st_nlink for path in files} == {1}
    assert not (clone.path / "objects/info/alternates").exists()


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("missing", "There is no folder"),
        ("plain", "plain is not a git repository.$"),
        ("repo/src", "not a git repository, but a folder inside .*repo.$"),
    ],
)
def test_what_cannot_be_a_project_is_refused_with_the_cause(repo, clone, tmp_path, folder, message):
    (tmp_path / "plain").mkdir()
    (repo.path / "src").mkdir()

    with pytest.raises(GitError, match=message):
        Origin.parse(str(tmp_path / folder)).fetch(clone)


def test_a_missing_branch_is_named_with_those_that_exist():
    with pytest.raises(GitError, match=r"has no branch “mian”\. It has main, topic"):
        Origin("/app").tip({"main": "1", "topic": "2"}, "mian")


def test_a_failed_fetch_does_not_show_the_password(clone, served, tmp_path):
    origin = Origin.parse(served(tmp_path / "missing"))

    with pytest.raises(GitError, match=r"Could not read .* https://git\.invalid/app") as raised:
        origin.fetch(clone)

    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("credentials", ["token", "ada:p@ss", "ada:p%2Fss"])
def test_a_url_is_shown_without_its_credentials(credentials):
    assert str(Origin.parse(f"https://{credentials}@git.invalid/a")) == "https://git.invalid/a"


def test_uncommitted_edits_are_listed_without_touching_the_index(repo):
    repo.commit({"edited": "1", "moved": "2", "same": "3", ".gitignore": ".env"})
    repo.git("mv", "moved", "né e")
    repo.write({"edited": "4", "new": "5", ".env": "6", "same": "3"})
    index = (repo.path / ".git/index").read_bytes()

    assert set(Origin.parse(str(repo.path)).uncommitted()) == {"edited", "moved", "né e", "new"}
    assert (repo.path / ".git/index").read_bytes() == index
