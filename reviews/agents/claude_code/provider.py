"""Claude Code as a provider: it runs the loop under the user's sign-in, with our tools alone.

It runs outside the sandbox, where the sign-in is, and reads text that a candidate wrote. So it is
left with nothing of its own to act with, and can do exactly what the role's tools can.
"""

import json
import math
import os
import re
import socket
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic

from reviews.agents import presets, providers
from reviews.agents.claude_code import events, mcp
from reviews.agents.claude_code.billing import Bill
from reviews.agents.loopback import Answer, Endpoint, past_proxies
from reviews.agents.output_tail import OutputTail
from reviews.agents.prompts import prompt
from reviews.agents.session import Session, Speaker
from reviews.agents.toolbox import Context, Toolbox
from reviews.agents.tools import Tool
from reviews.errors import AgentStuck, Problem
from reviews.sandbox.process import Outcome, follow
from reviews.values import storable

_PREFIX = f"mcp__{mcp.NAME}__"
# After a final tool, for it to say what it cost.
_LEAVING_SECONDS = 20
_CONFINED = (
    "--tools=", f"--allowedTools=mcp__{mcp.NAME}", "--setting-sources=", "--disable-slash-commands",
    '--settings={"disableAllHooks": true}',
    # Without this, "@/any/path" in a diff has it attach that file to the task.
    "--restricted",
)  # fmt: skip
# What it needs to find its sign-in and its service. Given an API key, it would use that instead.
_INHERITED = re.compile(
    r"HOME|PATH|USER|LOGNAME|LANG|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS"
    r"|CLAUDE_CONFIG_DIR|CLAUDE_CODE_OAUTH_TOKEN|ANTHROPIC_BASE_URL"
    r"|(?i:(https?|no)_proxy)|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)"
)
_VARIABLES = {
    **events.VARIABLES,
    "MCP_TOOL_TIMEOUT": events.NEVER_MS,
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": events.NEVER_MS,
    # A longer answer goes to a file, which it has no tool to read.
    "MAX_MCP_OUTPUT_TOKENS": "100000",
}


def run_claude_code(
    session: Session, system: str, task: str, box: Toolbox[Context]
) -> Tool[Context]:
    executable = presets.locate(presets.CLAUDE_CODE)
    # It compacts its own context.
    box = replace(box, tools=[tool for tool in box.tools if not tool.restarts])
    system += "\n\n" + prompt("claude_code", prefix=_PREFIX, endings=box.endings)
    with _Run(session, box) as run, suppress(_Lingering):
        outcome = run.to_its_end(executable, system, task)
        if not run.tools.ending:
            raise _failure(run.result, outcome, session, run.bill.cap, box.endings)
    assert run.tools.ending
    return run.tools.ending


class _Lingering(Exception):
    """Its work is done, but it has not left."""


class _Run(ExitStack, Generic[Context]):
    def __init__(self, session: Session, box: Toolbox[Context]) -> None:
        super().__init__()
        self._session, self.tools = session, mcp.ToolServer(session, box)
        self.result: events.Event | None = None
        self._leave_by = math.inf
        self.bill = Bill(session)
        self.callback(lambda: self.bill.settle(self.result))
        self._folder = Path(self.enter_context(TemporaryDirectory(prefix="harnessweb-")))
        self._spool = self.enter_context(OutputTail(self._folder / "output"))
        listening = socket.create_server(("127.0.0.1", 0))
        self._endpoint = Endpoint(listening.getsockname()[1])
        self.enter_context(self._endpoint.serving(listening))

    def to_its_end(self, executable: Path, system: str, task: str) -> Outcome:
        (empty := self._folder / "empty").mkdir()
        env = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        spooled = ["/bin/sh", "-c", 'exec "$@" >>"$0"', str(self._folder / "output")]
        try:
            return follow(
                [*spooled, str(executable), *self._arguments(system)],
                cwd=empty,
                env={**env, **_VARIABLES, **past_proxies(env)},
                stdin=task,
                # The session's clock is the cap, since it stops for pauses.
                seconds=math.inf,
                checkpoint=self._attend,
                listener=lambda text: None,
            )
        finally:
            self._catch_up()

    def _arguments(self, system: str) -> list[str]:
        # In files, since any user of the machine can read a command line.
        server = {"type": "http", "url": self._endpoint.base_url}
        (servers := self._folder / "mcp.json").write_text(
            json.dumps({"mcpServers": {mcp.NAME: server}})
        )
        (instructions := self._folder / "system.md").write_text(system, "utf-8")
        return [
            *events.ARGUMENTS,
            *_CONFINED,
            f"--model={providers.split(self._session.model)[1]}",
            f"--max-turns={self._session.turns}",
            f"--max-budget-usd={self.bill.cap}",
            f"--system-prompt-file={instructions}",
            f"--mcp-config={servers}",
        ]

    def _attend(self) -> None:
        self._catch_up()
        self._session.check()
        if time.monotonic() > self._leave_by:
            raise _Lingering
        self._endpoint.answer_next(self._answer)

    def _answer(self, body: object) -> Answer:
        self._catch_up()  # What the model said before the call belongs before it.
        answer = self.tools.answer(body)
        if self.tools.ending:
            self._leave_by = min(self._leave_by, time.monotonic() + _LEAVING_SECONDS)
        return answer

    def _catch_up(self) -> None:
        for event in map(events.parse, self._spool.new_lines()):
            if event.subtype == "init":
                self.bill.has_begun = True
                _check_tools(event.tools)
            elif event.type == "result":
                self.result = event
            elif event.type == "assistant":
                self.bill.note(event.message)
                # The toolbox writes down the calls and their answers.
                if said := "".join(block.text for block in event.message.content).strip():
                    self._session.transcript.begin(Speaker.MODEL, self._session.model)
                    self._session.transcript.write(storable(said))


def _check_tools(names: list[str]) -> None:
    """Another version, or an organisation's policy, might not heed the flags."""
    if foreign := [name for name in names if not name.startswith(_PREFIX)]:
        raise Problem(f"Claude Code kept its tool {foreign[0]} switched on, so it was stopped.")
    if not names:
        raise Problem("Claude Code did not take up the harness's tools. Does a policy forbid MCP?")


def _failure(
    result: events.Event | None, outcome: Outcome, session: Session, cap: Decimal, endings: str
) -> Problem:
    if result is None:
        return Problem(f"Claude Code {outcome.summary}.\n{outcome.ending}".strip())
    if result.subtype == "error_max_turns":
        return AgentStuck(f"The model reached its cap of {session.turns} turns.")
    if result.subtype == "error_max_budget_usd":
        return AgentStuck(f"Claude Code used up the ${cap:.2f} that it was given for this step.")
    if result.fault:
        return Problem(f"Claude Code failed: {storable(result.fault)}")
    return AgentStuck(f"The model ended without calling {endings}.")
