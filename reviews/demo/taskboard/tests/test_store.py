import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from board.store import Store


class StoreTest(unittest.TestCase):
    def test_a_new_task_starts_in_to_do(self):
        task = Store().add("  Sow beans ")
        assert (task.title, task.column) == ("Sow beans", "todo")

    def test_a_column_keeps_the_order_in_which_tasks_were_added(self):
        store = Store()
        for title in ("Sow beans", "Water them", "Pick them"):
            store.add(title)
        titles = [task.title for task in store.in_column("todo")]
        assert titles == ["Sow beans", "Water them", "Pick them"]

    def test_a_moved_task_leaves_its_old_column(self):
        store = Store()
        task = store.add("Sow beans")
        store.move(task.id, "doing")
        assert store.in_column("todo") == []
        assert store.in_column("doing") == [task]

    def test_tasks_survive_a_restart(self):
        store = Store()
        store.add("Sow beans", "By the fence")
        with TemporaryDirectory() as folder:
            store.save(Path(folder, "tasks.json"))
            loaded = Store.load(Path(folder, "tasks.json"))
        assert loaded.tasks == store.tasks
        assert loaded.add("Water them").id == 2
