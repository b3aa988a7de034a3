import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reviews.git.change import Change
from tests.support.diffs import rendered


@pytest.mark.parametrize(
    ("before", "after", "rows"),
    [
        pytest.param(None, b"a\n\n", [("add", 0, 1, "a"), ("add", 0, 2, "")], id="added"),
        pytest.param(b"a\n", None, [("del", 1, 0, "a")], id="deleted"),
        pytest.param(b"a\n", b"", [("del", 1, 0, "a")], id="emptied"),
        pytest.param(b"a\n", b"a\r\n", [("del", 1, 0, "a"), ("add", 0, 1, "a[CR]")], id="CRLF"),
        pytest.param(
            b"a", b"a\n", [("del", 1, 0, "a[no newline at end]"), ("add", 0, 1, "a")], id="ending"
        ),
        pytest.param(None, b"caf\xe9\n", [("add", 0, 1, "caf[0xE9]")], id="not UTF-8"),
    ],
)
def test_rows_show_what_changed(diff, before, after, rows):
    assert diff(before, after).read() == rows


def test_three_lines_stand_around_an_edit_and_gaps_for_the_rest(diff):
    before = "".join(f"{number}\n" for number in range(1, 21))

    shown = diff(before, before.replace("10\n", "ten\nmore\n"))

    assert (shown.file.added, shown.file.removed) == (2, 1)
    assert (
        " ".join(row[3] or row[0] for row in shown.read()) == "gap 7 8 9 10 ten more 11 12 13 gap"
    )
    assert shown.read()[-2] == ("same", 13, 14, "13")


def test_a_renamed_file_shows_only_its_edits(repo):
    same = "a line that stays\n" * 2
    before, after = {"a.txt": same + "old\n"}, {"a.txt": None, 'b "é".txt': same + "new\n"}

    (shown,) = rendered(repo.change(before, after))

    assert [row[0] for row in shown.read()] == ["same", "same", "del", "add"]


@pytest.mark.parametrize("name", ["notes.txt", "app.py"])
def test_invisible_characters_are_shown(diff, name):
    shown = diff(None, "\ufeffa\u200b = 1 # \u202e\x1b\u2028\U000e0041\U000e0100\n", name)

    assert shown.read() == [
        ("add", 0, 1, "[U+FEFF]a[U+200B] = 1 # [U+202E][U+001B][U+2028][U+E0041][U+E0100]")
    ]


@pytest.mark.parametrize("name", ["no-lexer", "page.html", "app.py"])
def test_html_stays_text(diff, name):
    line = '</code><script>alert("&lt;")</script><img src=x>'

    shown = diff(None, line + "\n", name)

    assert set(re.findall(r"</?(\w*)", shown.html())) <= {"div", "i", "code", "span"}
    assert shown.read() == [("add", 0, 1, line)]


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("total = a + b", "total = a - b", ["+", "-"]),
        ("if a < b: go('x')", "if a <= b: go('x y')", ["=", " y"]),
        ("one thing", "# new\none other thing", ["other "]),
        ("import os", "print(42)", []),
    ],
)
def test_the_changed_words_of_lines_that_belong_together_are_marked(diff, before, after, marked):
    assert (
        re.findall("<mark>(.*?)</mark>", diff(f"{before}\n", f"{after}\n", "a.py").html()) == marked
    )


def test_side_by_side_what_replaced_a_line_stands_beside_it(diff):
    pairs = diff("a\nb\n", "a\nc\nd\n").html(split=True).split('<div class="pair">')[1:]
    assert [re.findall(r"<code>(\w)|(blank)", pair) for pair in pairs] == [
        [("a", ""), ("a", "")],
        [("b", ""), ("c", "")],
        [("", "blank"), ("d", "")],
    ]


def test_with_white_space_ignored_only_the_real_edit_is_left(diff):
    rows = diff("a\nb\n", "if x:\n  a\n  b\n").read(loose=True)
    assert [row[0] for row in rows] == ["add", "same", "same"]


def test_a_gap_names_the_function_that_it_cuts_into(diff):
    body = "def first():\n    pass\ndef second():\n" + "    step()\n" * 9
    assert "<code>def second():</code>" in diff(body, body + "    end()\n", "a.py").html()


LINES = st.lists(
    st.sampled_from(
        ["", "a", "b", "<b>&", '"""', "é\r", "a b &", " a", "@@ -1 +1 @@", "index 1..2", "--- a"]
    ),
    max_size=12,
)
STRETCHES = st.lists(st.tuples(LINES, LINES, st.integers(0, 12)), min_size=1, max_size=3)


@settings(
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(STRETCHES, st.booleans(), st.booleans())
def test_the_rows_rebuild_both_sides(repo, stretches, old_ends, new_ends):
    clone = repo.clones[0] if repo.clones else repo.clone()
    empty, trees, files = clone.git("mktree").text, [], []
    for side, ends in enumerate((old_ends, new_ends)):
        lines = [line for s in stretches for line in (*s[side], *map(str, range(s[2])))]
        text = "\n".join(lines) + "\n" * ends
        trees.append(clone.with_file(empty, "app.py", text.encode()))
        seen = re.sub(r"(?<=.)\Z", "[no newline at end]\n", text).replace("\r", "[CR]")
        files.append(seen.split("\n")[:-1])

    for shown in rendered(Change(clone, *trees)):
        for split in (False, True):
            rows = shown.read(split=split, whole=True)
            for side, lines in enumerate(files, 1):
                # Side by side, an unchanged row is there twice.
                rebuilt = dict.fromkeys((row[side], row[3]) for row in rows if row[side])
                assert list(rebuilt) == list(enumerate(lines, 1))
