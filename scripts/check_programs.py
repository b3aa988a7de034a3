"""Runs the real agent programs against the scripted model, and the loop against llama.cpp.

    python -m scripts.check_programs [CHECK ...] [--gguf FILE]

`claude`, `mini-swe-agent` and `llama-server` come from PATH. Every model call goes to a server
that this script starts on loopback, and no key or sign-in of yours is read. llama-server's own
LLAMA_ARG_ variables are passed on, such as one that names a chat template.
"""

import itertools
import os
import shutil
import subprocess
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch
from urllib.request import urlopen

from reviews import limits
from reviews.agents.generator import GeneratorContext, generate
from reviews.agents.judge import Brief, judge
from reviews.agents.programs import generate_with
from reviews.agents.session import JUDGE_MODEL, Effort, ReplySettings, Session
from reviews.errors import AgentStuck
from reviews.sandbox.network_bridge import free_port
from reviews.values import Kind, Line, Status
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.opening import open_workspace
from reviews.workspace.recipe import Recipe
from tests.support import sample
from tests.support.agents import FEATURE, context_in, session_for
from tests.support.model import KEY, Reply, call, failure
from tests.support.repo import Repo
from tests.support.services import Service

BUILD = "echo 'print(\"hello\")' > greet.py && python3 greet.py && env"
LONG_TURNS = 150
NOTES = "mkdir -p harness && echo It greets. > harness/sprint-result.md"


def claude_preset(repo: Repo, model: Service) -> Session:
    model.generator.will(
        Reply("I will write it.", [("Bash", {"command": BUILD})]),
        call("Write", file_path="/workspace/harness/sprint-result.md", content="It greets."),
        Reply("Done."),
    )
    return build("claude-code", repo, model)


def mini_preset(repo: Repo, model: Service) -> Session:
    model.generator.will(
        Reply("I will write it.", [("bash", {"command": BUILD})]),
        call("bash", command=NOTES),
        Reply("Done.", [("bash", {"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"})]),
    )
    return build("mini-swe-agent", repo, model)


def claude_long(repo: Repo, model: Service) -> Session:
    """Claude Code compacts its own context, which it does here every few dozen turns."""

    def asks_for_summary(request: dict[str, Any]) -> bool:
        return "summary of the conversation" in str(request["messages"][-1])

    def reply(request: dict[str, Any]) -> Reply:
        if asks_for_summary(request):
            return Reply("<summary>Some numbers were printed. Go on.</summary>")
        turn = next(turns)
        command = "harness-setup" if turn == 5 else f"seq {turn} {turn + 1_500}"
        return call("Bash", command=command) if turn < LONG_TURNS else Reply("Done.")

    turns, model.generator.otherwise = itertools.count(), reply
    session = long_session("claude-code", repo, model)
    openings = {str(request["messages"][0]) for request in model.generator.requests}
    assert any("Some numbers were printed" in opening for opening in openings), "it never compacted"
    # It keeps its last thinking across a compaction. The gateway then asks again without that.
    print(f"  {len(model.rejections)} calls were made again without stale thinking")
    assert len(model.rejections) <= sum(map(asks_for_summary, model.generator.requests))
    assert all("bound to a different conversation" in each for each in model.rejections)
    model.rejections.clear()
    return session


def mini_long(repo: Repo, model: Service) -> Session:
    commands = ["harness-setup", *(f"echo {turn}" for turn in range(LONG_TURNS))]
    commands.append("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    model.generator.will(*(call("bash", command=command) for command in commands))
    return long_session("mini-swe-agent", repo, model)


def long_session(preset: str, repo: Repo, model: Service) -> Session:
    """Run a preset through a note, a pause and set-up, on a server that checks its thinking."""

    def poll_notes() -> list[str]:
        if (poll := next(polls)) == 60:
            time.sleep(5)
        return ["Use tabs."] if poll == 40 else []

    repo.commit({"CLAUDE.md": "A rule in the workspace"})
    model.window, polls = 200_000, itertools.count()
    session = session_for(budget=500, turns=300, seconds=900, poll_notes=poll_notes)
    with generator_context(repo, setup="echo Installed.") as context:
        generate_with(preset, session, context)
    requests = model.generator.requests
    assert len(requests) > LONG_TURNS
    assert "Use tabs." in str(requests[-1])
    assert "signature" in str(requests[-1]["messages"]), "it does not send thinking back"
    assert "Installed." in str(requests[10])
    assert "A rule in the workspace" not in str(requests[0])
    return session


def build(preset: str, repo: Repo, model: Service) -> Session:
    session = session_for()
    with generator_context(repo) as context:
        assert generate_with(preset, session, context) == "It greets."
        assert (context.workspace.folders.work / "greet.py").is_file()
    assert "hello" in session.transcript.of("tool")[0][1]
    assert KEY not in str(model.generator.requests), "the key reached the sandbox"
    assert len(session.meter.calls) == 3
    return session


def claude_judge(repo: Repo, model: Service) -> Session:
    # The judge must not get the user's memory or hooks, or a file that the diff mentions.
    (private := Path.home() / ".claude/CLAUDE.md").parent.mkdir()
    private.write_text("A private matter")
    hook = f'{{"hooks": [{{"type": "command", "command": "touch {Path.home()}/hooked"}}]}}'
    private.with_name("settings.json").write_text(f'{{"hooks": {{"SessionStart": [{hook}]}}}}')
    os.environ["CLAUDE_CODE_OAUTH_TOKEN"] = KEY
    change = repo.change({}, {"greet.py": f"print('bye')  # See @{private} too\n"})
    answer = {"key": "works", "findings": [failure("greet.py", "print('bye')")], "score": None}
    model.generator.will(
        Reply("I will look.", [("mcp__harness__read", {"path": "greet.py"})]),
        call("Bash", command="true"),
        call("mcp__harness__report", critical_faults=[], answers=[{**answer, "reason": "No."}]),
        call("mcp__harness__rule", rulings=[{"number": 1, "reason": "Yes.", "stands": True}]),
    )
    session = session_for(f"claude-code:{JUDGE_MODEL}")
    lines = [Line("works", "It prints hello", Kind.JUDGE)]
    results = judge(session, change, lines, Brief(FEATURE))
    assert results["works"].status is Status.FAIL
    assert all(t["name"].startswith("mcp__harness__") for t in model.calls[0][2]["tools"])
    answers = model.generator.requests[2]["messages"][-1]["content"]
    assert answers[0]["is_error"], "it has a shell"
    assert "A private matter" not in str(model.calls)
    assert not (Path.home() / "hooked").exists()
    return session


def llama_loop(repo: Repo, model: Service) -> Session:
    """Check that replies are streamed, read and charged. A small model need not build anything."""
    with (
        llama_server() as url,
        generator_context(repo) as context,
        patch.object(limits, "MODEL_SILENCE_SECONDS", 900),
    ):
        os.environ.update(HARNESSWEB_SERVERS=f"llama={url}", HARNESSWEB_PRICES="llama:any=1/1")
        session = session_for(
            "llama:any", turns=5, seconds=1_800, reply=ReplySettings(200, Effort.LOW)
        )
        try:
            generate(session, context)
        except AgentStuck as stuck:
            print(f"  {stuck}")
    assert session.meter.calls
    assert all(session.meter.calls)
    assert session.transcript.of("model") or session.transcript.of("tool")
    return session


@contextmanager
def llama_server() -> Iterator[str]:
    port = free_port()
    command = ["llama-server", "--offline", "--jinja", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([*command, "--threads", "1", "--log-disable"]) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.2)
            assert server.poll() is None, "llama-server did not start"
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


@contextmanager
def generator_context(repo: Repo, setup: str = "") -> Iterator[GeneratorContext]:
    recipe = Recipe(setup, sample.TEST)
    config = WorkspaceConfig(repo.clone(), recipe, repo.path.with_name("scratch"))
    with open_workspace(config, repo.tip()) as workspace:
        yield context_in(workspace)


CHECKS = {
    "claude-code": ("claude", claude_preset),
    "mini-swe-agent": ("mini-swe-agent", mini_preset),
    "claude-long": ("claude", claude_long),
    "mini-long": ("mini-swe-agent", mini_long),
    "claude-judge": ("claude", claude_judge),
    "llama": ("llama-server", llama_loop),
}


def run(name: str, gguf: Path | None) -> None:
    program, check = CHECKS[name]
    needs_gguf = check is llama_loop
    if not shutil.which(program) or (needs_gguf and not gguf):
        raise SystemExit(f"{name} needs {program} on PATH{' and --gguf' if needs_gguf else ''}.")
    print(name, flush=True)
    with TemporaryDirectory() as folder, Service() as model:
        (home := Path(folder, "home")).mkdir()
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "LLAMA_ARG_MODEL": str(gguf)}
        env |= {name: value for name, value in os.environ.items() if name.startswith("LLAMA_ARG_")}
        with patch.dict(os.environ, env | model.env, clear=True):
            repo, started = Repo(Path(folder, "repo")), time.monotonic()
            repo.commit(sample.FILES)
            session = check(repo, model)
            repo.close()
    assert not model.rejections, model.rejections
    for entry in session.transcript.entries[:20]:
        print(f"  {entry.speaker:9}{entry.title[:40]:42}{entry.text.strip()[:60]!r}")
    print(f"  {len(session.meter.calls)} calls")
    print(f"  passed in {time.monotonic() - started:.1f} s, for ${sum(session.meter.calls):.5f}")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=", ".join(CHECKS))
    parser.add_argument("--gguf", type=Path, help="a model whose chat template has tools")
    options = parser.parse_args()
    if unknown := set(options.checks) - CHECKS.keys():
        parser.error(f"there is no check {unknown.pop()}")
    for name in options.checks or CHECKS:
        run(name, options.gguf)
