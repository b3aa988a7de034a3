"""Finds the server and the project for the checkout that a command runs in.

Without HARNESSWEB_URL and HARNESSWEB_TOKEN that is this machine's own install. Its server is
started if it is not running, and the checkout becomes a project the first time.
"""

import os
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from django.db import connection
from django.utils.text import slugify
from filelock import FileLock

from harnessweb import home, startup
from reviews.errors import Problem
from reviews.formats.rubric.keys import free_key
from reviews.formats.toolchains import Proposal
from reviews.git.working_tree import WorkingTree
from reviews.models import Project, SharedValue, Token
from reviews.terminal.server import Json, Server
from reviews.terminal.work import Work, project_of
from reviews.text import listed
from reviews.workflow import runner
from reviews.workflow.admin import projects
from reviews.workflow.jobs.arguments import FetchJob
from reviews.workflow.people import accounts, links

_START_SECONDS = 60

Tell = Callable[[str], None]


def open_work(
    folder: Path, tell: Tell, name: str = "", accepts: Callable[[], bool] = lambda: True
) -> Work:
    """Return the work in a folder's checkout. `accepts` asks whether to use proposed commands."""
    tree, name = WorkingTree.around(folder), name or os.environ.get("HARNESSWEB_PROJECT", "")
    if server := Server.from_environment():
        known = list(server.every("/projects"))
        project = _chosen(tree, folder, known, name) or _with_the_same_history(tree, known)
        if project is None:
            raise Problem(
                f"No project of {server.url} has this checkout's remote. Set HARNESSWEB_PROJECT to "
                f"one of these: {listed([each['name'] for each in known]) or 'it has none'}."
            )
        return Work(server, project, tree)
    try:
        startup.migrate()
        # Otherwise a hook and an agent's tool could each start a server, or add the project.
        with FileLock(home.FOLDER / "checkout.lock"):
            starting = None if startup.is_serving() else _start_server()
            project = _chosen(tree, folder, _local_projects(), name) or _add(tree, tell, accepts)
            if starting:
                _wait_for(starting, tell)
            return Work(Server(links.address(), _token()), project, tree)
    finally:
        connection.close()  # An MCP server calls this in a new thread each time.


def _chosen(tree: WorkingTree, folder: Path, known: list[Json], name: str) -> Json | None:
    if not name:
        return project_of(tree, folder, known)
    if named := [each for each in known if each["name"].lower() == name.lower()]:
        return named[0]
    raise Problem(f"There is no project “{name}”.")


def _with_the_same_history(tree: WorkingTree, known: list[Json]) -> Json | None:
    """Return the only project whose tip the checkout has, for one whose remotes say nothing."""
    related = [each for each in known if each["tip"] and tree.commit_named(each["tip"])]
    return related[0] if len(related) == 1 else None


def _local_projects() -> list[Json]:
    return list(map(_described, Project.objects.reached()))


def _described(project: Project) -> Json:
    fields = {name: getattr(project, name) for name in ("name", "branch", "tip", "folder")}
    return fields | {"repository": str(project.origin)}


def _add(tree: WorkingTree, tell: Tell, accepts: Callable[[], bool]) -> Json:
    assert tree.head  # A repository with no commit is refused here.
    taken = Project.objects.values_list("name", flat=True)
    name = free_key(slugify(tree.repository.name), list(taken), fallback="project")
    project = projects.add(Project(name=name, repository=str(tree.repository)))
    try:
        runner.run_here(FetchJob(), project)
    finally:
        projects.discard_unreached(name)
    tell(f"This checkout is now the project {name}, whose target is {project.branch}.")
    proposal = next((each for each in project.proposed if each.test), None)
    if proposal and _is_accepted(proposal, tell, accepts):
        project.setup_command, project.test_command = proposal.setup, proposal.test
        project.e2e_command, project.start_command = proposal.e2e, proposal.start
        projects.change(project, ["setup_command", "test_command", "e2e_command", "start_command"])
        tell(f"To change them: harnessweb project set {name} --setup … --test …")
    else:
        tell(f"No round can pass without a test command: harnessweb project set {name} --test …")
    return _described(project)


def _is_accepted(proposal: Proposal, tell: Tell, accepts: Callable[[], bool]) -> bool:
    commands = {
        "Set-up": proposal.setup,
        "Tests": proposal.test,
        "End-to-end": proposal.e2e,
        "Start": proposal.start,
    }
    tell(f"These commands are proposed for {proposal.toolchain}. They run in a sandbox.")
    for label, command in commands.items():
        if command:
            tell(f"  {label}: {command}")
    return accepts()


def _start_server() -> "subprocess.Popen[bytes]":
    """Start `serve` in a session of its own, so that it outlasts this command and its terminal."""
    SharedValue.objects.filter(name="address").delete()
    with socket.socket() as probe:
        is_taken = probe.connect_ex((links.DEFAULT_HOST, links.DEFAULT_PORT)) == 0
    command = [
        sys.executable,
        "-P",
        "-m",
        "harnessweb",
        "serve",
        *(["--port=0"] if is_taken else []),
    ]
    with _log().open("wb") as log:
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=home.FOLDER,
            env=os.environ | {"HARNESSWEB_HOME": str(home.FOLDER)}, start_new_session=True,
        )  # fmt: skip


def _wait_for(server: "subprocess.Popen[bytes]", tell: Tell) -> None:
    """Wait until it has stored its address. By then its port is open, and requests are queued."""
    deadline = time.monotonic() + _START_SECONDS
    while not SharedValue.objects.filter(name="address").exists():
        if server.poll() is not None or time.monotonic() > deadline:
            raise Problem(f"The server did not start. {_log().read_text(errors='replace')[-2000:]}")
        time.sleep(0.05)
    log = shlex.quote(str(_log()))
    tell(f"Started harnessweb at {links.address()}. “kill {server.pid}” ends it. Its log is {log}.")


def _log() -> Path:
    return home.private_file("serve.log")  # It holds a sign-in link.


def _token() -> str:
    """Return the terminal's token, which can submit and comment, and can decide nothing."""
    file = home.private_file("terminal-token")
    if not accounts.use_token(secret := file.read_text()):
        secret = accounts.make_token(accounts.owner(), "Terminal", Token.Scope.SUBMIT)
        file.write_text(secret)
    return secret
