"""The user's repository. It is read, and written only to land a change."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

from filelock import FileLock

from reviews.errors import Problem
from reviews.git import process
from reviews.git.clone import Clone
from reviews.git.process import GitError, decode
from reviews.secrecy import without_credentials
from reviews.values import listed

_URL = re.compile(r"(https?|ssh|git)://\S+|\w[\w.-]*(@[\w.-]+)?:[^:\s]\S*")
_CREDENTIALS_HINT = " Give git a credential helper, or write it as https://NAME:TOKEN@host/…"


class TargetMoved(Problem):
    """Someone else moved the target branch while a merge was being made."""


@dataclass(frozen=True)
class Origin:
    location: str

    @classmethod
    def parse(cls, text: str) -> Self:
        """Accept a URL or a path as people type it. A path is made absolute."""
        text = text.strip()
        if text.startswith("file://"):
            text = unquote(urlsplit(text).path)
        if re.match(r"\w+://[^/@:]*:(?!\d*/)[^@]*[/?#].*@", text):
            raise Problem("Write any /, ? or # in the URL's password as %2F, %3F or %23.")
        return cls(text if _URL.fullmatch(text) else str(Path(text).expanduser().resolve()))

    def __str__(self) -> str:
        return without_credentials(self.location)

    @property
    def path(self) -> Path | None:
        return Path(self.location) if self.location.startswith("/") else None

    # Reading

    def fetch(self, clone: Clone, first_branch: str = "") -> dict[str, str]:
        """Bring the clone up to date, and return each branch's tip.

        An empty repository counts as having one branch, with nothing on it.
        """
        self._require_repository()
        namespaces = ("heads", "tags", "remotes") if self.path else ("heads", "tags")
        with FileLock(clone.path / "harnessweb.lock"):
            fetched = clone.git(
                "fetch", "--quiet", "--force", "--prune", "--update-shallow",
                "--no-write-fetch-head", "--no-recurse-submodules", "--",
                self.location, *(f"refs/{name}/*:refs/{name}/*" for name in namespaces),
                as_user=True, check=False,
            )  # fmt: skip
            if fetched.status:
                hint = _CREDENTIALS_HINT if "could not read Username" in fetched.error else ""
                raise GitError(f"Could not read the git repository {self}.{hint}\n{fetched.error}")
            # Sort in reverse, so that a local branch overrides a remote one of the same name.
            refs = clone.git(
                "for-each-ref", "--sort=-refname", "--format=%(refname:lstrip=2) %(objectname)",
                "refs/heads", "refs/remotes",
            )  # fmt: skip
        tips = dict(line.split(" ") for line in refs.text.split("\n") if line)
        if not tips:
            unborn = self._git("symbolic-ref", "--short", "HEAD").text if self.path else "main"
            return {first_branch or unborn: clone.empty_commit()}
        return {name: tips[name] for name in sorted(tips) if not name.endswith("/HEAD")}

    def tip(self, tips: dict[str, str], branch: str) -> str:
        if branch not in tips:
            raise GitError(f"{self} has no branch “{branch}”. It has {listed(list(tips))}.")
        return tips[branch]

    def default_branch(self, clone: Clone, tips: dict[str, str]) -> str:
        head = clone.git("ls-remote", "--symref", "--", self.location, "HEAD", as_user=True).text
        named = re.findall(r"^ref: refs/heads/(\S+)\tHEAD$", head, re.MULTILINE)
        # In a local checkout, prefer main or master: HEAD is only where its owner is working now.
        order = ["main", "master", *named] if self.path else [*named, "main", "master"]
        return next(name for name in [*order, *tips] if name in tips)

    def lend(self, clone: Clone, *revisions: str) -> list[str]:
        """Make revisions readable in a short-lived clone, and return their commit ids.

        A local repository's objects are shared with the clone, not copied.
        """
        if self.path:
            self._require_repository()
            common = Path(self._git("rev-parse", "--path-format=absolute", "--git-common-dir").text)
            (clone.path / "objects/info/alternates").write_text(f"{common}/objects\n")
            if (common / "shallow").exists():
                (clone.path / "shallow").write_bytes((common / "shallow").read_bytes())
            tags = self._git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
            (clone.path / "packed-refs").write_bytes(tags.data)
        else:
            self.fetch(clone)
        return self._resolve(clone, revisions)

    def bring(self, clone: Clone, *revisions: str) -> list[str]:
        """Copy revisions into a long-lived, already fetched clone, and return their commit ids."""
        commits = self._resolve(clone, revisions)
        if missing := [commit for commit in commits if not clone.has(commit)]:
            clone.git(
                "fetch",
                "--quiet",
                "--no-write-fetch-head",
                "--",
                self.location,
                *missing,
                as_user=True,
            )
        return commits

    def _resolve(self, clone: Clone, revisions: Sequence[str]) -> list[str]:
        git = self._git if self.path else clone.git
        commits = []
        for name in revisions:
            found = git(
                "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}", check=False
            )
            if found.status:
                raise GitError(f"{self} has no branch or commit “{name}”.")
            commits.append(found.text)
        return commits

    def uncommitted(self) -> list[str]:
        """Return the edited and untracked files, if the repository is a local checkout."""
        if not self.path:
            return []
        status = self._git("status", "--porcelain", "-z", "--no-renames", check=False)
        return [decode(record[3:]) for record in status.records]

    def _require_repository(self) -> None:
        if not self.path:
            return
        if not self.path.is_dir():
            raise GitError(f"There is no folder {self}.")
        found = self._git("rev-parse", "--show-cdup", check=False)
        if "not a git repository" in found.error:
            raise GitError(f"{self} is not a git repository.")
        if found.status:
            raise GitError(f"Could not read the git repository {self}.\n{found.error}")
        if found.text.startswith(".."):
            top = (self.path / found.text).resolve()
            raise GitError(f"{self} is not a git repository, but a folder inside {top}.")

    def _git(self, *args: str, check: bool = True) -> process.Output:
        assert self.path
        return process.run(self.path, *args, as_user=True, check=check)

    # Landing

    def land(self, clone: Clone, branch: str, tip: str, commit: str) -> None:
        """Move the branch from `tip` to its descendant `commit`, only if it is still at `tip`."""
        is_first = tip == clone.empty_commit()
        if not (is_first or clone.is_ancestor(tip, commit)):
            raise GitError(f"{commit[:10]} is not a descendant of the tip of {branch}.")
        ref = f"refs/heads/{branch}"
        # To git, an empty old value means that the branch must not exist.
        move = self._advance_local_branch if self.path else self._push
        moved = move(clone, ref, "" if is_first else tip, commit)
        if moved.status:
            if self.fetch(clone, branch).get(branch) != tip:
                raise TargetMoved(f"{branch} moved during the merge.")
            raise GitError(_refusal_message(moved.error, f"{branch} in {self}"))

    def publish(self, clone: Clone, branch: str, over: str, commit: str) -> None:
        """Push a commit to a branch of ours, only if the branch is still at `over`.

        An empty `over` means that the branch must not exist yet.
        """
        pushed = self._push(clone, f"refs/heads/{branch}", over, commit)
        if pushed.status:
            raise GitError(f"Git would not push {branch} to {self}.\n{pushed.error}")

    def _push(self, clone: Clone, ref: str, tip: str, commit: str) -> process.Output:
        return clone.git(
            "push", "--quiet", "--no-follow-tags", f"--force-with-lease={ref}:{tip}", "--",
            self.location, f"{commit}:{ref}",
            as_user=True, check=False,
        )  # fmt: skip

    def _advance_local_branch(
        self, clone: Clone, ref: str, tip: str, commit: str
    ) -> process.Output:
        self._git(
            "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
            "--", str(clone.path), clone.keep(commit),
        )  # fmt: skip
        checkout = self._checkout_of(ref)
        if checkout is None:
            return self._git("update-ref", "-m", "harnessweb: merge", ref, commit, tip, check=False)
        # Check the tip first. A fast-forward would also succeed from an older tip, and so bring
        # back commits that the owner has removed.
        if self._git("rev-parse", "--verify", "--quiet", ref, check=False).text != tip:
            raise TargetMoved(f"{ref} moved during the merge.")
        # Git refuses to overwrite an edited file, but would restore one that the owner deleted.
        deleted = process.run(checkout, "ls-files", "--deleted", "-z", as_user=True).records
        changed = clone.git(
            "diff-tree", "-r", "-z", "--name-only", "--diff-filter=MT", tip or commit, commit
        )
        if both := sorted(map(decode, set(deleted) & set(changed.records))):
            raise GitError(_overlap_message(both, str(checkout)))
        return process.run(
            checkout, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash",
            "--no-overwrite-ignore", commit,
            as_user=True, check=False,
        )  # fmt: skip

    def _checkout_of(self, ref: str) -> Path | None:
        """Return the work tree that has the branch checked out. Its files must be updated too."""
        # Try our own path first. If the git folder is kept apart from its work tree, `worktree
        # list` names the git folder instead.
        here = self._git(
            "rev-parse", "--is-inside-work-tree", "--symbolic-full-name", "HEAD", check=False
        )
        if here.text.split() == ["true", ref]:
            return self.path
        listing = self._git("worktree", "list", "--porcelain", "-z").data
        for block in filter(None, listing.split(b"\0\0")):
            first, *facts = block.decode(errors="surrogateescape").split("\0")
            folder = Path(first.removeprefix("worktree "))
            if folder.is_dir() and f"branch {ref}" in facts:
                return folder
            if folder.is_dir() and "detached" in facts and _is_rebasing(folder, ref):
                raise GitError(f"A rebase of {ref} is under way in {folder}. Finish it first.")
        return None


def _is_rebasing(folder: Path, ref: str) -> bool:
    state = Path(process.run(folder, "rev-parse", "--absolute-git-dir", as_user=True).text)
    return any(name.read_text().strip() == ref for name in state.glob("rebase-*/head-name"))


def _refusal_message(error: str, target: str) -> str:
    if "would be overwritten" not in error and "would be removed" not in error:
        is_protected = "protected branch" in error.lower()
        hint = " Set the project to land changes by pull request." if is_protected else ""
        return f"Git would not move {target}.{hint}\n{error}"
    return _overlap_message(
        [line.strip() for line in error.splitlines() if line.startswith("\t")], target
    )


def _overlap_message(files: list[str], target: str) -> str:
    return (
        f"Uncommitted edits to {listed(files)} overlap this merge into {target}. "
        "They were left alone. Commit them or move them aside, then try the merge again."
    )
