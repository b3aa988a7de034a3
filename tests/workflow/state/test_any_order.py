"""Two people, a branch's author, a generator and a slow worker act in a random order.

The people act through the pages, by pressing what a page offered them however long ago that was.
The worker takes jobs in any order, and others act while it is in the middle of one. The rules are
checked after every step, against what the pages said and what the repository has.

Each seed gives one order. SEEDS=100-200 tries others. A failure prints the steps that led to it.
"""

import os
import random
import re
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from html import unescape

import pytest
from django.db import connection

from reviews import limits
from reviews.diffs.files import key_of
from reviews.errors import Problem
from reviews.evaluator.presets import READY_MADE
from reviews.git.origin import Origin
from reviews.models import Approval, Event, Job, Round, State, Thread, states
from reviews.values import FeatureText
from reviews.workflow import runner
from reviews.workflow.building import submit
from reviews.workflow.features import edit, runs
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.rounds import threads, votes
from reviews.workflow.rounds.thread_places import Selection
from reviews.workflow.state import scheduler, turns
from reviews.workflow.state.table import TABLE
from tests.support.offers import Offer, offers_on, press, text_of
from tests.support.people import browser_of, person

FIRST_SEED, LAST_SEED = map(int, os.environ.get("SEEDS", "1-3").split("-"))
STEPS = 60
# Each round adds a file, and rewrites one that the target may rewrite too.
GENERATOR = (
    'f=$HARNESS_FEATURE; r=$HARNESS_ROUND; echo $r > $f-$r.txt; echo "$f $r" > $f.txt;'
    "if [ $((r % 3)) = 2 ]; then echo BROKEN > $f.py; else rm -f $f.py; fi"
)
# How often a button is pressed, by the last word of its address. The others lead to other pages.
WEIGHTS = {
    "merge": 12, "merge-when-it-passes": 12, "build": 5, "resume": 5, "reopen": 5, "threads": 3,
    "drop": 3, "request-changes": 2, "withdraw": 2, "revert": 2, "choose": 2, "pause": 3,
    "evaluate": 1, "stop": 1, "note": 1, "close": 1, "resolve": 1, "approve": 10,
    "take-back-approval": 1, "apply": 6,
}  # fmt: skip


@dataclass
class Page:
    """A page as a person has it in front of them."""

    ident: str
    html: str
    offers: list[Offer]
    # The newest entry in the history when it was loaded.
    last_event: int

    def round_shown_of(self, ident):
        in_a_stack = re.search(rf"\b{ident} \(round (\d+)\)", self.html)
        own = ident == self.ident and re.search(r'aria-current="page">\s*Round (\d+)', self.html)
        return int((own or in_a_stack or [0, 0])[1])


class World:
    def __init__(self, harness, seed):
        self.harness, self.random = harness, random.Random(seed)
        self.people = [person(harness, "reviewer", name) for name in ("ann", "bob")]
        self.browsers = {each: browser_of(each) for each in self.people}
        self.pages = {}
        # For each person, the pages from which they have approved something.
        self.approved_from = defaultdict(list)
        self.pending, self.landed, self.drops = set(), set(), []
        self.events_checked, self.words, self.depth = 0, 0, 0

        harness.use_rubric(READY_MADE["unit-tests"])
        harness.configure(generator_command=GENERATOR, no_sandbox=True, max_rounds=2)
        # With an even seed, both people have to approve.
        self.approvals_needed = 2 - seed % 2
        harness.configure(approvals=self.approvals_needed)
        # The three kinds of start: one submitted branch, one generated feature, and a stack.
        self.idents = [["a"], ["a"], ["a", "b"]][seed % 3]
        if seed % 3 == 0:
            self.push_branch()
        else:
            harness.repo.commit({"SPEC.md": "With this, a run ends in a final review."})
            harness.plan(**{ident: "a" if ident == "b" else "" for ident in self.idents})
            runs.build_all(harness.project, harness.user)
        harness.work(until="evaluate")

    def step(self):
        steps = {
            self.press_a_button: 40, self.work: 30, self.load_a_page: 12, self.push_branch: 3,
            self.move_the_target: 3, self.edit_the_text: 2, self.pause_or_resume_the_run: 2,
            self.suggest_an_edit: 3, self.reply_or_edit: 3, self.ask_for_a_review: 2,
        }  # fmt: skip
        self.random.choices(list(steps), list(steps.values()))[0]()
        self.check()

    def log(self, text):
        print(f"{'    ' * self.depth}{text}  [{self.harness.states()}]")

    def some_words(self):
        self.words += 1
        return f"Words number {self.words}."

    # What people do

    def load_a_page(self, who=None):
        who, ident = who or self.random.choice(self.people), self.random.choice(self.idents)
        if not (feature := self.harness.project.features.filter(ident=ident).first()):
            return
        shown = feature
        if feature.current and self.random.random() < 0.15:
            shown = self.random.choice(list(feature.rounds.all()))
        response = self.browsers[who].get(shown.get_absolute_url(), {"since": 0})
        offers = [each for each in offers_on(response) if each.verb in WEIGHTS]
        if "data-can-drop" in response.text:
            url = f"{response.context['round'].get_absolute_url()}drop/"
            paths = re.findall(r'data-path="([^"]+)"', response.text)
            offers += [Offer(path, url, {"file": key_of(path)}) for path in paths[1:2]]
        self.pages[who] = Page(ident, unescape(response.text), offers, _last_event())
        self.log(f"{who} loads {shown.get_absolute_url()}")

    def press_a_button(self):
        who = self.random.choice(self.people)
        if who not in self.pages or self.random.random() < 0.4:
            self.load_a_page(who)
        if not ((page := self.pages.get(who)) and page.offers):
            return
        weights = [
            1 if re.search("/threads/.", each.url) else WEIGHTS[each.verb] for each in page.offers
        ]
        (chosen,) = self.random.choices(page.offers, weights)
        typed = {"text": self.some_words()} if chosen.takes_text else {}
        if chosen.verb == "threads":
            typed["kind"] = self.random.choice(["flag", "comment"])
        before, state = _last_event(), self.harness.feature(page.ident).state
        response = press(self.browsers[who], chosen, **typed)
        self.log(f"{who} presses {chosen.label} at {chosen.url}: {response.text or 'accepted'}")

        if response.status_code != 204:
            assert response.status_code == 409
            assert _last_event() == before, "a refused action has left a trace"
            is_up_to_date = page.last_event == before and not self.depth
            assert not is_up_to_date or "conflicts" in response.text, "the page offered this"
            return
        entries = " ".join(
            Event.objects.filter(pk__gt=before, author=who).values_list("text", flat=True)
        )
        # Doing what has been done already is nothing that could be lost.
        can_repeat = chosen.verb in ("close", "reopen", "resolve", "approve", "take-back-approval")
        if not (can_repeat and page.last_event != before):
            assert entries, "an accepted action is not in the history"
        assert typed.get("text", "") in entries, "what was typed is not in the history"
        if typed.get("kind") == "comment":
            assert self.harness.feature(page.ident).state == state, "a comment has moved it"
        if chosen.verb.startswith(("merge", "approve")):
            self.approved_from[who].append(page)
        if chosen.verb == "drop":
            self.drops.append((page.ident, chosen.label, before))

    def some_feature(self):
        with_a_round = self.harness.project.features.filter(ident__in=self.idents).exclude(
            current=None
        )
        return self.random.choice([*with_a_round] or [None])

    def suggest_an_edit(self):
        if feature := self.some_feature():
            who, line = (
                self.random.choice(self.people),
                Selection(key_of(f"{feature}.txt"), lines=range(1, 2)),
            )
            with suppress(Problem):  # Its diff may not have been rendered yet.
                threads.comment(
                    feature.current, who, f"```suggestion\n{self.some_words()}\n```", line
                )
                self.log(f"{who} suggests an edit to {feature}")

    def reply_or_edit(self):
        if thread := self.random.choice([*Thread.objects.all()] or [None]):
            who, before = self.random.choice(self.people), self.harness.states()
            first = thread.messages.first()
            if who == first.author and not (thread.is_flag or first.applied_in):
                threads.edit(first, who, first.text.replace("Words", "Other words"))
            else:
                threads.reply(thread, who, self.some_words())
            self.log(f"{who} writes in {thread}")
            assert self.harness.states() == before

    def ask_for_a_review(self):
        if feature := self.some_feature():
            with suppress(Problem):
                votes.ask_for_review(
                    feature, self.harness.user, [self.random.choice(self.people).username]
                )
                self.log(f"the author asks for a review of {feature}")

    def push_branch(self):
        ident, words = self.random.choice(self.idents), self.some_words()
        files = {f"{ident}.txt": words, f"{ident}-{self.words}.txt": words}
        files[f"{ident}.py"] = "BROKEN" if self.random.random() < 0.25 else ""
        self.harness.repo.branch(ident, files)
        submit.request(self.harness.project, self.harness.user, ident)
        self.log(f"the author submits {ident}")

    def move_the_target(self):
        path = "a.txt" if self.random.random() < 0.25 else "other.txt"
        self.harness.repo.commit({path: self.some_words()})
        self.log(f"somebody commits {path} to main")

    def edit_the_text(self):
        for feature in self.harness.project.features.filter(source="branch"):
            edit.edit(feature, FeatureText(feature.ident, self.some_words()), None, self.people[0])
            self.log(f"ann edits the text of {feature}")

    def pause_or_resume_the_run(self):
        if run := runs.open_runs(self.harness.project).last():
            change = runs.resume_run if run.status == "paused" else runs.pause_run
            with suppress(Problem):
                change(run, self.people[1])
            self.log(f"bob asks for {change.__name__}")

    # What the worker does

    def work(self):
        if self.depth < 2 and (jobs := list(Job.objects.filter(status="queued"))):
            job = self.random.choice(jobs)
            self.log(f"a worker takes the {job.step} job {job.pk}")
            self.depth += 1
            runner.run(job.pk)
            self.depth -= 1
            job.refresh_from_db()
            self.log(f"job {job.pk} is {job.status}. {job.message}")

    def let_others_in(self):
        """The worker calls this whenever it is about to write, and before it moves the branch."""
        while self.depth and not connection.in_atomic_block and self.random.random() < 0.3:
            self.step()

    def work_until_idle(self):
        self.harness.work()
        self.check()

    # The rules

    def check(self):
        events = Event.objects.filter(pk__gt=self.events_checked).values_list("text", flat=True)
        news, self.events_checked = " ".join(events), _last_event()
        assert not Job.objects.filter(message__contains="crashed").values_list("message")

        existing = set(Approval.objects.values_list("pk", flat=True))
        if self.pending - existing:
            assert re.search("(ended .*'s|withdrew the|took back their) approval", news), (
                "an approval has vanished"
            )
        self.pending = existing
        for approval in Approval.objects.exclude(landed_at=None).exclude(pk__in=self.landed):
            self.landed.add(approval.pk)
            self.check_that_it_was_seen(approval)

        for feature in self.harness.project.features.all():
            steps = TABLE[State(feature.state)].jobs
            assert (feature.job.step if feature.job else None) in (steps or [None])
            assert not (feature.job and feature.job.finished_at), f"{feature} waits for nothing"
        self.check_whose_turn_it_is()

    def check_whose_turn_it_is(self):
        """The inbox's query and the page's sentence are two forms of one rule."""
        features = list(self.harness.project.features.select_related("current"))
        who = self.random.choice(self.people)
        in_inbox = set(turns.features_for(who.pk, who.is_superuser))
        for feature, turn in zip(features, turns.of(features), strict=True):
            assert turn or feature.state not in states.WAITING_FOR_A_PERSON
            has_approved = (
                feature.state == State.IN_REVIEW
                and feature.current.votes.filter(author=who).exists()
            )
            is_theirs = bool(turn) and (who in turn.people if turn.people else not has_approved)
            assert is_theirs == (feature in in_inbox)

    def check_that_it_was_seen(self, approval):
        feature, repo = approval.round.feature, self.harness.repo
        landed = self.edits(repo.git, f"{approval.commit}^", approval.commit)
        # A flag that comes once the branch is moving is too late, and the history says so.
        too_late = " ".join(
            feature.events.filter(text__contains="while the merge was landing").values_list(
                "text", flat=True
            )
        )
        in_time = Thread.open_flags_on(feature).filter(created_at__lt=approval.landed_at)
        reopened_since = feature.events.filter(created_at__gt=approval.landed_at)
        flags = [
            flag
            for flag in in_time
            if not re.search(rf"flag {flag.number}\b", too_late)
            and not reopened_since.filter(text__contains=f"reopened flag {flag.number}")
        ]

        def showed_the_code(page):
            round = feature.rounds.filter(number=page.round_shown_of(feature.ident)).first()
            if round is None:
                return False
            with clones.open_clone(feature.project) as clone:
                shown = self.edits(lambda *words: clone.git(*words).text, round.base, round.head)
            return landed.items() <= shown.items()

        def showed_it_all(page):
            has_pass = approval.evaluation.verdict == "pass"
            told_verdict = f"is {approval.evaluation.verdict}, so a merge does not" in page.html
            return (
                showed_the_code(page)
                and (has_pass or told_verdict)
                and all(flag.text in page.html for flag in flags)
                and all(re.search(rf"brings back[^<\n]*{path}", page.html) for path in restored)
            )

        drops = approval.round.edits_among(feature.rounds.all())
        restored = [path for drop in drops for path in drop.dropped if path in landed]
        assert any(map(showed_it_all, self.approved_from[approval.author])), "this landed unseen"
        approvers = [
            who for who in self.people if any(map(showed_the_code, self.approved_from[who]))
        ]
        assert len(approvers) >= self.approvals_needed, "this landed with too few approvals"
        if flags or restored or approval.evaluation.verdict != "pass":
            message = repo.git("log", "-1", "--format=%B", approval.commit)
            assert re.search(r"Merged-(Anyway|Despite): .*Words number", message)

    @staticmethod
    def edits(git, old, new):
        """Return each changed file's path, with the id of its new content."""
        lines = git("diff-tree", "-r", old, new, "--", ":!feature_list.json").splitlines()
        return {line.split()[5]: line.split()[3] for line in lines}

    def check_at_rest(self):
        for ident, path, asked_after in self.drops:
            feature = self.harness.feature(ident)
            made = feature.rounds.filter(maker=Round.Maker.DROP, maker_name__contains=path)
            failed = feature.events.filter(pk__gt=asked_after, text__contains="Nothing was dropped")
            assert made or failed, f"the drop of {path} was lost"
        self.harness.refresh()
        assert not Job.objects.filter(step="final", finished_at=None, pause_requested=False)
        self.work_until_idle()
        refused = Job.objects.filter(step="submit", status="failed")
        assert refused.count() == Event.objects.filter(text__startswith="could not take in").count()
        for feature in self.harness.project.features.filter(ident__in=self.idents):
            assert feature.state == State.PAUSED or not TABLE[State(feature.state)].jobs
            page = self.browsers[self.people[0]].get(feature.get_absolute_url())
            verbs = {each.verb for each in offers_on(page)}
            if feature.state in states.IN_QUEUE:
                assert scheduler.why_still_queued(feature) in text_of(page, "#status")
                assert scheduler.why_still_queued(feature)
            elif feature.state == State.APPROVED:
                assert re.search(r"It will be merged after a\b", text_of(page, "#status"))
            elif feature.state != State.MERGED:
                assert verbs & {"build", "resume", "merge", "evaluate", "revert", "reopen"}


def _last_event():
    return Event.objects.order_by("pk").values_list("pk", flat=True).last() or 0


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_nothing_lands_unseen_nothing_is_lost_and_nothing_is_stuck(harness, monkeypatch, seed):
    monkeypatch.setattr(limits, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(limits, "WATCH_PATH_SECONDS", 10**6)
    world = World(harness, seed)
    write, land = Lease.write, Origin.land

    @contextmanager
    def write_slowly(lease):
        world.let_others_in()
        with write(lease):
            yield

    def land_slowly(*arguments):
        world.let_others_in()
        return land(*arguments)

    monkeypatch.setattr(Lease, "write", write_slowly)
    monkeypatch.setattr(Origin, "land", land_slowly)

    for _ in range(STEPS):
        world.step()
    world.work_until_idle()
    world.check_at_rest()
