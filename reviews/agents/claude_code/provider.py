"""Claude Code as a provider: it runs the loop under the user's sign-in, with our tools alone.

It runs outside the sandbox, where the sign-in is, and reads text that a candidate wrote. So all of
its own tools, hooks and settings are switched off, and it can do only what the role's tools can.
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
from reviews.agents.loopback import Answer, Endpoint, no_proxy_variables
from reviews.agents.output_tail import OutputTail
from reviews.agents.prompts import prompt
from reviews.agents.session import Session, Speaker
from reviews.agents.toolbox import Context, Toolbox
from reviews.agents.tools import Tool
from reviews.errors import AgentStuck, Problem
from reviews.sandbox.process import Outcome, follow
from reviews.text import storable

_PREFIX = f"mcp__{mcp.NAME}__"
# How long Claude Code gets to report its cost and exit, after it has called a final tool.
_EXIT_SECONDS = 20
_RESTRICTING_FLAGS = (
    "--tools=", f"--allowedTools=mcp__{mcp.NAME}", "--setting-sources=", "--disable-slash-commands",
    '--settings={"disableAllHooks": true}',
    # Without this, "@/any/path" in a diff makes Claude Code attach that file to the task.
    "--restricted",
)  # fmt: skip
# The variables that it needs to find its sign-in and its service. The API key is left out, because
# Claude Code would use that instead of the sign-in.
_INHERITED_VARIABLES = re.compile(
    r"HOME|PATH|USER|LOGNAME|LANG|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS"
    r"|CLAUDE_CONFIG_DIR|CLAUDE_CODE_OAUTH_TOKEN|ANTHROPIC_BASE_URL"
    r"|(?i:(https?|no)_proxy)|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)"
)
_VARIABLES = {
    **events.VARIABLES,
    "MCP_TOOL_TIMEOUT": events.NEVER_MS,
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": events.NEVER_MS,
    # Claude Code saves a longer answer to a file, which it has no tool to read.
    "MAX_MCP_OUTPUT_TOKENS": "100000",
}


def run_claude_code(
    session: Session, system: str, task: str, box: Toolbox[Context]
) -> Tool[Context]:
    executable = presets.locate(presets.CLAUDE_CODE)
    # Leave out the handoff tool, since Claude Code compacts its own context.
    box = replace(box, tools=[tool for tool in box.tools if not tool.restarts])
    system += "\n\n" + prompt("claude_code", prefix=_PREFIX, endings=box.final_tool_names)
    with _Run(session, box) as run, suppress(_DidNotExit):
        outcome = run.execute(executable, system, task)
        if not run.tools.final_call:
            raise _failure(run.result, outcome, session, run.bill.cap, box.final_tool_names)
    assert run.tools.final_call
    return run.tools.final_call


class _DidNotExit(Exception):
    """Claude Code has called a final tool, but has not exited in time."""


class _Run(ExitStack, Generic[Context]):
    def __init__(self, session: Session, box: Toolbox[Context]) -> None:
        super().__init__()
        self._session, self.tools = session, mcp.ToolServer(session, box)
        self.result: events.Event | None = None
        self._exit_deadline = math.inf
        self.bill = Bill(session)
        self.callback(lambda: self.bill.settle(self.result))
        self._folder = Path(self.enter_context(TemporaryDirectory(prefix="harnessweb-")))
        self._output = self.enter_context(OutputTail(self._folder / "output"))
        listening = socket.create_server(("127.0.0.1", 0))
        self._endpoint = Endpoint(listening.getsockname()[1])
        self.enter_context(self._endpoint.serving(listening))

    def execute(self, executable: Path, system: str, task: str) -> Outcome:
        (empty := self._folder / "empty").mkdir()
        env = {
            name: value
            for name, value in os.environ.items()
            if _INHERITED_VARIABLES.fullmatch(name)
        }
        env |= events.variables_for(self._session.reply, self._session.context_tokens)
        redirect = ["/bin/sh", "-c", 'exec "$@" >>"$0"', str(self._folder / "output")]
        try:
            return follow(
                [*redirect, str(executable), *self._arguments(system)],
                cwd=empty,
                env=env | _VARIABLES | no_proxy_variables(env),
                stdin=task,
                # The session's clock enforces the time limit, since it stops for pauses.
                seconds=math.inf,
                checkpoint=self._poll,
                listener=lambda text: None,
            )
        finally:
            self._read_new_output()

    def _arguments(self, system: str) -> list[str]:
        # In files, since any user of the machine can read a command line.
        server = {"type": "http", "url": self._endpoint.base_url}
        (servers := self._folder / "mcp.json").write_text(
            json.dumps({"mcpServers": {mcp.NAME: server}})
        )
        (instructions := self._folder / "system.md").write_text(system, "utf-8")
        return [
            *events.ARGUMENTS,
            *_RESTRICTING_FLAGS,
            f"--model={providers.split(self._session.model)[1]}",
            "--thinking-display=summarized",
            f"--max-turns={self._session.turns}",
            f"--max-budget-usd={self.bill.cap}",
            f"--system-prompt-file={instructions}",
            f"--mcp-config={servers}",
        ]

    def _poll(self) -> None:
        self._read_new_output()
        self._session.check()
        if time.monotonic() > self._exit_deadline:
            raise _DidNotExit
        self._endpoint.answer_next(self._answer)

    def _answer(self, body: object) -> Answer:
        self._read_new_output()  # Record what the model said before the call that followed it.
        answer = self.tools.answer(body)
        if self.tools.final_call:
            self._exit_deadline = min(self._exit_deadline, time.monotonic() + _EXIT_SECONDS)
        return answer

    def _read_new_output(self) -> None:
        for event in map(events.parse, self._output.new_lines()):
            if event.subtype == "init":
                self.bill.has_begun = True
                _check_tools(event.tools)
            elif event.type == "result":
                self.result = event
            elif event.type == "assistant":
                self.bill.record_reply(event.message)
                # Record only its words. The toolbox records the calls and their answers.
                for block in event.message.content:
                    if text := (block.text or block.thinking).strip():
                        speaker = Speaker.MODEL if block.text else Speaker.THINKING
                        self._session.transcript.begin(speaker, self._session.model)
                        self._session.transcript.write(storable(text))


def _check_tools(names: list[str]) -> None:
    """Raise unless Claude Code has our tools and no others.

    Another version, or an organisation's policy, might ignore the flags.
    """
    if foreign := [name for name in names if not name.startswith(_PREFIX)]:
        raise Problem(f"Claude Code kept its tool {foreign[0]} switched on, so it was stopped.")
    if not names:
        raise Problem("Claude Code did not load the harness's tools. Does a policy forbid MCP?")


def _failure(
    result: events.Event | None,
    outcome: Outcome,
    session: Session,
    cap: Decimal,
    final_tool_names: str,
) -> Problem:
    if result is None:
        return Problem(f"Claude Code {outcome.summary}.\n{outcome.ending}".strip())
    if result.subtype == "error_max_turns":
        return AgentStuck(f"The model reached its cap of {session.turns} turns.")
    if result.subtype == "error_max_budget_usd":
        return AgentStuck(f"Claude Code used up the ${cap:.2f} that it was given for this step.")
    if result.fault:
        return Problem(f"Claude Code failed: {storable(result.fault)}")
    return AgentStuck(f"The model ended without calling {final_tool_names}.")
