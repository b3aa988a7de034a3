import os

from reviews.git.change import Action


def test_lists_each_kind_of_change(repo):
    moved = "a line that stays the same\n" * 5
    change = repo.change(
        {"edited": "1\n", "gone": "bye\n", "old name": moved},
        {"edited": "2\n", "gone": None, "old name": None, "new name": moved, "fresh": "hi\n"},
    )

    assert {(f.action, f.old_path, f.path) for f in change.files} == {
        (Action.MODIFIED, "edited", "edited"),
        (Action.DELETED, "gone", "gone"),
        (Action.RENAMED, "old name", "new name"),
        (Action.ADDED, "fresh", "fresh"),
    }


def test_a_name_that_is_not_utf8_is_shown_escaped_and_can_be_read(repo):
    change = repo.change({}, {os.fsdecode(b"caf\xe9\n.txt"): "content\n"})

    (file,) = change.files
    assert file.path == "caf\\xe9\n.txt"
    assert change.clone.content(file.new) == b"content\n"


def test_gitattributes_cannot_hide_a_change(repo):
    change = repo.change({"app.py": "safe\n"}, {".gitattributes": "* -diff\n", "app.py": "evil\n"})

    assert b"+evil" in change.patch()
