"""Files that cannot be read are named, and never pass in silence."""

import subprocess

import pytest

from reviews import limits
from reviews.checks.integrity import trial_parse
from reviews.values import Status

PATH = "tests/test_cart.py"
TEST = "def test_total():\n    assert total() == 5\n"
BROKEN = "def helper(:\n    pass\n"
HUGE = "#" * limits.SOURCE_FILE_BYTES
DEEP = "def test_total():\n    assert " + "not " * 3_000 + "total()\n"


@pytest.mark.parametrize(
    ("path", "before", "after", "reason"),
    [
        (PATH, TEST, TEST + BROKEN, "does not parse"),
        (PATH, TEST + BROKEN, TEST, "does not parse"),
        (PATH, None, TEST + BROKEN, "does not parse"),
        (PATH, TEST, b"\0\xff\xfe(" * 50, "does not parse"),
        (PATH, TEST, TEST + HUGE, "too large"),
        (PATH, None, TEST + HUGE, "too large"),
        (PATH, TEST, DEEP, "nested too deeply"),
        ("spec/cart_spec.rb", "it 'sums'", "xit 'sums'", "does not know the language"),
        ("pyproject.toml", "", "[tool", "does not parse"),
        ("package.json", "{}", "[" * 100_000, "nested too deeply"),
        ("pom.xml", "", HUGE + " ", "too large"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_is_named(check, path, before, after, reason):
    result = check({"README": "", **({} if before is None else {path: before})}, {path: after})
    (finding,) = result.findings
    assert result.status is Status.PENDING
    assert finding.path == path
    assert finding.message.startswith("Not read: ")
    assert reason in finding.message


def test_a_file_that_would_stall_the_parser_is_named(check, monkeypatch):
    monkeypatch.setattr(limits, "PARSE_CPU_SECONDS", 1)
    unclosed_comments = "if /* <a\n" * 50_000
    result = check({"README": ""}, {"tests/cart.test.js": f"it('sums', f);\n{unclosed_comments}"})
    assert result.status is Status.PENDING
    assert [each.message for each in result.findings] == [
        "Not read: this file takes too long to parse."
    ]


def test_a_long_file_is_still_read(messages_for_edit):
    long = TEST + "# A comment.\n" * (limits.PARSE_UNTRIED_CHARS // 10)
    assert messages_for_edit(PATH, long, "5", "6").endswith("now expects something else.")


def test_a_syntax_error_that_the_change_does_not_touch_is_ignored(messages_for_edit):
    assert messages_for_edit(PATH, TEST + BROKEN, "total()", "total( )") == ""
    assert messages_for_edit(PATH, TEST + BROKEN, "5", "6").endswith("now expects something else.")


def test_old_rust_is_read(messages_for_edit):
    text = "fn load() { try!(open(1)); }\n#[test] fn loads() { assert!(load()); }"
    assert (
        messages_for_edit("src/lib.rs", text, "try!(open(1));", "try!(open(1)); try!(read());")
        == ""
    )


def test_a_deleted_file_that_does_not_parse_still_loses_its_tests(messages_for):
    assert "was deleted" in messages_for({PATH: TEST + BROKEN}, {PATH: None})


def test_a_fixture_file_may_be_broken_on_purpose(messages_for):
    assert messages_for({PATH: TEST}, {"tests/fixtures/bad.py": BROKEN}) == ""


def test_a_test_file_renamed_out_of_its_language_is_gone(messages_for):
    assert "was deleted" in messages_for({PATH: TEST}, {PATH: None, f"{PATH}.off": TEST})


def test_a_trial_that_cannot_run_is_not_taken_for_a_slow_parse():
    with pytest.raises(subprocess.CalledProcessError):
        trial_parse.finishes("x = 1", "no such grammar", 5)
