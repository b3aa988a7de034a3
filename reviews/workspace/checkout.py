"""Writes a commit's files into a folder, and turns the folder back into a git tree."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from reviews import limits
from reviews.git import process
from reviews.git.change import Change, FileChange
from reviews.git.clone import HARNESS, PLAIN_ATTRIBUTES, SUBMODULE, SYMLINK, Clone, Entry
from reviews.values import fingerprint
from reviews.workspace.files import read_while_in_use, remove_tree

# Files to put in place of a commit's own. None removes one.
Overlay = Mapping[str, Entry | None]

NOTES_FILE = "harness/sprint-result.md"
CONTRACT_FILE = "harness/sprint-contract.md"
FEEDBACK_FILE = "harness/qa-feedback.md"
LOG_FILE = "harness/iteration-log.md"
HANDOFF_FILE = "harness/context-handoff.md"
SCREENSHOTS_FOLDER = "harness/qa-screenshots/"
_AGENT_FILES = (
    NOTES_FILE,
    CONTRACT_FILE,
    FEEDBACK_FILE,
    LOG_FILE,
    HANDOFF_FILE,
    SCREENSHOTS_FOLDER,
)
# Running the code creates these, and some repositories forget to ignore them.
_ALWAYS_IGNORED = ("__pycache__/", ".pytest_cache/", "node_modules/")
PUT_BACK = "put back"
# Dates, versions and commit ids, which differ each time that a script stamps them into a file.
_STAMP = re.compile(r"[0-9a-f]{7,}|\d+")


def _hash_of_edit(change: Change, file: FileChange) -> str:
    removed, added = ("\n".join(each(file).values()) for each in (change.removed, change.added))
    return fingerprint(_STAMP.sub("0", removed), _STAMP.sub("0", added))


class Checkout:
    def __init__(self, clone: Clone, commit: str, folder: Path) -> None:
        self.clone, self.commit, self.folder = clone, commit, folder
        # Snapshots ignore changes to these paths. A folder's path ends in a slash.
        self._excluded = {name.encode() for name in _AGENT_FILES}
        # While set-up runs, its new files cannot yet be told from those of the change.
        self.is_being_set_up = False

    def create(self) -> None:
        """Check out the commit as a git repository that shares no files with the clone."""
        self.folder.mkdir()
        self._create_git_folder()
        process.run(self.folder, "read-tree", "--reset", "-u", "HEAD")

    def switch_from(self, other: str) -> None:
        """Turn a folder that holds another commit into this one. Untracked files stay."""
        git_folder = self.folder / ".git"
        if git_folder.is_symlink() or git_folder.is_file():
            git_folder.unlink()
        remove_tree(git_folder)
        self._create_git_folder()
        process.run(self.folder, "read-tree", "HEAD")
        files = self.clone.files(self.commit)
        changed = (
            path for file in Change(self.clone, other, self.commit).files for path in file.paths
        )
        self.apply_overlay({path: files.get(path) for path in changed})

    def _create_git_folder(self) -> None:
        process.run(self.folder, "init", "--quiet", "--template=", "--initial-branch=work")
        info = self.folder / ".git/info"
        info.mkdir()
        (info / "attributes").write_text(PLAIN_ATTRIBUTES)
        (info / "exclude").write_text("\n".join((*_AGENT_FILES, *_ALWAYS_IGNORED, "")))
        with (self.folder / ".git/config").open("a") as config:
            config.write(f"[user]\nname = {HARNESS.name}\nemail = {HARNESS.email}\n")
        process.run(
            self.folder, "fetch", "--quiet", "--update-head-ok", "--no-write-fetch-head",
            f"--depth={limits.WORKSPACE_HISTORY_COMMITS}",
            str(self.clone.path), f"{self.commit}:refs/heads/work",
        )  # fmt: skip

    def apply_overlay(self, overlay: Overlay) -> None:
        """Write the overlay's files into the checkout.

        Git does the writing, because it replaces a symbolic link in a path instead of following it.
        """
        for name, entry in overlay.items():
            if entry is None and self._is_file(os.fsencode(name)):
                (self.folder / name).unlink()
                self._remove_empty_parents(name)
        listing = (f"{e.mode} {e.blob}\t{name}\0" for name, e in overlay.items() if e)
        with self.clone.private_index() as env:
            self._git(env, "update-index", "-z", "--index-info", stdin="".join(listing).encode())
            self._git(env, "checkout-index", "--all", "--force")

    def _remove_empty_parents(self, name: str) -> None:
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (self.folder / parent).rmdir()

    def change_times(self) -> dict[str, int]:
        """Return when each tracked file was last changed in any way. A command cannot set that."""
        times = {}
        for name in self.clone.files(self.commit):
            with suppress(OSError):
                times[name] = (self.folder / name).lstat().st_ctime_ns
        return times

    def altered_files(self, since: Mapping[str, int]) -> dict[str, str]:
        """Return each tracked file that is not as committed, with a hash of the edit made to it.

        A file that was written since those `change_times`, but is as committed, has `PUT_BACK`.
        """
        change = Change(self.clone, self.commit, self.snapshot(with_new_files=False))
        written = (name for name, time in self.change_times().items() if time != since.get(name))
        edits = {file.old_path: _hash_of_edit(change, file) for file in change.files}
        return dict.fromkeys(written, PUT_BACK) | edits

    def exclude(self, names: Iterable[bytes]) -> None:
        """Leave changes to these paths out of later snapshots."""
        self._excluded.update(names)

    @contextmanager
    def excluding_new_files(self, is_kept: Callable[[str], bool]) -> Iterator[None]:
        """Leave the files that appear meanwhile out of later snapshots, but for the chosen ones."""
        before, self.is_being_set_up = self.untracked(), True
        try:
            yield
        finally:
            self.exclude(n for n in self.untracked() - before if not is_kept(os.fsdecode(n)))
            self.is_being_set_up = False

    def untracked(self) -> set[bytes]:
        """Return the files that are not in the commit, and the new folders that hold them."""
        with self.clone.private_index() as env:
            self.clone.git("read-tree", self.commit, env=env)
            # Include ignored files, since .gitignore may be rewritten later.
            outermost = self._git(env, "ls-files", "-oz", "--directory", "--no-empty-directory")
            return {*self._untracked_files(env), *outermost.records}

    def snapshot(self, with_new_files: bool = True) -> str:
        """Store the folder's current files as a tree, and return its id.

        The workspace's own .git is untrusted, so it is never read.
        """
        with self.clone.private_index() as env:
            self.clone.git("read-tree", self.commit, env=env)
            staged = self.clone.git("ls-files", "--stage", "-z", env=env).records
            tracked = [
                r.partition(b"\t")[2] for r in staged if not r.startswith(SUBMODULE.encode())
            ]
            new = self._new_files(env) if with_new_files else []
            names = [name for name in (*tracked, *new) if self._is_included(name)]
            present = {name for name in names if self._is_file(name)}
            for flags, group in (
                (["--force-remove"], set(names) - present),
                (["--add", "--replace"], present),
            ):
                if listing := b"".join(name + b"\0" for name in sorted(group)):
                    self._git(env, "update-index", *flags, "-z", "--stdin", stdin=listing)
            return self.clone.git("write-tree", env=env).text

    def snapshot_while_in_use(self) -> str:
        """Like `snapshot`, but safe while a command runs. It skips repositories within this one."""
        with self.clone.private_index() as env:
            self.clone.git("read-tree", self.commit, env=env)
            names = [*self._git(env, "ls-files", "-mz").records, *self._untracked_files(env)]
        entries: dict[bytes, Entry | None] = {}
        tracked, room = self.clone.files(self.commit), limits.ROUND_BYTES
        for name in filter(self._is_included, names):
            path = os.fsdecode(name)
            if path.endswith("/") or (path in tracked and tracked[path].mode == SUBMODULE):
                continue
            entries[name] = None
            if found := read_while_in_use(self.folder, path, room):
                mode, content = found
                entry = self.clone.store(content, executable=bool(mode & stat.S_IXUSR))
                entries[name] = replace(entry, mode=SYMLINK) if stat.S_ISLNK(mode) else entry
                room -= len(content)
        return self.clone.with_entries(self.commit, entries)

    def _new_files(self, env: dict[str, str]) -> list[bytes]:
        while True:
            names = [name for name in self._untracked_files(env) if self._is_included(name)]
            # Scaffolding tools leave nested repositories, whose files git does not list. Remove
            # each one's .git and list again.
            nested = [
                self.folder / os.fsdecode(name) / ".git" for name in names if name.endswith(b"/")
            ]
            for git_folder in nested:
                if git_folder.is_dir() and not git_folder.is_symlink():
                    remove_tree(git_folder)
                else:
                    git_folder.unlink()
            if not nested or any(git_folder.exists() for git_folder in nested):
                return names

    def _untracked_files(self, env: dict[str, str]) -> list[bytes]:
        excludes = [f"--exclude={pattern}" for pattern in _ALWAYS_IGNORED]
        return self._git(env, "ls-files", "--others", "--exclude-standard", "-z", *excludes).records

    def _git(self, env: dict[str, str], *args: str, stdin: bytes = b"") -> process.Output:
        env = {**env, "GIT_DIR": str(self.clone.path), "GIT_WORK_TREE": str(self.folder)}
        return process.run(self.folder, *args, env=env, stdin=stdin)

    def _is_included(self, name: bytes) -> bool:
        folders = (name[: index + 1] for index, byte in enumerate(name) if byte == ord("/"))
        return self._excluded.isdisjoint((name, *folders))

    def _is_file(self, name: bytes) -> bool:
        path = self.folder / os.fsdecode(name)
        behind_link = Path(os.path.realpath(path.parent)) != path.parent
        return not behind_link and (path.is_symlink() or path.is_file())
