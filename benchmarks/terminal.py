"""Times `harnessweb review` in a clone of a repository, from the command to a diff in Chromium.

python benchmarks/terminal.py REPOSITORY
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Page, sync_playwright

HARNESSWEB = str(Path(sys.executable).with_name("harnessweb"))
TIMES = 3


def review(checkout: Path, page: Page) -> tuple[float, psutil.Process | None]:
    """Edit a file and review it. Return the seconds, and the server if the command started one."""
    mark = f"Edited at {time.time_ns()}"
    (checkout / "notes.txt").write_text(f"{mark}\n")
    began = time.monotonic()
    command = [HARNESSWEB, "review"]
    done = subprocess.run(
        command, cwd=checkout, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
    )
    page.goto(re.findall(r"http\S+sign-in\S+", done.stdout)[0])
    page.locator(".row").get_by_text(mark).wait_for()
    seconds = time.monotonic() - began
    page.goto("about:blank")
    started = re.search(r"kill (\d+)", done.stderr)
    return seconds, psutil.Process(int(started[1])) if started else None


def wait_for_verdict() -> None:
    subprocess.run([HARNESSWEB, "status", "checkout", "--wait"], check=True, capture_output=True)


def main(repository: str) -> None:
    cold, warm = [], []
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ["HARNESSWEB_HOME"], checkout = f"{folder}/data", Path(folder, "checkout")
        os.environ["BROWSER"] = "echo"  # It prints the link that a browser would open.
        subprocess.run(["git", "clone", "--quiet", repository, checkout], check=True)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for _ in range(1 + TIMES):
            seconds, server = review(checkout, page)
            assert server
            try:
                cold.append(seconds)
                # The diff does not wait for the tests, and the next timing should not either.
                quick = ["--setup=", "--test=true", "--start="]
                subprocess.run(
                    [HARNESSWEB, "project", "set", "checkout", *quick],
                    check=True,
                    capture_output=True,
                )
                wait_for_verdict()
                warm.append(review(checkout, page)[0])
                wait_for_verdict()
            finally:
                server.terminate()
                psutil.wait_procs([server], 30)
    first, *cold = cold
    print(f"The first time, with no data folder: {first:.1f} s")
    for name, times in (("With no server", cold), ("With the server up", warm[1:])):
        print(f"{name}: median {statistics.median(times):.1f} s, slowest {max(times):.1f} s")


if __name__ == "__main__":
    main(sys.argv[1])
