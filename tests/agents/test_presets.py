import subprocess
import sys
from dataclasses import replace

import pytest

from reviews import limits
from reviews.agents.presets import PRESETS
from reviews.agents.programs import generate_with
from reviews.agents.session import GENERATOR_MODEL, OutOfTime
from reviews.agents.spending import OverBudget
from reviews.errors import AgentStuck, Interrupted, Problem
from reviews.models import Charge, Entry
from tests.support.agents import context_in, session_for
from tests.support.harness import paths
from tests.support.model import KEY, Reply, call, report
from tests.support.stand_ins import put_on_path
from tests.workspace.conftest import config, home, opened

__all__ = ["config", "home", "opened"]

DONE = Reply("It is built.")


def shell(command):
    return call("Bash", command=command)


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    for name in ("claude", "mini-swe-agent"):
        put_on_path("builder", name, tmp_path / "programs", monkeypatch)


@pytest.fixture
def build(opened, model):
    def build(*replies, session=None, preset="claude-code", **recipe):
        model.generator.will(*replies)
        return generate_with(preset, session or session_for(), context_in(opened(**recipe)))

    return build


def test_a_preset_makes_a_round_that_is_charged_and_recorded(harness, model):
    notes = "mkdir harness; echo It greets. > harness/sprint-result.md"
    model.generator.will(shell(f"echo pass > greet.py; {notes}"), DONE)
    model.judge.will(report())
    round = harness.build("claude-code").current
    assert (paths(round), round.notes, round.verdict) == (["greet.py"], "It greets.", "pass")
    assert Charge.objects.filter(role="generator", output_tokens=50).count() == 2
    assert Entry.objects.filter(speaker="model", text="It is built.").count() == 1
    assert "harness/sprint-result.md" in model.generator.tasks[0]


@pytest.mark.parametrize("preset", PRESETS)
def test_the_transcript_is_read_from_its_output_and_the_notes_from_its_last_word(build, preset):
    session = session_for()
    first = Reply("Let me see.", shell("echo $HARNESS_FEATURE").calls)
    assert build(first, DONE, session=session, preset=preset) == "It is built."
    entries = session.transcript.entries
    speakers = ["task", "thinking", "model", "tool", "thinking", "model"]
    assert [entry.speaker for entry in entries] == speakers
    assert (entries[2].text[:11], entries[3].text.strip()) == ("Let me see.", "greet")


@pytest.mark.parametrize("preset", PRESETS)
def test_it_can_have_set_up_run_with_the_network_that_it_lacks(build, model, preset, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{model.server_port}/simple")
    connect = f"import socket; socket.create_connection(('127.0.0.1', {model.server_port}))"
    setup = f'{sys.executable} -c "{connect}" && cp wanted installed'
    asking = "harness-setup; echo $?; echo a-package > wanted; harness-setup && cat installed"
    build(shell(f"touch $TMPDIR/mine; {asking}; ls $TMPDIR"), DONE, preset=preset, setup=setup)
    said = model.generator.results[0]["content"]
    assert "exited with 1.]\n1\n" in said
    assert "a-package\nmine" in said


def test_what_it_writes_while_set_up_runs_is_kept(opened, model):
    setup = "mkdir .venv; touch .venv/a began; until test -e pkg/a.py; do sleep 0.01; done"
    meanwhile = "until test -e began; do sleep 0.01; done; rm began; mkdir pkg; touch pkg/a.py"
    model.generator.will(shell(f"harness-setup & {meanwhile}; wait"), DONE)
    workspace = opened(setup=setup)
    generate_with("claude-code", session_for(), context_in(workspace))
    files = workspace.config.clone.files(workspace.checkout.snapshot())
    assert "pkg/a.py" in files
    assert ".venv/a" not in files


def test_the_program_has_no_key_and_no_way_to_the_provider(build, model):
    connect = f"import socket; socket.create_connection(('127.0.0.1', {model.server_port}))"
    build(shell(f'env; {sys.executable} -c "{connect}"'), DONE)
    seen = model.generator.results[0]["content"]
    assert KEY not in seen
    assert "Connection refused" in seen
    assert {request["model"] for request in model.generator.requests} == {GENERATOR_MODEL}


@pytest.mark.parametrize(
    "recipe",
    [
        {"sandboxed": False},
        {"service": "sleep 0.3", "network": True},
        pytest.param(
            {"service": "sleep 0.3", "network": True, "domains": ("example.invalid",)},
            marks=pytest.mark.needs("srt"),
        ),
    ],
)
def test_it_works_however_the_project_runs_its_commands(build, recipe):
    assert build(DONE, **recipe) == "It is built."


def test_the_end_of_a_long_output_is_still_read(build, monkeypatch):
    monkeypatch.setattr(limits, "OUTPUT_KEPT_BYTES", 100)
    assert build(shell("seq 1000"), DONE) == "It is built."


def test_a_borrowed_secret_is_masked_in_the_transcript(build, monkeypatch):
    monkeypatch.setenv("TOKEN", "a-long-secret")
    session = session_for()
    build(shell("echo $TOKEN"), DONE, session=session, variables=("TOKEN",))
    assert session.transcript.of("tool") == [("Bash echo $TOKEN", "[TOKEN]")]


@pytest.mark.parametrize(
    ("replies", "caps", "error", "words"),
    [
        ([], {"budget": 0}, OverBudget, "budget"),
        ([shell("true")], {"turns": 1}, AgentStuck, "cap of 1 turns"),
        ([shell("sleep 60")], {"seconds": 0.5}, OutOfTime, "minutes"),
        ([Reply(status=401)], {}, Problem, "refused the API key"),
        ([Reply("Too odd", status=400)], {}, Problem, r"answered 400 \(Too odd\)"),
        ([shell("kill -9 0")], {}, Problem, "claude-code exited with 137"),
        ([], {"model": "claude-code:sonnet"}, Problem, "sign-in may not go"),
        ([], {"model": "nowhere:small"}, Problem, "names no server"),
    ],
)
def test_what_ends_it_early_comes_out_as_that_error(build, replies, caps, error, words):
    with pytest.raises(error, match=words):
        build(*replies, session=session_for(**caps))


def test_stop_ends_it_in_the_middle_of_a_reply(build, model):
    def checkpoint():
        if model.generator.requests:
            raise Interrupted

    with pytest.raises(Interrupted):
        build(Reply("So", breaks="silent"), session=replace(session_for(), checkpoint=checkpoint))


def test_giving_up_is_a_failure_though_the_program_exits_with_0(build):
    with pytest.raises(Problem, match="mini-swe-agent gave up: RepeatedFormatError"):
        build(Reply("RepeatedFormatError"), preset="mini-swe-agent")


def test_a_missing_program_comes_with_the_way_to_install_it(opened, model, monkeypatch):
    context = context_in(opened())
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(Problem, match="npm install --global @anthropic-ai/claude-code"):
        generate_with("claude-code", session_for(), context)


def test_the_names_can_be_had_without_the_heavy_libraries():
    code = "import sys, reviews.agents.presets; print({'pydantic', 'anthropic'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
