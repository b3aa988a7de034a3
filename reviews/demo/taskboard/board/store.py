"""The tasks and what can be done to them."""

import json
from dataclasses import asdict, dataclass

COLUMNS = {"todo": "To do", "doing": "Doing", "done": "Done"}
SAMPLES = [
    ("Order seed potatoes", "Two early kinds, one late", "todo"),
    ("Mend the gate", "The lower hinge has rusted through", "todo"),
    ("Borrow a wheelbarrow", "", "todo"),
    ("Build the second raised bed", "Boards are cut, screws are in the shed", "doing"),
    ("Turn the compost", "", "done"),
    ("Prune the apple tree", "Keep the cuttings for kindling", "done"),
]


class Refused(Exception):
    """A request that makes no sense. The message is shown to the user."""


@dataclass
class Task:
    id: int
    title: str
    notes: str = ""
    column: str = "todo"


class Store:
    def __init__(self, tasks=(), last_id=0):
        self.tasks = list(tasks)
        self.last_id = last_id

    @classmethod
    def load(cls, path):
        if not path.exists():
            return cls((Task(id, *sample) for id, sample in enumerate(SAMPLES, 1)), len(SAMPLES))
        saved = json.loads(path.read_text())
        return cls((Task(**task) for task in saved["tasks"]), saved["last_id"])

    def save(self, path):
        saved = {"last_id": self.last_id, "tasks": [asdict(task) for task in self.tasks]}
        path.write_text(json.dumps(saved, indent=2))

    def get(self, task_id):
        for task in self.tasks:
            if task.id == task_id:
                return task
        raise Refused(f"There is no task {task_id}.")

    def in_column(self, column):
        return [task for task in self.tasks if task.column == column]

    def add(self, title, notes=""):
        if not title.strip():
            raise Refused("A task needs a title.")
        self.last_id += 1
        task = Task(self.last_id, title.strip(), notes.strip())
        self.tasks.append(task)
        return task

    def move(self, task_id, column):
        if column not in COLUMNS:
            raise Refused(f"There is no column called {column!r}.")
        self.get(task_id).column = column
