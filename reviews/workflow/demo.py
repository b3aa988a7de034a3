"""The demo project: a real repository whose branches go through the real workflow."""

from django.conf import settings

from reviews import demo
from reviews.agents import providers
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
        commands = {"test_command": demo.TEST_COMMAND, "e2e_command": demo.E2E_COMMAND}
        project = projects.add(Project(name=NAME, repository=str(folder), **commands))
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
