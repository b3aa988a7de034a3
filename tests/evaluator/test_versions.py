import pytest

from reviews.evaluator.versions import combine
from reviews.values import Kind, Line, RubricText


def rubric(words):
    """Each word is a line, whose key is its first letter."""
    return RubricText(tuple(Line(word[0], word, Kind.JUDGE) for word in words.split()))


@pytest.mark.parametrize(
    ("mine", "theirs", "both", "clashes"),
    [
        ("a2 b c", "a b c2", "a2 b c2", 0),
        ("a b c d", "b c e", "b c e d", 0),
        ("c b a", "a b2 c", "c b2 a", 0),
        ("a2 b c", "a2 b c", "a2 b c", 0),
        ("a2 b c", "a3 b c", "a2 a3 b c", 1),
        ("a b c d1", "a b c d2", "a b c d2 d1", 0),
        ("b c", "a3 b c", "a3 b c", 1),
    ],
)
def test_no_edit_of_either_is_lost(mine, theirs, both, clashes):
    combined, clashed = combine(rubric("a b c"), rubric(mine), rubric(theirs))
    assert ([line.text for line in combined.lines], len(clashed)) == (both.split(), clashes)
    assert len({line.key for line in combined.lines}) == len(combined.lines)
