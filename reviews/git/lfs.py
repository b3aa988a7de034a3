"""A clone's store of Git LFS files, and their way to and from the user's repository."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from reviews.errors import Problem
from reviews.git import credentials, process
from reviews.git.clone import Clone, Entry

_VERSION = "version https://git-lfs.github.com/spec/v1\n"
_POINTER = re.compile(re.escape(_VERSION).encode() + rb"oid sha256:([0-9a-f]{64})\nsize \d+\n?")
_POINTER_SIZES = range(120, 150)
# The settings of a checkout that say where its LFS server is, and how to sign in there.
_SERVER_SETTINGS = r"^((remote|http|credential|url|lfs)\..*|core\.sshcommand)$"
_NOT_ON_SERVER = re.compile(r"\[404\]|does not exist|missing object", re.IGNORECASE)


def id_in(content: bytes) -> str:
    """Return the id of the file that a pointer stands for, or "" if this is no pointer."""
    pointer = _POINTER.fullmatch(content)
    return pointer[1].decode() if pointer else ""


@dataclass(frozen=True)
class LfsStore:
    """Holds the files that were fetched, and apart from those, the ones that a builder made."""

    # A bundle or a backup carries a builder's files as the blobs of a commit under this prefix.
    REFS: ClassVar[str] = "refs/lfs-files/"

    clone: Clone

    def id_of(self, entry: Entry) -> str:
        return id_in(self.clone.content(entry)) if entry.size in _POINTER_SIZES else ""

    def find(self, ident: str) -> Path | None:
        places = (_place(folder, ident) for folder in (self._fetched, self._made))
        return next((place for place in places if place.is_file()), None)

    def add(self, content: bytes) -> bytes:
        """Keep a builder's file, and return what is committed in its place."""
        if not content or id_in(content):
            return content
        ident = hashlib.sha256(content).hexdigest()
        (place := _place(self._made, ident)).parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=place.parent, delete=False) as file:
            file.write(content)
        Path(file.name).replace(place)
        return f"{_VERSION}oid sha256:{ident}\nsize {len(content)}\n".encode()

    def as_commit(self, objects: Iterable[str]) -> str:
        """Return a commit of the builders' files that these objects point at, or "" for none."""
        if not (idents := sorted(self._made_among(objects))):
            return ""
        names = "".join(f"{_place(self._made, ident)}\n" for ident in idents)
        stored = self.clone.git("hash-object", "-w", "--stdin-paths", stdin=os.fsencode(names))
        pairs = zip(stored.text.split(), idents, strict=True)
        listing = "".join(f"100644 blob {blob}\t{ident}\n" for blob, ident in pairs)
        tree = self.clone.git("mktree", stdin=listing.encode()).text
        commit = self.clone.commit(tree, [], "LFS files", timeless=True)
        self.clone.git("update-ref", self.REFS + commit, commit)
        return commit

    def take_from_commits(self) -> None:
        """Fill the store from the commits that a bundle or a backup has brought."""
        commits = self.clone.git("for-each-ref", "--format=%(objectname)", self.REFS).text.split()
        for commit in commits:
            for ident, entry in self.clone.files(commit).items():
                if not _place(self._made, ident).exists():
                    self.add(self.clone.content(entry))

    def fetch(self, location: str, commit: str, trusted: str, idents: Collection[str]) -> str:
        """Try to get the files of a commit. Return why the server could not be asked, if so.

        Any .lfsconfig comes from the commit `trusted`, since it says where credentials are sent.
        """
        settings = {"remote.origin.url": location}
        if location.startswith("/"):
            theirs = _store_in(Path(location))
            for ident in idents:
                _copy_if_sound(_place(theirs, ident), _place(self._fetched, ident))
            settings = process.settings(Path(location), _SERVER_SETTINGS)
        if all(map(self.find, idents)) or "remote.origin.url" not in settings:
            return ""
        if not shutil.which("git-lfs"):
            return "git-lfs is not installed where the worker runs."
        done = self._ask_server(settings, trusted, self._fetched, "fetch", "origin", commit)
        return done.error if done.status and not _NOT_ON_SERVER.search(done.error) else ""

    def push(self, location: str, tip: str, commit: str) -> None:
        """Send the builders' files that tip..commit points at to the user's repository."""
        if not self._made.exists():
            return
        idents = sorted(self._made_among(self.clone.objects_in(commit, f"^{tip}")))
        if not idents:
            return
        if location.startswith("/"):
            theirs = _store_in(Path(location))
            for ident in idents:
                _copy_if_sound(_place(self._made, ident), _place(theirs, ident))
        elif not shutil.which("git-lfs"):
            raise Problem("This round has LFS files. Install git-lfs where the worker runs.")
        else:
            server = {"remote.origin.url": location}
            sent = self._ask_server(
                server, tip, self._made, "push", "--object-id", "origin", *idents
            )
            if sent.status:
                raise process.GitError(f"The round's LFS files could not be sent.\n{sent.error}")

    def _ask_server(
        self, settings: Mapping[str, str], trusted: str, store: Path, *args: str
    ) -> process.Output:
        url = settings["remote.origin.url"]
        ours = {"remote.origin.url": credentials.split(url)[0], "lfs.storage": str(store)}
        _, env = credentials.split(url, {**settings, **ours}.items())
        with self.clone.second_git_folder(head=trusted) as place:
            return self.clone.git("lfs", *args, env=env | place, as_user=True, check=False)

    def _made_among(self, objects: Iterable[str]) -> Iterator[str]:
        """Yield the ids of the builders' files that some of these objects are pointers to."""
        for blob in objects if self._made.exists() else ():
            entry = self.clone.entry("100644", blob)
            ident = entry and self.id_of(entry)
            if ident and _place(self._made, ident).exists():
                yield ident

    @property
    def _fetched(self) -> Path:
        return self.clone.path / "lfs"

    @property
    def _made(self) -> Path:
        return self.clone.path / "lfs-made"


def _place(store: Path, ident: str) -> Path:
    return store / "objects" / ident[:2] / ident[2:4] / ident


def _store_in(repository: Path) -> Path:
    def git(*args: str) -> str:
        return process.run(repository, *args, as_user=True, check=False).text

    common = Path(git("rev-parse", "--path-format=absolute", "--git-common-dir"))
    return common / (git("config", "--type=path", "lfs.storage") or "lfs")


def _copy_if_sound(source: Path, target: Path) -> None:
    """Copy a file between two stores, if it is there and has the content that its name says."""
    if target.exists() or not source.is_file():
        return
    with source.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != source.name:
            return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_suffix(f".{os.urandom(4).hex()}")
    shutil.copyfile(source, draft)
    draft.replace(target)
