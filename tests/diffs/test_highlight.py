import re
from concurrent.futures import ThreadPoolExecutor

from reviews import limits
from reviews.diffs import highlight as module
from reviews.diffs.highlight import highlight

KEYWORD = ['<span class="k">pass</span>']


def test_code_is_coloured_by_its_file_name():
    assert highlight("src/app.py", ["pass"]) == KEYWORD
    assert highlight("src/app.unknown", ["pass"]) == ["pass"]
    assert "<span" in highlight("CMakeLists.txt", ["project(a) # b"])[0]


def test_an_edit_far_into_a_string_is_coloured_as_a_string(diff):
    opening = 'text = """\n' + "words\n" * 20

    rendered = diff(f'{opening}pass\n"""\n', f'{opening}return\n"""\n', "app.py")

    rows = re.sub("</?mark>", "", rendered.html())
    assert '<span class="s">pass</span>' in rows
    assert '<span class="s">return</span>' in rows


def test_a_lexer_that_stalls_gives_plain_text_and_the_next_file_has_colours(monkeypatch):
    unclosed = ["if /* <a"] * 50_000

    with monkeypatch.context() as patch:
        patch.setattr(limits, "HIGHLIGHT_SECONDS", 0.3)
        assert highlight("app.js", unclosed) == ["if /* &lt;a"] * 50_000

    assert highlight("app.py", ["pass"]) == KEYWORD


def test_a_lexing_process_that_dies_costs_one_file_its_colours():
    highlight("app.py", ["pass"])
    module._lexer._process.kill()

    assert highlight("app.py", ["pass"]) == ["pass"]
    assert highlight("app.py", ["pass"]) == KEYWORD


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda number: highlight("a.py", [str(number)]), range(100)))

    assert answers == [[f'<span class="n">{number}</span>'] for number in range(100)]
