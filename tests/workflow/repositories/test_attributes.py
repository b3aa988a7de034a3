"""A workspace is what a clone gives, and a round is what a commit makes."""

import hashlib
import shutil

import pytest

from reviews import limits
from reviews.workflow.admin import backup
from reviews.workflow.jobs import clones
from tests.support.harness import paths, result

pytestmark = pytest.mark.slow

LFS = {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"}


def pointer(content):
    ident = hashlib.sha256(content).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{ident}\nsize {len(content)}\n"


def in_store(repo, content):
    ident = hashlib.sha256(content).hexdigest()
    return repo.path / ".git/lfs/objects" / ident[:2] / ident[2:4] / ident


def test_line_ends_follow_the_attributes_both_ways(harness):
    harness.repo.commit({"odd.txt": b"committed\r\nbefore the rule\r\n", "run.bat": "a\n"})
    harness.repo.write({".gitattributes": "*.bat text eol=crlf\n*.txt text eol=lf\n"})
    harness.repo.git("add", ".gitattributes")
    harness.repo.git("commit", "--message", "Rules")
    harness.configure(test_command="grep -q \"$(printf '\\r')\" run.bat")
    round = harness.build("printf 'new\\r\\n' > new.txt").current
    assert (paths(round), round.verdict) == (["new.txt"], "pass")
    harness.merge()
    assert harness.repo.git("cat-file", "-s", "main:new.txt") == "4"


def test_a_filter_is_the_users_own_and_never_runs_the_candidates_copy(harness, tmp_path):
    harness.repo.commit({".gitattributes": "*.txt filter=shout\n", "shout.sh": "tr a-z A-Z\n"})
    harness.repo.git("config", "filter.shout.clean", "sh shout.sh")
    own = f"echo 'touch {tmp_path}/ran' > shout.sh; git config filter.shout.clean 'sh shout.sh'"
    round = harness.build(f"echo hello > a.txt; {own}").current
    with clones.open_clone(harness.project) as clone:
        assert clone.read(round.head, "a.txt") == b"HELLO\n"
    assert not (tmp_path / "ran").exists()


def test_tests_see_an_lfs_file_and_not_its_pointer(harness):
    for content in (b"good", b"bad"):
        in_store(harness.repo, content).parent.mkdir(parents=True)
        in_store(harness.repo, content).write_bytes(content)
    harness.repo.commit(LFS | {"a.bin": pointer(b"good"), "absent.bin": pointer(b"absent")})
    harness.configure(test_command='grep -qx good a.bin && test -z "$(git status --short)"')
    assert harness.submit({"other": ""}, "fine").current.verdict == "pass"
    assert harness.submit({"a.bin": pointer(b"bad")}).current.verdict == "fail"


def test_an_lfs_file_that_was_never_pushed_is_a_fault(harness):
    harness.repo.commit(LFS)
    feature = harness.submit({"a.bin": pointer(b"lost")})
    assert feature.current.verdict == "fail"
    assert "The LFS file of a.bin does not exist" in result(feature, "unit-tests").reason


def test_a_builders_lfs_file_outlives_the_caches_and_lands_as_a_pointer(harness):
    harness.repo.commit(LFS)
    harness.configure(test_command="test ! -e a.bin || grep -qx made a.bin")
    assert harness.build("printf made > a.bin").current.verdict == "pass"
    shutil.rmtree(clones.caches_folder())
    assert harness.merge().state == "merged"
    assert harness.repo.show("a.bin") == pointer(b"made").strip()
    assert in_store(harness.repo, b"made").read_bytes() == b"made"


@pytest.mark.needs("git-lfs")
def test_lfs_files_come_from_a_host_and_go_to_it(harness, host):
    host.lfs_files[hashlib.sha256(b"old").hexdigest()] = b"old"
    harness.repo.commit(LFS | {"old.bin": pointer(b"old")})
    # The candidate's own settings must not say where the credentials go.
    redirect = {".lfsconfig": f"[lfs]\nurl = {host.address}/elsewhere\n"}
    harness.repo.branch("lost", redirect | {"lost.bin": pointer(b"lost")})
    host.move_there()
    assert harness.build("cat old.bin old.bin > new.bin").current.verdict == "pass"
    assert harness.merge().state == "merged"
    assert b"oldold" in host.lfs_files.values()
    lost = harness.submit({}, "lost")
    assert "does not exist" in result(lost, "unit-tests").reason
    assert not any("elsewhere" in path for path in host.paths)


@pytest.mark.needs("git-lfs")
def test_a_checkouts_server_is_asked_whatever_branch_is_checked_out(harness, host):
    host.lfs_files[hashlib.sha256(b"new").hexdigest()] = b"new"
    harness.repo.commit(LFS)
    harness.repo.git("remote", "add", "origin", host.url("hosted.git"))
    harness.repo.write({".lfsconfig": f"[lfs]\nurl = {host.address}/elsewhere\n"})
    harness.configure(test_command="grep -qx new a.bin")
    assert harness.submit({"a.bin": pointer(b"new")}).current.verdict == "pass"
    assert not any("elsewhere" in path for path in host.paths)


def test_a_file_that_was_only_touched_is_not_converted_again(harness, monkeypatch):
    large = b"x" * 100_000
    in_store(harness.repo, large).parent.mkdir(parents=True)
    in_store(harness.repo, large).write_bytes(large)
    rules = LFS[".gitattributes"] + "*.txt filter=code\n"
    harness.repo.commit({".gitattributes": rules, "a.txt": "aGVsbG8K\n", "a.bin": pointer(large)})
    harness.repo.git("config", "filter.code.clean", "base64")
    monkeypatch.setattr(limits, "ROUND_BYTES", 50_000)
    assert paths(harness.build("chmod -R u+w .; touch new").current) == ["new"]


def test_an_lfs_file_that_holds_a_secret_is_left_out(harness):
    harness.repo.commit(LFS)
    harness.configure(variables="API_KEY=kq83hd02mz71xw")
    assert paths(harness.build("echo $API_KEY > a.bin; touch new").current) == ["new"]


def test_a_backup_holds_a_builders_lfs_file(harness, tmp_path):
    harness.repo.commit(LFS)
    harness.build("printf made > a.bin")
    backup.back_up(tmp_path / "backup.zip")
    with backup._reading(tmp_path / "backup.zip") as archive:
        project = harness.project
        backup._unpack_clones(archive, [backup._Copy(project.key.hex, project.name, "main", "")])
    assert harness.merge().state == "merged"
    assert in_store(harness.repo, b"made").read_bytes() == b"made"


def test_a_filter_that_fails_leaves_the_checkout_as_it_was(harness):
    harness.repo.commit({".gitattributes": "z.txt filter=broken\n", "a": "old", "z.txt": "old"})
    harness.submit({"a": "new", "z.txt": "new"})
    for key, value in {"smudge": "false", "clean": "cat", "required": "true"}.items():
        harness.repo.git("config", f"filter.broken.{key}", value)
    assert harness.merge().state != "merged"
    assert harness.repo.git("status", "--short") == ""
    assert (harness.repo.path / "a").read_text() == "old"
