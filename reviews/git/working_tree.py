"""A person's own checkout, read as it is. Its index, files, refs and objects stay as they were."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from reviews import limits
from reviews.errors import Problem
from reviews.git import process
from reviews.git.clone import HARNESS, Clone
from reviews.git.process import GitError


@dataclass(frozen=True)
class Packed:
    """A commit, with those of its objects that the receiver lacks."""

    commit: str
    pack: bytes

    def add_to(self, clone: Clone) -> None:
        """Put it into a clone. The pack may be from anybody, so git checks each of its objects."""
        added = clone.git("index-pack", "--stdin", "--strict", stdin=self.pack, check=False)
        if added.status or not clone.has(self.commit):
            raise GitError(
                f"The upload of {self.commit[:10]} is damaged, or builds on commits that the "
                f"project's repository lacks. Fetch its target, and try again.\n{added.error}"
            )
        clone.keep(self.commit)


@dataclass(frozen=True)
class WorkingTree:
    top: Path

    @classmethod
    def around(cls, folder: Path) -> Self:
        found = process.run(folder, "rev-parse", "--show-toplevel", as_user=True, check=False)
        if found.status:
            raise Problem(f"{folder.resolve()} is not inside a git checkout.")
        return cls(Path(found.text))

    @cached_property
    def head(self) -> str:
        if commit := self.commit_named("HEAD"):
            return commit
        raise Problem(f"{self.top} has no commit yet. Make one, for the work to be compared with.")

    @cached_property
    def branch(self) -> str:
        """The branch that is checked out. It is empty if none is."""
        return self._git("symbolic-ref", "--quiet", "--short", "HEAD", check=False).text

    @property
    def repository(self) -> Path:
        """The main checkout. It differs from `top` in a linked work tree."""
        listing = self._git("worktree", "list", "--porcelain", "-z").records
        main = Path(process.decode(listing[0]).removeprefix("worktree "))
        return main if (main / ".git").exists() else self.top

    @property
    def remote_urls(self) -> list[str]:
        return list(process.settings(self.top, r"^remote\..*\.url$").values())

    def git_path(self, name: str) -> Path:
        return Path(self._git("rev-parse", "--path-format=absolute", "--git-path", name).text)

    def commit_named(self, name: str) -> str:
        """Return the id of a revision, or an empty string if the checkout lacks it."""
        flags = ("--verify", "--quiet", "--end-of-options")
        return self._git("rev-parse", *flags, f"{name}^{{commit}}", check=False).text

    def merge_base(self, one: str, other: str) -> str:
        return self._git("merge-base", one, other, check=False).text

    def pack(self, commit: str, known: Sequence[str]) -> Packed:
        """Pack a commit for a receiver that has the `known` ones."""
        return self._packed(commit, known, {})

    def snapshot(self, known: Sequence[str]) -> Packed:
        """Pack the files as they are, as a commit on HEAD. Ignored files are left out.

        The same files give the same commit, and with no edit that is HEAD itself.
        """
        with TemporaryDirectory(prefix="harnessweb-") as name:
            index, objects = Path(name, "index"), Path(name, "objects")
            (objects / "info").mkdir(parents=True)
            (objects / "info/alternates").write_bytes(bytes(self.git_path("objects")) + b"\n")
            if (own_index := self.git_path("index")).exists():
                shutil.copy2(own_index, index)  # With its time, by which git tells what to reread.
            env = {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": str(objects)}
            env |= process.config_variables([("core.splitIndex", "false")])
            self._git("add", "--all", env=env)
            return self._packed(
                self._commit(self._git("write-tree", env=env).text, env), known, env
            )

    def _commit(self, tree: str, env: dict[str, str]) -> str:
        old_tree, date = self._git(
            "log", "-1", "--no-show-signature", "--format=%T %cI", self.head
        ).text.split()
        if tree == old_tree:
            return self.head
        who = process.settings(self.top, r"^user\.(name|email)$")
        for role in ("AUTHOR", "COMMITTER"):
            env = env | {
                f"GIT_{role}_NAME": who.get("user.name") or HARNESS.name,
                f"GIT_{role}_EMAIL": who.get("user.email") or HARNESS.email,
                f"GIT_{role}_DATE": date,
            }
        message = f"Uncommitted changes on {self.branch or self.head[:10]}"
        flags = ("--no-gpg-sign", "-p", self.head, "-m", message)
        return self._git("commit-tree", *flags, tree, env=env).text

    def _packed(self, commit: str, known: Sequence[str], env: dict[str, str]) -> Packed:
        span = "".join(f"{line}\n" for line in (commit, *(f"^{each}" for each in known)))
        pack = self._git("pack-objects", "--revs", "--quiet", "--stdout", env=env, stdin=span).data
        if len(pack) > limits.UPLOAD_BYTES:
            raise Problem(
                f"The work is larger than {limits.UPLOAD_BYTES // limits.MB} MB. "
                "If that is from files that are not part of it, add those to .gitignore."
            )
        return Packed(commit, pack)

    def _git(
        self, *args: str, env: dict[str, str] | None = None, stdin: str = "", check: bool = True
    ) -> process.Output:
        return process.run(
            self.top, *args, stdin=stdin.encode(), env=env, as_user=True, check=check
        )
