"""Which files of a repository are its plan and its spec."""

import posixpath
from collections.abc import Container

from reviews.errors import Problem

PLAN_FILE = "feature_list.json"
SPEC_FILE = "SPEC.md"
# Where the plan is looked for, in order, if the project names no file.
_USUAL_PATHS = (
    PLAN_FILE,
    "prd.json",
    *(f"{folder}/prd.json" for folder in ("scripts/ralph", "ralph", ".ralph", "tasks", "plans")),
)


def plan_path(files: Container[str], named: str, folder: str = "") -> str:
    """Return the plan's path, given a commit's files and the path that the project names, if any.

    The usual paths are within the project's folder. If the commit has no plan, this is where a new
    one belongs.
    """
    paths = (named,) if named else [posixpath.join(folder, path) for path in _USUAL_PATHS]
    return next((path for path in paths if path in files), paths[0])


def spec_path(folder: str) -> str:
    return posixpath.join(folder, SPEC_FILE)


def would_replace(path: str, plan: str, named: str, folder: str) -> bool:
    """Return whether a new file at `path` would be taken for the plan, instead of `plan`."""
    return path != plan and plan_path({path, plan}, named, folder) == path


def clean_plan_path(typed: str) -> str:
    """Return a typed path as git spells it, or an empty string if nothing was typed."""
    if not typed.strip():
        return ""
    path = posixpath.normpath(typed.strip().replace("\\", "/"))
    if {"", ".", "..", "~", ".git"} & set(path.lower().split("/")) or path[1:3] == ":/":
        raise Problem(
            f"“{typed}” is not a file inside the repository. "
            "Give its path from the top, such as docs/plan.json."
        )
    return path
