from dataclasses import replace

import pytest

from reviews.workspace.opening import open_workspace


@pytest.fixture
def cached(config, tmp_path):
    """Sets a commit up, and gives the name of each commit whose set-up wrote to its cache."""

    def set_up(target, commit):
        project = config(setup="cat name >>~/cache && cat ~/cache")
        project = replace(project, caches=tmp_path / "caches", target=target)
        with open_workspace(project, commit) as workspace:
            return workspace.set_up().output.split()

    return set_up


def test_a_candidate_gets_the_targets_cache_and_never_another_candidates(repo, cached):
    target, first, second = (repo.commit({"name": f"{n}\n"}) for n in ("target", "first", "second"))

    assert cached(target, first) == ["target", "first"]
    assert cached(target, second) == ["target", "second"]


def test_the_cache_is_warmed_again_only_when_the_targets_dependencies_change(
    repo, cached, tmp_path
):
    old = repo.commit({"name": "old\n"})
    edited = repo.commit({"name": "edited\n"})
    upgraded = repo.commit({"name": "upgraded\n", "requirements.txt": "flask"})
    cached(old, old)

    assert cached(edited, edited) == ["old", "edited"]
    assert cached(upgraded, upgraded) == ["upgraded", "upgraded"]
    assert len(list((tmp_path / "caches").iterdir())) == 1


def test_a_target_whose_set_up_fails_leaves_no_cache_and_blocks_no_repair(repo, cached):
    broken, repaired = repo.commit({}), repo.commit({"name": "repaired\n"})

    assert cached(broken, repaired) == ["repaired"]
    assert cached(repaired, repaired) == ["repaired", "repaired"]
