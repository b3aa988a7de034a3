"""From a commit to files, and back."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from reviews import limits
from reviews.git import process
from reviews.git.clone import HARNESS, PLAIN_ATTRIBUTES, SUBMODULE, Clone, Entry
from reviews.workspace.files import remove_tree

# Files to put in place of a commit's own. None removes one.
Overlay = Mapping[str, Entry | None]

NOTES_FILE = "harness/sprint-result.md"
CONTRACT_FILE = "harness/sprint-contract.md"
FEEDBACK_FILE = "harness/qa-feedback.md"
LOG_FILE = "harness/iteration-log.md"
HANDOFF_FILE = "harness/context-handoff.md"
_AGENT_FILES = (NOTES_FILE, CONTRACT_FILE, FEEDBACK_FILE, LOG_FILE, HANDOFF_FILE)
# Left behind by merely running things, in repositories that forgot to ignore it.
_LITTER = ("__pycache__/", ".pytest_cache/", "node_modules/")


class Checkout:
    def __init__(self, clone: Clone, commit: str, folder: Path) -> None:
        self.clone, self.commit, self.folder = clone, commit, folder
        # Files, and folders ending in a slash, that stay as the commit has them.
        self._kept_out = {name.encode() for name in _AGENT_FILES}

    def lay_out(self) -> None:
        """A repository of its own, sharing no file with the clone, for tools that expect one."""
        self.folder.mkdir()
        process.run(self.folder, "init", "--quiet", "--template=", "--initial-branch=work")
        info = self.folder / ".git/info"
        info.mkdir()
        (info / "attributes").write_text(PLAIN_ATTRIBUTES)
        (info / "exclude").write_text("\n".join((*_AGENT_FILES, *_LITTER, "")))
        with (self.folder / ".git/config").open("a") as config:
            config.write(f"[user]\nname = {HARNESS.name}\nemail = {HARNESS.email}\n")
        process.run(
            self.folder, "fetch", "--quiet", "--update-head-ok", "--no-write-fetch-head",
            f"--depth={limits.WORKSPACE_HISTORY_COMMITS}",
            str(self.clone.path), f"{self.commit}:refs/heads/work",
        )  # fmt: skip
        process.run(self.folder, "read-tree", "--reset", "-u", "HEAD")

    def lay_over(self, overlay: Overlay) -> None:
        """Git does the writing, since it replaces a link on the way instead of following it."""
        for name, entry in overlay.items():
            if entry is None and self._is_file(os.fsencode(name)):
                (self.folder / name).unlink()
        listing = (f"{e.mode} {e.blob}\t{name}\0" for name, e in overlay.items() if e)
        with self.clone.private_index() as env:
            self._git(env, "update-index", "-z", "--index-info", stdin="".join(listing).encode())
            self._git(env, "checkout-index", "--all", "--force")

    def keep_out(self, names: Iterable[bytes]) -> None:
        self._kept_out.update(names)

    def untracked(self) -> set[bytes]:
        """New files, and the new folders that hold them."""
        with self.clone.private_index() as env:
            self.clone.git("read-tree", self.commit, env=env)
            # Ignored ones too, since .gitignore may be rewritten later.
            outermost = self._git(env, "ls-files", "-oz", "--directory", "--no-empty-directory")
            return {*self._others(env), *outermost.records}

    def snapshot(self) -> str:
        """The tree of what is there now. The workspace's own .git is never consulted."""
        with self.clone.private_index() as env:
            self.clone.git("read-tree", self.commit, env=env)
            staged = self.clone.git("ls-files", "--stage", "-z", env=env).records
            tracked = [
                r.partition(b"\t")[2] for r in staged if not r.startswith(SUBMODULE.encode())
            ]
            names = [name for name in (*tracked, *self._new_files(env)) if self._belongs(name)]
            present = {name for name in names if self._is_file(name)}
            for flags, group in (
                (["--force-remove"], set(names) - present),
                (["--add", "--replace"], present),
            ):
                if listing := b"".join(name + b"\0" for name in sorted(group)):
                    self._git(env, "update-index", *flags, "-z", "--stdin", stdin=listing)
            return self.clone.git("write-tree", env=env).text

    def _new_files(self, env: dict[str, str]) -> list[bytes]:
        while True:
            names = [name for name in self._others(env) if self._belongs(name)]
            # Git lists a nested repository as a bare folder. Scaffolding tools leave those.
            nested = [
                self.folder / os.fsdecode(name) / ".git" for name in names if name.endswith(b"/")
            ]
            for state in nested:
                remove_tree(state) if state.is_dir() and not state.is_symlink() else state.unlink()
            if not nested or any(state.exists() for state in nested):
                return names

    def _others(self, env: dict[str, str]) -> list[bytes]:
        litter = [f"--exclude={pattern}" for pattern in _LITTER]
        return self._git(env, "ls-files", "--others", "--exclude-standard", "-z", *litter).records

    def _git(self, env: dict[str, str], *args: str, stdin: bytes = b"") -> process.Output:
        env = {**env, "GIT_DIR": str(self.clone.path), "GIT_WORK_TREE": str(self.folder)}
        return process.run(self.folder, *args, env=env, stdin=stdin)

    def _belongs(self, name: bytes) -> bool:
        folders = (name[: index + 1] for index, byte in enumerate(name) if byte == ord("/"))
        return self._kept_out.isdisjoint((name, *folders))

    def _is_file(self, name: bytes) -> bool:
        path = self.folder / os.fsdecode(name)
        behind_link = Path(os.path.realpath(path.parent)) != path.parent
        return not behind_link and (path.is_symlink() or path.is_file())
