"""Landing respects the repository's owner, and a round stores nothing twice."""

import os
import shutil
import subprocess

import pytest

from reviews import limits
from reviews.errors import Problem
from reviews.models import Blob
from reviews.workflow.jobs import clones
from reviews.workflow.merging import revert
from tests.support.repo import Repo


def test_a_bare_repositorys_hook_can_refuse(harness, tmp_path):
    harness.submit({"a": ""})
    harness.repo.git("clone", "--quiet", "--bare", ".", bare := tmp_path / "bare.git")
    (hook := bare / "hooks/pre-receive").write_text("#!/bin/sh\necho main is frozen; exit 1\n")
    hook.chmod(0o755)
    harness.configure(repository=str(bare))
    assert "main is frozen" in harness.merge().reason
    hook.unlink()
    assert harness.merge().state == "merged"


@pytest.mark.needs("ssh-keygen")
def test_commits_are_signed_where_git_signs_or_the_merge_stops(harness, tmp_path):
    start, key = harness.repo.tip(), tmp_path / "key"
    for setting in (("commit.gpgsign", "true"), ("gpg.format", "ssh"), ("user.signingkey", key)):
        harness.repo.git("config", *setting)
    harness.build("touch a")
    assert "could not sign this one" in harness.merge().reason
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    feature = harness.merge()
    revert.request(feature, 1, harness.user, "It is wrong")
    harness.work()
    made = harness.repo.git("rev-list", f"{start}..main").split()
    assert [("gpgsig" in harness.repo.git("cat-file", "commit", c)) for c in made] == [True] * 3


def test_a_target_that_shares_no_history_with_the_round_is_refused(harness):
    harness.submit({"a": ""})
    shutil.rmtree(harness.repo.path)
    Repo(harness.repo.path)
    assert "no longer shares any history" in harness.merge().reason
    assert not (harness.repo.path / "a").exists()


def test_a_round_stores_only_what_earlier_ones_lack_and_still_opens_anywhere(harness, tmp_path):
    video = os.urandom(100_000)
    harness.submit({"video": video})
    harness.repo.git("branch", "-D", "greet")  # The second round shares no commit with the first.
    round = harness.submit({"video": video, "a": ""}).current
    assert len(Blob.read(round.bundle_key)) < 1_000
    harness.repo.git("branch", "-D", "greet")
    harness.repo.git("clone", "--quiet", "--no-local", ".", other := tmp_path / "other")
    (bundle := tmp_path / "round.bundle").write_bytes(round.whole_bundle())
    Repo(other).git("bundle", "unbundle", bundle)
    assert Repo(other).git("cat-file", "-s", f"{round.head}:video") == "100000"
    shutil.rmtree(clones.caches_folder())
    assert harness.merge().state == "merged"
    assert (harness.repo.path / "video").read_bytes() == video


def test_an_oversized_round_is_refused(harness, monkeypatch):
    monkeypatch.setattr(limits, "ROUND_BYTES", 10_000)
    with pytest.raises(Problem, match="The change is larger than"):
        harness.submit({"video": os.urandom(20_000)})
