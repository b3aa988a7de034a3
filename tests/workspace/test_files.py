import os

import pytest

from reviews import limits
from reviews.errors import Problem
from reviews.workspace import files


@pytest.fixture
def root(tmp_path):
    """A workspace with links of every kind, and a private file beside it."""
    root = tmp_path / "work"
    (root / "src").mkdir(parents=True)
    (tmp_path / "private").write_text("private")
    links = {"lib": "src", "up": "..", "out": "../private", "loop": "loop", "state": ".git"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    return root


@pytest.mark.parametrize("name", ["src/a/b", "/workspace/src/a/b", "./src/../src/a/b", "lib/a/b"])
def test_a_file_can_be_named_in_any_way_that_stays_inside(root, name):
    files.write(root, name, b"content")

    assert files.read(root, name) == (root / "src/a/b").read_bytes() == b"content"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("../private", "outside the workspace"),
        ("../work-too/new", "outside the workspace"),
        ("{}/private", "outside the workspace"),
        ("/workspace/../private", "outside the workspace"),
        ("out", "outside the workspace"),
        ("up/private", "outside the workspace"),
        ("loop/../out", "outside the workspace"),
        ("loop/../loop/../up/private", "outside the workspace"),
        (".git/config", r"inside \.git"),
        ("state/config", r"inside \.git"),
        ("a\0b", "NUL"),
    ],
)
def test_nothing_outside_can_be_read_or_written(root, name, message):
    name = name.format(root.parent)

    with pytest.raises(Problem, match=message):
        files.read(root, name)
    with pytest.raises(Problem, match=message):
        files.write(root, name, b"changed")

    assert (root.parent / "private").read_text() == "private"


@pytest.mark.parametrize("name", ["src", "pipe"])
def test_what_is_not_a_file_is_refused(root, name):
    os.mkfifo(root / "pipe")

    with pytest.raises(Problem, match=f"There is no file {name}"):
        files.read(root, name)
    with pytest.raises(Problem, match="is not a file"):
        files.write(root, name, b"")


def test_a_huge_file_is_not_read(root):
    files.write(root, "huge", bytes(limits.SOURCE_FILE_BYTES + 1))

    with pytest.raises(Problem, match="larger than 2 MB"):
        files.read(root, "huge")
