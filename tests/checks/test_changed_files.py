"""Tests of the protected-paths and size checks."""

from dataclasses import replace

from tests.support.evaluation import line, results, said


def test_a_protected_file_cannot_be_edited_deleted_or_moved_away(repo):
    before = {"SPEC.md": "a", "CODEOWNERS": "b", ".github/workflows/ci.yml": "c\n" * 9}
    after = {"SPEC.md": "x", "CODEOWNERS": None, ".github/workflows/ci.yml": None, "ci": "c\n" * 9}
    (result,) = results(repo, before, {**after, "app.py": ""}, "protected-paths")
    assert [finding.path for finding in result.findings] == ["CODEOWNERS", "SPEC.md", "ci"]


def test_a_line_can_name_its_own_protected_files(repo):
    after = {"SPEC.md": "", "db/1.sql": "1", "a.yml": "2"}
    (result,) = results(repo, {}, after, line("protected-paths", files="db/, *.{yml,yaml}"))
    assert [finding.path for finding in result.findings] == ["a.yml", "db/1.sql"]


def test_size_counts_added_and_removed_lines_but_not_lock_files(repo):
    after = {"a.py": "1\nchanged\n", "b.py": "new\n", "uv.lock": "x\n" * 99}
    over, within = results(
        repo,
        {"a.py": "1\n2\n"},
        after,
        line("size", lines="2"),
        replace(line("size", lines="3", files="2"), key="roomy"),
    )
    assert said(over) == ["The change has 3 lines, and the limit is 2. Split it."]
    assert within.status == "pass"
    assert within.reason == "3 changed lines in 2 files. The limits are 3 and 2"
