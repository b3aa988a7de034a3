import json
from decimal import Decimal
from threading import get_ident
from typing import ClassVar

import psutil
import pytest

from reviews.agents.claude_code import provider
from reviews.agents.generator import Handoff
from reviews.agents.loop import run_agent
from reviews.agents.session import JUDGE_MODEL, OutOfTime
from reviews.agents.spending import OverBudget
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool
from reviews.errors import AgentStuck, Interrupted, Problem
from tests.support.agents import session_for
from tests.support.stand_ins import put_on_path

LOOK, END = ("look", {}), ("end", {"word": "Fine"})


class Look(Tool[list]):
    """See the page."""

    name: ClassVar[str] = "look"

    def use(self, context):
        context.append(get_ident())
        return "A page."

    def picture(self, context):
        return b"PNG"


class End(Tool[list]):
    """End the work."""

    name: ClassVar[str] = "end"
    final: ClassVar[bool] = True
    word: str

    def use(self, context):
        return self.word


class Claude:
    def __init__(self, home):
        self.home, self.looks = home, []

    def run(self, *calls, plan=None, **options):
        (self.home / "plan.json").write_text(json.dumps({"calls": calls, **(plan or {})}))
        self.session = session_for(f"claude-code:{JUDGE_MODEL}", **options)
        box = Toolbox([Look, Handoff, End], self.looks)
        return run_agent(self.session, "Be fair.", "Judge it.", box)

    @property
    def seen(self):
        return json.loads((self.home / "seen.json").read_text())


@pytest.fixture
def claude(tmp_path, monkeypatch):
    put_on_path("mcp_client", "claude", tmp_path / "programs", monkeypatch)
    monkeypatch.setenv("HOME", str(tmp_path))
    return Claude(tmp_path)


def test_it_uses_our_tools_on_our_thread_until_a_final_one(claude):
    assert claude.run(LOOK, ("end", {}), END, LOOK) == End(word="Fine")
    look, mistake, end, late = claude.seen["answers"]
    assert look["content"][1] == {"type": "image", "mimeType": "image/png", "data": "UE5H"}
    assert look["isError"] is False
    assert mistake["isError"] is True
    assert late["isError"] is True
    assert end["_meta"] == {"claude/endTurn": True}
    assert claude.looks == [get_ident()]
    assert [tool["name"] for tool in claude.seen["tools"]] == ["look", "end"]
    texts = [entry.text for entry in claude.session.transcript.entries]
    assert texts[:3] == ["Judge it.", "I will look.", "A page."]


def test_it_is_given_nothing_of_its_own_and_no_secret_of_the_worker(claude, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a key")
    monkeypatch.setenv("DATABASE_URL", "a password")
    claude.run(END)
    seen, flags = claude.seen, claude.seen["flags"]
    assert (flags["--tools"], flags["--setting-sources"], seen["folder"]) == ("", "", [])
    assert {"--restricted", "--strict-mcp-config"} <= flags.keys()
    assert not {"ANTHROPIC_API_KEY", "DATABASE_URL"} & seen["env"].keys()
    assert (seen["task"], seen["system"][:8]) == ("Judge it.", "Be fair.")
    assert (flags["--model"], flags["--max-turns"]) == (JUDGE_MODEL, "10")


@pytest.mark.parametrize(("budget", "cap"), [(100, "6.00"), (3, "1.6875")])
def test_it_is_capped_within_the_budget_and_charged_what_it_reports(claude, budget, cap):
    claude.run(END, budget=budget)
    assert claude.seen["flags"]["--max-budget-usd"] == cap
    assert claude.session.meter.calls == [Decimal("0.25")]


def test_it_is_not_started_without_money(claude):
    with pytest.raises(OverBudget):
        claude.run(END, budget="0.5")
    assert not (claude.home / "seen.json").exists()


def test_a_persons_note_rides_on_a_tools_answer(claude):
    claude.run(LOOK, END, poll_notes=lambda: ["Try a phone."])
    assert claude.seen["answers"][0]["content"][-1]["text"].endswith("says: Try a phone.")


@pytest.mark.parametrize(
    ("plan", "error", "words"),
    [
        ({}, AgentStuck, "ended without calling end"),
        ({"result": {"subtype": "error_max_turns"}}, AgentStuck, "cap of 10 turns"),
        ({"result": {"subtype": "error_max_budget_usd"}}, AgentStuck, r"used up the \$2.81"),
        ({"result": {"is_error": True, "result": "Not logged in"}}, Problem, "Not logged in"),
        ({"tools": ["Bash"]}, Problem, "kept its tool Bash"),
        ({"tools": []}, Problem, "did not load"),
        ({"sleep": 60}, OutOfTime, "minutes"),
    ],
)
def test_an_end_without_a_final_tool_has_its_cause(claude, plan, error, words):
    with pytest.raises(error, match=words):
        claude.run(plan=plan, seconds=0.5 if "sleep" in plan else 60)


def test_a_program_that_does_not_start_costs_nothing(claude):
    with pytest.raises(Problem, match=r"exited with 1\.\nunknown option"):
        claude.run(plan={"crash": "unknown option"})
    assert claude.session.meter.calls == [0]


def test_stop_ends_the_process_and_its_calls_are_estimated(claude):
    def checkpoint():
        if claude.looks:
            raise Interrupted

    with pytest.raises(Interrupted):
        claude.run(LOOK, plan={"sleep": 60}, checkpoint=checkpoint)
    assert not psutil.pid_exists(claude.seen["pid"])
    assert 0 < claude.session.meter.calls[0] < 1


def test_the_ending_stands_if_the_program_does_not_leave(claude, monkeypatch):
    monkeypatch.setattr(provider, "_EXIT_SECONDS", 0)
    assert claude.run(END, plan={"sleep": 60}).word == "Fine"
