"""Real git repositories, made in a line or two."""

import os
import re
import subprocess
from pathlib import Path
from textwrap import dedent

from reviews.git.change import Change
from reviews.git.clone import Clone

GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Author",
    "GIT_AUTHOR_EMAIL": "author@example.com",
    "GIT_COMMITTER_NAME": "Author",
    "GIT_COMMITTER_EMAIL": "author@example.com",
}


class Repo:
    """A user's checkout, on the branch main."""

    def __init__(self, path: Path):
        self.path = path
        self.clones = []
        path.mkdir(parents=True, exist_ok=True)
        if not (path / ".git").exists():
            self.git("init", "--quiet", "--template=", "--initial-branch=main")
            for folder in ("hooks", "info"):
                (path / ".git" / folder).mkdir()

    def git(self, *args):
        done = subprocess.run(
            ["git", *args], cwd=self.path, env=os.environ | GIT_ENV, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--all")
        # Each setting saves a process: one that looks for things to pack, one to ask for the id.
        settings = ("-c", "maintenance.auto=false", "-c", "core.abbrev=no")
        said = self.git(*settings, "commit", "--allow-empty", "--message", message)
        return re.search(r" ([0-9a-f]{40,})\] ", said)[1]

    def branch(self, name, files, message="Change"):
        """Commit on a branch, starting it from main if it is new, and come back."""
        self.git("switch", "--quiet", *([] if self.git("branch", "--list", name) else ["-c"]), name)
        commit = self.commit(files, message)
        self.git("switch", "--quiet", "main")
        return commit

    def tip(self, rev="main"):
        return self.git("rev-parse", rev)

    def show(self, path, rev="main"):
        return self.git("show", f"{rev}:{path}")

    def clone(self):
        """A harness clone that sees all of this repository's objects."""
        clone = Clone.create(self.path.with_name(f"{self.path.name}.git"))
        (clone.path / "objects/info/alternates").write_text(f"{self.path}/.git/objects\n")
        self.clones.append(clone)
        return clone

    def change(self, before, after):
        """Commit `before`, then `after` on top of it."""
        base = self.commit(before)
        return Change(self.clone(), base, self.commit(after))

    def close(self):
        for clone in self.clones:
            clone.close()
