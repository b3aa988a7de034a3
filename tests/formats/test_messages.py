import pytest

from reviews.agents.discussions import Answer, answer_to
from reviews.formats.messages import as_html, mentions_in, suggestion_in, without_suggestion


def test_a_mention_is_in_prose_and_is_no_email_address():
    text = "@Ann, see this (@bob.b.) at me@cat.com, `@dan` and\n\n```\n@pytest.fixture\n```"
    assert mentions_in(text) == {"ann", "bob.b"}


def test_only_known_mentions_are_marked_and_markup_stays_text():
    assert as_html("<b>@ann</b> @nobody\n```suggestion\nx\n```", ("ann",)) == (
        '<p>&lt;b&gt;<strong class="mention">@ann</strong>&lt;/b&gt; @nobody</p>\n'
    )


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Try:\n```suggestion\n\tone \n\n  two\n```", ["\tone ", "", "  two"]),
        ("```Suggestion\r\none\r\n```", ["one"]),
        ("```suggestion\n```", []),
        ("```suggestion\n\n```", [""]),
        ("````suggestion\n```\n````", ["```"]),
        ("> ```suggestion\n> theirs\n> ```", None),
        ("```python\nsuggestion\n```", None),
    ],
)
def test_a_suggestion_keeps_its_lines_exactly(text, lines):
    assert suggestion_in(text) == lines


@pytest.mark.parametrize(
    ("notes", "answer"),
    [
        ("- **Flag 2:** Done,\nat last.\nComment 3: No", Answer("Done,\nat last.")),
        ("Comment 2: Resolved by a test", Answer("Resolved by a test")),
        ("comment 2 (resolved): It is cached", Answer("It is cached", "resolved")),
        ("Comment 2 reopened: I was wrong", Answer("I was wrong", "reopened")),
        ("Flag 2: -1 is returned", Answer("-1 is returned")),
        ("**Flag 2** - `limit` is read", Answer("`limit` is read")),
        ("Comment 2 lines out", None),
        ("Comment 2 regular expressions", None),
        ("Flag 21: Other", None),
    ],
)
def test_a_builders_answer(notes, answer):
    assert answer_to(2, notes) == answer


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_plain_text_names_a_suggestion_and_keeps_other_code(end):
    text = end.join(["Try:", "```suggestion", "x = 1", "```", "```py", "y", "```"])
    assert without_suggestion(text) == "Try:\n(a suggested edit)\n```py\ny\n```"
