"""Runs a preset's program in the sandbox, where it reaches the gateway through a bridge."""

import math
import shlex
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from reviews.agents import presets, providers
from reviews.agents.generator import GeneratorContext
from reviews.agents.loopback import Answer, Endpoint, no_proxy_variables
from reviews.agents.output_tail import OutputTail
from reviews.agents.programs import setup_request
from reviews.agents.programs.base import Assignment, Program
from reviews.agents.programs.claude import ClaudeCode
from reviews.agents.programs.gateway import Gateway
from reviews.agents.programs.mini import MiniSweAgent
from reviews.agents.prompts import prompt
from reviews.agents.session import Session, Speaker, Transcript
from reviews.errors import Problem
from reviews.sandbox import host
from reviews.sandbox.network_bridge import NetworkBridge, free_port
from reviews.sandbox.process import Outcome
from reviews.text import storable
from reviews.workspace import files
from reviews.workspace.checkout import HANDOFF_FILE, NOTES_FILE
from reviews.workspace.workspace import Workspace

_PROGRAMS: dict[str, Callable[[Transcript], Program]] = {
    presets.CLAUDE_CODE: ClaudeCode,
    presets.MINI_SWE_AGENT: MiniSweAgent,
}
_OUTPUT = "output"


def run_preset(
    preset: str, session: Session, context: GeneratorContext, env: Mapping[str, str]
) -> str:
    """Run a preset's program to its end, and return its model's last reply."""
    if misfit := presets.misfit(preset, session.model):
        raise Problem(misfit)
    if unavailable_reason := providers.unavailable_reason(session.model):
        raise Problem(f"{session.model} cannot be asked: {unavailable_reason}.")
    handing_in = prompt(
        "preset",
        notes_file=NOTES_FILE,
        handoff_file=HANDOFF_FILE,
        setup_program=setup_request.PROGRAM,
    )
    task = f"{context.task}\n{handing_in}\n"
    session.transcript.begin(Speaker.TASK)
    session.transcript.write(task)
    with _Run(preset, session, context.workspace) as run:
        outcome = run.execute(task, env)
    if run.gateway.rejection:
        raise run.gateway.rejection
    if fault := storable(run.program.fault):
        raise Problem(f"{preset} gave up: {fault}")
    if not outcome.ok:
        raise Problem(f"{preset} {outcome.summary}.\n{outcome.ending}".strip())
    return run.program.last_reply


class _Run(ExitStack):
    def __init__(self, preset: str, session: Session, workspace: Workspace) -> None:
        super().__init__()
        self._executable = presets.locate(preset)
        self._session, self._workspace = session, workspace
        self.program, self.gateway = _PROGRAMS[preset](session.transcript), Gateway(session)
        # Its files go in the home folder, which the program can see but the round does not include.
        self._folder = Path(mkdtemp(prefix=".preset-", dir=workspace.folders.home))
        self.callback(files.remove_tree, self._folder)
        self._output = self.enter_context(OutputTail(self._folder / _OUTPUT))
        self._bridge = self.enter_context(NetworkBridge())
        self._endpoint = Endpoint(free_port(), "/v1/messages")
        self._is_listening = False

    def execute(self, task: str, env: Mapping[str, str]) -> Outcome:
        workspace, config = self._workspace, self._workspace.config
        seen = workspace.seen.home / self._folder.name
        session, url = self._session, self._endpoint.base_url
        model = providers.split(session.model)[1]
        invocation = self.program.invocation(
            Assignment(
                task, model, session.reply, session.context_tokens, url, config.recipe.seconds, seen
            )
        )
        for name, text in invocation.files.items():
            (self._folder / name).write_text(text, "utf-8")
        setup_request.install(workspace, self._endpoint.port, self._endpoint.path)
        command = shlex.join([str(self._executable), *invocation.arguments])
        workspace.config = replace(config, checkpoint=self._poll)
        try:
            return workspace.run(
                f"{command} >>{shlex.quote(str(seen / _OUTPUT))}",
                # The session's clock enforces the time limit, since it stops for outages and
                # pauses.
                seconds=math.inf,
                at_top=True,
                stdin=invocation.stdin,
                env={**env, **invocation.variables, **no_proxy_variables(host.network_variables())},
                bridge=self._bridge,
            )
        finally:
            workspace.config = config
            self._read_new_output()

    def _poll(self) -> None:
        self._read_new_output()
        self._session.check()
        if not self._is_listening and self._bridge.is_ready:
            self.enter_context(self._endpoint.serving(self._bridge.listen(self._endpoint.port)))
            self._is_listening = True
            self._bridge.start_command()
        self._endpoint.answer_next(self._answer)

    def _answer(self, body: object) -> Answer:
        if body == setup_request.BODY:
            return setup_request.answer(self._workspace, self._session.check)
        self._read_new_output()  # Record a command's output before the thinking that follows it.
        return self.gateway.answer(body)

    def _read_new_output(self) -> None:
        for line in self._output.new_lines():
            self.program.read(self._workspace.masked(line))
