import pytest

from tests.support.harness import result
from tests.support.repo import Repo


@pytest.fixture
def library(harness, tmp_path):
    """A repository beside the project's, which is the submodule `lib` of that."""
    library = Repo(tmp_path / "library")
    (harness.repo.path / "lib").mkdir()
    harness.repo.commit({".gitmodules": declared("../library")})
    point_at(harness.repo, library.commit({"value": "one"}))
    return library


def declared(url):
    return f'[submodule "lib"]\npath = lib\nurl = {url}\n'


def point_at(repo, commit):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},lib")
    repo.git("commit", "--message", "Move lib")


def submit_pointer(harness, commit, files=None):
    harness.repo.git("switch", "--create", "greet")
    point_at(harness.repo, commit)
    return harness.submit(files or {})


def test_tests_see_the_commit_that_the_change_points_at(harness, library):
    harness.configure(test_command="grep -qx two lib/value")
    assert submit_pointer(harness, library.commit({"value": "two"})).current.verdict == "pass"


def test_a_builder_has_the_submodule_and_leaves_its_pointer_alone(harness, library):
    harness.build("cp lib/value copied")
    harness.merge()
    assert harness.repo.show("copied") == "one"
    assert harness.repo.tip("main:lib") == library.tip()


def test_a_commit_that_cannot_be_fetched_is_a_fault(harness, library):
    feature = submit_pointer(harness, "1234567890" * 4)
    assert feature.current.verdict == "fail"
    assert "The submodule lib points at 1234567890" in result(feature, "unit-tests").reason


def test_a_candidate_cannot_name_another_of_the_users_repositories(harness, library, tmp_path):
    private = Repo(tmp_path / "private").commit({"value": "a private matter"})
    harness.configure(test_command="cat lib/value")
    feature = submit_pointer(harness, private, {".gitmodules": declared("../private")})
    assert feature.current.verdict == "incomplete"
    assert "which the target does not" in result(feature, "unit-tests").reason


def test_an_unchanged_submodule_that_is_out_of_reach_stays_empty(harness, library):
    library.path.rename(library.path.with_name("gone"))
    harness.configure(test_command='test -z "$(ls lib)"')
    assert harness.submit({"a": ""}).current.verdict == "pass"


def test_a_builder_can_replace_a_submodule_by_files(harness, library):
    harness.build("git rm -qf lib; mkdir -p lib; echo own > lib/vendored")
    assert harness.merge().state == "merged"
    assert harness.repo.show("lib/vendored") == "own"


def test_a_branch_is_not_blamed_for_a_submodule_that_the_target_has_since_removed(harness, library):
    harness.repo.branch("greet", {"a": ""})
    harness.repo.git("rm", "--quiet", "--force", "lib")
    harness.repo.git("commit", "--message", "Remove lib")
    harness.configure(test_command="grep -qx one lib/value")
    assert harness.submit({"b": ""}).current.verdict == "pass"
