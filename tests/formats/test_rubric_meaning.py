"""A file keeps its meaning: nothing in it is turned round, or dropped without a word."""

import pytest

from reviews.errors import Problem
from reviews.formats.rubric.parts import Fate
from reviews.formats.rubric.reader import read_rubric
from reviews.values import Kind

SCORED = "| Axis | Weight |\n|---|---|\n| Depth | 2 |\n| Look | 1 |\n\n"


def read(source):
    return read_rubric(source.encode())


def lines_of(source):
    return read(source).text.lines


def texts(source):
    return [line.text for line in lines_of(source)]


def warned_lines(source):
    return [part.number for part in read(source).parts if part.warning]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("## Reject if\n- It logs keys", "Reject if: It logs keys"),
        ("## 🚫 Reject if…\n### Safety\n- It logs keys", "Reject if: It logs keys"),
        ("## Reject if\nIt logs keys", "Reject if: It logs keys"),
        ("**Fail when:**\n\nAny of these:\n- It logs keys", "Fail when: It logs keys"),
        ("Be strict. Do not merge if:\n- It logs keys", "Do not merge if: It logs keys"),
        ("Block if any of these is true:\n- A leak", "Block if any of these is true: A leak"),
        ("- It must not:\n  - log keys", "It must not log keys"),
        ("• It must not:\n◦ log keys", "It must not log keys"),
        ("Don\u2019t:\n• log keys", "Don\u2019t log keys"),
        ("> Never:\n> - log keys", "Never log keys"),
        ("| Reject if |\n|---|\n| It logs keys |", "Reject if: It logs keys"),
        ("## Red flags\n- Keys in logs", "Must not occur (Red flags): Keys in logs"),
        ("## Automatic fail\n- Keys in logs", "Must not occur (Automatic fail): Keys in logs"),
        ("Will be rejected:\n- Keys in logs", "Must not occur (Will be rejected): Keys in logs"),
        ("## What we never want to see\n- Keys", "What we never want to see: Keys"),
        ("# Rubric\n## Fails fast on bad input", "Fails fast on bad input"),
        ("- It uses the\nAPI client\n- Name:", "It uses the API client"),
        ("- ❌ Keys in logs", "Must not occur (❌): Keys in logs"),
        ("## Forbidden\n- Never log keys", "Never log keys"),
        ("## Reject if\n- `grep x` succeeds", "Reject if: `grep x` succeeds"),
        ("- No leftovers\n  - print calls", "No leftovers. print calls."),
        ("## Reject unless\n- It has docs", "It has docs"),
        ("Reject if any of these is missing:\n- Docs", "Docs"),
        ("Never guess.\n\n- It has docs", "It has docs"),
        ("## If it has a migration\n- All tests pass", "If it has a migration: All tests pass"),
    ],
)
def test_an_item_keeps_what_the_words_above_it_say(source, text):
    assert [(line.text, line.kind) for line in lines_of(source)] == [(text, Kind.JUDGE)]


def test_a_label_between_two_pasted_lists_belongs_to_the_second():
    assert texts("Must have\r\n•\tIt has docs\r\nReject if\r\n•\tIt logs keys\r\n") == [
        "It has docs",
        "Reject if: It logs keys",
    ]


@pytest.mark.parametrize(
    "source",
    [
        "## Nice to have\n- It has docs",
        "## Docs (optional)\n### More\n- It has docs",
        "These do not block:\n- It has docs",
        "## Reject if\nNice to have:\n- It has docs",
        "- It has docs (non-blocking)",
        "- **Nit:** It has docs",
        "- It has docs\n  - only notes: yes",
        "| Rule | Required |\n|---|---|\n| It has docs | no |",
        "| Rule | Level |\n|---|---|\n| It has docs | should |",
    ],
)
def test_a_wish_only_notes(source):
    assert [(line.text, line.only_notes) for line in lines_of(source)] == [("It has docs", True)]


@pytest.mark.parametrize(
    "source",
    [
        "- Optional arguments have defaults",
        "## Optional\n### Must have\n- It has docs",
        "## Not optional\n- It has docs",
        "These are not optional:\n- It has docs",
        "## Optional parameters\n- They have defaults",
    ],
)
def test_other_uses_of_the_same_words_still_decide(source):
    assert [line.only_notes for line in lines_of(source)] == [False]


@pytest.mark.parametrize(
    ("source", "number"),
    [
        ("# Rubric\n## Blockers\n- Keys in logs", 2),
        ("## Red flags\n- No docs", 2),
        ("- Memory leaks", 1),
        (
            "## Ablehnen bei\n- Ein Passwort steht im Log oder in der URL der Seite",
            1,
        ),
        ("- It has docs\n\n```sh\nmake deploy\n```", 3),
        (SCORED + "Pass at 70%", 6),
        (SCORED + "The average score must be at least 4.", 6),
    ],
)
def test_what_is_in_doubt_gets_a_warning_at_its_place(source, number):
    assert warned_lines(source) == [number]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("- It must not:\n- log keys", "Line 1 .* Indent its items"),
        (SCORED + "Pass at 3.\n\nPass at 4.", "different pass marks, on lines 6, 8"),
        ("| Check | Command |\n|---|---|\n| Lint | `a | b` |", "Line 3 .* more cells"),
    ],
)
def test_a_file_that_cannot_be_told_is_refused_with_the_place(source, message):
    with pytest.raises(Problem, match=message):
        read(source)


@pytest.mark.parametrize(
    "rest",
    [
        "## Scoring guide\n- 2: met in full\n- 0: not met",
        "| Total | Grade |\n|---|---|\n| 90-100 | A |\n| 0-89 | B |",
        "| Severity | Meaning |\n|---|---|\n| High | Data loss |\n| Low | A typo |",
        "## Verdict\n- [ ] Accept\n- [ ] Block",
        "Your call:\n- [ ] Approve\n- [ ] Request changes",
        "## Follow-up\n- Required fixes:",
        "- Reviewer: ______\n- Date:\n- **Total: __ / 20**",
        "## Out of scope\n- Speed",
        "<!--\n- Old rule\n-->",
    ],
)
def test_legends_verdicts_totals_and_blanks_are_no_lines(rest):
    reading = read(f"- It has docs\n\n{rest}")

    assert [line.text for line in reading.text.lines] == ["It has docs"]
    assert {Fate.LEFT_OUT, Fate.INSTRUCTIONS} & {part.fate for part in reading.parts}


def test_bands_under_a_heading_describe_one_scored_line():
    bands = "| Score | Standard |\n|---|---|\n| 9-10 | Atomic |\n| 0-2 | Loses data |"
    (line,) = lines_of(f"# Rubric\nPass at 7.5.\n## 1. Safety (weight: 0.6)\n{bands}")

    assert (line.key, line.kind, line.weight, line.threshold) == ("safety", Kind.SCORED, 0.6, 4)
    assert line.text.startswith("Safety. 9-10: Atomic. 0-2: Loses data. Its scale of 0 to 10")


@pytest.mark.parametrize(
    ("sentence", "thresholds"),
    [
        ("Our complexity threshold is 5.", [3, 3]),
        ("Lint passes at 2 warnings.", [3, 3]),
        ("Nesting depth threshold is 5.", [3, 3]),
        ("Every criterion must score at least 4.", [4, 4]),
        ("Any score below 4 fails.", [4, 4]),
        ("Pass at 2. Look must score 4 or higher.", [2, 4]),
        ("## Complexity\nThe threshold is 5.", [3, 3]),
    ],
)
def test_a_threshold_in_prose_applies_only_if_it_is_about_the_scores(sentence, thresholds):
    scored = (line for line in lines_of(SCORED + sentence) if line.kind is Kind.SCORED)

    assert [line.threshold for line in scored] == thresholds


def test_headings_quotes_and_fences_are_carried_over(sample):
    reading = read_rubric(sample("rubrics/headings.md"))

    assert [(line.checker, line.command, line.enabled) for line in reading.text.lines] == [
        ("command", "make test", True),
        ("secrets", "", True),
        ("judge", "", True),
        ("judge", "", False),
        ("judge", "", True),
    ]
    assert "Look in config files too." in reading.text.instructions


def test_a_file_with_sections(sample):
    text = read_rubric(sample("rubrics/sections.md")).text

    assert len(text.lines) == 13
    assert [line.text for line in text.lines if line.only_notes] == ["The changelog is updated"]
    assert [line.threshold for line in text.lines if line.kind is Kind.SCORED] == [4, 4]
    assert "touches billing/" in text.instructions


def test_a_legend_gives_anchors_and_a_total_is_shown_as_left_out(sample):
    reading = read_rubric(sample("rubrics/legend.md"))

    assert [line.weight for line in reading.text.lines] == [40, 10]
    assert all("1: Broken" in line.text for line in reading.text.lines)
    assert [part.number for part in reading.parts if part.fate is Fate.LEFT_OUT] == [14]


def test_columns_and_remarks_give_minimums_and_commands(sample):
    lines = read_rubric(sample("rubrics/minimums.md")).text.lines

    scored = [(ln.threshold, ln.only_notes) for ln in lines if ln.kind is Kind.SCORED]
    assert scored == [(4, False), (2, True), (4, False)]
    assert [line.command for line in lines if line.command] == ["ruff check .", "npm test"]
