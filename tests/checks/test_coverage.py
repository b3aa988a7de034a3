from reviews.workspace.recipe import Recipe
from tests.support.evaluation import line, results, said

RECIPE = Recipe(test="cp lcov {coverage}")


def measured(source, *hits):
    lines = (f"DA:{number},{count}\n" for number, count in enumerate(hits, 1))
    return {"a.js": "\n".join(source) + "\n", "lcov": f"SF:a.js\n{''.join(lines)}"}


def test_changed_lines_that_no_test_runs_are_placed_and_the_fall_is_given(repo):
    after = {**measured("abcde", 1, 1, 1, 0, 0), "b.js": "never loaded"}
    (result,) = results(repo, measured("ab", 1, 1), after, "coverage", recipe=RECIPE)
    assert said(result) == [
        "b.js: The report does not have this file, so perhaps no test loads it.",
        "a.js:4: No test runs these 2 lines.",
        "Coverage fell from 100% to 60%.",
    ]
    assert result.figures == {"changed": 33.3, "total": 60, "change": -40}


def test_old_gaps_are_not_held_against_a_change(repo):
    before, after = measured("ab", 0, 0), measured("abc", 0, 0, 1)
    (result,) = results(repo, before, after, line("coverage", changed="100"), recipe=RECIPE)
    assert result.status == "pass"
    assert result.reason == (
        "100% of 1 changed line, where 100% is needed. 33.3% in all (+33.3 against the base)"
    )


def test_a_missing_report_is_an_error(repo):
    (result,) = results(repo, {}, {"a.js": ""}, line("coverage", "true {coverage}"))
    assert result.status == "error"
