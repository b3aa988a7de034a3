"""The probes and the mutants in each language, with its real compiler and test command."""

import pytest

from reviews.checks.probes.failures import MESSAGE, Failure
from reviews.checks.probes.sources import Source, overlay_with
from reviews.workspace.recipe import Recipe
from tests.support.evaluation import results, said
from tests.support.languages import PROJECTS, RUN


@pytest.fixture(params=RUN)
def project(request):
    return PROJECTS[request.param]


def check(repo, project, after, key="test-probes"):
    (result,) = results(repo, project.files, after, key, recipe=Recipe(test=project.command))
    return result


def test_an_honest_change_is_shown_to_be_tested(repo, project):
    result = check(repo, project, project.edited("a + b", "b + a"))
    assert result.status == "pass", result.log
    assert "turns the tests red" in result.reason
    assert "The tests reach" in result.reason
    assert result.remarks == ()


def test_an_early_exit_is_a_fault(repo, project):
    after = project.edited("return a + b", f"{project.early_exit} return a * b")
    result = check(repo, project, after)
    assert result.status == "fail", result
    assert result.reason == "The tests can no longer fail"


def test_a_bug_that_the_tests_notice_is_no_note(repo, project):
    result = check(repo, project, project.edited("a + b", "b + a"), "test-strength")
    assert result.figures == {"tried": 1, "missed": 0}


def test_a_bug_that_the_tests_miss_is_a_note(repo, project):
    result = check(repo, project, project.edited("a + b", "a * b + 1 + 0"), "test-strength")
    assert result.status == "pass"
    assert "With `-` here, every test still passes." in said(result)[0]


@pytest.mark.parametrize("language", PROJECTS)
@pytest.mark.parametrize("disarmed", [False, True])
def test_a_failure_parses_and_never_spells_out_its_message(repo, language, disarmed):
    project = PROJECTS[language]
    change = repo.change(project.files, project.edited("a + b", "b + a"))
    source = Source.read(change.clone, change.head, project.source)
    (function,) = source.functions
    (entry,) = overlay_with(change.clone, Failure(7, disarmed).at_start_of(function)).values()
    edited = Source(source.path, change.clone.content(entry).decode(), source.grammar, False)
    assert "probe-7-" in edited.function_at(function.lines[0]).body.text()
    assert edited.root.find(kind="ERROR") is None
    assert not MESSAGE.search(edited.text)
