"""The judge follows up its earlier findings and the open flags."""

import pytest

from reviews.evaluator import ci
from reviews.evaluator.presets import READY_MADE
from reviews.values import Kind, Line
from tests.support.harness import result, verdicts
from tests.support.model import call, failure, report
from tests.support.offers import text_of

SHOWS_IT = "sh greet.sh | tee said && grep -qx hello said"
FAULT = failure("greet.sh", "echo", "It misspells hello.", command=SHOWS_IT, shows="helo")
FINISH = call("finish", notes="Done.")


@pytest.fixture(autouse=True)
def one_line(harness):
    harness.use_rubric(Line("correct", "It has no bug", Kind.JUDGE))


def writes(text):
    return call("write", path="greet.sh", content=text), FINISH


def test_a_reproduced_fault_goes_to_the_generator_and_holds_until_its_command_passes(
    harness, model, client
):
    model.generator.will(*writes("echo helo"), *writes("\necho  helo"), *writes("echo hello"))
    # In the second round the judge wrongly takes it for fixed.
    model.judge.will(report({"correct": [FAULT]}), report(), report())
    feature = harness.build()
    assert verdicts(feature) == ["fail", "fail", "pass"]
    assert f"```sh\n{SHOWS_IT}\n```" in model.generator.tasks[1]
    assert "it still shows the fault" in model.judge.tasks[1]
    assert "Its command passes." in model.judge.tasks[2]
    assert f"    ```sh\n    {SHOWS_IT}\n" in ci.as_markdown(
        feature.rounds.first().evaluation.report()
    )
    client.force_login(harness.user)
    second, third = (text_of(client.get(r.get_absolute_url())) for r in feature.rounds.all()[1:])
    assert "greet.sh:2 reproduced It misspells hello." in second
    assert "helo [The command exited with 1.]" in second
    assert "Earlier findings 1 of 1 fixed fixed greet.sh: It misspells hello." in third


def test_a_later_round_keeps_what_is_not_fixed_and_gets_no_new_notes(harness, model):
    old, new = (failure("a.py", quote, level="note") for quote in ("one", "two"))
    model.judge.will(
        report({"correct": [old]}), report({"correct": [new]}, not_fixed=["finding 1"])
    )
    harness.submit({"a.py": "one\n"})
    feature = harness.submit({"a.py": "two\none\n"})
    assert "+two\n one\n</since-" in model.judge.tasks[1]
    assert [(f.quote, f.line) for f in result(feature, "correct").findings] == [("one", 2)]


def test_an_earlier_fault_that_the_judge_passes_over_still_fails(harness, model):
    silent = call(
        "report", critical_faults=[], answers=[{"key": "correct", "findings": [], "reason": ""}]
    )
    model.judge.will(report({"correct": [failure("a.py", "one")]}), silent, silent)
    harness.submit({"a.py": "one\n"})
    assert verdicts(harness.submit({"a.py": "two\n"})) == ["fail", "fail"]
    assert "Say whether finding 1 is fixed." in model.judge.results[0]["content"]


def test_the_judges_word_on_an_open_flag_stands_beside_it_and_decides_nothing(
    harness, model, client
):
    model.judge.will(report(), report(not_fixed=["flag 1"]))
    harness.submit({"a.py": "one\n"})
    harness.flag("Name it better.", "a.py", 1)
    feature = harness.submit({"a.py": "two\n"})
    assert "flag 1, on a.py: Name it better." in model.judge.tasks[1]
    client.force_login(harness.user)
    assert "says that it is not fixed in round 2" in text_of(client.get(feature.get_absolute_url()))
    assert feature.current.verdict == "pass"


def test_a_fault_that_was_upheld_gets_no_new_chance_while_its_code_stays(harness, model):
    model.judge.will(report({"correct": [failure("a.py", "one")]}), report(not_fixed=["finding 1"]))
    harness.submit({"a.py": "one\n"})
    assert verdicts(harness.submit({"b.py": "two\n"})) == ["fail", "fail"]
    assert len(model.second_look.requests) == 1


def test_a_carried_note_does_not_hide_a_new_fault_on_the_same_quote(harness, model):
    model.judge.will(report({"correct": [failure("greet.sh", "echo", level="note")]}))
    model.judge.will(report({"correct": [FAULT]}, not_fixed=["finding 1"]))
    harness.submit({"greet.sh": "echo hello"})
    assert verdicts(harness.submit({"greet.sh": "echo helo"})) == ["pass", "fail"]


def test_resolving_a_flag_does_not_have_the_judge_asked_again(harness, model):
    model.judge.will(report(), report())
    harness.submit({"a.py": "one\n"})
    harness.flag("Name it better.")
    harness.submit({"a.py": "two\n"})
    harness.resolve_flags()
    harness.use_rubric(*harness.project.rubric.lines, READY_MADE["unit-tests"])
    assert harness.merge().state == "merged"
    assert len(model.judge.requests) == 2
