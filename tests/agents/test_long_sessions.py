"""Each role works for 150 turns on a server that holds it to the rules for thinking blocks."""

import itertools
import time
from types import SimpleNamespace

import pytest

from reviews.agents import planner
from reviews.agents.generator import generate
from reviews.agents.judge import Brief, judge
from reviews.agents.presets import PRESETS
from reviews.agents.programs import generate_with
from reviews.values import Kind, Line
from reviews.workspace.recipe import Recipe
from tests.support.agents import FEATURE, context_in, session_for
from tests.support.model import Reply, call, plan, report
from tests.support.stand_ins import put_on_path
from tests.workspace.conftest import config, home, opened

__all__ = ["config", "home", "opened"]

pytestmark = pytest.mark.slow

TURNS, NOTE = 150, "A person who is watching says: Use tabs."
LONG = "".join(f"line {number}\n" for number in range(1_000))


@pytest.fixture
def session(model):
    model.window, polls = 40_000, itertools.count()

    def poll_notes():
        if (poll := next(polls)) == 60:  # A pause of an hour uses none of the agent's minute.
            later = SimpleNamespace(monotonic=lambda: time.monotonic() + 3_600)
            patch.setattr("reviews.agents.session.time", later)
        return ["Use tabs."] if poll == 40 else []

    with pytest.MonkeyPatch.context() as patch:
        yield session_for(budget=100, turns=200, context_tokens=30_000, poll_notes=poll_notes)


def reads(count):
    return [call("read", path="long.txt", first_line=1 + number) for number in range(count)]


def assert_it_lasted(role, session, trims=True):
    assert len(role.requests) > TURNS
    assert str(role.requests[-1]).count(NOTE) == 1
    notices = [title for title, _ in session.transcript.of("harness")]
    assert (notices.count("Old tool output was dropped, to make room.") > 3) == trims
    assert sum("signature" in str(request) for request in role.requests) > TURNS / 3


def test_the_generator(model, session, opened):
    (workspace := opened()).folders.work.joinpath("long.txt").write_text(LONG)
    model.generator.will(*reads(100), call("handoff", notes="Half is read."), *reads(50))
    model.generator.will(call("finish", notes="Done."))
    assert generate(session, context_in(workspace)) == "Done."
    assert "Half is read." in model.generator.requests[-1]["messages"][0]["content"]
    assert_it_lasted(model.generator, session)


def test_the_judge(model, session, repo):
    model.judge.will(*reads(TURNS), report())
    change, lines = repo.change({"long.txt": LONG}, {"a": "b"}), [Line("a", "It works", Kind.JUDGE)]
    assert judge(session, change, lines, Brief(FEATURE))["a"].status == "pass"
    assert_it_lasted(model.judge, session)


def test_the_planner(model, session, repo):
    model.planner.will(*reads(TURNS), plan("greet"))
    context = planner.PlannerContext(repo.change({}, {"long.txt": LONG}), session.answer_chars, {})
    assert planner.plan(session, context, planner.PlanRequest("A goal"), Recipe()).features
    assert_it_lasted(model.planner, session)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset(model, session, opened, preset, tmp_path, monkeypatch):
    """The stand-in does not compact. `scripts/check_programs.py` runs the real programs."""
    for name in ("claude", "mini-swe-agent"):
        put_on_path("builder", name, tmp_path / "programs", monkeypatch)
    model.generator.will(*[call("Bash", command=f"echo {n}") for n in range(TURNS)], Reply("Done."))
    assert generate_with(preset, session, context_in(opened())) == "Done."
    assert_it_lasted(model.generator, session, trims=False)


def test_a_window_that_is_smaller_than_the_project_says_is_met_by_trimming(model, repo):
    model.window = 15_000
    model.judge.will(*reads(8), report())
    change, lines = repo.change({"long.txt": LONG}, {"a": "b"}), [Line("a", "It works", Kind.JUDGE)]
    assert judge(session_for(), change, lines, Brief(FEATURE))["a"].status == "pass"
    assert "dropped" in model.judge.results[0]["content"]
