"""Starts the real server and uses it as a person would."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from browser import Browser, Failure

ROOT = Path(__file__).resolve().parent.parent


@contextmanager
def serving(data, log):
    command = [sys.executable, "-m", "board", "--port", "0", "--data", str(data)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=log) as server:
        try:
            greeting = server.stdout.readline().decode()
            if not greeting:
                raise Failure("the server did not start")
            yield greeting.split()[-1]
        finally:
            server.terminate()


def take_a_task_across_the_board(browser):
    title = "Sow beans & peas"
    page = browser.use(browser.home().button("Add task"), title=title, notes="By the fence")
    for column, label in (("todo", "Start"), ("doing", "Finish"), ("done", "Reopen")):
        if page.columns.get(title) != column:
            raise Failure(f'"{title}" should be in the column {column}, and is not')
        page = browser.use(page.button(label, card=title))
    print("ok    a task is added, started, finished and reopened")


def try_everything_on_the_board(browser, data):
    before = data.read_bytes()
    for control in browser.home().controls:
        if control.target.startswith(("http:", "https:", "//", "mailto:")):
            continue  # other sites are not ours to check
        data.write_bytes(before)  # one button may remove what the next one acts on
        browser.use(control)
        print(f"ok    {control}")


def main():
    with TemporaryDirectory() as folder, TemporaryFile("w+") as log:
        data = Path(folder, "tasks.json")
        try:
            with serving(data, log) as url:
                take_a_task_across_the_board(Browser(url))
                try_everything_on_the_board(Browser(url), data)
        except Failure as failure:
            log.seek(0)
            print("\nThe server's log ends:\n" + "".join(log.readlines()[-8:]))
            print(f"FAIL  {failure}")
            return 1
    print("Every link and button works.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
