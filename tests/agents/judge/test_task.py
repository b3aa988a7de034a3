"""What the judge is shown, and the steps that it traces."""

import json

import pytest

from reviews.agents.judge import Brief, judge
from reviews.evaluator import ci
from reviews.values import FeatureText, Kind, Line
from reviews.workflow.rounds import feedback
from tests.support.agents import session_for
from tests.support.model import report
from tests.support.offers import text_of

LINES = [Line("works", "It works", Kind.JUDGE)]
FEATURE = FeatureText("sum", "Add numbers", steps=("It adds", "It is fast"))
FILES = {"add.py": "def add(a, b):\n    return a + b\n", "test_add.py": "\nassert add(1, 2) == 3\n"}


@pytest.fixture
def hear(repo, model):
    def hear(before, after, *replies, **options):
        model.judge.will(*replies or [report()])
        return judge(session_for(**options), repo.change(before, after), LINES, Brief(FEATURE))[
            "works"
        ]

    return hear


def lock(*names):
    entry = {"version": "1.0.0", "integrity": "sha512-" + "x" * 3_000}
    return json.dumps(
        {"lockfileVersion": 3, "packages": {f"node_modules/{n}": entry for n in names}}, indent=1
    )


def test_source_comes_first_and_lock_and_generated_files_are_summarised(model, hear):
    others = {
        "README.md": "Adds.\n",
        "a.min.js": "x();\n" * 900,
        "package-lock.json": lock("a", "dayjs"),
    }
    result = hear({"package-lock.json": lock("a")}, FILES | others)
    diff = model.judge.tasks[0].partition("# The diff")[2]
    order = ["b/add.py", "b/test_add.py", "b/README.md", "generated file a.min.js", "lock file"]
    assert sorted(order, key=diff.index) == order
    assert "dayjs" in diff
    assert len(diff) < 1_500
    assert (result.status, result.remarks) == ("pass", ("The judge did not read a.min.js.",))


def test_the_task_keeps_to_a_small_context(model, hear):
    files = {f"part{n}.py": f"value = {n}\n" * 300 for n in range(20)}
    result = hear({}, files, report(), report(), context_tokens=8_000)
    assert len(model.judge.tasks[0]) < 8_000 * 3 / 2
    assert result.status == "pending"


def step(number, code=(), tests=()):
    code, tests = ([{"path": p, "quote": q} for p, q in part] for part in (code, tests))
    return {"number": number, "code": code, "tests": tests}


def test_each_step_has_its_code_and_test_at_their_lines(hear):
    first = step(1, [("add.py", "return a + b")], [("test_add.py", "add(1, 2) == 3")])
    adds, is_fast = hear({}, FILES, report(steps=[first, step(2)])).review.steps
    assert (adds.code[0].place, adds.tests[0].place) == ("add.py:2", "test_add.py:2")
    assert (adds.has_neither, is_fast.has_neither) == (False, True)


def test_a_citation_that_does_not_hold_is_sent_back_once_and_then_left_out(model, hear):
    wrong = report(steps=[step(1, [("add.py", "a - b")], [("add.py", "a + b")])])
    result = hear({}, FILES, wrong, wrong)
    assert model.judge.results[0]["content"].splitlines()[1:] == [
        "step 1: add.py does not contain “a - b”.",
        "step 1: add.py holds no tests.",
        "step 2: It has no entry in steps.",
    ]
    assert [step.has_neither for step in result.review.steps] == [True, True]


def test_a_quote_that_is_there_twice_is_placed_on_the_changed_line(hear):
    old = "def one():\n    return None\n"
    cites = report(steps=[step(1, [("a.py", "return None")]), step(2)])
    result = hear({"a.py": old}, {"a.py": f"{old}def two():\n    return None\n\n"}, cites)
    assert result.review.steps[0].code[0].line == 4


def test_a_step_with_neither_is_named_on_the_page_in_the_feedback_and_in_the_commit(
    harness, model, client
):
    entry = {"id": "greet", "description": "Add", "steps": list(FEATURE.steps), "passes": False}
    harness.repo.commit({"feature_list.json": json.dumps([entry])})
    harness.use_rubric(*LINES)
    model.judge.will(report(steps=[step(1, [("add.py", "return a + b")]), step(2)]))
    feature = harness.submit(FILES)
    client.force_login(harness.user)
    page = client.get(feature.get_absolute_url())
    assert "1. It adds add.py:2 return a + b None found" in text_of(page, "#steps")
    assert text_of(page, "#steps .unshown").startswith("2. It is fast no code and no test")
    assert "neither code nor a test\n\n- It is fast" in feedback.to_paste(feature.current)
    assert "| It adds | add.py:2 | none found |" in ci.as_markdown(
        feature.current.evaluation.report()
    )
    harness.merge()
    assert "no code and no test for step 2" in harness.repo.git("log", "-1", "main")
