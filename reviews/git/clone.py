"""The harness's own bare clone: reading commits and making new ones."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from types import TracebackType
from typing import Self

from filelock import FileLock
from git import Git

from reviews.git import listings, process
from reviews.git.process import GitError, Output, decode, decode_path

SYMLINK = "120000"
SUBMODULE = "160000"
# The remote from which a partial clone gets the objects that it lacks.
PARTIAL_SOURCE = "source"
# These override any .gitattributes, which could otherwise hide a change or rewrite a file's bytes.
_PLAIN_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !diff !merge\n"


@dataclass(frozen=True)
class Person:
    name: str
    email: str

    def __str__(self) -> str:
        return f"{self.name} <{self.email}>"


HARNESS = Person("harnessweb", "harnessweb@localhost")


@dataclass(frozen=True)
class Entry:
    """A file in a tree."""

    mode: str
    blob: str
    size: int


@dataclass(frozen=True)
class Applied:
    """The result of applying a change to another commit. Conflicted files hold git's markers."""

    tree: str
    conflicts: tuple[str, ...]


class Clone:
    """A bare clone. It keeps a git process open for reading objects, so close it after use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._objects = Git(path)
        self._objects.update_environment(**process.NO_USER_CONFIG)
        self._objects_lock = Lock()
        self._trees: dict[str, dict[str, Entry]] = {}

    @classmethod
    def create(cls, path: Path) -> Self:
        """Open the clone at `path`, starting an empty one if there is none."""
        attributes = path / "info" / "attributes"

        def is_ready() -> bool:
            # Check the size too, because a full disk can leave the file empty.
            return attributes.exists() and attributes.stat().st_size > 0

        if not is_ready():
            attributes.parent.mkdir(parents=True, exist_ok=True)
            # Several jobs may find it missing at once, and two `git init` get in each other's way.
            with FileLock(path / "harnessweb-init.lock"):
                if not is_ready():
                    process.run(path, "init", "--quiet", "--bare", "--template=")
                    # Every feature appends to progress.md, so both sides are kept in a merge.
                    attributes.write_text(f"{_PLAIN_ATTRIBUTES}/progress.md merge=union\n")
        return cls(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        self._objects.clear_cache()

    def git(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        as_user: bool = False,
        check: bool = True,
    ) -> Output:
        env = {"GIT_DIR": str(self.path), **(env or {})}
        return process.run(self.path, *args, stdin=stdin, env=env, as_user=as_user, check=check)

    # Reading

    def listing(self, command: Sequence[str], *revisions: str) -> list[bytes]:
        """Return the records of a command that depends on nothing but these commits or trees."""
        args = (*command, "-z", *revisions)
        return listings.remembered((self.path, args), revisions, lambda: self.git(*args)).records

    def tree_listing(self, commit: str) -> list[bytes]:
        """Return a record for each file of a commit, as `git ls-tree --long` writes it."""
        self._fetch_missing_files(commit)
        return self.listing(("ls-tree", "-r", "--long"), commit)

    @cached_property
    def partial_source(self) -> Path | None:
        """The user's repository, if that is a partial clone and this is therefore one too."""
        if f'[remote "{PARTIAL_SOURCE}"]'.encode() not in (self.path / "config").read_bytes():
            return None
        url = self.git("config", f"remote.{PARTIAL_SOURCE}.url", check=False).data.rstrip(b"\n")
        return Path(os.fsdecode(url)) if url else None

    def objects_in(self, *revisions: str) -> list[str]:
        """Return the ids of the commits in a range and of what they bring, whether held or not."""
        flags = ("--objects", "--no-object-names", "--missing=print")
        return self.git("rev-list", *flags, *revisions).text.replace("?", "").split()

    def _fetch_missing_files(self, commit: str) -> None:
        """Get a commit's files into a partial clone at once. Git would ask for them one by one."""
        if self.partial_source is None:
            return
        listing = self.git("rev-list", "--objects", "--missing=print", self.tree(commit)).text
        if missing := "".join(f"{line[1:]}\n" for line in listing.split("\n") if line[:1] == "?"):
            done = process.run(
                self.partial_source, "pack-objects", "--quiet", "--stdout", stdin=missing.encode(),
                as_user=True, check=False,
            )  # fmt: skip
            if done.status:
                raise GitError(
                    f"{self.partial_source} is a partial clone that lacks files of {commit[:10]}, "
                    f"and could not get them from its remote.\n{done.error}"
                )
            self.git("index-pack", "--stdin", "--promisor", stdin=done.data)

    def has(self, commit: str) -> bool:
        return self._resolve(f"{commit}^{{commit}}") is not None

    def _resolve(self, name: str) -> str | None:
        """Return the id that a name resolves to, or None. Using the open process is quicker."""
        try:
            with self._objects_lock:
                # Asking for the header alone would take a second process.
                found: str | bytes = self._objects.get_object_data(name)[0]
        except ValueError:
            return None
        return found.decode() if isinstance(found, bytes) else found

    def is_ancestor(self, older: str, newer: str) -> bool:
        if older == newer:
            return self.has(older)
        return not self.git("merge-base", "--is-ancestor", older, newer, check=False).status

    def merge_base(self, one: str, other: str) -> str | None:
        if one == other:
            return self._resolve(f"{one}^{{commit}}")
        return self.git("merge-base", one, other, check=False).text or None

    def tree(self, commit: str) -> str:
        if (tree := self._resolve(f"{commit}^{{tree}}")) is None:
            raise GitError(f"The clone has no commit {commit[:10]}.")
        return tree

    def files(self, commit: str) -> Mapping[str, Entry]:
        """Return every file of a commit, by path. Give a full id, since the result is cached."""
        if commit not in self._trees:
            entries = {}
            for record in self.tree_listing(commit):
                details, _, path = decode_path(record).partition("\t")
                mode, _, blob, size = details.split()
                entries[path] = Entry(mode, blob, 0 if mode == SUBMODULE else int(size))
            self._trees[commit] = entries
        return self._trees[commit]

    def entry(self, mode: str, blob: str) -> Entry | None:
        """Make an entry from one side of a raw diff. A mode of zeros means there is no file."""
        if not int(mode):
            return None
        with self._objects_lock:
            size = 0 if mode == SUBMODULE else self._objects.get_object_header(blob)[2]
        return Entry(mode, blob, size)

    def content(self, entry: Entry | None) -> bytes:
        if entry is None:
            return b""
        if entry.mode == SUBMODULE:
            return f"Subproject commit {entry.blob}\n".encode()
        with self._objects_lock:
            return self._objects.get_object_data(entry.blob)[3]

    def read(self, commit: str, path: str) -> bytes | None:
        entry = self.files(commit).get(path)
        return self.content(entry) if entry else None

    def files_mentioning(
        self, commit: str, texts: Iterable[str], whole_words: bool = True
    ) -> list[str]:
        """Return the text files of a commit that hold any of these texts."""
        if not (patterns := os.fsencode("\n".join(texts))):
            return []
        flags = "-lzFIw" if whole_words else "-lzFI"
        found = self.git("grep", flags, "-f", "-", commit, "--", stdin=patterns, check=False)
        return [decode_path(record).partition(":")[2] for record in found.records]

    def messages(self, base: str, head: str) -> list[str]:
        """The messages of the commits in base..head, oldest first."""
        log = self.git("log", "-z", "--reverse", "--no-merges", "--format=%B", f"{base}..{head}")
        return [decode(message).strip() for message in log.records]

    def author(self, commit: str) -> Person:
        name, email = self.git("log", "-1", "--format=%an%x00%ae", commit).text.split("\0")
        return Person(name or HARNESS.name, email)

    def emails(self, base: str, head: str) -> list[str]:
        """Return the addresses of the authors and co-authors in base..head, the newest first."""
        trailers = "%(trailers:key=Co-authored-by,valueonly,unfold)"
        log = self.git("log", "--no-merges", f"--format=<%ae>%n{trailers}", f"{base}..{head}")
        return list(dict.fromkeys(re.findall(r"<([^<>\n]+)>", log.text.lower())))

    def credits(self, base: str, head: str) -> list[str]:
        """Return a trailer for each author in base..head, other than the head's own.

        A commit that takes the place of them all would otherwise lose their names.
        """
        trailers = "%(trailers:key=Co-authored-by,valueonly,unfold)"
        log = self.git(
            "log", "--reverse", "--no-merges", f"--format=%an <%ae>%n{trailers}", f"{base}..{head}"
        )
        unnamed = ("", str(self.author(head)), str(HARNESS))
        authors = dict.fromkeys(log.text.split("\n"))
        return [f"Co-authored-by: {author}" for author in authors if author not in unnamed]

    # Writing

    @contextmanager
    def private_index(self) -> Iterator[dict[str, str]]:
        """Yield the environment variables that give git calls a temporary index."""
        with tempfile.TemporaryDirectory() as folder:
            yield {"GIT_INDEX_FILE": f"{folder}/index"}

    @contextmanager
    def second_git_folder(self, head: str = "") -> Iterator[dict[str, str]]:
        """Yield the variables that give git calls an empty git folder with this clone's objects.

        There, unlike here, a commit's .gitattributes apply.
        """
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "refs").mkdir()
            Path(folder, "HEAD").write_text(head or "ref: refs/heads/none")
            Path(folder, "config").write_text("[core]\nbare = true\n" if head else "")
            yield {"GIT_DIR": folder, "GIT_OBJECT_DIRECTORY": str(self.path / "objects")}

    def store(self, content: bytes, executable: bool = False) -> Entry:
        blob = self.git("hash-object", "-w", "--stdin", stdin=content).text
        return Entry("100755" if executable else "100644", blob, len(content))

    def with_file(self, tree: str, path: str, content: bytes | None) -> str:
        """Return `tree` with one file replaced, or removed if `content` is None."""
        if "/" in path:
            old = self.files(tree).get(path)
            is_executable = old is not None and old.mode == "100755"
            new = None if content is None else self.store(content, is_executable)
            return self.with_entries(tree, {path.encode(): new})
        name = b"\t" + path.encode()
        records = self.git("ls-tree", "-z", tree).records
        kept = [record for record in records if not record.endswith(name)]
        if content is not None:
            executable = any(r.startswith(b"100755") and r.endswith(name) for r in records)
            entry = self.store(content, executable)
            kept.append(f"{entry.mode} blob {entry.blob}".encode() + name)
        return self.git("mktree", "-z", stdin=b"".join(record + b"\0" for record in kept)).text

    def with_entries(self, commit: str, entries: Mapping[bytes, Entry | None]) -> str:
        """Return a commit's tree with some files replaced, or removed where the entry is None."""
        gone = Entry("0", "0" * len(commit), 0)
        listing = b"".join(
            f"{(entry or gone).mode} {(entry or gone).blob}\t".encode() + name + b"\0"
            for name, entry in entries.items()
        )
        with self.private_index() as env:
            self.git("read-tree", commit, env=env)
            self.git("update-index", "-z", "--index-info", stdin=listing, env=env)
            return self.git("write-tree", env=env).text

    def commit(
        self,
        tree: str,
        parents: Sequence[str],
        message: str,
        author: Person = HARNESS,
        committer: Person = HARNESS,
        timeless: bool = False,
        signing: Mapping[str, str] | None = None,
    ) -> str:
        """Make a commit. `timeless` fixes its dates, so the same input gives the same id.

        If `signing` holds any of git's settings, the commit is signed by them.
        """
        env = {
            "GIT_AUTHOR_NAME": author.name,
            "GIT_AUTHOR_EMAIL": author.email,
            "GIT_COMMITTER_NAME": committer.name,
            "GIT_COMMITTER_EMAIL": committer.email,
        }
        if timeless:
            env["GIT_AUTHOR_DATE"] = env["GIT_COMMITTER_DATE"] = "2000-01-01T00:00:00Z"
        flags = [part for parent in parents for part in ("-p", parent)]
        text = message.replace("\0", "").strip() + "\n"
        if not signing:
            return self.git("commit-tree", tree, *flags, stdin=text.encode(), env=env).text
        env |= process.config_variables(signing.items())
        made = self.git(
            "commit-tree", "-S", tree, *flags, stdin=text.encode(), env=env, check=False
        )
        if made.status:
            raise GitError(
                "Git is set to sign commits (commit.gpgsign), and could not sign this one. "
                f"Give the worker the key, with no passphrase to type.\n{made.error}"
            )
        return made.text

    def empty_commit(self) -> str:
        """Return an empty commit that stands in for the tip of a branch with no commits."""
        return self._empty_commit

    @cached_property
    def _empty_commit(self) -> str:
        return self.commit(self.git("mktree").text, [], "Start", timeless=True)

    def apply(self, base: str, tree: str, onto: str) -> Applied:
        """Apply exactly the change from `base` to `tree` to the commit `onto`."""
        if self.tree(onto) == self.tree(base):
            return Applied(self.tree(tree), ())
        # Make both sides children of `base` to force it as the merge base. Git 2.39 has no flag for
        # that.
        ours = self.commit(self.tree(onto), [base], "target")
        theirs = self.commit(tree, [base], "change")
        merged = self.git(
            "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs,
            check=False,
        )  # fmt: skip
        if merged.status > 1 or not merged.records:
            raise GitError(f"git merge-tree failed: {merged.error}")
        result, *conflicts = map(decode, merged.records)
        # A conflict between directory renames names no file.
        return Applied(result, tuple(conflicts or (["."] if merged.status else [])))

    def unresolved(self, base: str, head: str) -> tuple[str, ...]:
        """Return the changed files that still hold conflict markers left by `apply`."""
        marker = "-G^(<{7}|>{7}) [0-9a-f]{40}"
        found = self.git("diff-tree", "-r", "-z", "--name-only", marker, base, head)
        return tuple(map(decode, found.records))

    # Saving commits

    def keep(self, commit: str) -> str:
        """Give a commit a ref, so that it can be fetched or bundled, and return the ref."""
        ref = f"refs/kept/{commit}"
        self.git("update-ref", ref, commit)
        return ref
