"""Reads a package.json, and proposes the set-up command for its package manager."""

import json
import re
import shlex

from reviews.formats.tree import Tree

_LOCK_FILES = {
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
}
# How each package manager runs a program that a dependency has installed.
_EXECUTE = {"pnpm": "exec", "yarn": "run", "bun": "run"}
# The version of pnpm for each older format of its lock file, which later versions refuse.
_PNPM_BY_LOCK_FORMAT = {"5": "7", "6": "8"}


class NodePackage:
    """The package.json at the top of a repository, and the package manager that goes with it."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        try:
            manifest = json.loads(tree.text("package.json"))
        except (ValueError, RecursionError):
            manifest = {}
        self.scripts = _strings(manifest, "scripts")
        self.dependencies = _strings(manifest, "dependencies")
        self.dependencies |= _strings(manifest, "devDependencies")
        declared = manifest.get("packageManager") if isinstance(manifest, dict) else ""
        pin = re.match(r"(npm|pnpm|yarn|bun)@(\d+\.\d+\.\d+)", str(declared))
        locked = [name for name, files in _LOCK_FILES.items() if tree.named(*files)]
        self.manager: str = pin[1] if pin else next(iter(locked), "npm")
        self._pinned_version: str = pin[2] if pin else ""
        self._is_locked = self.manager in locked

    @property
    def setup(self) -> str:
        """The command that installs the dependencies, and first the package manager if need be."""
        if self.manager == "npm":
            return "npm ci" if self._is_locked else "npm install"
        frozen = "--immutable" if self._is_modern_yarn else "--frozen-lockfile"
        install = f"{self._program} install" + (f" {frozen}" if self._is_locked else "")
        if self._needs_corepack:
            return install
        # Commands have ~/.local/bin on their PATH, and the home folder is kept after set-up.
        get_manager = f"npm install --global --prefix ~/.local {self.manager}@{self._version}"
        return f"(command -v {self.manager} || {get_manager}) && {install}"

    def run(self, script: str, arguments: str = "") -> str:
        """Return the command that runs a script, with arguments for the script's last program."""
        # Bun has a test runner of its own under this name.
        is_short = script == "test" and self.manager != "bun"
        command = f"{self._program} {'test' if is_short else f'run {shlex.quote(script)}'}"
        separator = " -- " if self.manager == "npm" else " "
        return f"{command}{separator}{arguments}" if arguments else command

    def execute(self, command: str) -> str:
        """Return the command that runs a program which one of the dependencies has installed."""
        if self.manager == "npm":
            return f"npx {command}"
        return f"{self._program} {_EXECUTE[self.manager]} {command}"

    def has_at_least(self, dependency: str, version: tuple[int, ...]) -> bool:
        """Whether the lowest version that is asked for is this or later. A tag counts as recent."""
        numbers = re.findall(r"\d{1,9}", self.dependencies.get(dependency, "0"))
        return not numbers or tuple(map(int, numbers)) >= version

    @property
    def _program(self) -> str:
        return "corepack yarn" if self._needs_corepack else self.manager

    @property
    def _is_modern_yarn(self) -> bool:
        is_pinned_so = self._pinned_version.partition(".")[0] not in ("", "0", "1")
        is_locked_so = "\n__metadata:" in self.tree.text("yarn.lock")
        has_settings = ".yarnrc.yml" in self.tree.paths
        return self.manager == "yarn" and (is_pinned_so or is_locked_so or has_settings)

    @property
    def _needs_corepack(self) -> bool:
        """Whether it uses Yarn 2 or later, and has no copy for Yarn 1 to hand over to."""
        return self._is_modern_yarn and "yarnPath:" not in self.tree.text(".yarnrc.yml")

    @property
    def _version(self) -> str:
        """The version of the package manager to install on a machine that has none."""
        if self.manager == "yarn":
            return "1"
        if self._pinned_version or self.manager == "bun":
            return self._pinned_version or "1"
        lock_format = re.match(r"lockfileVersion: '?(\d+)", self.tree.text("pnpm-lock.yaml"))
        return _PNPM_BY_LOCK_FORMAT.get(lock_format[1] if lock_format else "", "10")


def _strings(manifest: object, key: str) -> dict[str, str]:
    """Return the entries of one of the manifest's objects whose values are strings."""
    table = manifest.get(key) if isinstance(manifest, dict) else None
    items = table.items() if isinstance(table, dict) else ()
    return {name: value for name, value in items if isinstance(value, str)}
