"""Times the review page beside Gitea's page for the same commits.

    python benchmarks/review_page.py REPOSITORY COMMIT... [--gitea PROGRAM] [--threads N]

Both are real servers on loopback. Each figure is a median, in milliseconds, after one warm-up.
Only harnessweb's page has the threads.
"""

import argparse
import html
import json
import os
import re
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import partial
from itertools import cycle
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import Request, urlopen

import gitea
from playwright.sync_api import BrowserContext, sync_playwright

HARNESSWEB = str(Path(sys.executable).with_name("harnessweb"))
# After the load event, the second frame begins once the first has been painted.
PAINTED = """new Promise((done) =>
    requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"""


class Ours:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.env = {**os.environ, "HARNESSWEB_HOME": str(home)}

    def run(self, *arguments: str | Path) -> str:
        command = [HARNESSWEB, *map(str, arguments)]
        return subprocess.check_output(command, env=self.env, text=True, stderr=subprocess.DEVNULL)

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Gives the sign-in link."""
        command = [HARNESSWEB, "serve", "--port=0"]
        with subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield next(line for line in server.stdout or () if "/sign-in/" in line).strip()
            finally:
                server.terminate()

    def submit(self, repository: Path, name: str) -> str:
        self.run("project", "add", name, repository, f"--branch={name}-base")
        url = self.run("submit", name, name).split()[-1]
        self.run("status", name, "--wait")
        return url

    def render_again(self, open_page: Callable[[], object]) -> float:
        """Forget every rendered diff, and time the job that opening the page then starts."""
        with closing(
            sqlite3.connect(self.home / "harnessweb.sqlite3", 30, isolation_level=None)
        ) as db:
            db.execute("DELETE FROM reviews_diff")
            db.execute(
                "DELETE FROM reviews_blob WHERE key NOT IN (SELECT bundle_key FROM reviews_round)"
            )
            open_page()
            query = (
                "SELECT started_at, finished_at FROM reviews_job WHERE step = 'render' ORDER BY -id"
            )
            while not (times := db.execute(query).fetchall()[0])[1]:
                time.sleep(0.2)
        began, ended = map(datetime.fromisoformat, times)
        return (ended - began).total_seconds() * 1000


def add_threads(ours: Ours, url: str, repository: Path, name: str, count: int) -> None:
    """Spread threads over the changed files. Each has a reply, and every fifth is a flag."""
    patch = subprocess.check_output(
        ["git", "-C", repository, "diff", "-U0", f"{name}-base", name], text=True, errors="replace"
    )
    added = re.findall(r"^\+\+\+ b/(\S+)\n@@ \S+ \+([1-9]\d*)", patch, re.MULTILINE)
    deleted = re.findall(r"^--- a/(\S+)\n\+\+\+ /dev/null\n@@", patch, re.MULTILINE)
    places = [{"path": path, "line": line} for path, line in added]
    places = places or [{"path": path, "line": 1, "side": "old"} for path in deleted]
    assert places or not count, "the commit has no line for a thread"
    feature = url.replace("/projects/", "/api/v1/projects/").rstrip("/")
    token = ours.run("token", name, "--scope=act").strip()

    def post(path: str, /, **fields: object) -> None:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        urlopen(Request(feature + path, json.dumps(fields).encode(), headers)).close()

    for number, place in zip(range(1, count + 1), cycle(places)):
        text = f"Does `step_{number}` still hold for an **empty** list? I could not see a test."
        post(f"/rounds/1/{'comments' if number % 5 else 'flags'}", text=text, **place)
        post(f"/threads/{number}/replies", text=f"It does, since the caller checks ({number}).")


def median(measure: Callable[[], float], times: int) -> float:
    measure()
    return statistics.median(measure() for _ in range(times))


def timed(work: Callable[[], object]) -> Callable[[], float]:
    def measure() -> float:
        began = time.perf_counter()
        work()
        return (time.perf_counter() - began) * 1000

    return measure


def getter(url: str, cookie: str = "") -> Callable[[], bytes]:
    def get() -> bytes:
        with urlopen(Request(url, headers={"Cookie": cookie})) as response:
            assert response.url == url, "it was sent elsewhere"
            return bytes(response.read())

    return get


def fetch_every_row(url: str, cookie: str) -> None:
    """Ask for the page, each batch of rows and the rest of each long file, one after another."""

    def get(address: str) -> str:
        return getter(urljoin(url, html.unescape(address)), cookie)().decode()

    page, batches = get(url), defaultdict(list)
    (batch_url,) = re.findall(r'data-batch-url="([^"]*)"', page)
    for number, span in re.findall(r'data-batch="(\d+)" data-span="([^"]*)"', page):
        batches[number].append(span)
    answers = [page, *(get(f"{batch_url}&spans={','.join(spans)}") for spans in batches.values())]
    while answers:
        answers += map(get, re.findall(r'class="more" href="([^"]*)">', answers.pop()))


def painter(browser: BrowserContext, url: str, row: str) -> Callable[[], float]:
    def paint() -> float:
        with closing(browser.new_page()) as page:
            page.goto(url, timeout=120_000)
            painted = float(page.evaluate(PAINTED))
            assert page.locator(row).count(), "it shows no diff"
            return painted

    return paint


def branches(source: Path, commits: list[str], folder: Path) -> list[str]:
    subprocess.run(["git", "init", "--quiet", "--bare", folder], check=True)
    names = []
    for commit in commits:
        ids = subprocess.check_output(
            ["git", "-C", source, "rev-parse", commit, f"{commit}^"], text=True
        )
        head, base = ids.split()
        names.append(name := f"c{head[:10]}")
        refs = [f"{head}:refs/heads/{name}", f"{base}:refs/heads/{name}-base"]
        subprocess.run(
            ["git", "-C", folder, "fetch", "--quiet", source.resolve(), *refs], check=True
        )
    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("commits", nargs="+")
    parser.add_argument("--gitea", default=shutil.which("gitea"), help="without it, only ours")
    parser.add_argument("--times", type=int, default=5)
    parser.add_argument("--threads", type=int, default=0)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        repository, ours, times = folder / "repo.git", Ours(folder / "home"), options.times
        names = branches(options.repository, options.commits, repository)
        link = stack.enter_context(ours.serving())
        peer = options.gitea and stack.enter_context(gitea.serving(options.gitea, repository))
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium")).new_context()
        with closing(browser.new_page()) as page:
            page.goto(link)
        cookie = "; ".join(f"{each['name']}={each['value']}" for each in browser.cookies())
        for name in names:
            url = ours.submit(repository, name)
            add_threads(ours, url, repository, name, options.threads)
            get = getter(url, cookie)
            figures = {
                "rendering": [median(partial(ours.render_again, get), times)],
                "first page": [median(timed(get), times * 4)],
                "every row": [median(timed(partial(fetch_every_row, url, cookie)), times * 4)],
                "painted": [median(painter(browser, url, ".row"), times)],
            }
            if peer:
                theirs = f"{peer}/commit/{name[1:]}"
                whole_diff = median(timed(partial(gitea.fetch_whole_diff, theirs)), times)
                figures["rendering"].append(whole_diff)
                figures["every row"].append(whole_diff)
                figures["first page"].append(median(timed(getter(theirs)), times))
                figures["painted"].append(median(painter(browser, theirs, ".lines-code"), times))
            for what, (mine, *other) in figures.items():
                beside = f"  Gitea {other[0]:6.0f}  share {mine / other[0]:.3f}" if other else ""
                print(f"{name[1:]}  {what:10} {mine:6.0f}{beside}", flush=True)


if __name__ == "__main__":
    main()
