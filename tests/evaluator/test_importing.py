from dataclasses import replace
from pathlib import Path

import pytest

from reviews.evaluator.importing import Import
from reviews.evaluator.presets import DEFAULT_LINES, READY_MADE
from reviews.formats.rubric.reader import read_rubric
from reviews.formats.rubric.writing import write_rubric
from reviews.values import Kind, Line, RubricText

DEFAULT = RubricText(DEFAULT_LINES)


def imported(source, current=DEFAULT, replaces=False):
    return Import.of(read_rubric(source.encode()), current, replaces)


def test_a_file_adds_to_the_programs_and_says_which_other_lines_go():
    lint, old = Line("lint", "Lint", Kind.COMMAND, command="lint"), Line("old", "Old", Kind.JUDGE)
    planned = imported("- Be kind", RubricText((*DEFAULT_LINES, lint, old), "Be strict."))

    kind = Line("be-kind", "Be kind", Kind.JUDGE)
    assert planned.after == RubricText((*DEFAULT_LINES, lint, kind), "Be strict.")
    assert "Removed: Old" in planned.as_text()


def test_an_export_or_the_person_s_word_replaces_everything():
    only = RubricText((READY_MADE["size"],))

    assert imported(write_rubric(only)).after == only
    assert len(imported(write_rubric(only) + "- Be kind\n").after.lines) == 2
    assert len(imported("- Be kind", replaces=True).after.lines) == 1


@pytest.mark.parametrize(
    "source",
    [
        "## Nice to have\n- All tests pass",
        "- ~~All tests pass~~",
        "- All tests pass\n  - paths: docs/**",
        "- Be kind\n  - key: unit-tests",
        "## Tests pass\n```\nmake test\n```",
    ],
)
def test_a_file_cannot_weaken_a_default_line(source):
    assert imported(source).after.lines[: len(DEFAULT_LINES)] == DEFAULT_LINES


def test_a_line_that_the_rubric_has_is_not_doubled_and_can_no_longer_be_left_out():
    first, *others = imported("- All tests pass").after.lines

    assert first == replace(DEFAULT_LINES[0], text="All tests pass", default=False)
    assert tuple(others) == DEFAULT_LINES[1:]


@pytest.mark.parametrize("name", ["sections", "headings", "minimums"])
def test_importing_a_file_again_changes_nothing(name):
    source = (Path(__file__).parents[1] / f"samples/rubrics/{name}.md").read_text("utf-8")
    once = imported(source).after

    assert imported(source, once).after == once
