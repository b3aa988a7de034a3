import html
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reviews.diffs.render import line_in, render
from reviews.git.change import Change
from reviews.values import Side

ROW = re.compile(r'<div class="row (\w+)".*?><i>(\d*)</i><i>(\d*)</i><code>(.*)</code></div>')


def read(rendered):
    """Each row as a reader sees it: kind, old number, new number, and code with [markers]."""
    rows = []
    for row in rendered.rows:
        kind, old, new, code = ROW.fullmatch(row).groups()
        code = re.sub(r'<span class="unseen" data-char="(.*?)">', r"[\1]", code)
        code = html.unescape(re.sub(r'<span class="\w">|</span>', "", code))
        rows.append((kind, int(old or 0), int(new or 0), code))
    return rows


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
        pytest.param(None, b"caf\xe9\n", [("add", 0, 1, "caf\\xe9")], id="not UTF-8"),
    ],
)
def test_rows_show_what_changed(diff, before, after, rows):
    assert read(diff(before, after)) == rows


def test_three_lines_stand_around_an_edit_and_gaps_for_the_rest(diff):
    before = "".join(f"{number}\n" for number in range(1, 21))

    rendered = diff(before, before.replace("10\n", "ten\nmore\n"))

    assert (rendered.added, rendered.removed) == (2, 1)
    assert " ".join(row[3] for row in read(rendered)) == "⋯ 7 8 9 10 ten more 11 12 13 ⋯"
    assert read(rendered)[-2] == ("same", 13, 14, "13")


def test_a_renamed_file_shows_only_its_edits(repo):
    same = "a line that stays\n" * 2
    before, after = {"a.txt": same + "old\n"}, {"a.txt": None, 'b "é".txt': same + "new\n"}

    (rendered,) = render(repo.change(before, after))

    assert [row[0] for row in read(rendered)] == ["same", "same", "del", "add"]


@pytest.mark.parametrize("name", ["notes.txt", "app.py"])
def test_invisible_characters_are_shown(diff, name):
    rendered = diff(None, "\ufeffa\u200b = 1 # \u202e\x1b\u2028\U000e0041\U000e0100\n", name)

    assert read(rendered) == [
        ("add", 0, 1, "[U+FEFF]a[U+200B] = 1 # [U+202E][U+001B][U+2028][U+E0041][U+E0100]")
    ]


@pytest.mark.parametrize("name", ["no-lexer", "page.html", "app.py"])
def test_html_stays_text(diff, name):
    line = '</code><script>alert("&lt;")</script><img src=x>'

    rendered = diff(None, line + "\n", name)

    assert set(re.findall(r"</?(\w*)", rendered.rows[0])) <= {"div", "i", "code", "span"}
    assert read(rendered) == [("add", 0, 1, line)]


def test_a_flag_can_quote_a_line_from_either_side(diff):
    rows = "\n".join(diff("a < 1\n", "b = 'data-new=\"2\"'\nc & d\n", "app.py").rows)

    assert line_in(rows, Side.OLD, 1) == "a < 1"
    assert line_in(rows, Side.NEW, 2) == "c & d"
    assert line_in(rows, Side.OLD, 2) is None


LINES = st.lists(
    st.sampled_from(["", "a", "b", "<b>&", '"""', "é\r", "@@ -1 +1 @@", "index 1..2", "--- a"]),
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
def test_the_rows_agree_with_the_two_files(repo, stretches, old_ends, new_ends):
    clone = repo.clones[0] if repo.clones else repo.clone()
    empty, trees, files = clone.git("mktree").text, [], []
    for side, ends in enumerate((old_ends, new_ends)):
        lines = [line for s in stretches for line in (*s[side], *map(str, range(s[2])))]
        text = "\n".join(lines) + "\n" * ends
        trees.append(clone.with_file(empty, "app.py", text.encode()))
        seen = re.sub(r"(?<=.)\Z", "[no newline at end]\n", text).replace("\r", "[CR]")
        files.append(seen.split("\n")[:-1])

    rendered = list(render(Change(clone, *trees)))
    rows = read(rendered[0]) if rendered else []

    unchanged = []
    for side, (lines, edited) in enumerate(zip(files, ("del", "add"), strict=True), 1):
        shown = [row for row in rows if row[side]]
        assert [row[3] for row in shown] == [lines[row[side] - 1] for row in shown]
        assert [row[side] for row in shown] == sorted({row[side] for row in shown})
        gone = {row[side] for row in shown if row[0] == edited}
        unchanged.append([line for number, line in enumerate(lines, 1) if number not in gone])
    assert unchanged[0] == unchanged[1]
