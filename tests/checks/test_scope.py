import pytest

from reviews.checks.base import CheckInput
from reviews.checks.scope import CHECK
from reviews.values import FeatureText, Status

FEATURE = FeatureText("1", "Export", files=("export/**",))
BEFORE = {"export/csv.py": "csv\n", "app.py": "app\n", "tests/test_app.py": "test\n"}


def check(repo, after):
    return CHECK.run(CheckInput(repo.change(BEFORE, after), FEATURE))


def test_named_files_new_tests_manifests_locks_and_the_plan_are_in_scope(repo):
    names = "export/csv.py tests/test_csv.py pyproject.toml web/package-lock.json feature_list.json"

    result = check(repo, dict.fromkeys(names.split(), "new\n"))

    assert result.status is Status.PASS
    assert result.reason == "5 changed files, all in scope"


@pytest.mark.parametrize(
    ("after", "path", "what"),
    [
        ({"other.py": "new\n"}, "other.py", "added"),
        ({"app.py": "edited\n"}, "app.py", "modified"),
        ({"app.py": None}, "app.py", "deleted"),
        ({"tests/test_app.py": "edited\n"}, "tests/test_app.py", "modified"),
        ({"app.py": None, "export/app.py": "app\n"}, "export/app.py", "renamed from app.py"),
        ({"export/csv.py": None, "csv.py": "csv\n"}, "csv.py", "renamed from export/csv.py"),
    ],
)
def test_any_other_change_is_a_finding(repo, after, path, what):
    result = check(repo, after)

    (finding,) = result.findings
    assert result.status is Status.FAIL
    assert result.reason == "1 file outside export/**"
    assert finding.path == path
    assert what in finding.message


def test_a_waiver_covers_one_content_of_a_file_and_no_other(repo):
    first, same, other = (
        check(repo, {"app.py": text}).findings[0].fingerprint for text in ("a\n", "a\n", "b\n")
    )

    assert same == first
    assert other != first


@pytest.mark.parametrize(
    ("feature", "unavailable_reason"),
    [
        (None, "no feature was named"),
        (FeatureText("1", "Export"), "the feature names no files"),
        (FEATURE, ""),
    ],
)
def test_it_needs_a_feature_that_names_files(repo, feature, unavailable_reason):
    assert CHECK.unavailable_reason(CheckInput(repo.change({}, {}), feature)) == unavailable_reason
