"""A run over a list of 500 features: how fast pages answer, and the next feature starts."""

import json
import os
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing
from datetime import datetime
from http.cookiejar import CookieJar
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

COMMAND = Path(sys.executable).with_name("harnessweb")
FEATURES, BUILT, RUNS = 500, 40, 9
PAGES = ("/", "", "?planned=5", "runs/1/", "plan/", "features/20/", "features/400/")


def harnessweb(*arguments):
    subprocess.run([COMMAND, *arguments], check=True, capture_output=True)


def make_repository(folder):
    folder.mkdir()
    plan = [{"description": f"Feature {n}", "steps": ["See it"] * 4} for n in range(FEATURES)]
    (folder / "feature_list.json").write_text(json.dumps(plan, indent=2))
    git = ["git", "-C", folder, "-c", "user.name=Benchmark", "-c", "user.email=b@example.com"]
    for command in ("init -q -b main", "add .", "commit -qm Start"):
        subprocess.run([*git, *command.split()], check=True)


def ask(home, query):
    with closing(sqlite3.connect(home / "harnessweb.sqlite3")) as database:
        return database.execute(query).fetchall()


def gaps(home):
    """From one feature's verdict to the next one's generator being handed its task."""
    verdicts = ask(home, "SELECT finished_at FROM reviews_job WHERE step = 'evaluate' ORDER BY id")
    stamps = ask(home, "SELECT notes FROM reviews_round ORDER BY id")
    for (verdict,), (stamp,) in zip(verdicts[: BUILT - 1], stamps[1:], strict=False):
        yield float(stamp) - datetime.fromisoformat(f"{verdict}Z").timestamp()


def measure(home, repository, link):
    generator = "mkdir harness; date +%s.%N > harness/sprint-result.md; touch $HARNESS_FEATURE.txt"
    harnessweb(
        "project", "add", "big", repository, "--test=true", f"--generator-command={generator}"
    )
    harnessweb("run", "big")
    while ask(home, "SELECT COUNT(*) FROM reviews_feature WHERE state = 'in_review'")[0][0] < BUILT:
        time.sleep(0.5)
    times = list(gaps(home))
    print(f"Next feature: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")

    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
    browser.open(link).close()
    for page in PAGES:
        url = link.partition("/sign-in/")[0] + (page if page == "/" else f"/projects/big/{page}")
        times = []
        for _ in range(RUNS + 1):
            began = time.perf_counter()
            with browser.open(url) as reply:
                reply.read()
            times.append(1000 * (time.perf_counter() - began))
        median, slowest = statistics.median(times[1:]), max(times[1:])
        print(f"{page or 'project'}: median {median:.0f} ms, slowest {slowest:.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        home, repository = Path(folder, "home"), Path(folder, "repository")
        os.environ["HARNESSWEB_HOME"] = str(home)
        make_repository(repository)
        with subprocess.Popen(
            [COMMAND, "serve", "--port=0"], stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                measure(
                    home, repository, next(ln for ln in server.stdout if "/sign-in/" in ln).strip()
                )
            finally:
                server.terminate()
