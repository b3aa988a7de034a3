"""The demo project: a real repository whose branches go through the real workflow."""

from dataclasses import asdict, replace
from pathlib import Path

from django.conf import settings
from django.db import transaction

from reviews import demo
from reviews.agents import providers
from reviews.evaluator.checkers import uses_app
from reviews.evaluator.presets import DEFAULT_LINES
from reviews.models import Project, Step
from reviews.values import Verdict
from reviews.workflow import runner
from reviews.workflow.admin import projects
from reviews.workflow.calibration import samples
from reviews.workflow.jobs.arguments import FetchJob, SubmitJob
from reviews.workflow.people import accounts

NAME = "demo"


def install() -> Project:
    """Add the demo project. It is safe at every start: what a person did with it is kept."""
    folder = settings.DATA_FOLDER / "demo" / "taskboard"
    if not folder.exists():
        demo.create(folder)
    project = Project.objects.reached().filter(repository=folder).first()
    if project is None:
        project = _add(folder)
        runner.run_here(FetchJob(), project)
    if project.generator_command in ("", demo.GENERATOR_COMMAND):
        project.generator_command = (
            demo.GENERATOR_COMMAND if providers.unavailable_reason(project.generator_model) else ""
        )
        projects.change(project, ["generator_command"])
    # The branches are submitted at once. While one waited in the queue, a run could start to build
    # its feature.
    submitted = project.jobs.filter(step=Step.SUBMIT).values_list("arguments__branch", flat=True)
    for branch in demo.BRANCHES:
        if branch.name in submitted:
            continue
        runner.run_here(SubmitJob(branch.name), project)
        if branch.is_sample:
            round = project.features.get(ident=branch.name).current
            assert round
            verdict = Verdict.FAIL if branch.problem else Verdict.PASS
            samples.of_round(round, accounts.owner(), verdict, branch.problem)
    return project


@transaction.atomic
def _add(folder: Path) -> Project:
    """Add the project with the default rubric, but keep its page checks to changes of style.

    Starting a browser for every branch would double the wait for the first verdicts.
    """
    project = Project(
        name=NAME,
        repository=str(folder),
        test_command=demo.TEST_COMMAND,
        e2e_command=demo.E2E_COMMAND,
        start_command=demo.START_COMMAND,
    )
    projects.add(project)
    lines = [
        replace(line, paths=(demo.STYLESHEET,)) if uses_app(line) else line
        for line in DEFAULT_LINES
    ]
    project.rubrics.update(frozen_lines=list(map(asdict, lines)))
    return project
