import pytest

from reviews import limits
from reviews.errors import Problem
from reviews.git.clone import Clone
from reviews.git.working_tree import Packed, WorkingTree


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_snapshot_has_the_files_as_they_are_and_touches_nothing(repo):
    head = repo.commit({"a": "1", "staged": "1", "gone": "1", ".gitignore": "*.log\n"})
    repo.write({"staged": "2"})
    repo.git("add", "staged")
    repo.write({"a": "2", "staged": "3", "gone": None, "dir/né w": "1", "x.log": "1"})
    before = everything_in(repo.path)

    packed = WorkingTree.around(repo.path / "dir").snapshot([head])
    assert everything_in(repo.path) == before
    assert WorkingTree(repo.path).snapshot([head]).commit == packed.commit
    packed.add_to(clone := repo.clone())
    files = {path: clone.read(packed.commit, path) for path in clone.files(packed.commit)}
    assert files == {".gitignore": b"*.log\n", "a": b"2", "staged": b"3", "dir/né w": b"1"}


def test_a_clean_checkout_is_its_head_and_a_linked_one_knows_its_repository(repo, tmp_path):
    head = repo.commit({"a": "1"})
    repo.git("worktree", "add", "--quiet", "-b", "side", str(tmp_path / "linked"))
    linked = WorkingTree.around(tmp_path / "linked")
    assert (linked.snapshot([head]).commit, linked.branch, linked.repository) == (
        head,
        "side",
        repo.path,
    )


def test_what_cannot_be_taken_is_refused_with_its_cause(repo, tmp_path, monkeypatch):
    with pytest.raises(Problem, match="has no commit yet"):
        WorkingTree(repo.path).snapshot([])
    head = repo.commit({"a": "1"})
    repo.write({"b": "1"})
    packed = WorkingTree(repo.path).snapshot([head])
    with Clone.create(tmp_path / "empty.git") as clone:
        for broken in (packed, Packed(packed.commit, b"not a pack")):
            with pytest.raises(Problem, match="builds on commits that"):
                broken.add_to(clone)
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 10)
    with pytest.raises(Problem, match="gitignore"):
        WorkingTree(repo.path).snapshot([head])
