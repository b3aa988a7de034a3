"""One project, driven through the workflow, with the test in the workers' place."""

import json
import threading
from contextlib import contextmanager

from django.db import connection

from reviews.diffs.files import key_of
from reviews.models import Job, Project, Step, Thread
from reviews.values import RubricText, Side
from reviews.workflow import decide, reconcile, runner
from reviews.workflow.admin import projects
from reviews.workflow.calibration import calibrate, samples
from reviews.workflow.calibration.proposal import Proposal
from reviews.workflow.features import runs
from reviews.workflow.jobs import queue
from reviews.workflow.jobs.arguments import FetchJob, SubmitJob
from reviews.workflow.jobs.lease import from_now, shutting_down
from reviews.workflow.people import accounts
from reviews.workflow.rounds import rubrics, threads
from reviews.workflow.rounds.thread_places import Selection
from tests.support import sample

_SLOW_LINES = ("test-probes", "test-strength")


class Harness:
    def __init__(self, repo, files=sample.FILES):
        self.repo, self.user = repo, accounts.owner()
        if files:
            repo.commit(files)
        project = Project(
            name="app", repository=str(repo.path), test_command=sample.TEST, mode="simple"
        )
        runner.run_here(FetchJob(), projects.add(project))
        # These lines run the tests several times more. A test that is about them puts them back.
        self._default_lines = project.rubric.frozen_lines
        lines = [line for line in self._default_lines if line["key"] not in _SLOW_LINES]
        project.rubrics.update(frozen_lines=lines)

    def put_back_slow_lines(self):
        self.project.rubrics.update(frozen_lines=self._default_lines)

    @property
    def project(self):
        return Project.objects.get(name="app")

    def feature(self, ident="greet"):
        return self.project.features.get(ident=ident)

    def configure(self, **fields):
        Project.objects.filter(name="app").update(**fields)

    def use_rubric(self, *lines):
        return rubrics.save(self.project, RubricText(lines), self.user, self.project.rubric.version)

    def refresh(self):
        runner.run_here(FetchJob(), self.project)

    @staticmethod
    def work(until=None):
        """Run queued jobs, oldest first, stopping short of the first whose step is `until`."""
        while (job := Job.objects.filter(status="queued").first()) and job.step != until:
            if job.step == Step.COMPARE_PAGES:
                queue.stop(job)  # Screenshots take seconds, and have tests of their own.
            runner.run(job.pk)
            if shutting_down.is_set():
                return

    def let_time_pass(self):
        """Leases run out, and whatever waits looks again."""
        Job.objects.filter(finished_at=None).update(due_at=from_now(-1))
        reconcile.reconcile()

    @contextmanager
    def working(self):
        """The same in the background, for a test that acts while a job runs."""

        def work():
            self.work()
            connection.close()

        worker = threading.Thread(target=work)
        worker.start()
        try:
            yield
        finally:
            worker.join()

    def submit(self, files, ident="greet", message="Change", work=True):
        self.repo.branch(ident, files, message)
        runner.run_here(SubmitJob(ident), self.project)
        if work:
            self.work()
        return self.feature(ident)

    def build(self, command=None, ident="greet"):
        if command:
            self.configure(generator_command=command)
        runs.build(self.feature(ident), self.user)
        self.work()
        return self.feature(ident)

    def plan(self, **dependencies):
        """Make these the features, each with the ids that it depends on."""
        entries = [
            {
                "id": ident,
                "description": f"Build {ident}",
                "dependencies": needs.split(),
                "passes": False,
            }
            for ident, needs in dependencies.items()
        ]
        self.repo.commit({"feature_list.json": json.dumps(entries, indent=2)})
        self.refresh()

    def run(self, budget=None):
        run = runs.build_all(self.project, self.user, budget)
        self.work()
        run.refresh_from_db()
        return run

    def states(self):
        features = self.project.features.filter(removed_from_plan=False)
        return " ".join(features.values_list("state", flat=True))

    def approve(self, ident="greet", anyway=""):
        feature = self.feature(ident)
        return decide.merge(feature, feature.current.number, self.user, anyway)

    def merge(self, ident="greet", anyway=""):
        self.approve(ident, anyway)
        self.work()
        return self.feature(ident)

    def resolve_flags(self, ident="greet"):
        for flag in Thread.open_flags_on(self.feature(ident)):
            threads.resolve(flag, self.user)

    def flag(self, text, path="", first=None, last=None, side=Side.NEW):
        lines = range(first, (last or first) + 1) if first else None
        selection = Selection(path and key_of(path), side, lines)
        return threads.flag(self.feature().current, self.user, text, selection)

    def sample(self, files, expect, ident=None, problem=""):
        """A submitted round, kept as a sample."""
        round = self.submit(files, ident or f"s{self.project.samples.count()}").current
        kept = samples.of_round(round, self.user, expect, problem)
        self.work()
        return kept

    def calibrate(self, *lines, **choices):
        """A draft of these lines, or else the live rubric."""
        rubric = self.project.rubric
        if lines:
            rubric = rubrics.draft(self.project, RubricText(lines), self.user, rubric.version)
        calibration = calibrate.request(Proposal(rubric, **choices), self.user)
        self.work()
        return self.project.calibrations.get(pk=calibration.pk)

    def marks(self):
        """What the plan on main says of each feature."""
        return {e["id"]: e["passes"] for e in json.loads(self.repo.show("feature_list.json"))}


def statuses(feature):
    return dict(feature.current.evaluation.results.values_list("key", "status"))


def result(feature, key):
    return feature.current.evaluation.results.get(key=key).value()


def paths(round):
    return [file.path for file in round.diffs.get(since=0).files]


def verdicts(feature):
    return [round.verdict for round in feature.rounds.all()]
