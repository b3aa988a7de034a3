"""What configuration says about which tests run, in terms that no runner owns."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from reviews.checks.integrity.syntax import Spot, quoted


@dataclass(frozen=True)
class Document:
    path: str
    text: str

    def spot(self, evidence: str, start: int = 0) -> Spot:
        """Parsers of configuration give no positions, so the evidence is looked up."""
        position = max(self.text.find(evidence.strip().partition("\n")[0], start), start)
        return Spot(self.path, self.text.count("\n", 0, position) + 1, quoted(evidence))

    def without(self, comments: str) -> "Document":
        blanked = re.sub(comments, lambda match: "\n" * match[0].count("\n"), self.text)
        return Document(self.path, blanked)

    def within(self, part: re.Match[str]) -> "Document":
        """Only that part, on the lines where it stands."""
        return Document(self.path, "\n" * self.text.count("\n", 0, part.start()) + part[0])

    def switches(self, pattern: str) -> Iterator["Switch"]:
        for match in re.finditer(pattern, self.text):
            yield Switch(re.sub(r"[\s\"']", "", match[0]), self.spot(match[0], match.start()))


@dataclass(frozen=True)
class Switch:
    """Holds tests back, or lets them fail, by being there."""

    key: str
    spot: Spot


@dataclass(frozen=True)
class Exclusion:
    """Keeps the runner away from the files that it matches."""

    pattern: str
    spot: Spot


@dataclass(frozen=True)
class Selection:
    """Confines the runner to the files that it matches."""

    option: str
    patterns: tuple[str, ...]
    suffixes: tuple[str, ...]
    spot: Spot


@dataclass(frozen=True)
class Listing:
    """Names a file or project whose tests run only while it is listed."""

    name: str
    spot: Spot
    # Matches the path of what is listed, which is rightly unlisted once it is gone.
    pattern: str


@dataclass(frozen=True)
class Occasion:
    """An event or a platform on which a workflow runs the tests."""

    name: str
    spot: Spot


@dataclass(frozen=True)
class Run:
    """A command that runs tests."""

    runner: str
    spot: Spot
    # The script that it belongs to, where that is how people ask for it.
    script: str = ""
    targets: tuple[str, ...] = ()
    # Flags and conditions that hold tests back or forgive their failure.
    limits: frozenset[str] = frozenset()
    # The scripts that it calls in turn.
    callees: tuple[Spot, ...] = ()


@dataclass(frozen=True)
class Script:
    """That a named script exists, whether or not it runs tests."""

    name: str
    spot: Spot


Setting = Switch | Exclusion | Selection | Listing | Occasion | Run | Script
DiffView = Callable[[Document], Iterable[Setting]]
Readers = tuple[tuple[str, DiffView], ...]
