import re
from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image

from reviews.agents.generator import generate
from reviews.models import Entry
from reviews.values import Kind, Line
from tests.support.harness import paths, verdicts
from tests.support.model import Reply, call, contract, failure, refusal, report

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
        "Wrote 1 line.",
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


def test_it_can_run_each_command_that_will_judge_it_but_no_private_one(harness, model):
    harness.use_rubric(
        Line("lint", "It lints", Kind.COMMAND, command="echo no greeting; test -f greet.py"),
        Line("builds", "It builds", Kind.COMMAND, command="echo built"),
        Line("unread", "It came from a file", Kind.COMMAND, command="true", approved=False),
    )
    model.generator.will(
        call("check"), WRITE, call("check", line="lint"), call("check", line="unread")
    )
    model.generator.will(FINISH)
    harness.build()
    every, _, one, unknown = (answer["content"] for answer in model.generator.results)
    assert every.split("\n") == [
        "## lint", "no greeting", "[The command exited with 1.]",
        "## builds", "built", "[The command exited with 0.]",
    ]  # fmt: skip
    assert one.endswith("exited with 0.]")
    assert unknown == "The lines with a command are lint, builds."


def test_its_set_up_updates_the_lock_file_while_the_evaluators_stays_frozen(harness, build):
    npm = (
        'if [ "$1" = ci ]; then cmp wanted package-lock.json; else cp wanted package-lock.json; fi'
    )
    harness.repo.commit({"bin/npm": npm, "wanted": "a", "package-lock.json": "a"})
    harness.configure(setup_command='npm() { sh bin/npm "$@"; }; npm ci')
    build(call("write", path="wanted", content="a b"), call("setup"))
    round = harness.feature().current
    assert (sorted(paths(round)), round.verdict) == (["package-lock.json", "wanted"], "pass")


def test_it_can_look_at_an_image_of_any_size(harness, model, build):
    Image.new("RGB", (9_000, 90)).save(jpeg := BytesIO(), "JPEG")
    harness.repo.commit({"design.JPG": jpeg.getvalue(), "broken.png": b"not an image"})
    wide, broken, _ = build(call("read", path="design.JPG"), call("read", path="broken.png"), WRITE)
    assert Image.open(BytesIO(b64decode(wide[1]["source"]["data"]))).size == (1_568, 16)
    assert "not a PNG, JPEG, GIF or WebP image" in broken


def test_what_it_learned_reaches_its_next_context_but_not_the_judge(harness, model):
    harness.configure(mode="contracts")
    model.generator.will(contract("It greets", learned="Look in app.py."), WRITE)
    model.generator.will(call("finish", notes="Done.", learned="Mind the cache."))
    model.generator.will(call("write", path="greet.py", content="pass"), FINISH)
    failed = report({"correct": [failure("greet.py", "hello")]})
    model.judge.will(call("assess", objections=[]), failed, report())
    assert verdicts(harness.build()) == ["fail", "pass"]
    assert "> Look in app.py." in model.generator.tasks[1]
    assert "> Mind the cache." in model.generator.tasks[2]
    assert not re.search("Look in app.py|Mind the cache", str(model.judge.requests))


def test_a_refusal_stops_the_feature_with_its_reason(harness, model):
    model.generator.will(refusal("cyber", "It looks like malware."))
    assert harness.build().reason == "The model refused to go on (cyber). It looks like malware."
    assert Entry.objects.filter(title__contains="It looks like malware.").exists()


def test_a_reply_that_is_all_thinking_is_not_sent_back(harness, build):
    build(Reply(thinking_tokens=200_000), Reply(), WRITE)
    assert harness.feature().current.verdict == "pass"


@pytest.mark.needs("chromium")
@pytest.mark.slow
def test_it_uses_the_app_as_it_now_is_and_sees_the_screenshots_behind_a_finding(harness, model):
    harness.use_rubric(Line("looks", "It looks right", Kind.JUDGE))
    harness.configure(start_command="touch data.db; exec python3 -m http.server $PORT")
    pages = (
        call("write", path="index.html", content=f"<h1>{word}</h1>") for word in ("A", "B", "C")
    )
    model.generator.will(
        next(pages), call("open", path="/"), next(pages), call("look"), call("open", path="/")
    )
    model.generator.will(
        FINISH, call("read", path="harness/qa-screenshots/1.png"), next(pages), FINISH
    )
    failed = report({"looks": [failure("index.html", "B")]})
    model.judge.will(call("open", path="/"), call("screenshot"), failed, report())
    feature = harness.build()
    first_round = str(model.generator.requests[5]["messages"])
    assert re.findall(r'heading "(.)"', first_round) == ["A", "A", "B"]
    assert first_round.count("from before your last edit") == 1
    assert "harness/qa-screenshots/1.png: / at 1280 px" in model.generator.tasks[1]
    assert model.generator.results[0]["content"][1]["type"] == "image"
    assert paths(feature.current) == ["index.html"]
