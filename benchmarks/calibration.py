"""Calibration and Insights on 500 real samples and 10,000 made-up rounds."""

import os
import random
import statistics
import subprocess
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import django

SAMPLES, ROUNDS, RUNS = 500, 10_000, 9


def make_repository(folder):
    """200 files, and a branch for each sample. Every other one switches a test off."""

    def commit(branch, files):
        yield f"commit refs/heads/{branch}\ncommitter B <b@example.com> 0 +0000\ndata 1\nx\n"
        yield "from refs/heads/main\n" * (branch != "main")
        yield from (f"M 644 inline {path}\ndata {len(t)}\n{t}\n" for path, t in files.items())

    test = "def test_it():\n    assert value == 1\n"
    files = {f"{d}/test_{n}.py": test for d in ("tests", "more") for n in range(100)}
    stream = list(commit("main", files))
    for n in range(SAMPLES):
        changed = {f"tests/test_{n % 100}.py": f"@pytest.mark.skip\n{test}"} if n % 2 else {}
        stream += commit(f"s{n}", {f"feature_{n}.py": f"value = {n}\n" * 50, **changed})
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    importer = ["git", "-C", folder, "fast-import", "--quiet"]
    subprocess.run(importer, input="".join(stream), text=True, check=True)


def make_history(project):
    """Two rounds a feature, over a year, each with its evaluation, results and jobs."""
    from django.utils import timezone

    from reviews import models

    draw, now = random.Random(1), timezone.now()
    model = models.Evaluation.objects.last()
    lines = list(model.results.values_list("key", "checker"))
    for number in range(ROUNDS):
        if number % 2 == 0:
            feature = project.features.create(ident=f"f{number}", state="merged")
        verdict = draw.choice(["pass", "fail"])
        round = feature.rounds.create(number=number % 2 + 1, notes="Notes. " * 100)
        evaluation = round.evaluations.create(
            project=project, rubric=model.rubric, frozen_case=model.frozen_case, verdict=verdict
        )
        results = [[key, checker, draw.choice(["pass", verdict])] for key, checker in lines]
        summary, _ = models.ResultSummary.objects.get_or_create(
            project=project, rubric=model.rubric, lines=results
        )
        jobs = project.jobs.bulk_create(
            models.Job(
                project=project, feature=feature, step=step, status="done", seconds=60,
                round_number=round.number, dollars=draw.randrange(3),
            )
            for step in ("build", "render", "evaluate")
        )  # fmt: skip
        when = now - timedelta(days=365 * (1 - number / ROUNDS))
        project.jobs.filter(pk__in=[job.pk for job in jobs]).update(created_at=when)
        feature.rounds.filter(pk=round.pk).update(
            evaluation=evaluation, first_evaluation=evaluation, first_verdict=verdict,
            first_summary=summary, decision=["sent_back", "merged"][number % 2], created_at=when,
        )  # fmt: skip
    # In Insights, "All time" begins with the project's first job.
    project.jobs.filter(pk=project.jobs.first().pk).update(created_at=now - timedelta(days=365))


def timed(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def measure(repository):
    from django.db import transaction
    from django.test import Client

    from harnessweb import startup
    from reviews.evaluator.presets import READY_MADE
    from reviews.models import Project
    from reviews.workflow import runner
    from reviews.workflow.admin import projects
    from reviews.workflow.calibration import calibrate
    from reviews.workflow.calibration.proposal import Proposal
    from reviews.workflow.jobs.arguments import CalibrateJob, SampleCommits, SampleJob
    from reviews.workflow.people import accounts
    from reviews.workflow.rounds import rubrics

    startup.migrate()
    owner = accounts.owner()
    project = projects.add(Project(name="big", repository=str(repository), test_command="true"))
    for n in range(SAMPLES):
        stated = {"expect": ["pass", "fail"][n % 2], "ident": "", "user_id": owner.pk}
        runner.run_here(SampleJob(commits=SampleCommits("main", f"s{n}", **stated)), project)

    def replay(most_lines):
        size = replace(READY_MADE["size"], options={"lines": most_lines})
        live = project.rubric.text
        more = (READY_MADE["suppressions"], size)
        draft = rubrics.draft(project, replace(live, lines=(*live.lines, *more)), owner, 1)
        calibration = calibrate.prepare(Proposal(draft), owner)
        runner.run_here(CalibrateJob(calibration.pk), project)

    print(f"First calibration: {timed(replay, '400') / SAMPLES:.3f} s a sample")
    print(f"After a change to one static line: {timed(replay, '10') / SAMPLES:.3f} s a sample")
    with transaction.atomic():
        make_history(project)

    client = Client(headers={"Host": "localhost"})
    client.force_login(owner)

    def get(page):
        assert client.get(f"/projects/big/{page}").status_code == 200

    for page in ("calibration/", "calibration/2/?against=1", "insights/", "insights/?days=all"):
        times = [1000 * timed(get, page) for _ in range(RUNS + 1)][1:]
        print(f"{page}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ |= {
            "HARNESSWEB_HOME": f"{folder}/home",
            "DJANGO_SETTINGS_MODULE": "harnessweb.settings",
        }
        django.setup()
        make_repository(Path(folder, "repository"))
        measure(Path(folder, "repository"))
