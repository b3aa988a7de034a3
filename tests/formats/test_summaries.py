import pytest

from reviews.formats.summaries import tally


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("==== 1 failed, 4 passed, 2 skipped in 0.1s ====", "1 failed, 4 passed"),
        ("Test Suites: 2 passed, 2 total\nTests:       5 passed, 5 total", "5 passed"),
        (" Test Files  1 passed (1)\n      Tests  3 passed | 1 skipped (4)", "3 passed"),
        ("  7 passing (9ms)\n  2 failing", "2 failed, 7 passed"),
        ("# tests 3\n# pass 2\n# fail 1", "1 failed, 2 passed"),
        ("test result: ok. 2 passed; 0 failed; 1 ignored\n" * 2, "4 passed"),
        ("Ran 9 tests in 0.1s\n\nFAILED (failures=1, errors=1, skipped=3)", "2 failed, 4 passed"),
        ("login: 3 failed attempts are allowed", "None"),
    ],
)
def test_the_closing_lines_of_common_runners_are_counted(output, expected):
    assert str(tally(output)) == expected
