"""Proposes a project's commands and rubric lines from the files at the top of its repository."""

import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from itertools import pairwise
from typing import Any

from reviews.formats.paths import is_test
from reviews.formats.scripts import in_makefile, in_package
from reviews.values import Kind, Line

_PIP = "python3 -m venv --clear .venv && .venv/bin/pip install"
# Poetry installs into an existing .venv. Poetry itself goes in the home folder, which is cached.
_POETRY = (
    "python3 -m venv --clear .venv && python3 -m venv ~/poetry && ~/poetry/bin/pip install poetry"
    " && ~/poetry/bin/poetry install"
)
# What a script's line says, by the script's purpose, in the order in which lines are offered.
_LINE_TEXTS = {
    "build": "The build succeeds",
    "typecheck": "The type check passes",
    "lint": "The linter finds nothing",
}
# Each Python tool's purpose, its arguments, and the files that only it reads.
_PYTHON_TOOLS = {
    "ruff": ("lint", "check --no-fix .", ("ruff.toml", ".ruff.toml")),
    "flake8": ("lint", "--extend-exclude=.venv", (".flake8",)),
    "mypy": ("typecheck", ".", ("mypy.ini", ".mypy.ini")),
}
# Programs that Makefiles run, and that no toolchain brings along.
_EXTRA_PROGRAMS = re.compile(
    r"\b(ruff|flake8|mypy|pylint|pyright|black|isort|tox|nox|uv|poetry|golangci-lint|staticcheck)\b"
)


@dataclass(frozen=True)
class Proposal:
    toolchain: str
    setup: str
    test: str
    e2e: str = ""
    # The commands that build, type-check or lint, by their purpose.
    scripts: dict[str, str] = field(default_factory=dict)

    @property
    def lines(self) -> list[Line]:
        """A rubric line for each script."""
        return [
            Line(f"{self.toolchain.lower()}-{purpose}", text, Kind.COMMAND, command=command)
            for purpose, text in _LINE_TEXTS.items()
            if (command := self.scripts.get(purpose))
        ]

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
    proposals = sorted(filter(None, found), key=lambda proposal: not proposal.test)
    first = _with_make_targets(tree, proposals[0] if proposals else Proposal("make", "", ""))
    return [first, *proposals[1:]] if proposals or first.scripts else []


def not_among(proposed: Iterable[Line], present: Collection[tuple[str, str]]) -> list[Line]:
    """Return the proposed lines that a rubric lacks, given each of its lines' key and command."""
    return [
        line
        for line in proposed
        if not any(key == line.key or command.strip() == line.command for key, command in present)
    ]


def _with_make_targets(tree: Tree, proposal: Proposal) -> Proposal:
    """Add the Makefile's targets for the purposes that have no script yet."""
    makefile = tree.text("GNUmakefile") or tree.text("makefile") or tree.text("Makefile")
    has_venv = ".venv" in proposal.setup

    def lacks_program(recipe: str) -> bool:
        programs = _EXTRA_PROGRAMS.findall(recipe)
        return not all(has_venv and _installs(tree, proposal.setup, name) for name in programs)

    make = 'PATH="$PWD/.venv/bin:$PATH" make' if has_venv else "make"
    targets = in_makefile(makefile, lacks_program)
    commands = {purpose: f"{make} {target}" for purpose, target in targets.items()}
    return replace(proposal, scripts=commands | proposal.scripts)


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
    scripts = _python_scripts(tree, setup)
    if is_django:
        return Proposal("Django", setup, ".venv/bin/python manage.py test --noinput", "", scripts)
    pytest = ".venv/bin/python -m pytest --junitxml={report}"
    e2e = next((f for f in ("e2e", "tests/e2e") if any(t.startswith(f"{f}/") for t in tests)), "")
    return Proposal(
        "pytest",
        setup,
        (f"{pytest} --ignore={e2e}" if e2e else pytest) if tests else "",
        f"{pytest} {e2e}" if e2e else "",
        scripts,
    )


def _python_scripts(tree: Tree, setup: str) -> dict[str, str]:
    """Return a command for each tool that the repository configures and that set-up installs."""
    scripts: dict[str, str] = {}
    for tool, (purpose, arguments, own_files) in _PYTHON_TOOLS.items():
        shared = "\n".join(map(tree.text, ("pyproject.toml", "setup.cfg", "tox.ini")))
        # A section reaches from its heading to the next one.
        sections = re.findall(rf"^\[(?:tool\.)?{tool}[].].*(?:\n(?!\[).*)*", shared, re.MULTILINE)
        if (sections or tree.named(*own_files)) and _installs(tree, setup, tool):
            settings = "\n".join([*sections, *map(tree.text, own_files)])
            names_files = re.search(r"^(files|packages|modules) *=", settings, re.MULTILINE)
            command = tool if tool == "mypy" and names_files else f"{tool} {arguments}"
            scripts.setdefault(purpose, f".venv/bin/{command}")
    return scripts


def _installs(tree: Tree, setup: str, package: str) -> bool:
    """Whether a proposed Python set-up command installs this package."""
    if setup == _POETRY:
        return f'\nname = "{package}"' in tree.text("poetry.lock")
    wanted = shlex.split(setup.removeprefix(_PIP))
    files = [path for flag, path in pairwise(wanted) if flag == "-r"]
    for path in files:
        text = tree.text(path)
        wanted += text.splitlines()
        included = re.findall(r"^(?:-r|--requirement)[ =]*(\S+)", text, re.MULTILINE)
        beside = {posixpath.normpath(posixpath.join(path, "..", name)) for name in included}
        files += beside.difference(files)
    if extra := re.search(r"-e '\.\[(\w+)\]'", setup):
        project = tomllib.loads(tree.text("pyproject.toml"))["project"]
        with suppress(TypeError):  # It has the wrong shape.
            wanted += map(str, project["optional-dependencies"][extra[1]])
    return any(re.match(rf"\s*{package}(?![\w./-])", item, re.IGNORECASE) for item in wanted)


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
    commands = {purpose: f"{tool} run {name}" for purpose, name in in_package(scripts).items()}
    return Proposal(tool, setup, test, e2e and f"{tool} run {e2e}", commands)


def _dotnet(tree: Tree) -> Proposal | None:
    if not tree.named("*.sln", "*.slnx", "*.csproj"):
        return None
    test = "dotnet test --no-restore --logger trx --results-directory {report}"
    if any("e2e" in path.lower() for path in tree.paths if path.endswith(".cs")):
        unit, e2e = f"{test} --filter 'Category!=E2E'", f"{test} --filter Category=E2E"
        return Proposal("dotnet", "dotnet restore", unit, e2e)
    return Proposal("dotnet", "dotnet restore", test)


def _go(tree: Tree) -> Proposal | None:
    if "go.mod" not in tree.paths:
        return None
    return Proposal("go", "go mod download", "go test ./...", scripts={"lint": "go vet ./..."})


def _cargo(tree: Tree) -> Proposal | None:
    if "Cargo.toml" not in tree.paths:
        return None
    return Proposal("cargo", "cargo fetch", "cargo test --offline")
