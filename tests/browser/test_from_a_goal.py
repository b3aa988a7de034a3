"""One sentence becomes a working app. The model is scripted; all else is real."""

import re

import pytest
from playwright.sync_api import expect

from reviews.evaluator.presets import READY_MADE
from reviews.models import Job
from tests.support import app
from tests.support.browser import follow, press
from tests.support.harness import Harness, paths, verdicts
from tests.support.model import call, contract, failure, plan, report
from tests.support.waiting import eventually

COMMANDS = {"setup": "sh setup.sh", "test": "sh test.sh", "start": app.START}
BODY = """<output id="n">0</output> <button id="add">Add</button> <button id="reset">Reset</button>
<script type="module" src="main.js"></script>"""
DEAD = 'document.getElementById("add").onclick = () => n.value + 1;\n'
ADDS = 'document.getElementById("add").onclick = () => n.value++;\n'
RESETS = 'document.getElementById("reset").onclick = () => (n.value = 0);\n'
ACCEPT, FINISH = call("assess", objections=[]), call("finish", notes="Done.\n\nFlag 1: Done.")


@pytest.fixture
def harness(repo, transactional_db):
    return Harness(repo, files=None)


def write(path, content):
    return call("write", path=path, content=content)


def shows(number, *buttons, key="goal-met"):
    """A judge whose answer follows from what its browser really shows."""

    def answer(request):
        # After a click, the judge is shown only what changed. The last value named is the current.
        seen = re.findall(r'status: ("\d")', str(request["messages"][1:]))[-1]
        fault = failure("(app)", f"status: {seen}", f"{buttons[-1]} does nothing.")
        return report({} if seen == f'"{number}"' else {key: [fault]})(request)

    clicks = (call("click", role="button", label=label) for label in buttons)
    return call("open", path="/"), *clicks, call("screenshot"), answer


def work(harness):
    eventually(Job.objects.active().exists)
    harness.work()


@pytest.mark.slow
def test_a_goal_becomes_a_working_app(harness, model, visit, page):
    harness.configure(mode="contracts")
    harness.use_rubric(*map(READY_MADE.get, ("unit-tests", "test-runs", "goal-met")))
    generator, judge = model.generator, model.judge
    page.on("dialog", lambda dialog: dialog.accept())

    model.planner.will(plan("scaffold", "add scaffold", "reset add", spec="# Tally", **COMMANDS))
    visit("/projects/app/plan/")
    page.get_by_label("Goal").fill("A tally counter")
    press(page, "Draft a plan")
    work(harness)

    # The scaffold's first round does not prove the commands.
    generator.will(contract("A page shows 0"), write("index.html", app.page(BODY)), FINISH)
    generator.will(
        call("shell", command="touch setup.sh main.js; echo 'test -s index.html' > test.sh"), FINISH
    )
    judge.will(ACCEPT, report())
    # Its button passes every program, and is dead.
    generator.will(
        contract("Add counts up"), write("main.js", DEAD), FINISH, write("main.js", ADDS), FINISH
    )
    judge.will(ACCEPT, *shows(1, "Add"), *shows(1, "Add"))
    # This one goes on in a fresh context. It is never wired in, which only the final review sees.
    generator.will(
        contract("Reset gives 0"),
        write("reset.js", RESETS),
        call("handoff", notes="Nearly"),
        FINISH,
    )
    judge.will(ACCEPT, report(), *shows(0, "Add", "Reset", key="whole-app"))
    generator.will(
        contract("Reset works"), write("main.js", f'import "./reset.js";\n{ADDS}'), FINISH
    )
    judge.will(ACCEPT, report(), *shows(0, "Add", "Reset", key="whole-app"))
    press(page, "Approve and build")
    work(harness)

    expect(page.locator("#final > h2")).to_contain_text("pass")
    expect(page.locator("#final img")).to_have_js_property("naturalWidth", 1280)
    features = list(harness.project.features.all())
    assert list(map(verdicts, features)) == [["fail", "pass"]] * 2 + [["pass"]] * 2
    assert "Reset does nothing." in features[-1].description
    assert any(task.endswith("Nearly") for task in generator.tasks)

    follow(page, "Scaffold")
    generator.will(write("index.html", app.page(f"<p>Count things.</p>{BODY}")), FINISH)
    judge.will(*[report()] * 4)
    press(page, "Request changes")
    page.get_by_label("What should change?").fill("Say what it is for")
    press(page.get_by_role("dialog"), "Request changes")
    work(harness)
    assert paths(harness.feature("reset").current) == ["reset.js"]

    visit(features[-1])
    press(page, "Merge the stack…")
    expect(page.get_by_role("dialog")).to_contain_text("Say what it is for")
    page.keyboard.type("It says so now")
    press(page.get_by_role("dialog"), "Merge anyway")
    work(harness)
    assert (harness.states(), all(harness.marks().values())) == (" ".join(["merged"] * 4), True)

    visit(features[-1].run)
    press(page, "Preview the whole app")
    eventually(Job.objects.active().exists)
    with harness.working():
        try:
            tab = page.context.new_page()
            reply = tab.goto(page.get_by_role("link", name="Open the app").get_attribute("href"))
            assert "cookie" not in reply.request.all_headers()
            expect(tab.get_by_text("Count things.")).to_be_visible()
            for button, number in (("Add", "1"), ("Add", "2"), ("Reset", "0")):
                press(tab, button)
                expect(tab.get_by_role("status")).to_have_text(number)
        finally:
            press(page, "Stop")
    assert [*generator.script, *judge.script] == []
