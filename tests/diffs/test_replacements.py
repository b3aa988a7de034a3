import pytest

from reviews.diffs import editing
from reviews.errors import Problem


@pytest.mark.parametrize(
    ("before", "replacements", "after"),
    [
        (b"a\nb\nc\n", {(3, 3): ["C"], (1, 1): ["A", "A"]}, b"A\nA\nb\nC\n"),
        (b"a\r\nb", {(2, 2): ["x", "y"]}, b"a\r\nx\r\ny"),
        (b"\xef\xbb\xbfa\nb\n", {(1, 1): ["\ufeffé"]}, "\ufeffé\nb\n".encode()),
        (b"caf\xe9\nb\nc\n", {(2, 3): []}, b"caf\xe9\n"),
    ],
)
def test_replaced_lines_take_the_files_own_line_ends(before, replacements, after):
    given = [editing.Replacement(range(a, b + 1), texts) for (a, b), texts in replacements.items()]
    assert editing.with_replacements("f", before, given) == after


@pytest.mark.parametrize(
    ("before", "replacements", "cause"),
    [
        (b"a\nb\n", {(1, 2): ["x"], (2, 2): ["y"]}, "Two of them replace f:2"),
        (b"a\n", {(1, 2): ["x"]}, "has no line 2"),
        (b"caf\xe9\n", {(1, 1): ["café"]}, "not in UTF-8"),
    ],
)
def test_replacements_that_would_garble_a_file_are_refused(before, replacements, cause):
    given = [editing.Replacement(range(a, b + 1), texts) for (a, b), texts in replacements.items()]
    with pytest.raises(Problem, match=cause):
        editing.with_replacements("f", before, given)
