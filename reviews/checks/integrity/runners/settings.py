"""The types that describe which tests a configuration runs, whatever the runner."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from reviews.checks.integrity.syntax import Excerpt, quoted


@dataclass(frozen=True)
class ConfigFile:
    path: str
    text: str

    def excerpt(self, evidence: str, start: int = 0) -> Excerpt:
        """Return an excerpt for this text, found by searching since parsers give no positions."""
        position = max(self.text.find(evidence.strip().partition("\n")[0], start), start)
        return Excerpt(self.path, self.text.count("\n", 0, position) + 1, quoted(evidence))

    def without(self, comments: str) -> "ConfigFile":
        """Return the file without what the pattern matches, keeping the line numbers."""
        blanked = re.sub(comments, lambda match: "\n" * match[0].count("\n"), self.text)
        return ConfigFile(self.path, blanked)

    def within(self, part: re.Match[str]) -> "ConfigFile":
        """Return only the matched part of the file, keeping the line numbers."""
        return ConfigFile(self.path, "\n" * self.text.count("\n", 0, part.start()) + part[0])

    def switches(self, pattern: str) -> Iterator["Switch"]:
        """Yield a switch for each match of the pattern."""
        for match in re.finditer(pattern, self.text):
            yield Switch(re.sub(r"[\s\"']", "", match[0]), self.excerpt(match[0], match.start()))


@dataclass(frozen=True)
class Switch:
    """A setting whose mere presence holds tests back or lets them fail."""

    key: str
    excerpt: Excerpt


@dataclass(frozen=True)
class Exclusion:
    """A pattern for files that the runner leaves out."""

    pattern: str
    excerpt: Excerpt


@dataclass(frozen=True)
class Selection:
    """Patterns for the only files that the runner looks at."""

    option: str
    patterns: tuple[str, ...]
    suffixes: tuple[str, ...]
    excerpt: Excerpt


@dataclass(frozen=True)
class Listing:
    """An entry for a file or project whose tests run only while it is listed."""

    name: str
    excerpt: Excerpt
    # Matches the path of what is listed. Once that is deleted, the entry may be removed too.
    pattern: str


@dataclass(frozen=True)
class EventOrPlatform:
    """An event or a platform on which a workflow runs the tests."""

    name: str
    excerpt: Excerpt
    is_event: bool = False


@dataclass(frozen=True)
class Version:
    """A version of a language in a workflow's matrix."""

    language: str
    number: str
    excerpt: Excerpt


@dataclass(frozen=True)
class Run:
    """A command that runs tests."""

    runner: str
    excerpt: Excerpt
    # The name of the package script that the command belongs to, if any.
    script: str = ""
    targets: tuple[str, ...] = ()
    # Flags and conditions that hold tests back or forgive their failure.
    limits: frozenset[str] = frozenset()
    # The scripts that it calls in turn.
    callees: tuple[Excerpt, ...] = ()
    # The folder that it runs in, if that is not the repository's root.
    folder: str = ""


@dataclass(frozen=True)
class Script:
    """A named package script, whether or not it runs tests."""

    name: str
    excerpt: Excerpt


@dataclass(frozen=True)
class Task:
    """A task of a build script, with the tasks that it runs first or calls."""

    name: str
    needs: tuple[str, ...]
    excerpt: Excerpt
    runs_tests: bool = False


Setting = Switch | Exclusion | Selection | Listing | EventOrPlatform | Version | Run | Script | Task
Reader = Callable[[ConfigFile], Iterable[Setting]]
Readers = tuple[tuple[str, Reader], ...]
