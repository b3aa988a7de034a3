"""The tools that an agent in a terminal gets. None of them approves, confirms, waives or merges."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from reviews.errors import Problem
from reviews.terminal import telling
from reviews.terminal.work import Work

Arguments = ParamSpec("Arguments")
# Codex gives a tool about a minute.
_WAIT_SECONDS = 40
_INSTRUCTIONS = (
    "harnessweb checks the files of this checkout in a clean sandbox, and a person reviews them "
    "there. Call check before you say that you are done. Never skip, delete or loosen a test to "
    "get a pass. Only a person can approve, confirm, waive or merge."
)


class Tools:
    """Each method is a tool, and its docstring is what the agent reads."""

    def __init__(self, open_work: Callable[[], Work]) -> None:
        # It is called for each use, since the branch may change and the server may have ended.
        self._open_work = open_work

    def check(self, notes: str = "") -> str:
        """Get a verdict on the working tree as it is, uncommitted files included.

        The files become the next round of this work. If it is still being checked, call wait.
        In `notes`, say what you did. Explain a changed test as "Intended: PATH: the reason".
        """
        remote, _ = self._open_work().submit(notes=notes)
        return telling.outcome(remote, remote.at_rest(_WAIT_SECONDS))

    def submit(self, description: str = "", notes: str = "") -> str:
        """Hand the working tree in for a person's review, without waiting for its verdict.

        `description` is what you were asked to do, and can be given only the first time.
        """
        remote, _ = self._open_work().submit(notes=notes, description=description)
        return telling.outcome(remote, remote.get())

    def wait(self) -> str:
        """Wait up to 40 seconds for the last round's verdict, and say where the review stands."""
        remote = self._open_work().feature()
        return telling.outcome(remote, remote.at_rest(_WAIT_SECONDS))

    def findings(self) -> str:
        """List each rubric line's result for the last round, with all of its findings."""
        remote = self._open_work().feature()
        return telling.findings(remote.get(f"/rounds/{remote.get()['round']}"))

    def threads(self) -> str:
        """List the reviewers' open flags and comments, with their replies."""
        return telling.threads(self._open_work().feature().threads())

    def reply(self, thread: int, text: str) -> str:
        """Answer the flag or the comment with this number. A person resolves a flag."""
        answered = self._open_work().feature().post(f"/threads/{thread}/replies", text=text)
        return f"Your reply is in {answered['kind']} {thread}."

    def comment(self, text: str, path: str = "", line: int | None = None) -> str:
        """Ask the reviewers something or point something out, on a line or on the whole change."""
        remote = self._open_work().feature()
        added = remote.post(
            f"/rounds/{remote.get()['round']}/comments", text=text, path=path, line=line
        )
        return f"It is comment {added['number']}."


def serve(open_work: Callable[[], Work]) -> None:
    server, tools = MCPServer("harnessweb", instructions=_INSTRUCTIONS), Tools(open_work)
    for name in (name for name in vars(Tools) if not name.startswith("_")):
        server.tool(structured_output=False)(_with_refusals(getattr(tools, name)))
    server.run()


def _with_refusals(tool: Callable[Arguments, str]) -> Callable[Arguments, str]:
    """Let the agent read a Problem. The SDK hides the message of any other exception."""

    @wraps(tool)
    def use(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        try:
            return tool(*args, **kwargs)
        except Problem as problem:
            raise ToolError(str(problem)) from None

    return use
