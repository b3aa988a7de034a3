"""Start-up time, idle memory, and what the harness adds to a round."""

import os
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import psutil

COMMAND = Path(sys.executable).with_name("harnessweb")
RUNS, FILES = 5, 1000


def harnessweb(*arguments):
    subprocess.run([COMMAND, *arguments], check=True, capture_output=True)


@contextmanager
def serving():
    """The server's process, once its first page has been answered."""
    command = [COMMAND, "serve", "--demo", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line for line in server.stdout if "/sign-in/" in line)
            build_opener(ProxyHandler({})).open(link.partition("?")[0]).close()
            yield psutil.Process(server.pid)
        finally:
            server.terminate()


def start_up():
    began = time.monotonic()
    with serving():
        return time.monotonic() - began


def memory(server):
    processes = [server, *server.children(recursive=True)]
    sizes = [process.memory_full_info() for process in processes]
    rss, pss = (sum(getattr(size, kind) for size in sizes) / 1e6 for kind in ("rss", "pss"))
    return f"{rss:.0f} MB resident ({pss:.0f} MB with shared pages once), {len(sizes)} processes"


def make_repository(folder):
    for number in range(FILES):
        file = folder / f"package_{number % 40}/module_{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            "".join(f"def f_{number}_{n}(x):\n    return x + {n}\n\n" for n in range(60))
        )
    plan = ", ".join(f'{{"description": "Feature {n}"}}' for n in range(RUNS))
    (folder / "feature_list.json").write_text(f"[{plan}]")
    git = ["git", "-C", folder, "-c", "user.name=Benchmark", "-c", "user.email=b@example.com"]
    for step in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run([*git, *step], check=True, capture_output=True)


def a_round(feature, home):
    """From the job being queued to its verdict, with a generator and tests that take no time."""
    harnessweb("run", "large", f"--feature={feature}")
    time.sleep(4)  # So that no process starts beside the round and takes its core.
    harnessweb("status", "large", "--wait")
    wait_until_idle(home)
    query = """SELECT MIN(created_at), MAX(finished_at) FROM reviews_job
               WHERE step IN ('build', 'evaluate')
               AND feature_id = (SELECT MAX(feature_id) FROM reviews_job)"""
    began, ended = map(datetime.fromisoformat, first_row(home, query))
    return (ended - began).total_seconds()


def first_row(home, query):
    with closing(sqlite3.connect(home / "harnessweb.sqlite3")) as database:
        return database.execute(query).fetchone()


def wait_until_idle(home):
    """Wait for the notes and the screenshots too, which follow a verdict."""
    while first_row(home, "SELECT 1 FROM reviews_job WHERE finished_at IS NULL"):
        time.sleep(0.5)


def spread(seconds):
    return f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s"


def main(scratch):
    home, large = scratch / "home", scratch / "large"
    os.environ["HARNESSWEB_HOME"] = str(home)
    make_repository(large)
    with serving() as server:
        harnessweb("status", "demo", "--wait")
        wait_until_idle(home)
        print("Idle after judging the demo:", memory(server))
        generator = "echo x = 1 >> package_0/module_0.py"
        harnessweb(
            "project", "add", "large", large, "--test=true", "--generator-command", generator
        )
        print(f"A round on {FILES:,} files:", spread([a_round(n + 1, home) for n in range(RUNS)]))
    print("Warm start to first page:", spread([start_up() for _ in range(RUNS)]))


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(Path(name))
