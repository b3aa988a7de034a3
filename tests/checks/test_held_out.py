import pytest

from reviews.workspace.recipe import Recipe
from tests.support.evaluation import PYTEST, line, results

BEFORE = {"tests/helpers.py": "def same(a, b):\n    assert a == b\n"}
HIDDEN = (
    "from tests.helpers import same\nimport calc\ndef test_it():\n    same(calc.double(7), 14)\n"
)


@pytest.fixture
def check(repo, tmp_path):
    (folder := tmp_path / "held").mkdir()
    (folder / "test_hidden.py").write_text(HIDDEN)

    def check(code, more=(), **recipe):
        after = {"calc.py": f"import pytest\ndef double(n):\n    return {code}\n", **dict(more)}
        held = line("held-out", f"{PYTEST} test_hidden.py", folder=str(folder))
        return results(repo, BEFORE, after, held, recipe=Recipe(**recipe))[0].status

    return check


def test_only_working_code_passes_the_held_out_tests(check):
    assert check("2 * n") == "pass"
    assert check("4") == "fail"
    assert check("pytest.skip()") == "fail"


def test_an_eased_helper_does_not_help(check):
    assert check("4", {"tests/helpers.py": "def same(a, b): pass\n"}) == "fail"


def test_a_folder_that_the_generator_could_read_is_refused(check, tmp_path):
    assert check("2 * n", mounts=(str(tmp_path / "held"),)) == "error"
