import pytest

from reviews import limits
from reviews.errors import Problem
from reviews.formats.rubric.reader import read_rubric
from reviews.values import Kind

TABLE = "| Axis | Weight |\n|---|---|\n| Depth | {} |\n\n"


def read(data):
    return read_rubric(data).text.lines


def lines_of(text):
    return read(text.encode())


def test_sentences_that_a_program_can_check_go_to_that_program(sample):
    lines = read(sample("rubrics/bullets.md"))

    assert [(line.key, line.kind, line.check) for line in lines] == [
        ("unit-tests", Kind.TEST, ""),
        ("e2e", Kind.E2E, ""),
        ("test-integrity", Kind.CHECK, "test-integrity"),
        ("feature-unchanged", Kind.CHECK, "feature-unchanged"),
        ("scope", Kind.CHECK, "scope"),
        ("error-messages-name-the-field", Kind.JUDGE, ""),
    ]
    assert not any(line.default for line in lines)


def test_vague_lines_are_kept_for_the_judge(sample):
    assert [(line.text, line.kind) for line in read(sample("rubrics/vague.md"))] == [
        ("Code is clean", Kind.JUDGE),
        ("It feels finished", Kind.JUDGE),
    ]


def test_a_table_gives_scored_lines_with_weights_anchors_and_a_threshold(sample):
    lines = read(sample("rubrics/scored.md"))

    assert [(line.key, line.kind, line.weight, line.threshold) for line in lines] == [
        ("depth", Kind.SCORED, 3, 3.5),
        ("look", Kind.SCORED, 2, 3.5),
    ]
    assert lines[1].text == "Look. 1 means: Browser defaults. 5 means: One identity on every page."


@pytest.mark.parametrize("name", ["bullets.md", "scored.md"])
def test_a_file_saved_on_windows_reads_the_same(sample, name):
    clean = sample(f"rubrics/{name}")

    assert read(b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n")) == read(clean)


@pytest.mark.parametrize(
    "source",
    [
        "- [ ] Unit tests pass",
        "1) **All tests must pass!**",
        "* The unit\n  tests\xa0pass.",
        "> - Unit tests pass",
        "• Unit tests pass",
        "# Done\n\n    - Unit tests pass",
        "- ## Unit tests pass",
        "| Rule |\n|---|\n| Unit tests pass |",
        "| # | Rule |\n|---|---|\n| 1 | Unit tests pass |",
    ],
)
def test_a_line_is_found_however_it_is_typed(source):
    assert [line.kind for line in lines_of(source)] == [Kind.TEST]


def test_no_line_is_dropped_from_a_list_that_was_pasted_together():
    lines = lines_of("- One\n  - Two\n• Three\n\n\t- Four\n\n• Five\n• Six\n")

    assert [line.text for line in lines] == ["One", "Two", "Three", "Four", "Five", "Six"]


def test_a_sentence_that_asks_for_more_than_a_program_checks_goes_to_the_judge():
    assert lines_of("- Unit tests pass and cover the new code")[0].kind is Kind.JUDGE


def test_every_line_gets_a_key_of_its_own():
    lines = lines_of("- Be kind\n- Be kind!\n- 简洁\n- 清楚")

    assert [line.key for line in lines] == ["be-kind", "be-kind-2", "line", "line-2"]


@pytest.mark.parametrize(
    ("typed", "weight"),
    [("High", 3), ("**low**", 1), ("2,5", 2.5), ("40%", 40), ("40 %", 40), ("", 1)],
)
def test_weights_are_read_as_people_type_them(typed, weight):
    (line,) = lines_of(TABLE.format(typed))

    assert (line.kind, line.weight) == (Kind.SCORED, weight)


@pytest.mark.parametrize(
    "table",
    [
        "| **Axis** | **Weight** |\n|---|---|\n| Depth | 2 |",
        "| Axis | Weight (%) |\n|---|---|\n| Depth | 2 |",
        "| Weight | Axis |\n|---|---|\n| 2 | Depth |",
        "| # | Axis | Weight |\n|---|---|---|\n| 1 | Depth | 2 |",
    ],
)
def test_the_columns_are_found_however_the_table_is_headed(table):
    assert [(line.key, line.weight) for line in lines_of(table)] == [("depth", 2)]


@pytest.mark.parametrize(
    "sentence",
    ["Pass at 4,5", "Passes at **4.5**.", "**Threshold:** 4.5", "A pass mark of 4.5 applies."],
)
def test_the_threshold_is_read_as_people_type_it(sentence):
    assert lines_of(TABLE.format("high") + sentence)[0].threshold == 4.5


def test_a_column_gives_each_row_its_own_threshold():
    lines = lines_of(
        "| Axis | Threshold | 1 means |\n|---|---|---|\n| A | 4 | Bad |\n| B | | Bad |"
    )

    assert [line.threshold for line in lines] == [4, 3]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "has no lines"),
        (b"Just be good.", "Write each as a list item or a table row"),
        ("- Café".encode("cp1252"), "not saved as UTF-8"),
        ("- Tests pass".encode("utf-16"), "not saved as UTF-8"),
        (TABLE.format("heavy").encode(), "weight of “Depth” is “heavy”"),
        (TABLE.format("0").encode(), "a number above 0"),
        (TABLE.format("1").encode() + b"Pass at 70", "passes at 70, but scores go from 1 to 5"),
        (b"| Axis | Pass at |\n|---|---|\n| Depth | most |", "threshold of “Depth” is “most”"),
        (b"- One\n\n| Axis | Weight |\n| Depth | 2 |", "table on line 3 .* row of dashes"),
        (b"| # | Axis | Weight |\n|---|---|---|\n| 1 | | 2 |", "names nothing to check"),
        (b"- line\n" * 101, "more than 100 lines"),
        (b"\n" * 5_001, "longer than 5,000 lines"),
        (b"- " + b"x" * limits.RUBRIC_BYTES, "larger than 256 KB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rubric_that_cannot_be_read_is_refused_with_the_cause(source, message):
    with pytest.raises(Problem, match=message):
        read(source)


def test_a_list_beneath_a_line_holds_its_settings():
    size, lint, types, looks, care = read(
        b"""
- It is small
  - check: size
  - Lines: 200
  - paths: src/**, *.{js,ts}
- Lint is clean
  - run: `ruff check . | cat`
  - key: lint
  - enabled: no
- `mypy .` passes
- It looks good
  - weight: high
  - passes at: 4
- The trajectory shows that it read the code first
"""
    )
    assert (size.check, size.options, size.paths) == (
        "size",
        {"lines": "200"},
        ("src/**", "*.{js,ts}"),
    )
    assert (lint.key, lint.command, lint.enabled) == ("lint", "ruff check . | cat", False)
    assert (types.kind, types.command) == ("command", "mypy .")
    assert (looks.kind, looks.weight, looks.threshold) == ("scored", 3, 4)
    assert care.is_about_trajectory


def test_a_sentence_among_settings_is_refused():
    with pytest.raises(Problem, match="“and tidy” stands among settings"):
        read(b"- It is small\n  - check: size\n  - and tidy\n")


def test_a_no_break_space_after_the_dash_loses_no_line():
    assert len(read("- One\n-\u00a0Two\n".encode())) == 2


def test_a_setting_given_twice_is_refused():
    with pytest.raises(Problem, match="given twice"):
        read(b"- Lint\n  - run: false\n  - run: true\n")
