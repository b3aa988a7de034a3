"""Proposes the set-up command of a Python project.

The command reads the manifests when it runs, so it also installs a dependency that is added later.
"""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterable
from typing import Any

from reviews.formats.tree import Tree

_VENV = "python3 -m venv --clear .venv"
_PIP = ".venv/bin/pip install"
_FUTURE_REQUIREMENTS = "$(test -f requirements.txt && echo -r requirements.txt)"
_LISTED = ".venv/dependencies.txt"
# The usual names of the extras and dependency groups that tests need.
_FOR_TESTS = ("test", "tests", "testing", "dev")


class PythonManifests:
    """What a repository's requirements files and pyproject.toml ask for."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.requirements = tree.named(
            "requirements.txt", "requirements[-_]dev.txt", "requirements[-_]test*.txt",
            "dev[-_]requirements.txt", "test[-_]requirements.txt", "requirements/test*.txt",
        )  # fmt: skip
        try:
            self._pyproject = tomllib.loads(tree.text("pyproject.toml"))
        except tomllib.TOMLDecodeError:
            self._pyproject = {}
        self._project = _table(self._pyproject, "project")
        self._all_extras = _table(self._project, "optional-dependencies")
        self._all_groups = _table(self._pyproject, "dependency-groups")
        self._extras = [name for name in _FOR_TESTS if name in self._all_extras]
        self._groups = [name for name in _FOR_TESTS if name in self._all_groups]

    def setup(self, runner: str, reporter: str = "") -> str:
        """Return the command that fills .venv.

        `runner` is "pytest" or "django", and `reporter` is a package that it needs for a report.
        """
        needed = ["pytest"] if runner == "pytest" else [reporter]
        lacking = " ".join(name for name in needed if name and not self.installs(name))
        if "poetry.lock" in self._tree.paths:
            # Poetry installs into an existing .venv, and installs the groups unasked.
            install = ["install", *(f"--extras {name}" for name in self._extras)]
            command, add = f"{_VENV} && {_with_own_tool('poetry', install)}", _PIP
        elif "uv.lock" in self._tree.paths:
            extras = [f"--extra {name}" for name in self._extras]
            command = _with_own_tool("uv", ["sync --locked", *extras, *self._group_flags()])
            add = "~/uv/bin/uv pip install"
        elif any("--hash=" in line for line in self._in_requirements()):
            # Beside requirements that have hashes, pip refuses a package that has none.
            command, add = self._with_pip([]), _PIP
        else:
            lacks_runner = runner == "pytest" or not (self.requirements or self.installs(runner))
            also = [runner] if lacks_runner else []
            return self._with_pip([*also, reporter] if reporter else also)
        return f"{command} && {add} {lacking}" if lacking else command

    def installs(self, package: str) -> bool:
        """Whether the manifests that set-up reads name this package."""
        if "poetry.lock" in self._tree.paths:
            return f'\nname = "{package}"' in self._tree.text("poetry.lock")
        listed = [] if "uv.lock" in self._tree.paths else self._in_requirements()
        return _names(package, [*listed, *self._in_pyproject()])

    def _with_pip(self, also: list[str]) -> str:
        wanted = [f"-r {shlex.quote(path)}" for path in self.requirements]
        # The pip that comes with Python may be too old for --group.
        helpers = ["'pip>=25.1'"] if self._groups else []
        listing = []
        if self._is_package():
            wanted.append(f"-e '.[{','.join(self._extras)}]'" if self._extras else "-e .")
        elif self._project:
            helpers.append("tomli")  # Python has had tomllib only since 3.11.
            listing.append(self._listing())
            wanted.append(f"-r {_LISTED}")
        elif "requirements.txt" not in self.requirements:
            wanted.append(_FUTURE_REQUIREMENTS)
        wanted += [*self._group_flags(), *also]
        preparation = [" ".join([_PIP, *helpers])] if helpers else []
        return " && ".join([_VENV, *preparation, *listing, " ".join([_PIP, *wanted])])

    def _is_package(self) -> bool:
        """Whether pip is to install the project itself.

        If an extra or a group names the project, pip would otherwise fetch that name from PyPI.
        """
        name = self._project.get("name")
        names_itself = isinstance(name, str) and _names(name, self._in_pyproject())
        return "setup.py" in self._tree.paths or "build-system" in self._pyproject or names_itself

    def _listing(self) -> str:
        """Return the command that writes out the dependencies of a project that is no package.

        pip's --only-deps runs a build back end, which fails on an application with two folders.
        """
        extras = "".join(f', *p["optional-dependencies"]["{name}"]' for name in self._extras)
        script = (
            'import tomli; p = tomli.load(open("pyproject.toml", "rb"))["project"]; '
            f'print(*p.get("dependencies", []){extras}, sep="\\n")'
        )
        return f".venv/bin/python -c '{script}' > {_LISTED}"

    def _group_flags(self) -> list[str]:
        return [f"--group {name}" for name in self._groups]

    def _in_requirements(self) -> list[str]:
        """Return the lines of the requirements files, and of the files that those include."""
        files, lines = list(self.requirements), []
        for path in files:
            text = self._tree.text(path)
            lines += text.splitlines()
            included = re.findall(r"^(?:-r|--requirement)[ =]*(\S+)", text, re.MULTILINE)
            beside = {posixpath.normpath(posixpath.join(path, "..", name)) for name in included}
            files += beside.difference(files)
        return lines

    def _in_pyproject(self) -> list[str]:
        """Return the project's dependencies, and those of its extras and groups for tests."""
        items = list(_array(self._project, "dependencies"))
        for name in self._extras:
            items += _array(self._all_extras, name)
        groups = list(self._groups)
        if "uv.lock" in self._tree.paths:  # uv installs these groups unasked.
            uv_settings = _table(_table(self._pyproject, "tool"), "uv")
            groups += map(str, _array(uv_settings, "default-groups"))
        for name in groups:
            group = _array(self._all_groups, name)
            items += group
            included = {str(item.get("include-group")) for item in group if isinstance(item, dict)}
            groups += included.difference(groups)
        return [item for item in items if isinstance(item, str)]


def _with_own_tool(tool: str, arguments: list[str]) -> str:
    """Return a command that installs a tool in the home folder, which is cached, and runs it."""
    install = f"python3 -m venv ~/{tool} && ~/{tool}/bin/pip install {tool}"
    return f"{install} && ~/{tool}/bin/{tool} {' '.join(arguments)}"


def _names(package: str, requirements: Iterable[str]) -> bool:
    """Whether one of the requirements is for this package, however its name is spelt."""
    name = "[-_.]+".join(map(re.escape, re.split(r"[-_.]+", package)))
    return any(re.match(rf"\s*{name}(?![\w./-])", item, re.IGNORECASE) for item in requirements)


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := parent.get(key), dict) else {}


def _array(parent: dict[str, Any], key: str) -> list[object]:
    return value if isinstance(value := parent.get(key), list) else []
