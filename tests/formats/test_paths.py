import pytest

from reviews.formats.paths import is_test, matcher, split_globs


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("api/**", "api/a/b.py", "web/api/b.py"),
        ("api", "api/a/b.py", "apis/b.py"),
        ("*.css", "static/site.css", "site.scss"),
        ("./app.py", "app.py", "lib/app.py"),
        (" api\\slots\\*.py ", "api/slots/a.py", "api/a.py"),
        ("src/*.{ts,tsx}", "src/a.tsx", "src/a.js"),
        ("{api,web}/*.{py,js}", "web/a.py", "cli/a.py"),
        ("log[12].txt", "log1.txt", "log3.txt"),
        ("app/[id]/**", "app/[id]/page.tsx", "app/[slug]/page.tsx"),
        ("app/[[...all]]/*", "app/[[...all]]/page.tsx", "app/all/page.tsx"),
        ("app/[user-id]/page.tsx", "app/[user-id]/page.tsx", "app/page.tsx"),
    ],
)
def test_globs_match_as_people_mean_them(glob, inside, outside):
    matches = matcher([glob])

    assert matches(inside)
    assert not matches(outside)


@pytest.mark.parametrize(
    "typed",
    [
        "src/** docs/*.{md,txt}",
        "src/**, docs/*.{md, txt}",
        "src/**;docs/*.md",
        "src/**\ndocs/*.md",
        "`src/**` `docs/*.md`",
        '"./src/**" "docs/*.md"',
    ],
)
def test_several_globs_can_be_typed_in_one_place(typed):
    # A plan's files reach the matcher as they were written, and a form's are split first.
    for matches in (matcher([typed]), matcher(split_globs(typed))):
        assert matches("src/a.py")
        assert matches("docs/a.md")
        assert not matches("lib/a.py")


def test_a_path_may_hold_a_space_and_in_quotes_it_means_nothing_else():
    assert matcher(["My Docs/**"])("My Docs/a.md")
    matches = matcher(split_globs('"My Docs/**" "a, b.txt"'))
    assert matches("My Docs/a.md")
    assert matches("a, b.txt")
    assert not matches("Docs/a.md")


def test_a_later_glob_can_take_files_out_again():
    matches = matcher(["api/**", "!api/auth.py"])

    assert matches("api/slots.py")
    assert not matches("api/auth.py")


def test_a_glob_that_means_nothing_spoils_no_other():
    assert matcher(["!", "", "app.py"])("app.py")


@pytest.mark.parametrize(
    "path", ["tests/data.json", "a/test_b.py", "a/b.spec.tsx", "b_test.go", "App.Tests/A.cs"]
)
def test_tests_are_known_by_their_paths(path):
    assert is_test(path)


@pytest.mark.parametrize("path", ["contest.py", "latest/a.py", "Contest.cs", "src/testing.js"])
def test_a_name_that_merely_contains_the_word_is_no_test(path):
    assert not is_test(path)
