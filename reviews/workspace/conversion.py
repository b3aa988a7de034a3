"""Turns blobs into files and back as git does for the user: line ends, filters and Git LFS."""

import hashlib
import os
import shlex
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reviews.errors import Problem
from reviews.git import process
from reviews.git.clone import SYMLINK, Entry
from reviews.git.lfs import LfsStore
from reviews.git.process import MissingContent, decode_path
from reviews.text import listed
from reviews.workspace.source import Source

_FILTERS = r"^filter\..*\.(clean|smudge|process|required)$"


@dataclass(frozen=True)
class WorkTree:
    """Runs git on a workspace's files, with a git folder that no command could have touched."""

    folder: Path
    env: Mapping[str, str]

    def git(self, *args: str, stdin: bytes = b"") -> process.Output:
        return process.run(self.folder, *args, env=self.env, stdin=stdin)

    def in_lfs(self, names: Iterable[bytes]) -> list[bytes]:
        """Return those of these files that the attributes give to Git LFS."""
        if not (listing := b"".join(name + b"\0" for name in names)):
            return []
        said = self.git("check-attr", "-z", "--stdin", "filter", stdin=listing).records
        return [name for name, value in zip(said[::3], said[2::3], strict=True) if value == b"lfs"]


@dataclass
class Converter:
    source: Source
    commit: str
    folder: Path

    @contextmanager
    def work_tree(self, is_committing: bool = False) -> Iterator[WorkTree]:
        with self.source.clone.second_git_folder() as place:
            filters = self._commit_filters if is_committing else self.checkout_filters
            yield WorkTree(self.folder, place | filters | {"GIT_WORK_TREE": str(self.folder)})

    @cached_property
    def checkout_filters(self) -> dict[str, str]:
        """The filters that a new clone would have, which are the user's global ones."""
        return self._filters_from(Path("/")) if self._has_attributes else {}

    @cached_property
    def _commit_filters(self) -> dict[str, str]:
        """The filters that a commit in the user's own repository would go through."""
        origin = self.source.origin
        return self._filters_from(origin.path if origin and origin.path else Path("/"))

    @cached_property
    def _has_attributes(self) -> bool:
        return any(name.endswith(".gitattributes") for name in self.source.clone.files(self.commit))

    @staticmethod
    def _filters_from(folder: Path) -> dict[str, str]:
        """Return the variables that give git the filters which are set up in a trusted folder.

        Each runs in that folder. In the workspace, `./clean.sh` or `python -m clean` would be the
        candidate's code. Git LFS is left out, since a candidate's .lfsconfig could redirect it.
        """
        settings = {}
        for key, value in process.settings(folder, _FILTERS).items():
            if not key.startswith("filter.lfs."):
                moved = process.as_the_user(f"cd {shlex.quote(str(folder))} || exit; {value}")
                settings[key] = value if key.endswith(".required") or not value else moved
        return process.config_variables(settings.items()) if settings else {}

    def lfs_pointers(self, entries: Mapping[str, Entry]) -> dict[bytes, str]:
        """Return the id of each LFS file that one of these entries points at, by its name."""
        if not self._has_attributes:
            return {}
        store = LfsStore(self.source.clone)
        idents = {
            os.fsencode(name): ident
            for name, entry in entries.items()
            if entry.mode != SYMLINK and (ident := store.id_of(entry))
        }
        with self.work_tree() as tree:
            return {name: idents[name] for name in tree.in_lfs(idents)}

    def is_as_committed(self, name: bytes, entry: Entry) -> bool:
        """Return whether a file has an entry's mode, and its bytes or those of its LFS file."""
        path, flags = self.folder / os.fsdecode(name), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        with suppress(OSError), os.fdopen(os.open(path, flags), "rb") as file:
            status = os.fstat(file.fileno())
            mode = "100755" if status.st_mode & stat.S_IXUSR else "100644"
            if not stat.S_ISREG(status.st_mode) or mode != entry.mode:
                return False
            if status.st_size == entry.size and file.read() == self.source.clone.content(entry):
                return True
            file.seek(0)
            ident = LfsStore(self.source.clone).id_of(entry)
            return bool(ident) and hashlib.file_digest(file, "sha256").hexdigest() == ident
        return False

    def fill_lfs(self, entries: Mapping[str, Entry]) -> list[bytes]:
        """Replace the LFS pointers among these checked-out files, and return their names.

        A pointer that the target has too stays as it is if its file cannot be had, as in a clone
        without Git LFS. Any other raises, since the tests would not see what is to be merged.
        """
        if not (idents := self.lfs_pointers(entries)):
            return []
        store = LfsStore(self.source.clone)
        trouble, origin = "", self.source.origin
        if origin and (lacking := [each for each in idents.values() if not store.find(each)]):
            trouble = store.fetch(origin.location, self.commit, self.source.target, lacking)
        filled, lost = [], []
        trusted = map(self.source.clone.files, self.source.trusted_commits(self.commit))
        known = {entry.blob for files in trusted for entry in files.values()}
        for name, ident in idents.items():
            if content := store.find(ident):
                shutil.copyfile(content, self.folder / os.fsdecode(name))
                filled.append(name)
            elif entries[os.fsdecode(name)].blob not in known:
                lost.append(decode_path(name))
        if lost and trouble:
            raise Problem(f"The LFS file of {listed(lost)} could not be fetched. {trouble}")
        if lost:
            raise MissingContent(f"The LFS file of {listed(lost)} does not exist. Was it pushed?")
        return filled
