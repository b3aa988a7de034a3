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
