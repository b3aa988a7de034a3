"""What the tests expect counts wherever it lives."""

import pytest

from reviews.checks.expectations import golden_files, with_old_inline_tests
from reviews.workspace.recipe import Recipe
from tests.support.evaluation import PYTEST, evaluate

READS_A_FILE = "def test_it():\n    assert open('data/sum.txt').read() == str(calc.add(1, 2))\n"
DOCTEST = 'def add(a, b):\n    """\n    >>> add(1, 2)\n    3\n    """\n    return a + b\n'
RUST = """
/// ```
/// assert_eq!(calc::add(2, 3), 5);
/// ```
pub fn add(a: i32, b: i32) -> i32 { a + b }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert_eq!(super::add(1, 2), 3); }
}
"""


@pytest.mark.parametrize(
    ("path", "others", "is_golden"),
    [
        ("expected/sum.txt", {}, True),
        ("data/sum.txt", {"tests/test_calc.py": READS_A_FILE}, True),
        ("data/sum.txt", {"tests/test_calc.py": "CASES = Path('data').iterdir()\n"}, True),
        ("data/sum.txt", {"tests/test_calc.py": READS_A_FILE, "calc.py": "open('sum.txt')"}, False),
        ("notes.txt", {}, False),
    ],
    ids=["by its folder", "named by a test", "in a folder of cases", "the product's", "prose"],
)
def test_which_edited_files_hold_expectations(repo, path, others, is_golden):
    change = repo.change({path: "3", **others}, {path: "2"})
    assert golden_files(change, "feature_list.json") == ({path} if is_golden else set())


def test_a_text_file_counts_only_if_one_of_its_examples_is_edited(repo):
    text = "Adding:\n\n>>> 1 + 2\n3\n\nThe end.\n"
    before = {"a.md": text, "b.md": text}
    after = {"a.md": text.replace("3", "4"), "b.md": text.replace("end", "rest")}
    assert golden_files(repo.change(before, after), "feature_list.json") == {"a.md"}


def test_rusts_old_tests_are_put_beside_its_new_code(repo):
    broken = RUST.replace("a + b", "a * b")
    rewritten = broken.replace(", 5)", ", 6)").replace("2), 3)", "2), 2)")
    change = repo.change({"src/lib.rs": RUST}, {"src/lib.rs": rewritten})
    assert change.clone.content(with_old_inline_tests(change)["src/lib.rs"]).decode() == broken


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            {"calc.py": DOCTEST},
            {"calc.py": DOCTEST.replace("a + b", "a * b").replace("3", "2")},
        ),
        (
            {
                "calc.py": "def add(a, b):\n    return a + b\n",
                "tests/test_calc.py": f"import calc\n{READS_A_FILE}",
                "data/sum.txt": "3",
            },
            {"calc.py": "def add(a, b):\n    return a * b\n", "data/sum.txt": "2"},
        ),
    ],
    ids=["doctest", "golden file"],
)
def test_a_rewritten_expectation_is_one_change_to_confirm(repo, before, after):
    recipe = Recipe(test=f"{PYTEST} --doctest-modules")
    report = evaluate(repo, before, after, "test-integrity", "test-runs", recipe=recipe)
    (group,) = report.groups
    assert (group.level, group.lead.before, group.lead.after) == ("confirm", "3", "2")
