"""The user's repository. It is read, and written only to land a change."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit
from uuid import uuid4

from filelock import FileLock

from reviews.errors import Problem
from reviews.git import credentials, local_branch, partial, process
from reviews.git.clone import PARTIAL_SOURCE, Clone
from reviews.git.lfs import LfsStore
from reviews.git.process import GitError, TargetMoved, decode
from reviews.secrecy import without_credentials
from reviews.text import listed

_URL = re.compile(r"(https?|ssh|git)://\S+|\w[\w.-]*(@[\w.-]+)?:[^:\s]\S*")
_USUAL_TARGETS = ("main", "master", "develop", "development", "dev", "trunk")
_CREDENTIALS_HINT = " Give git a credential helper, or write it as https://NAME:TOKEN@host/…"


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
            # A shallow clone may have been deepened since the last time.
            depth = "--unshallow" if (clone.path / "shallow").exists() else "--update-shallow"
            refs = [f"refs/{name}/*:refs/{name}/*" for name in namespaces]
            fetched = self.fetch_refs(clone, refs, "--force", "--prune", depth)
            if fetched.status:
                hint = _CREDENTIALS_HINT if "could not read Username" in fetched.error else ""
                raise GitError(f"Could not read the git repository {self}.{hint}\n{fetched.error}")
            # Sort in reverse, so that a local branch overrides a remote one of the same name.
            listing = clone.git(
                "for-each-ref", "--sort=-refname", "--format=%(refname:lstrip=2) %(objectname)",
                "refs/heads", "refs/remotes",
            )  # fmt: skip
        tips = dict(line.split(" ") for line in listing.text.split("\n") if line)
        if not tips:
            unborn = self._git("symbolic-ref", "--short", "HEAD").text if self.path else "main"
            return {first_branch or unborn: clone.empty_commit()}
        return {name: tips[name] for name in sorted(tips) if not name.endswith("/HEAD")}

    def fetch_refs(self, clone: Clone, refs: Sequence[str], *options: str) -> process.Output:
        """Fetch refs or commits into the clone. The caller looks at the status."""
        url, env = credentials.split(self.location)
        is_partial = self.path and self.path.is_dir() and partial.follow(clone, self.path)
        env |= partial.NO_NESTED_FETCH
        source = (
            (f"--upload-pack={partial.upload_command()}", "--", PARTIAL_SOURCE)
            if is_partial
            else ("--", url)
        )
        return clone.git(
            "fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", *options,
            *source, *refs,
            env=env, as_user=True, check=False,
        )  # fmt: skip

    def settings(self, pattern: str) -> dict[str, str]:
        """Return the user's git settings whose keys match, with a local repository's own."""
        folder = self.path if self.path and self.path.is_dir() else Path("/")
        return process.settings(folder, pattern)

    def tip(self, tips: dict[str, str], branch: str) -> str:
        if branch not in tips:
            raise GitError(f"{self} has no branch “{branch}”. It has {listed(list(tips))}.")
        return tips[branch]

    def default_branch(self, clone: Clone, tips: dict[str, str]) -> str:
        """Return the branch that the repository's HEAD names.

        In a checkout, HEAD may only be the branch that its owner is working on. So there the HEAD
        of its remote comes first, and a branch with a usual name for a target comes before another.
        """
        url, env = credentials.split(self.location)
        patterns = ("HEAD", "refs/remotes/origin/HEAD")
        listing = clone.git("ls-remote", "--symref", "--", url, *patterns, env=env, as_user=True)
        heads = re.findall(r"^ref: refs/heads/(\S+)\tHEAD$", listing.text, re.MULTILINE)
        order = [*heads, *_USUAL_TARGETS]
        if self.path and self._git("rev-parse", "--is-bare-repository").text == "false":
            remote = re.findall(r"^ref: refs/remotes/origin/(\S+)\t", listing.text, re.MULTILINE)
            order = [
                *remote,
                *(name for name in heads if name in _USUAL_TARGETS),
                *_USUAL_TARGETS,
                *heads,
            ]
        return next(name for name in [*order, *tips] if name in tips)

    def lend(self, clone: Clone, *revisions: str) -> list[str]:
        """Make a base and a head readable in a short-lived clone, and return their commit ids.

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
            commits = self.bring(clone, *revisions)
            partial.follow(clone, self.path)
            self.merge_base(clone, commits[0], commits[-1])
            return commits
        self.fetch(clone)
        return self.bring(clone, *revisions)

    def merge_base(self, clone: Clone, one: str, other: str) -> str | None:
        """Return where two commits parted. History that a shallow checkout lacks is fetched."""
        if (found := clone.merge_base(one, other)) or not self.path:
            return found
        partial.deepen(clone, self.path)
        return clone.merge_base(one, other)

    def bring(self, clone: Clone, *revisions: str) -> list[str]:
        """Return the commit ids of any refs or commits, and see that a fetched clone has them."""
        return [self._commit_named(clone, name) for name in revisions]

    def _commit_named(self, clone: Clone, name: str) -> str:
        git = self._git if self.path else clone.git
        found = git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}", check=False)
        commit = "" if found.status else found.text
        if commit and clone.has(commit):
            return commit
        # The clone has only branches and tags. A server may know a name that it does not.
        wanted = commit if self.path else commit or name
        if wanted and (fetched := self._fetch_one(clone, wanted)):
            return fetched
        raise GitError(f"{self} has no branch or commit “{name}”.")

    def _fetch_one(self, clone: Clone, name: str) -> str:
        """Fetch one ref or commit. Return its commit id, or "" if the repository lacks it."""
        if clone.git("check-ref-format", f"refs/{name}", check=False).status:
            return ""
        asked = f"refs/asked/{uuid4().hex}"
        fetched = self.fetch_refs(clone, [f"+{name}:{asked}"], "--no-tags", "--update-shallow")
        found = clone.git("rev-parse", "--verify", f"{asked}^{{commit}}", check=False)
        clone.git("update-ref", "-d", asked)
        if fetched.status or found.status:
            return ""
        clone.keep(found.text)
        return found.text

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

    def with_folder(self) -> tuple[Self, str]:
        """If the path is a folder within a checkout, return that checkout and the folder.

        This runs no git, since a page asks it.
        """
        path = self.path
        # A bare repository may stand inside another's checkout.
        if path and path.is_dir() and not (path / "objects").is_dir():
            for top in (path, *path.parents):
                if (top / ".git").exists():
                    return type(self)(str(top)), "/".join(path.relative_to(top).parts)
        return self, ""

    # Landing

    def signing(self) -> dict[str, str]:
        """Return the settings by which the user's git signs commits, or nothing if it does not."""
        settings = self.settings(r"^(commit\.gpgsign|gpg\..*|user\.(signingkey|email))$")
        if settings.get("commit.gpgsign", "").lower() not in ("true", "yes", "on", "1"):
            return {}
        # With no key named, git would look for one of the approver, who is the committer.
        is_gpg = settings.get("gpg.format") != "ssh" and "user.email" in settings
        return ({"user.signingkey": settings["user.email"]} if is_gpg else {}) | settings

    def land(self, clone: Clone, branch: str, tip: str, commit: str) -> None:
        """Move the branch from `tip` to its descendant `commit`, only if it is still at `tip`."""
        is_first = tip == clone.empty_commit()
        if not (is_first or clone.is_ancestor(tip, commit)):
            raise GitError(f"{commit[:10]} is not a descendant of the tip of {branch}.")
        ref = f"refs/heads/{branch}"
        LfsStore(clone).push(self.location, tip, commit)
        # To git, an empty old value means that the branch must not exist.
        old = "" if is_first else tip
        if self.path and local_branch.is_worked_in(self.path, ref):
            moved = local_branch.advance(self.path, clone, ref, old, commit)
        else:
            moved = self._push(clone, ref, old, commit)
        if moved.status:
            if self.fetch(clone, branch).get(branch) != tip:
                raise TargetMoved(f"{branch} moved during the merge.")
            raise GitError(_refusal_message(moved.error, f"{branch} in {self}"))

    def publish(self, clone: Clone, branch: str, over: str, tip: str, commit: str) -> None:
        """Push a commit on the target's `tip` to a branch of ours, if that is still at `over`.

        An empty `over` means that the branch must not exist yet.
        """
        LfsStore(clone).push(self.location, tip, commit)
        pushed = self._push(clone, f"refs/heads/{branch}", over, commit)
        if pushed.status:
            raise GitError(f"Git would not push {branch} to {self}.\n{pushed.error}")

    def try_pushing(self, clone: Clone, branch: str, target: str) -> None:
        """Raise unless git's credentials allow a push to a new branch. Nothing is sent."""
        tip, (url, env) = (
            self.tip(self.fetch(clone, target), target),
            credentials.split(self.location),
        )
        pushed = clone.git(
            "push", "--quiet", "--dry-run", "--", url, f"{tip}:refs/heads/{branch}",
            env=env, as_user=True, check=False,
        )  # fmt: skip
        if pushed.status:
            raise GitError(f"Git cannot push to {self}.{_CREDENTIALS_HINT}\n{pushed.error}")

    def _push(self, clone: Clone, ref: str, tip: str, commit: str) -> process.Output:
        url, env = credentials.split(self.location)
        return clone.git(
            "push", "--quiet", "--no-follow-tags", f"--force-with-lease={ref}:{tip}", "--",
            url, f"{commit}:{ref}",
            env=env, as_user=True, check=False,
        )  # fmt: skip


def _refusal_message(error: str, target: str) -> str:
    if "would be overwritten" not in error and "would be removed" not in error:
        is_protected = "protected branch" in error.lower()
        hint = " Set the project to land changes by pull request." if is_protected else ""
        return f"Git would not move {target}.{hint}\n{error}"
    return local_branch.overlap_message(
        [line.strip() for line in error.splitlines() if line.startswith("\t")], target
    )
