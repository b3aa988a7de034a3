"""The `harnessweb` command, which is also `manage.py`."""

import gc
import os
import signal
import sys
from io import TextIOWrapper

from harnessweb import home
from reviews.errors import Problem

USAGE = """\
Usage: harnessweb COMMAND [OPTIONS]

  serve             Start the dashboard and its workers
  login-link        Print a fresh sign-in link
  invite            Print a link by which somebody joins a project
  user              List people, disable one, or make one an owner
  token             Print a new API token
  evaluate          Check two commits of any repository; needs no server
  project           Add a repository as a project, change one, or list them
  submit            Hand in a branch for review
  plan              Turn a goal into a plan, or approve one
  run               Have the generator build
  summary           Say what came of a run
  status            List a project's features
  comment           Comment on a feature, or reply in a thread
  request-changes   Send a round back
  feedback          Print what to change, for any agent
  approve           Approve a round without merging it
  merge             Approve a round and merge it
  rubric            Export a project's rubric, or import one
  sample            Keep two commits, with their right verdict
  calibrate         Replay a rubric on the samples
  worker            Run one more worker
  doctor            Check what harnessweb needs, and say how to fix it
  backup, restore   Keep the whole install in one file, or bring it back

Each takes --help. Data lives in {folder} (HARNESSWEB_HOME).
"""
# Git sets these for its hooks. Left in place, they would turn our git calls on that repository.
_GIT_PLACES = """
    GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_PREFIX
    GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_NAMESPACE GIT_SHALLOW_FILE GIT_QUARANTINE_PATH
"""


def main() -> None:
    try:
        try:
            _run()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Whatever reads our output has seen enough, as `head` and `grep -q` do. Python would
        # complain again when it flushes at exit, unless the output now leads nowhere.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)


def _run() -> None:
    # This overrides the variable, since the user's shell may set it for their own Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "harnessweb.settings"
    for name in _GIT_PLACES.split():
        os.environ.pop(name, None)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    # At the default of 700, collecting garbage takes a fifth of a command's time.
    gc.set_threshold(50_000)
    command, *arguments = sys.argv[1:] or ["--help"]

    if command in ("-h", "--help", "help") and not arguments:
        print(USAGE.format(folder=home.FOLDER), end="")
    elif command in ("--version", "version"):
        from importlib.metadata import version

        print(version("harnessweb"))
    elif command == "evaluate":
        # Setting Django up would take a fifth of a static evaluation.
        from reviews.management.commands.evaluate import Command

        Command().run_from_argv(["harnessweb", command, *arguments])
    else:
        from django.core.management import execute_from_command_line

        from harnessweb import startup

        try:
            home.make()
            startup.check_settings()
        except Problem as problem:
            sys.exit(str(problem))
        execute_from_command_line(["harnessweb", command.replace("-", "_"), *arguments])
