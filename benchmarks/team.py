"""Reviewers browse a large database, while features build.

`team_data.py` makes the features, with their threads, approvals and notifications. Each reviewer
opens a page, reads it for a few seconds while it polls as in a browser, and opens another.
"""

import argparse
import html
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

import django
import httpx2
import psycopg

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

PLANNED, REAL, READ_SECONDS = 200, 4, (2, 6)
# The first matches every feature, and the last has to read them all to find none.
SEARCHES = (
    "q=customer", "q=invoices", "q=fix+uploads", "q=f1-20", "q=taxes&state=merged&verdict=pass",
    "author=reviewer-1", "threads=on", "mine=on&verdict=pass", "conflict=on", "q=nowhere",
)  # fmt: skip
# As an agent does, it mostly waits, and talks meanwhile.
GENERATOR = (
    "for n in $(seq 15); do echo Step $n; sleep 1; done; "
    "for n in $(seq 5); do seq 40 | sed 's/.*/v& = max(&, 1)/' > ${HARNESS_FEATURE}_$n.py; done"
)


class Reviewer(Thread):
    def __init__(self, link: str, features: dict, times: dict, errors: list, done: Event) -> None:
        super().__init__()
        self.features, self.times, self.errors, self.done = features, times, errors, done
        self.dice = random.Random(link)
        site, _, path = link.partition("/sign-in/")
        self.http = httpx2.Client(base_url=site, trust_env=False, timeout=30)
        self.http.get(f"/sign-in/{path}")

    def get(self, kind: str, path: str, **headers: str) -> str:
        began = time.perf_counter()
        try:
            response = self.http.get(path, headers=headers)
        except httpx2.HTTPError as error:
            self.errors.append(f"{path}: {error!r}")
            return ""
        self.times[kind].append((time.perf_counter() - began) * 1000)
        if response.status_code not in (200, 204):
            self.errors.append(f"{path}: {response.status_code}")
        return response.text

    def next_page(self) -> tuple[str, str]:
        def feature(*states: str) -> str:
            keys = [key for state in states for key in self.features.get(state, ())]
            return f"/projects/app/features/{self.dice.choice(keys or self.features['merged'])}/"

        pages = {
            ("review", feature("in_review")): 35,
            ("review", feature("merged")): 10,
            ("review", feature("building", "evaluating")): 5,
            ("activity", feature("building") + "activity/"): 5,
            ("inbox", "/"): 16,
            ("search", f"/?{self.dice.choice(SEARCHES)}"): 6,
            ("search", f"/projects/app/?{self.dice.choice(SEARCHES)}"): 3,
            ("project", "/projects/app/"): 10,
            ("history", "/projects/app/history/"): 3,
            ("notifications", "/notifications/"): 2,
            ("insights", "/projects/app/insights/"): 3,
            ("insights of all time", "/projects/app/insights/?days=all"): 2,
        }
        return self.dice.choices(list(pages), list(pages.values()))[0]

    def run(self) -> None:
        self.done.wait(self.dice.uniform(0, READ_SECONDS[1]))
        while not self.done.is_set():
            polls = polls_in(self.get(*self.next_page()))
            leave_at = time.monotonic() + self.dice.uniform(*READ_SECONDS)
            while polls and min(polls)[0] < leave_at:
                polls.sort()
                at, pause, url = polls.pop(0)
                if self.done.wait(max(at - time.monotonic(), 0)):
                    return
                fresh = polls_in(self.get("polls", url, **{"HX-Request": "true"}))
                polls += fresh or [(time.monotonic() + pause, pause, url)]
            self.done.wait(max(leave_at - time.monotonic(), 0))


def polls_in(page: str) -> list[tuple[float, float, str]]:
    found = re.findall(r'class="live"[^>]* data-url="([^"]+)" data-seconds="([\d.]+)"', page)
    pauses = ((float(seconds), html.unescape(url)) for url, seconds in found)
    return [(time.monotonic() + pause, pause, url) for pause, url in pauses]


def by_state(site, where: str = "") -> dict[str, list[int]]:
    keys = defaultdict(list)
    for key, state in site.query(f"SELECT id, state FROM reviews_feature {where}"):
        keys[state].append(key)
    return keys


def measure(options: argparse.Namespace, folder: Path) -> None:
    from tests.faults.site import Site
    from tests.support.waiting import eventually

    with Site(folder, folder / "homes", options.servers, durable=True) as site:
        site.commands.pop("worker", None)
        del site.env["ANTHROPIC_API_KEY"]
        flags = [
            "--test=sleep 2",
            f"--generator-command={GENERATOR}",
            f"--parallel={max(options.building, 1)}",
        ]
        site.add_project(PLANNED, *flags)
        site.start()
        site.wait_until_up()
        for number in range(REAL):
            site.install().run("run", "app", f"--feature=f{number}")
        site.install().status("app")
        env = os.environ | site.install().env | {"DJANGO_SETTINGS_MODULE": "harnessweb.settings"}
        sizes = [str(options.features), str(options.reviewers)]
        links = subprocess.check_output([sys.executable, __file__, "--fill", *sizes], env=env)
        if options.servers:  # As PostgreSQL would long since have done by itself.
            with psycopg.connect(site.env["DATABASE_URL"], autocommit=True) as database:
                database.execute("VACUUM ANALYZE")

        features, times, errors, done, building = by_state(site), defaultdict(list), [], Event(), []

        def keep_building() -> int:
            found = by_state(site, "WHERE state IN ('planned', 'building', 'evaluating')")
            features.update(building=found["building"], evaluating=found["evaluating"])
            at_work = len(found["building"]) + len(found["evaluating"])
            for key in found["planned"][: options.building - at_work]:
                with suppress(httpx2.TimeoutException):
                    site.api.post(f"features/{key}/build", json={}).raise_for_status()
            return at_work

        eventually(lambda: keep_building() == options.building)
        people = [Reviewer(link, features, times, errors, done) for link in links.decode().split()]
        try:
            for person in people:
                person.start()
            deadline = time.monotonic() + options.seconds
            while time.monotonic() < deadline:
                time.sleep(1)
                building.append(keep_building())
        finally:
            done.set()
            for person in people:
                person.join()
        failed = site.query("SELECT message FROM reviews_job WHERE status = 'failed'")

    pages = [ms for kind, each in times.items() if kind != "polls" for ms in each]
    for kind, each in [
        *sorted(times.items()),
        ("all pages", pages),
        ("all", pages + times["polls"]),
    ]:
        p95 = sorted(each)[int(len(each) * 0.95)]
        print(f"{kind:20} {len(each):5}  median {statistics.median(each):4.0f}  p95 {p95:4.0f} ms")
    print(f"At work on average: {statistics.mean(building):.1f}. Errors: {errors + failed}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", action="store_true", help="PostgreSQL and Redis")
    parser.add_argument("--features", type=int, default=10_000)
    parser.add_argument("--reviewers", type=int, default=20)
    parser.add_argument("--building", type=int, default=4, help="features that build at once")
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--fill", type=int, nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    if options.fill:
        import team_data  # It needs Django to be set up.

        team_data.fill(*options.fill)
        return
    with tempfile.TemporaryDirectory() as folder:
        measure(options, Path(folder))


if __name__ == "__main__":
    main()
