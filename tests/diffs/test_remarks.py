import os

import pytest

from reviews import limits
from reviews.git.change import Change
from tests.support.diffs import rendered


@pytest.mark.parametrize(
    ("before", "after", "remark"),
    [
        (None, b"", "The file is empty."),
        (b"text\n", b"\x89PNG\0" * 300, "Binary: 5 → 1,500 bytes."),
        (b"\0", None, "Binary: 1 → 0 bytes."),
        (None, b"x" * (limits.DIFF_FILE_BYTES + 1), "Larger than 16 MB, so not shown."),
    ],
    ids=["empty", "binary", "binary deleted", "huge"],
)
def test_a_file_with_no_rows_says_why(diff, before, after, remark):
    shown = diff(before, after)

    assert (shown.file.remark, shown.read()) == (remark, [])


def test_a_plain_rename_says_that_nothing_else_changed(repo):
    (shown,) = rendered(repo.change({"a": "same\n"}, {"a": None, "b": "same\n"}))

    assert (shown.file.remark, shown.read()) == ("The content is unchanged.", [])


def test_modes_links_and_submodules_are_pointed_out(repo):
    base = repo.commit({"run.sh": "same\n", "config": "text\n"})
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / "config").unlink()
    (repo.path / "config").symlink_to("../elsewhere")
    (repo.path / "vendor").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{base},vendor")

    link, script, submodule = rendered(Change(repo.clone(), base, repo.commit({})))

    assert script.file.remark == "Mode changed: file → executable. The content is unchanged."
    assert link.file.remark == "Mode changed: file → symbolic link."
    assert "../elsewhere" in link.html()
    assert submodule.file.remark == "Submodule."
    assert base in submodule.html()


def test_a_file_with_too_many_changed_lines_says_so(diff, monkeypatch):
    monkeypatch.setattr(limits, "DIFF_FILE_LINES", 2)
    assert diff("a\nb\n", "c\nb\nd\n").file.is_too_large


def test_a_name_that_spells_another_s_escape_is_a_file_of_its_own(repo):
    change = repo.change({}, {os.fsdecode(b"caf\xe9"): "1", r"caf\xe9": "2"})
    assert len({shown.file.key for shown in rendered(change)}) == 2


def test_a_nul_in_a_program_changes_one_line(diff):
    file = diff("a\nb\n", "a\n# \0\nb\n", "a.py").file
    assert (file.added, file.removed) == (1, 0)


def test_characters_that_cannot_be_seen_are_named_and_those_that_reorder_are_a_risk(diff):
    shown = diff(None, "a\ufe0f\u2800\u202e\n")
    assert (shown.read()[0][3], shown.file.turns_text) == ("a[U+FE0F][U+2800][U+202E]", True)


def pointer(size):
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{size:064}\nsize {size}\n"


def test_an_lfs_file_is_described_in_place_of_its_pointer(diff):
    shown = diff(pointer(1200), pointer(3400), "photo.png")
    assert shown.file.remark == "This file is stored with Git LFS: 1,200 bytes → 3,400 bytes."
    assert shown.read() == []
    assert shown.file.new_content == ""


def test_text_that_takes_the_place_of_an_lfs_file_is_shown(diff):
    shown = diff(pointer(1200), "text\n")
    assert shown.file.remark.endswith("1,200 bytes → 5 bytes in git itself.")
    assert shown.read()[-1] == ("add", 0, 1, "text")
