import pytest

from reviews.errors import Problem
from reviews.formats.code_owners import CodeOwners, Host

GITHUB = """
# The last rule that matches counts.
*            @all
*.js         @Web  # and nobody else
docs/*       docs@example.com
apps/        @apps
/build/logs/ @ops @acme/oncall
/apps/free
app/[id]/    @routes
my\\ notes/   @notes
"""


def owners(text, path, **options):
    return [" ".join(each) for each in CodeOwners.parse(text, **options).owners_of([path])]


@pytest.mark.parametrize(
    "saved", [GITHUB, GITHUB.replace("\n", "\r\n"), GITHUB.replace("\n", "\n\n  ")]
)
@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("a.py", ["@all"]),
        ("src/a.js", ["@web"]),
        ("docs/a.md", ["docs@example.com"]),
        ("docs/deep/a.md", ["@all"]),
        ("x/apps/y/a.py", ["@apps"]),
        ("build/logs/a/b", ["@ops @acme/oncall"]),
        ("x/build/logs/a", ["@all"]),
        ("apps/free/a.py", []),
        ("app/[id]/page.tsx", ["@routes"]),
        ("app/i/page.tsx", ["@all"]),
        ("my notes/a", ["@notes"]),
    ],
)
def test_githubs_patterns(saved, path, expected):
    assert owners(saved, path) == expected


def test_each_of_gitlabs_sections_needs_its_own_owner_unless_it_is_optional():
    text = "* @all\n[Docs][2] @writers\n*.md\n!old.md\n^[Style]\n* @style\n[docs]\nAPI.md @api\n"
    assert owners(text, "a.md") == ["@all", "@writers"]
    assert owners(text, "API.md") == ["@all", "@api"]
    assert owners(text, "old.md") == owners(text, "a.py") == ["@all"]


def test_giteas_patterns_are_regular_expressions_and_all_count():
    text = ".*\\\\.go @go\n!docs/.* @core\n"
    assert owners(text, "cmd/a.go", host=Host.GITEA) == ["@go", "@core"]
    assert owners(text, "docs/a-go", host=Host.GITEA) == []
    with pytest.raises(Problem, match="Line 2 of CODEOWNERS"):
        CodeOwners.parse("a @a\n*.go @go", host=Host.GITEA)


def test_a_file_in_utf_16_is_refused_and_not_taken_to_name_nobody():
    with pytest.raises(Problem, match="UTF-8"):
        CodeOwners.parse(GITHUB.encode("utf-16").decode(errors="replace"))


def test_all_owners_are_needed_for_files_that_are_not_known():
    assert len(CodeOwners.parse(GITHUB).owners_of(None)) == 7


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("/src/**/*", "src/a/b.py"),
        ("**/*", "a/b.py"),
        ("*.py", "a\nb/c.py"),
        ("[slug]", "[slug]/a"),
    ],
)
def test_no_file_slips_past_its_owner(pattern, path):
    assert owners(f"{pattern} @ann", path, host=Host.GITHUB) == ["@ann"]
