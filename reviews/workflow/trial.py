"""Trying a project's commands on its target, so a broken set-up shows before money is spent."""

from dataclasses import replace

from django.db import transaction

from reviews.agents.session import Voice
from reviews.errors import Problem
from reviews.models import Job, Project, Step
from reviews.workflow import jobs, projects, repository
from reviews.workflow.lease import Lease
from reviews.workflow.recording import Recorder
from reviews.workspace.opening import open_workspace


@transaction.atomic
def request(project: Project) -> Job:
    for earlier in project.jobs.active().filter(step=Step.TRIAL):
        jobs.stop(earlier)
    return jobs.enqueue(Step.TRIAL, project)


def trial(lease: Lease) -> None:
    project, recorder = lease.job.project, Recorder(lease)
    recipe = project.recipe
    commands = {"Set-up": recipe.setup, "Tests": recipe.test, "End-to-end": recipe.e2e}
    if not any(commands.values()):
        raise Problem("There is no command to try.")
    faults = []
    with repository.open_clone(project) as clone:
        projects.catch_up(lease, clone)
        site = replace(repository.site(lease, clone, recipe), checkpoint=recorder.checkpoint)
        # Without the caches, since warming them would run set-up unseen first.
        with open_workspace(replace(site, caches=None), project.tip) as workspace:
            for name, command in commands.items():
                if not command:
                    continue
                recorder.begin(Voice.TOOL, command)
                if name == "Set-up":
                    outcome = workspace.set_up(recorder.write)
                else:
                    outcome = workspace.run(command, listener=recorder.write)
                said = f"{name}: the command {outcome.summary}."
                recorder.begin(Voice.HARNESS, f"{said} It took {outcome.seconds:.1f} s.")
                if not outcome.ok:
                    faults.append(said)
                    if name == "Set-up":
                        break
    if faults:
        raise Problem(" ".join(faults))
    with lease.finish(f"Every command works on {project.branch}."):
        pass
