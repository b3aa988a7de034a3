"""Writes a commit's files into a folder as a clone would, and turns them back into a git tree."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from reviews import limits
from reviews.git import process
from reviews.git.change import Change, FileChange
from reviews.git.clone import HARNESS, SUBMODULE, SYMLINK, Entry
from reviews.git.lfs import LfsStore
from reviews.git.process import decode_path
from reviews.values import fingerprint
from reviews.workspace import submodules
from reviews.workspace.conversion import Converter, WorkTree
from reviews.workspace.files import read_while_in_use, remove_tree
from reviews.workspace.source import Source

# Files to put in place of a commit's own. None removes one.
Overlay = Mapping[str, Entry | None]
# For each tracked file, its inode and when it was last changed. A command can forge neither.
Stamps = Mapping[bytes, tuple[int, int] | None]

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
    def __init__(self, source: Source, commit: str, folder: Path) -> None:
        self.clone, self.commit, self.folder = source.clone, commit, folder
        self._source, self._converter = source, Converter(source, commit, folder)
        # Snapshots ignore changes to these paths. A folder's path ends in a slash.
        self._excluded = {name.encode() for name in _AGENT_FILES}
        self._stamps_at_start: Stamps = {}
        # While set-up runs, its new files cannot yet be told from those of the change.
        self.is_being_set_up = False

    # Writing files

    def create(self) -> None:
        """Check out the commit as a git repository that shares no files with the clone."""
        self.folder.mkdir(exist_ok=True)
        self._create_git_folder()
        filters = self._converter.checkout_filters
        process.run(self.folder, "read-tree", "--reset", "-u", "HEAD", env=filters)
        self._hide_from_status(self._converter.fill_lfs(self.clone.files(self.commit)))
        for submodule in submodules.fetched(self._source, self.commit):
            with submodule.source.clone:
                Checkout(submodule.source, submodule.commit, self.folder / submodule.path).create()
        self._stamps_at_start = self.stamps()

    def switch_from(self, other: str) -> None:
        """Turn a folder that holds another commit into this one. Untracked files stay.

        The two must have the same submodules and attributes.
        """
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
        self._hide_from_status(self._converter.lfs_pointers(files))

    def _create_git_folder(self) -> None:
        process.run(self.folder, "init", "--quiet", "--template=", "--initial-branch=work")
        info = self.folder / ".git/info"
        info.mkdir()
        (info / "exclude").write_text("\n".join((*_AGENT_FILES, *_ALWAYS_IGNORED, "")))
        with (self.folder / ".git/config").open("a") as config:
            config.write(f"[user]\nname = {HARNESS.name}\nemail = {HARNESS.email}\n")
        self.clone.files(self.commit)  # This makes a partial clone get them.
        depth = 1 if self.clone.partial_source else limits.WORKSPACE_HISTORY_COMMITS
        process.run(
            self.folder, "fetch", "--quiet", "--update-head-ok", "--no-write-fetch-head",
            f"--depth={depth}", str(self.clone.path), f"{self.commit}:refs/heads/work",
        )  # fmt: skip

    def _hide_from_status(self, names: Iterable[bytes]) -> None:
        """Keep the sandbox's git, which has no LFS filter, from taking LFS files for edited."""
        if listing := _listing(names):
            flags = ("--assume-unchanged", "-z", "--stdin")
            process.run(self.folder, "update-index", *flags, stdin=listing)

    def apply_overlay(self, overlay: Overlay) -> None:
        """Write the overlay's files into the checkout.

        Git does the writing, because it replaces a symbolic link in a path instead of following it.
        """
        for name, entry in overlay.items():
            if entry is None and self._is_file(os.fsencode(name)):
                (self.folder / name).unlink()
                self._remove_empty_parents(name)
        written = {name: entry for name, entry in overlay.items() if entry}
        listing = (f"{entry.mode} {entry.blob}\t{name}\0" for name, entry in written.items())
        with self._converter.work_tree() as tree:
            tree.git("update-index", "-z", "--index-info", stdin="".join(listing).encode())
            tree.git("checkout-index", "--all", "--force")
        self._converter.fill_lfs(written)

    def _remove_empty_parents(self, name: str) -> None:
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (self.folder / parent).rmdir()

    # Noticing what commands have done

    def stamps(self) -> Stamps:
        def stamp(name: bytes) -> tuple[int, int] | None:
            with suppress(OSError):
                status = os.lstat(os.path.join(bytes(self.folder), name))  # noqa: PTH118
                return status.st_ino, status.st_ctime_ns
            return None

        return {name: stamp(name) for name in self._tracked}

    def altered_files(self, since: Stamps) -> dict[str, str]:
        """Return each tracked file that was written since those stamps, with a hash of the edit.

        A file that was written, but is as committed, has `PUT_BACK`.
        """
        if not (written := self._written_since(since)):
            return {}
        with self._committing() as tree:
            change = Change(self.clone, self.commit, self._with_files(tree, self._edited(written)))
        edits = {file.old_path: _hash_of_edit(change, file) for file in change.files}
        return dict.fromkeys(map(decode_path, written), PUT_BACK) | edits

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
        with self._committing() as tree:
            # Include ignored files, since .gitignore may be rewritten later.
            outermost = tree.git("ls-files", "-oz", "--directory", "--no-empty-directory")
            return {*_untracked_files(tree), *outermost.records}

    # Turning files into a tree

    def snapshot(self) -> str:
        """Store the folder's files as `git add --all` would, and return the tree's id.

        The workspace's own .git is untrusted, so it is never read.
        """
        with self._committing() as tree:
            edited = self._edited(self._written_since(self._stamps_at_start))
            if b".gitmodules" in edited:
                self._drop_removed_submodules(tree)
            return self._with_files(tree, [*edited, *self._new_files(tree)])

    def snapshot_while_in_use(self) -> str:
        """Like `snapshot`, but safe while a command runs. It skips repositories within this one."""
        with self._committing() as tree:
            edited = self._edited(self._written_since(self._stamps_at_start))
            names = [*edited, *_untracked_files(tree)]
            names = [name for name in names if self._is_included(name) and not name.endswith(b"/")]
            return self.clone.with_entries(self.commit, dict(self._read(tree, names)))

    @contextmanager
    def _committing(self) -> Iterator[WorkTree]:
        with self._converter.work_tree(is_committing=True) as tree:
            tree.git("read-tree", self.commit)
            yield tree

    def _with_files(self, tree: WorkTree, names: Iterable[bytes]) -> str:
        """Return the commit's tree with these files as they are now."""
        included = set(filter(self._is_included, names))
        present = set(filter(self._is_file, included))
        in_lfs = tree.in_lfs(present)
        for flags, group in (
            (["--force-remove"], included - present),
            (["--add", "--replace"], present.difference(in_lfs)),
        ):
            if listing := _listing(sorted(group)):
                tree.git("update-index", *flags, "-z", "--stdin", stdin=listing)
        stored = tree.git("write-tree").text
        return self.clone.with_entries(stored, dict(self._read(tree, in_lfs))) if in_lfs else stored

    def _read(self, tree: WorkTree, names: list[bytes]) -> Iterator[tuple[bytes, Entry | None]]:
        """Store each file without having git open it. Yield None for one that is gone."""
        in_lfs, room = set(tree.in_lfs(names)), limits.ROUND_BYTES
        for name in names:
            if not (found := read_while_in_use(self.folder, os.fsdecode(name), room)):
                yield name, None
                continue
            mode, content = found
            room -= len(content)
            if stat.S_ISLNK(mode):
                yield name, replace(self.clone.store(content), mode=SYMLINK)
                continue
            content = LfsStore(self.clone).add(content) if name in in_lfs else content
            path = f"--path={os.fsdecode(name)}"
            blob = tree.git("hash-object", "-w", "--stdin", path, stdin=content).text
            yield name, Entry("100755" if mode & stat.S_IXUSR else "100644", blob, len(content))

    def _new_files(self, tree: WorkTree) -> list[bytes]:
        while True:
            names = [name for name in _untracked_files(tree) if self._is_included(name)]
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

    @cached_property
    def _tracked(self) -> list[bytes]:
        """The names of the commit's files, as git holds them. Submodules are not among them."""
        records = self.clone.tree_listing(self.commit)
        return [r.partition(b"\t")[2] for r in records if not r.startswith(SUBMODULE.encode())]

    def _written_since(self, stamps: Stamps) -> list[bytes]:
        """Return the tracked files that have been touched, or whose folder has become a link.

        Only those are read again, as in git. Others could come out changed with no edit, as when a
        file was committed with line ends that its attributes do not allow.
        """
        folders = {name.rpartition(b"/")[0] for name in self._tracked}
        linked = {name for name in folders if self._is_behind_link(self.folder / os.fsdecode(name))}
        return [
            name
            for name, stamp in self.stamps().items()
            if stamp != stamps.get(name, ()) or name.rpartition(b"/")[0] in linked
        ]

    def _edited(self, written: list[bytes]) -> list[bytes]:
        """Leave out the files that were only touched, which a filter must not convert again."""
        entries = self.clone.files(self.commit)

        def is_as_committed(name: bytes) -> bool:
            entry = entries.get(decode_path(name))
            return bool(
                entry and self._is_file(name) and self._converter.is_as_committed(name, entry)
            )

        return [name for name in written if not is_as_committed(name)]

    def _drop_removed_submodules(self, tree: WorkTree) -> None:
        """Take out of the index each submodule that .gitmodules no longer declares."""
        edited = read_while_in_use(self.folder, ".gitmodules", limits.SOURCE_FILE_BYTES)
        before = submodules.declared(self.clone, self.clone.read(self.commit, ".gitmodules"))
        now = submodules.declared(self.clone, edited[1] if edited else None)
        entries = self.clone.files(self.commit)
        gone = (
            os.fsencode(path)
            for path in before.keys() - now.keys()
            if path in entries and entries[path].mode == SUBMODULE
        )
        tree.git("update-index", "--force-remove", "-z", "--stdin", stdin=_listing(gone))

    def _is_included(self, name: bytes) -> bool:
        folders = (name[: index + 1] for index, byte in enumerate(name) if byte == ord("/"))
        return self._excluded.isdisjoint((name, *folders))

    def _is_file(self, name: bytes) -> bool:
        path = self.folder / os.fsdecode(name)
        return not self._is_behind_link(path.parent) and (path.is_symlink() or path.is_file())

    @staticmethod
    def _is_behind_link(folder: Path) -> bool:
        return Path(os.path.realpath(folder)) != folder


def _untracked_files(tree: WorkTree) -> list[bytes]:
    excludes = [f"--exclude={pattern}" for pattern in _ALWAYS_IGNORED]
    return tree.git("ls-files", "--others", "--exclude-standard", "-z", *excludes).records


def _listing(names: Iterable[bytes]) -> bytes:
    return b"".join(name + b"\0" for name in names)
