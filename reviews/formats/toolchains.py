"""Proposes a project's commands and rubric lines from the files at the top of its repository."""

import re
import shlex
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from reviews.formats import node_checks, node_start, node_tests, python_start
from reviews.formats.node_setup import NodePackage
from reviews.formats.paths import is_test
from reviews.formats.python_setup import PythonManifests
from reviews.formats.scripts import in_makefile
from reviews.formats.tree import Tree as Tree
from reviews.values import Kind, Line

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
_SERVE_FILES = "python3 -m http.server --bind 127.0.0.1 $PORT"
_DJANGO_TESTS = ".venv/bin/python manage.py test --noinput"
# Only a setting can tell this runner where to write, so its reports are moved afterwards.
_DJANGO_TESTS_WITH_REPORT = (
    f"{_DJANGO_TESTS} --testrunner xmlrunner.extra.djangotestrunner.XMLTestRunner; "
    "code=$?; mkdir {report}; mv TEST-*.xml {report}; exit $code"
)


@dataclass(frozen=True)
class Proposal:
    toolchain: str
    setup: str
    test: str
    e2e: str = ""
    # The commands that build, type-check or lint, by their purpose.
    scripts: dict[str, str] = field(default_factory=dict)
    start: str = ""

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
        commands = {
            "--setup": self.setup,
            "--test": self.test,
            "--e2e": self.e2e,
            "--start": self.start,
        }
        return " ".join(f"{flag} {shlex.quote(text)}" for flag, text in commands.items() if text)


def propose(tree: Tree) -> list[Proposal]:
    """One proposal for each toolchain found, likeliest first."""
    found = (detect(tree) for detect in (_cargo, _go, _dotnet, _python, _node))
    proposals = sorted(filter(None, found), key=lambda proposal: not proposal.test)
    if not proposals and "index.html" in tree.paths:
        proposals = [Proposal("HTML", "", "", start=_SERVE_FILES)]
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
    manifests = PythonManifests(tree)

    def lacks_program(recipe: str) -> bool:
        programs = _EXTRA_PROGRAMS.findall(recipe)
        return not all(has_venv and manifests.installs(name) for name in programs)

    make = 'PATH="$PWD/.venv/bin:$PATH" make' if has_venv else "make"
    targets = in_makefile(makefile, lacks_program)
    commands = {purpose: f"{make} {target}" for purpose, target in targets.items()}
    return replace(proposal, scripts=commands | proposal.scripts)


def _python(tree: Tree) -> Proposal | None:
    manifests = PythonManifests(tree)
    requirements = manifests.requirements
    tests = [path for path in tree.paths if path.endswith(".py") and is_test(path)]
    if not (requirements or tests or tree.named("pyproject.toml", "setup.py", "manage.py")):
        return None
    configuration = [*requirements, "pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini"]
    settings = "\n".join(map(tree.text, configuration))
    if python_start.is_django(tree) and "pytest" not in settings:
        proposal = _django(tree, manifests, tests)
    else:
        proposal = _pytest(manifests, tests, names_files="python_files" in settings)
    test = proposal.test and python_start.collecting_static_files(tree, proposal.test)
    start = python_start.start_command(tree, manifests)
    return replace(proposal, test=test, scripts=_python_scripts(tree, manifests), start=start)


def _django(tree: Tree, manifests: PythonManifests, tests: list[str]) -> Proposal:
    """Propose Django's own test command, with a report unless that would make it fail.

    A report of no tests fails, and the reporting runner would displace one of the project's own.
    """
    has_tests = any("def test" in tree.text(path) for path in tests)
    if not has_tests or "TEST_RUNNER" in python_start.django_settings(tree)[1]:
        return Proposal("Django", manifests.setup("django"), _DJANGO_TESTS)
    setup = manifests.setup("django", reporter="unittest-xml-reporting")
    return Proposal("Django", setup, _DJANGO_TESTS_WITH_REPORT)


def _pytest(manifests: PythonManifests, tests: list[str], names_files: bool) -> Proposal:
    """Propose pytest. `names_files` is whether its settings say which files hold the tests."""
    pytest = ".venv/bin/python -m pytest --junitxml={report}"
    if not names_files and any(re.search(r"(^|/)tests?\.py$", path) for path in tests):
        pytest += " -o 'python_files=test_*.py *_test.py test.py tests.py'"
    e2e = next((f for f in ("e2e", "tests/e2e") if any(t.startswith(f"{f}/") for t in tests)), "")
    return Proposal(
        "pytest",
        manifests.setup("pytest"),
        (f"{pytest} --ignore={e2e}" if e2e else pytest) if tests else "",
        f"{pytest} {e2e}" if e2e else "",
    )


def _python_scripts(tree: Tree, manifests: PythonManifests) -> dict[str, str]:
    """Return a command for each tool that the repository configures and that set-up installs."""
    scripts: dict[str, str] = {}
    for tool, (purpose, arguments, own_files) in _PYTHON_TOOLS.items():
        shared = "\n".join(map(tree.text, ("pyproject.toml", "setup.cfg", "tox.ini")))
        # A section reaches from its heading to the next one.
        sections = re.findall(rf"^\[(?:tool\.)?{tool}[].].*(?:\n(?!\[).*)*", shared, re.MULTILINE)
        if (sections or tree.named(*own_files)) and manifests.installs(tool):
            settings = "\n".join([*sections, *map(tree.text, own_files)])
            names_files = re.search(r"^(files|packages|modules) *=", settings, re.MULTILINE)
            command = tool if tool == "mypy" and names_files else f"{tool} {arguments}"
            scripts.setdefault(purpose, f".venv/bin/{command}")
    return scripts


def _node(tree: Tree) -> Proposal | None:
    if "package.json" not in tree.paths:
        return None
    package = NodePackage(tree)
    test, e2e = node_tests.unit_tests(package), node_tests.end_to_end_tests(package)
    steps = dict.fromkeys([package.setup, test.setup, e2e.setup, node_tests.browser_setup(package)])
    setup, start = " && ".join(filter(None, steps)), node_start.start_command(package)
    return Proposal(package.manager, setup, test.text, e2e.text, node_checks.checks(package), start)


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
    return Proposal("cargo", "cargo fetch", "cargo test --offline --no-fail-fast")
