"""Real git repositories, made in a line or two."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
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
        if not (path / ".git").exists():
            _write_folder(path / ".git", _new_git_folder())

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
        try:
            self.git("switch", "--quiet", "--create", name)
        except AssertionError:
            self.git("switch", "--quiet", name)
        commit = self.commit(files, message)
        self.git("switch", "--quiet", "main")
        return commit

    def tip(self, rev="main"):
        return self.git("rev-parse", rev)

    def show(self, path, rev="main"):
        return self.git("show", f"{rev}:{path}")

    def clone(self):
        """A harness clone that sees all of this repository's objects."""
        if not (path := self.path.with_name(f"{self.path.name}.git")).exists():
            _write_folder(path, _new_clone())
        clone = Clone.create(path)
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


@cache
def _new_git_folder():
    """Return what `git init` makes. Writing that again is quicker than starting git."""
    with TemporaryDirectory() as folder:
        command = ["git", "init", "--quiet", "--template=", "--initial-branch=main", folder]
        subprocess.run(command, env=os.environ | GIT_ENV, check=True)
        return _read_folder(Path(folder, ".git")) | {"hooks": None, "info": None}


@cache
def _new_clone():
    with TemporaryDirectory() as folder:
        return _read_folder(Clone.create(Path(folder)).path)


def _read_folder(folder):
    """Return each path's content, or None for a folder. A folder comes before what it holds."""
    paths = sorted(folder.rglob("*"))
    return {p.relative_to(folder): None if p.is_dir() else p.read_bytes() for p in paths}


def _write_folder(folder, contents):
    folder.mkdir(parents=True)
    for name, content in contents.items():
        if content is None:
            (folder / name).mkdir()
        else:
            (folder / name).write_bytes(content)
