import random
import re
import time
from textwrap import dedent, indent

import pytest

from reviews import limits
from reviews.diffs.files import key_of
from reviews.diffs.moves import Text, find_moves
from tests.support.diffs import rendered

CHARGE = """\
def charge(customer, amount):
    require_signed_in(customer)
    if amount > customer.balance:
        raise NotEnoughMoney(customer)
    customer.balance -= amount
    send_receipt(customer, amount)
    return customer.balance
"""
OTHER = "".join(f"setting_{number} = {number}\n" for number in range(30))


@pytest.fixture
def move(repo):
    """Takes CHARGE out of a.py, puts some text into another file, and renders the two."""

    def move_as(text, name="b.py"):
        before = {"a.py": OTHER + CHARGE, name: "import shop\n"}
        return rendered(repo.change(before, {"a.py": OTHER, name: f"import shop\n{text}"}))

    return move_as


def loud(shown, **options):
    """Return the changed lines that are not shown as merely moved."""
    rows = shown.read(**options)
    return [
        code for kind, _, _, code in rows if kind not in ("same", "gap") and "moved" not in kind
    ]


def captions(shown, **options):
    found = re.findall(r'<p class="move">(.*?)</p>', shown.html(**options))
    return [re.sub("<.*?>", "", caption) for caption in found]


def marks(shown):
    return re.findall("<mark>(.*?)</mark>", shown.html())


def test_code_that_moved_to_another_file_is_quiet_and_each_end_links_to_the_other(move):
    source, target = move(CHARGE)
    for options in ({}, {"split": True}, {"loose": True}):
        assert loud(source, **options) + loud(target, **options) == []
        assert captions(source, **options) == ["Moved to b.py:2-8 unchanged"]
        assert captions(target, **options) == ["Moved from a.py:31-37 unchanged"]
    assert f'href="#f-{key_of("b.py")}-new2-8"' in source.html()
    assert f'href="#f-{key_of("a.py")}-old31-37"' in target.html()


@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        pytest.param(" > ", " >= ", ["="], id="an operator"),
        pytest.param("charge(customer, amount", "charge(customer, amount=0", ["=", "0"], id="top"),
        pytest.param("    send_receipt", "        send_receipt", [" " * 8], id="indentation"),
        pytest.param("-= amount", "-= amount ", [" "], id="a space at the end"),
        pytest.param("send_receipt", "s\u0435nd_receipt", ["s\u0435nd_receipt"], id="a look-alike"),
        pytest.param("send_receipt", "send\u200b_receipt", [], id="an invisible character"),
    ],
)
def test_a_line_that_was_changed_on_the_way_stands_out(move, old, new, marked):
    source, target = move(CHARGE.replace(old, new))
    for is_loose in (False, True):
        assert len(loud(source, loose=is_loose)) == len(loud(target, loose=is_loose)) == 1
    assert marks(target) == marked
    assert captions(target) == ["Moved from a.py:31-37 edited: +1 \N{MINUS SIGN}1"]


def test_a_line_that_was_left_out_is_said_at_both_ends(move):
    source, target = move(CHARGE.replace("    require_signed_in(customer)\n", ""))
    assert loud(source) == ["    require_signed_in(customer)"]
    assert captions(target) == [
        "Moved from a.py:31-37 edited: +0 \N{MINUS SIGN}1",
        "1 line left out here",
    ]
    assert f'href="#f-{key_of("a.py")}-old32-32"' in target.html()


def test_lines_that_swapped_places_are_not_both_quiet(move):
    first, second, *rest = CHARGE.splitlines(keepends=True)
    _, target = move("".join([first, *rest, second]))
    assert loud(target) == [second.rstrip()]


def test_a_second_copy_is_new_code(move):
    _, target = move(CHARGE * 2)
    assert loud(target) == CHARGE.splitlines()


def test_a_change_of_indentation_is_said_and_only_real_edits_are_marked(move):
    _, target = move("class Till:\n" + indent(CHARGE.replace("-=", "+="), "    "))
    assert loud(target) == ["class Till:", "        customer.balance += amount"]
    assert marks(target) == ["+"]
    assert "indented 4 spaces more" in captions(target, loose=True)[0]


def test_code_that_was_wrapped_where_it_stood_is_re_indented(diff):
    shown = diff(CHARGE, "if False:\n" + indent(CHARGE, "\t"), "a.py")
    assert loud(shown) == ["if False:"]
    assert captions(shown) == [
        "Re-indented as lines 2-8 indented 1 tab more",
        "Re-indented from lines 1-7 indented 1 tab more",
    ]
    assert captions(shown, loose=True) == []
    pairs = shown.html(split=True).split('<div class="pair">')
    assert [pair.count("Re-indented") for pair in pairs[1:3]] == [0, 2]


@pytest.mark.parametrize("lines", ["}\n" * 9, "else:\n    return\npass\n", f"{'long ' * 30}\n"])
def test_a_small_coincidence_is_no_move(repo, lines):
    change = repo.change({"a.py": OTHER + lines}, {"a.py": OTHER, "b.py": lines})
    assert [captions(shown) for shown in rendered(change)] == [[], []]


@pytest.mark.parametrize("origin", ["README.md", "vendor/shop.py"])
def test_code_from_a_document_or_a_generated_file_is_new(repo, origin):
    change = repo.change({origin: OTHER + CHARGE}, {origin: OTHER, "b.py": CHARGE})
    assert [captions(shown) for shown in rendered(change)] == [[], []]


def test_the_other_files_name_stays_text(move):
    source, _ = move(CHARGE, "b\n<i>.py")
    assert captions(source) == ["Moved to b\N{SYMBOL FOR LINE FEED}&lt;i&gt;.py:2-8 unchanged"]


@pytest.mark.parametrize("limit", ["LINES", "BYTES", "SECONDS"])
def test_past_a_limit_moved_code_is_shown_as_removed_and_added(move, monkeypatch, limit):
    monkeypatch.setattr(limits, f"MOVE_SEARCH_{limit}", 0)
    _, target = move(CHARGE)
    assert loud(target) == CHARGE.splitlines()


def refactored(seed):
    """Return the lines of three files, before and after blocks are moved, indented and edited."""
    chance = random.Random(seed)

    def line():
        call = f"call_number_{chance.randrange(40)}(argument)"
        return chance.choice(["", "  ", "\t"]) + chance.choice([call] * 6 + ["", "}", "<b>&"])

    before = [[line() for _ in range(40)] for _ in range(3)]
    after = [list(lines) for lines in before]
    for _ in range(4):
        source, target = chance.choice(after), chance.choice(after)
        start = chance.randrange(len(source) + 1)
        taken = slice(start, start + chance.randrange(15))
        prefix = chance.choice(["", "", "    "])
        block = [prefix + text for text in source[taken]]
        del source[taken]
        for _ in range(chance.randrange(3)):
            at = chance.randrange(len(block) + 1)
            block[at : at + chance.randrange(2)] = [line() for _ in range(chance.randrange(2))]
        at = chance.randrange(len(target) + 1)
        target[at:at] = block
    return before, after


def test_whatever_moves_the_rows_rebuild_both_sides(repo):
    sides = [{}, {}]
    for seed in range(12):
        for files, texts in zip(sides, refactored(seed), strict=True):
            files |= {f"{seed}-{n}.txt": "\n".join([*lines, ""]) for n, lines in enumerate(texts)}
    change = repo.change(*({path: text.encode() for path, text in side.items()} for side in sides))
    all_shown = rendered(change)
    assert sum(len(captions(shown)) for shown in all_shown) > 20
    for shown in all_shown:
        for split in (False, True):
            rows = shown.read(split=split, whole=True)
            for side, files in enumerate(sides, 1):
                rebuilt = dict.fromkeys((row[side], row[3]) for row in rows if row[side])
                assert list(rebuilt) == list(enumerate(files[shown.file.path].splitlines(), 1))


def test_whatever_moves_the_quiet_lines_are_the_same_lines_in_the_same_order_and_shape():
    def quiet(text, lines, edited):
        return dedent("\n".join(text.lines[at] for at in lines if not any(at in e for e in edited)))

    count = 0
    for seed in range(200):
        sides = [
            [Text(f"{n}.py", lines, set(range(len(lines)))) for n, lines in enumerate(texts)]
            for texts in refactored(seed)
        ]
        moves = find_moves(*sides, deadline=time.monotonic() + 600)
        for each in moves:
            old = quiet(each.source, each.old, [edit.old for edit in each.edits])
            new = quiet(each.target, each.new, [edit.new for edit in each.edits])
            assert old == new, seed
        used = [(each.source, at) for each in moves for at in each.old]
        used += [(each.target, at) for each in moves for at in each.new]
        assert len(used) == len(set(used)), seed
        count += len(moves)
    assert count > 1000
