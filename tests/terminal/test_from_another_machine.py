import io
import json
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from harnessweb import home
from reviews import limits
from reviews.diffs.files import key_of
from reviews.errors import Problem
from reviews.management import checkout
from reviews.models import Token, Upload
from reviews.terminal import decision
from reviews.terminal.mcp_server import Tools
from reviews.terminal.server import Server
from reviews.workflow import decide
from reviews.workflow.building import drop
from reviews.workflow.people import accounts
from reviews.workflow.rounds import threads, votes
from tests.support.people import person
from tests.support.sample import BROKEN, GOOD, RENAMED, SKIPPING
from tests.support.waiting import eventually

ID = "agent/work"


def in_review(harness, number):
    def look():
        feature = harness.feature(ID)
        return (feature.state, feature.current.number) == ("in_review", number) and feature

    return eventually(look)


def test_review_ends_with_the_persons_decision(harness, laptop, command, monkeypatch):
    monkeypatch.setattr(decision, "_POLL_SECONDS", 0.05)
    assert "differs from main" in command("review", "--no-browser", expect=2)
    laptop.write({**GOOD, "junk.txt": "junk\n"})
    said = command("review", "--no-browser").splitlines()
    assert said[1].endswith(harness.feature(ID).get_absolute_url())
    assert not Upload.objects.exists()

    decide.request_changes(in_review(harness, 1), 1, harness.user, "Louder")
    assert "Flag 1, on the whole change: Louder" in command(
        "review", "--no-browser", "--wait", expect=1
    )

    laptop.write({"greet.py": "print('HELLO')\n"})
    command("review", "--no-browser", "--notes", "Flag 1: It is.")
    drop.request(in_review(harness, 2), 2, harness.user, [key_of("junk.txt")])
    votes.approve(in_review(harness, 3), 3, harness.user)
    assert "I dropped the change to junk.txt" in command(
        "review", "--no-browser", "--wait", expect=1
    )

    laptop.write({"junk.txt": None})
    command("review", "--no-browser")
    votes.approve(in_review(harness, 4), 4, harness.user)
    assert "Round 4 of agent/work was approved." in command("review", "--no-browser", "--wait")


def test_a_reviewers_commands_take_work_that_was_never_pushed(
    harness, laptop, command, monkeypatch
):
    laptop.commit(GOOD, "Greet")
    assert "is round 1 of" in command("submit", "app", ID)
    (*_, row) = json.loads(command("status", "app", "--wait", "--format=json"))["features"]
    assert (row["id"], row["verdict"], row["rounds"]) == (ID, "pass", 1)
    assert "Added comment 1" in command("comment", "app", ID, "--message=Done?")
    for decision_name in ("approve", "merge"):
        assert "scope is submit" in command(decision_name, "app", ID, expect=1)

    server = Server.from_environment()
    assert "+print('hello')" in server.get(f"/projects/app/features/{ID}/rounds/1/diff")["patch"]
    assert server.get(f"/projects/app/features/id:{ID}", wait=1)["id"] == ID
    with pytest.raises(Problem, match="has no such"):
        server.get("/projects/app/features/agent/other")

    token = accounts.make_token(person(harness, "reviewer"), "Mine", "act", days=1)
    monkeypatch.setenv("HARNESSWEB_TOKEN", token)
    command("request_changes", "app", ID, "--message=Louder")
    assert "Louder" in command("feedback", "app", ID)
    assert "It has all its approvals" in command("approve", "app", ID)
    assert "--seen" in command("merge", "app", ID, expect=1)
    assert "Merged" in command("merge", "app", ID, "--anyway=It will do")
    assert harness.repo.show("greet.py") == "print('hello')"

    Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "may have expired" in command("status", "app", expect=1)


def test_the_hook_blocks_only_on_red_and_only_so_often(
    harness, laptop, command, monkeypatch, tmp_path
):
    monkeypatch.setattr(home, "FOLDER", tmp_path / "home")

    def stop(in_a_row=False):
        event = {"cwd": str(laptop.path), "session_id": "s", "stop_hook_active": in_a_row}
        monkeypatch.setattr(sys, "stdin", io.StringIO(json.dumps(event)))
        return json.loads(command("hook", "stop"))

    assert stop() == {}
    laptop.write(BROKEN)
    assert "Fix first" in stop()["reason"]
    assert ["decision" in stop(True) for _ in range(limits.HOOK_BLOCKS)] == [True, True, False]
    assert "decision" not in stop(), "It has changed nothing since."

    laptop.write({**GOOD, **RENAMED})
    assert "to confirm" in stop()["systemMessage"]
    monkeypatch.setenv("HARNESSWEB_TOKEN", "hw_wrong")
    assert list(stop()) == ["systemMessage"]


def test_an_agents_tools(harness, laptop):
    tools = Tools(lambda: checkout.open_work(laptop.path, print))
    laptop.write(SKIPPING)
    assert "has the verdict fail" in tools.check()
    assert "fault tests/test_app.py:2" in tools.findings()

    laptop.git("restore", "tests")
    tools.submit(notes="The test is back.")
    assert "has the verdict pass" in tools.wait()
    assert "Round 2 of" in tools.check()
    flag = threads.flag(harness.feature(ID).current, person(harness, "reviewer", "ann"), "Why?")
    assert "Flag 1, on the whole change\nann: Why?" in tools.threads()
    tools.reply(1, "Because.")
    assert flag.messages.last().token == "Agent"
    assert tools.comment("Is this right?", "greet.py", 1) == "It is comment 2."
