import pytest

from harnessweb import home


@pytest.mark.parametrize("mode", [0o755, 0o1777])
def test_a_folder_that_was_there_before_is_made_private(tmp_path, monkeypatch, mode):
    monkeypatch.setattr(home, "FOLDER", tmp_path)
    (tmp_path / "cache").mkdir(mode=0o755)
    for name in ("harnessweb.sqlite3", "harnessweb.sqlite3-wal"):
        (tmp_path / name).touch(mode=0o644)
    tmp_path.chmod(mode)
    home.make()
    home.private_file("queue.sqlite3")
    closed = {
        path.name for path in (tmp_path, *tmp_path.iterdir()) if not path.stat().st_mode & 0o077
    }
    assert {"harnessweb.sqlite3", "harnessweb.sqlite3-wal", "queue.sqlite3"} <= closed
    assert (tmp_path.name if mode == 0o755 else "cache") in closed
