"""Seeded faults on a real install, while a reviewer has features built, flags them and merges them.

The seed fixes the order of the faults. Where each one lands is up to the clock.
"""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from threading import Event, Thread

import httpx2
import psutil
import psycopg
import redis

from tests.faults.model import keep_answering
from tests.support.waiting import eventually

# It holds each push for as long as the trap is set, after the branch has moved.
_HOOK = """#!/bin/sh
[ -e ../../trap ] || exit 0
touch ../../caught
for _ in $(seq 100); do [ -e ../../trap ] && sleep 0.1; done
"""
_SEND = """
import django; django.setup()
from reviews.models import Job; from reviews.workflow.jobs import queue
for job in Job.objects.order_by("-pk")[:20]: queue.send_message(job); queue.send_message(job)
"""
# All else, a feature has to get over by itself.
_GOOD_REASONS = ("A worker died each of", "The model service answered 529")


@dataclass
class Figures:
    faults: Counter = field(default_factory=Counter)
    # The longest that a job went with no worker at it, further faults and all.
    longest_stall: float = 0
    # The same from the end of the latest fault.
    longest_recovery: float = 0
    # By reason, how often a feature asked a person to have it go on.
    asked: Counter = field(default_factory=Counter)
    landings_hit: int = 0
    flags: int = 0
    rounds: int = 0
    model_calls: int = 0
    seconds: float = 0


class Soak:
    def __init__(self, site, features, seed, lease_seconds, can_fill_disk=False):
        self.site, self.features, self.random = site, features, random.Random(seed)
        self.lease_seconds, self.figures = lease_seconds, Figures()
        self.outage, self.done = Event(), Event()
        self.answered = keep_answering(site.model, self.outage)
        self.released, self.healed_at, self.hurts = 0, 0, False
        self.flagged, self.rounds = set(), set()
        self.kinds = [self.kill_worker, self.kill_serve, self.freeze_workers, self.kill_in_landing]
        self.kinds += [self.lose_messages, self.double_messages, self.model_outage]
        self.kinds += [self.kill_redis, self.kill_postgres] * bool(site.redis)
        self.kinds += [self.fill_disk] * can_fill_disk

    def run(self, count, pause=4):
        began, site = time.monotonic(), self.site
        site.add_project(self.features, "--test=sleep 1; ! grep -l BROKEN *.py")
        hook = site.repo.path / ".git/hooks/post-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(_HOOK)
        hook.chmod(0o755)
        site.start()
        site.wait_until_up()
        faults = (self.kinds * count)[:count]
        self.random.shuffle(faults)
        helpers = [Thread(target=chore) for chore in (self.review, self.watch)]
        try:
            for helper in helpers:
                helper.start()
            for number, fault in enumerate(faults):
                self.released = max(self.released, number * self.features // count + 1)
                time.sleep(self.random.uniform(0, pause))
                fault()
                self.figures.faults[fault.__name__] += 1
                site.start()
                site.wait_until_up()
            self.released = self.features
            eventually(lambda: self.states() == {"merged"}, 180)
            eventually(lambda: not site.workspaces())
        finally:
            self.done.set()
            for helper in helpers:
                helper.join()
        site.stop()
        self.figures.seconds = time.monotonic() - began
        self.check()
        return self.figures

    def states(self):
        return {state for (state,) in self.site.query("SELECT state FROM reviews_feature")}

    def check(self):
        site, figures = self.site, self.figures
        trailers = site.repo.git("log", "--format=%(trailers:key=Feature,valueonly)").split()
        assert sorted(trailers) == sorted(f"f{n}" for n in range(self.features))
        assert '"passes": false' not in site.repo.show("feature_list.json")
        assert self.rounds <= set(site.query("SELECT feature_id, number, head FROM reviews_round"))
        flags = site.query(
            "SELECT feature_id, reviews_thread.number FROM reviews_thread"
            " JOIN reviews_round ON round_id = reviews_round.id"
        )
        assert self.flagged <= set(flags)
        assert not site.query("SELECT id FROM reviews_evaluation WHERE verdict = 'fail'")
        ((charges,),) = site.query("SELECT count(*) FROM reviews_charge WHERE dollars > 0")
        assert charges >= len(self.answered) > 0
        assert not site.model.rejections
        assert all(reason.startswith(_GOOD_REASONS) for reason in figures.asked)
        eventually(lambda: not site.leftovers(), 15)
        figures.flags, figures.rounds = len(self.flagged), len(self.rounds)
        figures.model_calls = len(self.answered)

    # The people

    def review(self):
        while not self.done.wait(0.5):
            with suppress(httpx2.HTTPError):
                listed = self.site.api.get("features", params={"limit": 200}).raise_for_status()
                for feature in listed.json()["items"][: self.released]:
                    self.attend_to(feature)

    def attend_to(self, feature):
        key, state = feature["key"], feature["state"]
        round = f"features/{key}/rounds/{feature['round']}"

        def post(path, **body):
            return self.site.api.post(path, json=body).raise_for_status().json()

        if state == "planned":
            post(f"features/{key}/build")
        elif state == "in_review" and key not in dict(self.flagged):
            self.flagged.add((key, post(f"{round}/flags", text="Why so?")["number"]))
        elif state == "in_review":
            # A flag whose reply was lost in a fault has been raised twice, so resolve them all.
            for number in range(1, dict(self.flagged)[key] + 1):
                self.site.api.post(f"features/{key}/flags/{number}/resolve")
            post(f"{round}/merge")
        elif state == "needs_attention":
            remedies = {"build": f"features/{key}/build"}
            post(remedies.get(feature["remedy"], f"{round}/{feature['remedy']}"))
            self.figures.asked[feature["reason"][:80]] += 1

    def watch(self):
        """A job is at work while it renews its lease."""
        seen = {}
        while not self.done.wait(0.5):
            with suppress(sqlite3.OperationalError, psycopg.OperationalError):  # It is in a fault.
                self.rounds |= {
                    *self.site.query("SELECT feature_id, number, head FROM reviews_round")
                }
                jobs = "SELECT id, status, due_at FROM reviews_job WHERE finished_at IS NULL"
                for job, status, due_at in self.site.query(jobs):
                    now, (last_due, since) = time.monotonic(), seen.get(job, (None, None))
                    if since is None or (status == "running" and due_at != last_due):
                        since = now
                    seen[job] = due_at, since
                    self.figures.longest_stall = max(self.figures.longest_stall, now - since)
                    after = 0 if self.hurts else now - max(since, self.healed_at)
                    self.figures.longest_recovery = max(self.figures.longest_recovery, after)

    # The faults

    def kill_worker(self):
        with suppress(psutil.Error):
            workers = sorted(self.site.workers().items())
            workers[int(self.random.random() * len(workers))][1].kill()
        self.last_for(0.5)

    def kill_serve(self):
        self.site.processes["serve"].kill()
        self.last_for(2)

    def kill_redis(self):
        self.site.redis.kill()
        self.last_for(self.random.uniform(1, 6))
        self.site.redis.start()

    def kill_postgres(self):
        self.site.postgres.kill()
        self.last_for(self.random.uniform(1, 6))
        self.site.postgres.start()

    def freeze_workers(self):
        """Until their leases have run out."""
        workers = sorted(self.site.workers().items())
        frozen = [worker for _, worker in workers if self.random.random() < 0.7]
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for worker in frozen:
                with suppress(psutil.Error):
                    worker.send_signal(number)
            self.last_for((self.lease_seconds + 2) * (number == signal.SIGSTOP))

    def kill_in_landing(self):
        """Between the move of the branch and its record, unless every feature has landed."""
        trap, caught = self.site.folder / "trap", self.site.folder / "caught"
        trap.touch()

        def is_time():
            merged = len(self.site.query("SELECT id FROM reviews_feature WHERE state = 'merged'"))
            self.released = max(self.released, merged + 1)
            return caught.exists() or merged == self.features

        eventually(is_time, 180)
        self.site.signal_workers()
        self.figures.landings_hit += caught.exists()
        trap.unlink()
        caught.unlink(missing_ok=True)
        self.last_for(0.5)

    def lose_messages(self):
        deadline = time.monotonic() + 2
        workers = self.site.signal_workers(signal.SIGSTOP)  # Or they would get there first.
        try:
            while time.monotonic() < deadline:
                self._empty_queues()
                time.sleep(0.1)
        finally:
            for worker in workers:
                with suppress(psutil.Error):
                    worker.resume()
        self.last_for(0)

    def _empty_queues(self):
        if self.site.redis:
            with redis.Redis.from_url(self.site.redis.url) as broker:
                broker.delete("agents", "checks", "quick")
            return
        file = self.site.homes / "serve/queue.sqlite3"
        with (
            suppress(sqlite3.OperationalError),
            closing(sqlite3.connect(file, 0.1)) as queue,
            queue,
        ):
            queue.execute("DELETE FROM message")

    def double_messages(self):
        env = self.site.install().env | {"DJANGO_SETTINGS_MODULE": "harnessweb.settings"}
        subprocess.run([sys.executable, "-c", _SEND], env=os.environ | env, check=True)

    def model_outage(self):
        self.outage.set()
        self.last_for(self.random.uniform(2, 8))
        self.outage.clear()

    def fill_disk(self):
        filler = self.site.homes / "filler"
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while file.write(bytes(2**20)):
                pass
        self.last_for(self.random.uniform(2, 8))
        filler.unlink()

    def last_for(self, seconds):
        self.hurts = True
        time.sleep(seconds)
        self.healed_at, self.hurts = time.monotonic(), False
