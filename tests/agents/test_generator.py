from dataclasses import replace

import pytest

from reviews.agents.generator import generate
from reviews.models import Entry
from tests.support.harness import paths, verdicts
from tests.support.model import Reply, call, report

WRITE = call("write", path="greet.py", content="print('hello')\n")
FINISH = call("finish", notes="It greets.")


@pytest.fixture
def build(harness, model):
    """Have the scripted model build with these replies, and get its tools' answers."""

    def build(*replies):
        model.generator.will(*replies, FINISH)
        model.judge.will(report())
        harness.build()
        return [answer["content"] for answer in model.generator.results]

    return build


def test_its_tools_make_the_round_and_its_transcript_is_kept(harness, build):
    answers = build(
        Reply("I will look first.", [("read", {"path": "app.py"}), *WRITE.calls]),
        call("edit", path="/workspace/greet.py", old="hello", new="hi"),
        call("shell", command="cat greet.py; exit 3"),
    )
    assert answers == [
        "1\tNAME = 'app'",
        "Wrote 1 lines.",
        "Edited.",
        "print('hi')\n[The command exited with 3.]",
    ]
    round = harness.feature().current
    assert (paths(round), round.notes) == (["greet.py"], "It greets.")
    assert (round.maker, round.verdict) == ("model", "pass")
    assert Entry.objects.get(speaker="model").text == "I will look first."


@pytest.mark.parametrize(
    ("mistake", "answer"),
    [
        (call("read", path="nothing.py"), "There is no file nothing.py."),
        (call("read", path="../secret"), "../secret is outside the workspace."),
        (call("edit", path="app.py", old="p", new="q"), "occurs 2 times in app.py"),
        (call("write", path="app.py/x", content=""), "File exists"),
        (call("write", path="a.py"), "content: Field required"),
        (call("setup"), "no set-up command"),
        (call("teleport"), "There is no tool teleport."),
    ],
)
def test_a_mistake_goes_back_to_the_model_as_an_error(model, build, mistake, answer):
    assert answer in build(mistake, WRITE)[0]
    assert model.generator.results[0]["is_error"]


def test_an_edit_keeps_a_files_crlf_line_ends(harness, build):
    harness.repo.commit({"dos.txt": b"one\r\ntwo\r\n"})
    build(call("edit", path="dos.txt", old="one\ntwo", new="one\nand\ntwo"))
    harness.merge()
    assert (harness.repo.path / "dos.txt").read_bytes() == b"one\r\nand\r\ntwo\r\n"


def test_set_up_can_be_run_again_and_its_output_stays_out_of_the_round(harness, build):
    harness.configure(setup_command="cat needs.txt > installed 2>/dev/null; true")
    answers = build(
        call("write", path="needs.txt", content="a library"),
        call("setup"),
        call("shell", command="cat installed"),
    )
    assert answers[-1].startswith("a library")
    assert paths(harness.feature().current) == ["needs.txt"]


@pytest.mark.parametrize("stop_reason", ["max_tokens", "schema_enforcement_failed"])
def test_the_calls_of_an_unusable_reply_are_not_run(harness, build, stop_reason):
    build(
        Reply(calls=[("write", {"path": "half.py", "content": ""})], stop_reason=stop_reason), WRITE
    )
    assert paths(harness.feature().current) == ["greet.py"]


def test_a_model_that_only_talks_is_reminded(model, build):
    build(Reply("All done!"), WRITE)
    assert "end it by calling finish" in model.generator.requests[1]["messages"][-1]["content"]


def test_blocked_asks_a_person_and_the_work_goes_on_from_the_kept_files(harness, model):
    model.generator.will(WRITE, call("blocked", question="Which language?"))
    feature = harness.build()
    assert (feature.public_state, verdicts(feature)) == ("needs_attention", [""])
    assert "Which language?" in feature.reason
    model.generator.will(call("read", path="greet.py"), FINISH)
    model.judge.will(report())
    assert verdicts(harness.build()) == ["", "pass"]
    assert "hello" in model.generator.results[0]["content"]


def test_the_cap_on_time_ends_a_command_that_is_running(harness, model, monkeypatch):
    def in_a_hurry(session, *rest):
        return generate(replace(session, seconds=1), *rest)

    monkeypatch.setattr("reviews.agents.generator.generate", in_a_hurry)
    model.generator.will(call("shell", command="sleep 600"))
    assert "reached its cap of" in harness.build().reason
