import os

import pytest

from reviews.diffs.editing import follow, without_edits, without_files
from reviews.errors import Problem
from reviews.git.change import Change

BEFORE = {"a.txt": "a\nb\nc\nd\ne\n"}


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({"other.txt": ""}, ("a.txt", range(2, 4), False)),
        ({"a.txt": "new\na\nb\nc\nd\n"}, ("a.txt", range(3, 5), False)),
        ({"a.txt": "a\nb\nnew\nc\nd\ne\n"}, ("a.txt", range(2, 5), True)),
        ({"a.txt": "a\nB\nc\nd\ne\n"}, ("a.txt", range(2, 4), True)),
        ({"a.txt": "a\nd\ne\n"}, ("a.txt", range(2, 3), True)),
        ({"a.txt": "a\n"}, ("a.txt", range(1, 2), True)),
        ({"a.txt": None, "b.txt": BEFORE["a.txt"]}, ("b.txt", range(2, 4), False)),
        ({"a.txt": None}, ("a.txt", None, True)),
    ],
)
def test_lines_are_followed_through_a_change(repo, after, expected):
    found = follow(repo.change(BEFORE, after), "a.txt", range(2, 4))
    assert (found.path, found.lines, found.has_changed) == expected


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        (range(0), range(1, 2), b"a\r\n\xe9\nc\nd"),
        (range(3, 4), range(0), b"A\r\n\xe9\ngone\nc\nd"),
        (range(0), range(4, 5), b"A\r\n\xe9\nc\n"),
    ],
)
def test_one_edit_is_taken_back_byte_for_byte(repo, old, new, left):
    change = repo.change({"a": b"a\r\n\xe9\ngone\nc\n"}, {"a": b"A\r\n\xe9\nc\nd"})
    assert change.clone.read(without_edits(change, change.files[0], old, new), "a") == left


def test_taking_every_file_back_gives_the_base(repo):
    odd = os.fsdecode(b"caf\xe9")
    change = repo.change(
        {**BEFORE, "gone": "1\n", odd: "2\n"},
        {"a.txt": None, "d/b.txt": BEFORE["a.txt"], "gone": None, odd: "3\n", "new": "4\n"},
    )
    assert Change(change.clone, change.base, without_files(change, change.files)).files == ()


def test_a_file_is_not_put_back_over_a_folder_that_took_its_name(repo):
    change = repo.change({"a": "file"}, {"a": None, "a/b": "other"})
    with pytest.raises(Problem, match="also remove a/b"):
        without_files(change, change.files[:1])


def test_a_submodule_s_hunk_goes_back_to_its_old_commit(repo):
    (repo.path / "lib").mkdir()
    commits = []
    for digit in "12":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},lib")
        commits.append(repo.commit({}))
    change = Change(repo.clone(), *commits)
    assert without_edits(change, change.files[0], range(0), range(1, 2)) == change.clone.tree(
        change.base
    )
