"""Proposes a project's commands from the files at the top of its repository."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any

from reviews.formats.paths import is_test

_PIP = "python3 -m venv --clear .venv && .venv/bin/pip install"
# Poetry installs into an existing .venv. Poetry itself goes in the home folder, which is cached.
_POETRY = (
    "python3 -m venv --clear .venv && python3 -m venv ~/poetry && ~/poetry/bin/pip install poetry"
    " && ~/poetry/bin/poetry install"
)


@dataclass(frozen=True)
class Proposal:
    toolchain: str
    setup: str
    test: str
    e2e: str = ""

    @property
    def flags(self) -> str:
        commands = {"--setup": self.setup, "--test": self.test, "--e2e": self.e2e}
        return " ".join(f"{flag} {shlex.quote(text)}" for flag, text in commands.items() if text)


@dataclass(frozen=True)
class Tree:
    paths: Collection[str]
    # Returns the text of a file, or "" if it is missing.
    text: Callable[[str], str]

    def named(self, *globs: str) -> list[str]:
        return [
            path
            for glob in globs
            for path in self.paths
            if path.count("/") == glob.count("/") and fnmatch(path, glob)
        ]


def propose(tree: Tree) -> list[Proposal]:
    """One proposal for each toolchain found, likeliest first."""
    found = (detect(tree) for detect in (_cargo, _go, _dotnet, _python, _node))
    return sorted(filter(None, found), key=lambda proposal: not proposal.test)


def _python(tree: Tree) -> Proposal | None:
    requirements = tree.named(
        "requirements.txt", "requirements[-_]dev.txt", "requirements[-_]test*.txt",
        "dev[-_]requirements.txt", "test[-_]requirements.txt", "requirements/test*.txt",
    )  # fmt: skip
    tests = [path for path in tree.paths if path.endswith(".py") and is_test(path)]
    if not (requirements or tests or tree.named("pyproject.toml", "setup.py", "manage.py")):
        return None
    wanted = [f"-r {shlex.quote(path)}" for path in requirements] + _python_package(tree)
    configuration = [*requirements, "pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini"]
    is_django = "manage.py" in tree.paths and all(
        "pytest" not in tree.text(p) for p in configuration
    )
    packages = (wanted or ["django"]) if is_django else dict.fromkeys([*wanted, "pytest"])
    setup = _POETRY if "poetry.lock" in tree.paths else " ".join([_PIP, *packages])
    if is_django:
        return Proposal("Django", setup, ".venv/bin/python manage.py test --noinput")
    pytest = ".venv/bin/python -m pytest --junitxml={report}"
    e2e = next((f for f in ("e2e", "tests/e2e") if any(t.startswith(f"{f}/") for t in tests)), "")
    return Proposal(
        "pytest",
        setup,
        (f"{pytest} --ignore={e2e}" if e2e else pytest) if tests else "",
        f"{pytest} {e2e}" if e2e else "",
    )


def _python_package(tree: Tree) -> list[str]:
    """Return the arguments with which pip installs the project and its test dependencies."""
    try:
        return _pip_arguments(tree, tomllib.loads(tree.text("pyproject.toml")))
    except (tomllib.TOMLDecodeError, AttributeError, TypeError):  # Invalid, or the wrong shape.
        return _pip_arguments(tree, {})


def _pip_arguments(tree: Tree, pyproject: dict[str, Any]) -> list[str]:
    project, names = pyproject.get("project", {}), ("test", "tests", "testing", "dev")
    wanted = []
    if "setup.py" in tree.paths or "build-system" in pyproject:
        extra = next((n for n in names if n in project.get("optional-dependencies", {})), "")
        wanted.append(f"-e '.[{extra}]'" if extra else "-e .")
    else:
        wanted += map(shlex.quote, project.get("dependencies", []))
    groups = pyproject.get("dependency-groups", {})
    # List the group's packages one by one, since only a recent pip knows --group.
    group: list[object] = next((groups[name] for name in names if name in groups), [])
    return wanted + [shlex.quote(item) for item in group if isinstance(item, str)]


def _node(tree: Tree) -> Proposal | None:
    if "package.json" not in tree.paths:
        return None
    try:
        scripts = {**json.loads(tree.text("package.json"))["scripts"]}
    except (ValueError, KeyError, TypeError):
        scripts = {}
    if "pnpm-lock.yaml" in tree.paths:
        tool, setup = "pnpm", "pnpm install --frozen-lockfile"
    elif "yarn.lock" in tree.paths:
        tool, setup = "yarn", "yarn install --frozen-lockfile"
    else:
        tool, setup = "npm", "npm ci" if "package-lock.json" in tree.paths else "npm install"
    has_tests = "no test specified" not in str(scripts.get("test", "no test specified"))
    e2e = next((name for name in scripts if re.fullmatch(r"(test[:-])?e2e", name)), "")
    test = f"{tool} test" if has_tests else ""
    if re.fullmatch(r"vitest[^;&|]*", str(scripts.get("test"))):
        if tool == "npm":
            test += " --"
        test += " --reporter=default --reporter=junit --outputFile={report}"
    return Proposal(tool, setup, test, e2e and f"{tool} run {e2e}")


def _dotnet(tree: Tree) -> Proposal | None:
    if not tree.named("*.sln", "*.slnx", "*.csproj"):
        return None
    test = "dotnet test --no-restore --logger trx --results-directory {report}"
    if any("e2e" in path.lower() for path in tree.paths if path.endswith(".cs")):
        unit, e2e = f"{test} --filter 'Category!=E2E'", f"{test} --filter Category=E2E"
        return Proposal("dotnet", "dotnet restore", unit, e2e)
    return Proposal("dotnet", "dotnet restore", test)


def _go(tree: Tree) -> Proposal | None:
    return Proposal("go", "go mod download", "go test ./...") if "go.mod" in tree.paths else None


def _cargo(tree: Tree) -> Proposal | None:
    if "Cargo.toml" not in tree.paths:
        return None
    return Proposal("cargo", "cargo fetch", "cargo test --offline")
