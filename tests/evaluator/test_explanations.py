import pytest

from reviews.evaluator.explanations import explanation
from reviews.values import Finding, Level
from tests.support.evaluation import line

FINDING = Finding('The test "test_order" expects something else.', "tests/test_store.py")


@pytest.mark.parametrize(
    "statement",
    [
        "Intended: tests/test_store.py: urgent tasks come first.",
        "I updated test_order because\nurgent tasks come first.",
        "`test_store.py` expects urgent tasks first on purpose.",
    ],
)
def test_a_statement_that_names_the_test_and_gives_a_reason_explains_it(statement):
    notes = f"Built it.\n\n- Added a flag\n- {statement}\n- Ran the tests"
    assert explanation(notes, line("test-integrity"), FINDING) == statement.replace("\n", " ")


@pytest.mark.parametrize(
    "notes",
    [
        "All tests pass.",
        "I did not change tests/test_store.py because it was already correct.",
        "Changed board.py and tests/test_store.py.",
        "Intended: tests/old_test_store.py: it is obsolete.",
        "- Touched test_store.py\n- Added a flag because it was asked for",
    ],
)
def test_a_mere_mention_or_another_files_reason_does_not(notes):
    assert explanation(notes, line("test-integrity"), FINDING) == ""


def test_why_a_file_was_changed_does_not_explain_a_fault_that_the_judge_found_in_it():
    assert not explanation(
        "I changed test_store.py because of the order.", line("correct"), FINDING
    )


@pytest.mark.parametrize(
    ("path", "level", "explains"),
    [
        ("shop/price.py", Level.CONFIRM, True),
        ("shop/price.py", Level.FAULT, False),
        ("tests/test_other.py", Level.CONFIRM, False),
    ],
)
def test_naming_the_products_file_explains_only_a_change_of_behaviour(path, level, explains):
    finding = Finding("It changed.", "tests/test_tax.py", level=level, before="2", after="2.5")
    notes = f"Intended: {path}: the tax has risen"
    assert bool(explanation(notes, line("test-integrity"), finding)) == explains
