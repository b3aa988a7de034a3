"""Fetches the commits that a commit's submodules point at, each into a clone of its own."""

import posixpath
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from reviews.errors import Problem
from reviews.git import process
from reviews.git.clone import SUBMODULE, Clone
from reviews.git.origin import Origin
from reviews.git.process import MissingContent
from reviews.sandbox import addresses
from reviews.secrecy import without_credentials
from reviews.values import fingerprint
from reviews.workspace.source import Source

# A submodule that is unchanged and could not be fetched is not tried again for this long.
_RETRY_SECONDS = 600


@dataclass(frozen=True)
class Submodule:
    path: str
    commit: str
    source: Source


@dataclass(frozen=True)
class Declaration:
    """What .gitmodules says of one submodule."""

    name: str = ""
    url: str = ""
    # Whether it says `update = none`, for which a clone leaves the submodule empty.
    is_skipped: bool = False


def declared(clone: Clone, gitmodules: bytes | None) -> dict[str, Declaration]:
    """Return the submodules that the content of a .gitmodules declares, by their paths."""
    flags = ("-z", "--no-includes", "--file=-", "--list")
    settings = clone.git("config", *flags, stdin=gitmodules or b"", check=False).settings
    found = {}
    for key, path in settings.items():
        if key.startswith("submodule.") and key.endswith(".path"):
            section = key.removesuffix(".path")
            found[path.rstrip("/")] = Declaration(
                section.removeprefix("submodule."),
                settings.get(f"{section}.url", ""),
                settings.get(f"{section}.update") == "none",
            )
    return found


def fetched(source: Source, commit: str) -> Iterator[Submodule]:
    """Yield each submodule whose commit could be had. Close its clone after use.

    One that is as on the target is left out if it cannot be fetched, as a plain clone leaves it
    empty. Any other raises, since nobody could check it out after the merge.
    """
    for path, entry in source.clone.files(commit).items():
        if entry.mode == SUBMODULE and (found := _Pointer(source, commit, path).fetch()):
            yield found


@dataclass(frozen=True)
class _Pointer:
    source: Source
    parent: str
    path: str

    def fetch(self) -> Submodule | None:
        commit, declaration = self._commit_in(self.parent), self._declared_in(self.parent)
        # These are the commits that the target and the base name under the same declaration.
        known = [
            self._commit_in(trusted)
            for trusted in self.source.trusted_commits(self.parent)
            if self._declared_in(trusted) == declaration
        ]
        if commit in known and (declaration.is_skipped or not declaration.url):
            return None
        if not declaration.url:
            raise MissingContent(f"The submodule {self.path} has no URL in .gitmodules.")
        url, is_trusted = self._url(declaration, is_known=bool(known))
        if commit in known:
            clone = self._fetch_if_possible([*self._copy_in_checkout(), url], commit)
        else:
            clone = self._fetch_or_raise(url, commit, is_trusted)
        if clone is None:
            return None
        earlier = commit if commit in known else next(filter(None, known), "")
        target = earlier if earlier and _fetch(clone, url, earlier) else ""
        return Submodule(
            self.path, commit, Source(clone, Origin(url) if is_trusted else None, target)
        )

    def _url(self, declaration: Declaration, is_known: bool) -> tuple[str, bool]:
        """Return the URL to fetch from, and whether the user's credentials may go there.

        They go only to a URL that the user accepted, on the target or with `git submodule init`.
        Otherwise a candidate could name any private repository of theirs.
        """
        url = self._absolute(declaration.url)
        accepted = self._settings.get(f"submodule.{declaration.name}.url")
        return (accepted or url, True) if is_known else (url, accepted == url)

    def _fetch_or_raise(self, url: str, commit: str, is_trusted: bool) -> Clone:
        shown = without_credentials(url)
        if not (is_trusted or _is_public(url)):
            raise Problem(
                f"The submodule {self.path} names {shown}, which the target does not. A new URL is "
                "fetched only if it is a public https one, or once “git submodule init” has "
                "accepted it in the project's checkout."
            )
        clone = self._clone_for(url, is_trusted)
        if _fetch(clone, url, commit, is_trusted):
            return clone
        # Not every server hands out a commit by its id, so its branches are the last word.
        everything = _fetch_refs(clone, url, "+refs/*:refs/all/*", is_trusted)
        if clone.has(commit):
            return clone
        clone.close()
        if everything.status:
            raise Problem(f"The submodule {self.path} could not be fetched.\n{everything.error}")
        raise MissingContent(
            f"The submodule {self.path} points at {commit[:10]}, which {shown} does not have. "
            "Was it pushed?"
        )

    def _fetch_if_possible(self, urls: list[str], commit: str) -> Clone | None:
        for url in urls:
            clone = self._clone_for(url, is_trusted=True)
            failed = clone.path / f"failed-{commit}"
            if not (failed.exists() and time.time() - failed.stat().st_mtime < _RETRY_SECONDS):
                if _fetch(clone, url, commit):
                    return clone
                failed.touch()
            clone.close()
        return None

    def _clone_for(self, url: str, is_trusted: bool) -> Clone:
        folder = self.source.clone.path / "submodules" / fingerprint(url, str(is_trusted))
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "harnessweb.lock"):
            return Clone.create(folder)

    def _commit_in(self, parent: str) -> str:
        entry = self.source.clone.files(parent).get(self.path)
        return entry.blob if entry and entry.mode == SUBMODULE else ""

    def _declared_in(self, parent: str) -> Declaration:
        clone = self.source.clone
        return declared(clone, clone.read(parent, ".gitmodules")).get(self.path, Declaration())

    @cached_property
    def _settings(self) -> dict[str, str]:
        origin = self.source.origin
        return origin.settings(r"^(submodule\..*|remote\.origin)\.url$") if origin else {}

    def _absolute(self, url: str) -> str:
        """Resolve a URL that begins with ./ or ../ against that of the repository, as git does."""
        if not (url.startswith(("./", "../")) and self.source.origin):
            return url
        base = self._settings.get("remote.origin.url", self.source.origin.location).rstrip("/")
        while url.startswith(("./", "../")):
            step, _, url = url.partition("/")
            if step == "..":
                cut = max(base.rfind("/"), base.rfind(":"))
                base = base[: cut + 1].removesuffix("/")
        return base + url if base.endswith(":") else posixpath.join(base, url)

    def _copy_in_checkout(self) -> list[str]:
        """Return the user's own checkout of the submodule, if there is one."""
        origin = self.source.origin
        place = origin and origin.path and Path(origin.path, self.path)
        return [str(place)] if place and (place / ".git").exists() else []


def _fetch(clone: Clone, url: str, commit: str, is_trusted: bool = True) -> bool:
    """See that a clone has a commit, and return whether it does."""
    if not clone.has(commit):
        _fetch_refs(clone, url, f"{commit}:refs/kept/{commit}", is_trusted, "--depth=1")
    return clone.has(commit)


def _fetch_refs(
    clone: Clone, url: str, refs: str, is_trusted: bool, *options: str
) -> process.Output:
    with FileLock(clone.path / "harnessweb.lock"):
        if is_trusted:
            return Origin(url).fetch_refs(clone, [refs], *options)
        env = process.config_variables([("http.followRedirects", "false")])
        return clone.git("fetch", "--quiet", *options, "--", url, refs, env=env, check=False)


def _is_public(url: str) -> bool:
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        return parts.scheme == "https" and not addresses.names_forbidden(
            host, addresses.resolve(host)
        )
    except ValueError:
        return False
