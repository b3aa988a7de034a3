"""The work in one checkout, as a feature of a project."""

import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reviews.errors import Problem
from reviews.git.working_tree import WorkingTree
from reviews.terminal.server import Json, RemoteFeature, Server
from reviews.text import listed
from reviews.values import fingerprint


class NothingToReview(Problem):
    pass


@dataclass(frozen=True)
class Work:
    server: Server
    project: Json
    tree: WorkingTree

    @cached_property
    def ident(self) -> str:
        """The feature's id. On the target itself, each commit starts a new piece of work."""
        branch = self.tree.branch
        if branch in ("", self.project["branch"]):
            # Other checkouts, such as a colleague's, can be at the same commit.
            checkout = fingerprint(socket.gethostname(), str(self.tree.top))
            return f"work-on-{self.tree.head[:7]}-{checkout[:4]}"
        with suppress(Problem):  # The server may have no such feature yet.
            # A feature that has a pull request takes its rounds only from there.
            if self.server.feature(self.project["name"], branch).get()["pull"]:
                return f"{branch}-local"
        return branch

    def feature(self) -> RemoteFeature:
        return self.server.feature(self.project["name"], self.ident)

    def submit(
        self, base: str = "", notes: str = "", description: str = ""
    ) -> tuple[RemoteFeature, str]:
        """Hand in the working tree as it is. Return its feature, and the commit that stands for it.

        The same files make no new round, unless there are new notes.
        """
        name, known = self.project["name"], self._on_the_server()
        start = self._start_for(base) if base else ""
        packed = self.tree.snapshot(known)
        if packed.commit == start or (
            not base and packed.commit == self.tree.head and self._is_on_target(known)
        ):
            raise NothingToReview(
                f"Nothing in {self.tree.top} differs from {base or self.project['branch']}."
            )
        fields = {
            "feature_id": self.ident,
            "base": start,
            "notes": notes,
            "description": description,
        }
        source = f"the working tree of {self.tree.branch or self.tree.head[:10]}"
        job = self.server.finished(name, self.server.upload(name, packed, name=source, **fields))
        return RemoteFeature(self.server, name, job["feature_key"]), packed.commit

    def submit_commit(self, name: str, commit: str, ident: str, description: str) -> Json:
        """Hand in a commit that was never pushed, and return the job that takes it in."""
        packed = self.tree.pack(commit, self._on_the_server())
        fields = {"name": name, "feature_id": ident or name, "description": description}
        return self.server.upload(self.project["name"], packed, **fields)

    def _on_the_server(self) -> list[str]:
        """Return a commit of the target that both sides have, so that its objects are not sent."""
        target = self.project["branch"]
        for name in (self.project["tip"], f"{target}@{{upstream}}", f"origin/{target}", target):
            if commit := self.tree.commit_named(name):
                return [commit]
        return []

    def _is_on_target(self, known: list[str]) -> bool:
        return any(self.tree.merge_base(self.tree.head, tip) == self.tree.head for tip in known)

    def _start_for(self, base: str) -> str:
        if not (commit := self.tree.commit_named(base)):
            raise Problem(f"{self.tree.top} has no branch or commit “{base}”.")
        if not (start := self.tree.merge_base(commit, self.tree.head)):
            raise Problem(f"{base} shares no history with HEAD.")
        return start


def project_of(tree: WorkingTree, folder: Path, projects: Iterable[Json]) -> Json | None:
    """Return the project for a folder of a checkout, going by its path and by its remotes."""
    places = {str(tree.repository), str(tree.top), *map(_place, tree.remote_urls)}
    ours = [each for each in projects if _place(each["repository"]) in places]
    inside = [each for each in ours if folder.resolve().is_relative_to(tree.top / each["folder"])]
    if len(ours) > 1 and not inside:
        names = listed([each["name"] for each in ours])
        raise Problem(f"This checkout has the projects {names}. Go into one's folder, or name it.")
    # A project that is this very checkout comes before one that is its remote.
    return max(
        inside or ours,
        key=lambda each: (each["folder"], each["repository"].startswith("/")),
        default=None,
    )


def _place(url: str) -> str:
    """Return a repository's host and path, which are the same for its HTTPS and its SSH URL."""
    if url.startswith("/"):
        return url.rstrip("/")
    bare = re.sub(r"^(\w+://)?([^/@]*@)?", "", url).rstrip("/").removesuffix(".git")
    return re.sub(r":(\d+/)?", "/", bare, count=1).lower()
