import pytest

from reviews.errors import Problem
from reviews.formats.plan_location import clean_plan_path, plan_path


@pytest.mark.parametrize(
    ("files", "named", "path"),
    [
        (["prd.json", "feature_list.json"], "", "feature_list.json"),
        (["scripts/ralph/prd.json", "prd.json"], "", "prd.json"),
        (["scripts/ralph/prd.json"], "", "scripts/ralph/prd.json"),
        (["archive/prd.json"], "", "feature_list.json"),
        (["feature_list.json"], "docs/plan.json", "docs/plan.json"),
    ],
)
def test_the_named_file_counts_or_else_the_first_usual_one(files, named, path):
    assert plan_path(files, named) == path


def test_a_typed_path_is_spelled_as_git_spells_it():
    assert clean_plan_path(" .\\docs\\plan.json ") == "docs/plan.json"


@pytest.mark.parametrize(
    "typed", ["/plan.json", "a/../../plan.json", ".git/x", "C:\\plan.json", "."]
)
def test_a_path_outside_the_repository_is_refused(typed):
    with pytest.raises(Problem, match="not a file inside the repository"):
        clean_plan_path(typed)
