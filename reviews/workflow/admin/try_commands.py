"""Trying a project's commands on its target, so a broken set-up shows before money is spent."""

from dataclasses import replace

from django.db import transaction

from reviews.agents.session import Speaker
from reviews.errors import Problem
from reviews.models import Job, Project, Step
from reviews.text import listed, plural
from reviews.workflow.features import sync
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import TryCommandsJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.jobs.transcript import Recorder
from reviews.workspace import app
from reviews.workspace.command_result import CommandResult
from reviews.workspace.opening import open_workspace
from reviews.workspace.workspace import Workspace


@transaction.atomic
def request(project: Project) -> Job:
    for earlier in project.jobs.active().filter(step=Step.TRY_COMMANDS):
        queue.stop(earlier)
    return queue.enqueue(TryCommandsJob(), project)


def try_commands(lease: Lease, _: TryCommandsJob) -> None:
    project, recorder = lease.job.project, Recorder(lease)
    recipe = project.recipe
    commands = {"Set-up": recipe.setup, "Tests": recipe.test, "End-to-end": recipe.e2e}
    if not (any(commands.values()) or recipe.start):
        raise Problem("There is no command to try.")
    faults = []
    with clones.open_clone(project) as clone:
        sync.sync_project(lease, clone)
        config = replace(
            clones.workspace_config(lease, clone, recipe), checkpoint=recorder.checkpoint
        )
        # The caches are left out, since warming them would first run set-up out of sight.
        with open_workspace(replace(config, caches=None), project.tip) as workspace:
            for name, command in commands.items():
                if not command:
                    continue
                recorder.begin(Speaker.TOOL, command)
                if name == "Set-up":
                    run = CommandResult(command, workspace.set_up(recorder.write), is_set_up=False)
                else:
                    run = CommandResult.make(workspace, command, recorder.write)
                summary = f"{name}: {_describe(run)}"
                recorder.begin(Speaker.HARNESS, f"{summary} It took {run.outcome.seconds:.1f} s.")
                if not run.ok or run.unread or (run.has_report and not run.tests):
                    if name == "Set-up":
                        raise Problem(summary)
                    faults.append(summary)
            if recipe.start and (fault := _try_to_start(workspace, recorder)):
                faults.append(fault)
    if faults:
        raise Problem(" ".join(faults))
    with lease.finish(f"Every command works on {project.branch}."):
        pass


def _try_to_start(workspace: Workspace, recorder: Recorder) -> str:
    """Start the app and ask for its first page. Return what went wrong, if anything did."""
    recorder.begin(Speaker.TOOL, workspace.config.recipe.start)
    try:
        with app.running_in(workspace) as server:
            status = server.ask("GET", "/", read_body=False).status
            recorder.write(server.log)
    except app.NotStarted as error:
        recorder.write(error.log)
        summary, has_failed = f"Start: {error}", True
    else:
        summary, has_failed = f"Start: the app answered with HTTP {status}.", status >= 500
    recorder.begin(Speaker.HARNESS, summary)
    return summary if has_failed else ""


def _describe(run: CommandResult) -> str:
    sentences = [f"the command {run.outcome.summary}."]
    sentences += (
        f"There is no report to read at {name}. {why}" for name, why in run.unread.items()
    )
    if run.has_report:
        sentences.append(f"Its report has {plural(len(run.tests), 'test')}.")
    if run.failures:
        sentences.append(f"These fail: {listed([test.id for test in run.failures])}.")
    return " ".join(sentences)
