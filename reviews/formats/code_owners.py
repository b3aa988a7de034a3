"""Reads a CODEOWNERS file, as GitHub, GitLab or Gitea would."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from pathspec import GitIgnoreSpec

from reviews.errors import Problem

# The first of these that the target has is the one that counts.
PATHS = (
    ".github/CODEOWNERS",
    "CODEOWNERS",
    "docs/CODEOWNERS",
    ".gitlab/CODEOWNERS",
    ".gitea/CODEOWNERS",
)
_WORD = re.compile(r"(?:\\.|[^\s\\])+")
# GitLab's heading, such as "^[Docs][2] @writers". The ^ makes the section optional.
_SECTION = re.compile(r"(\^?)\[([^]]+)](?:\[\d+])?(\s.*)?")

Owners = tuple[str, ...]


class Host(Enum):
    """Whose syntax a file has. GitLab's, which includes most of GitHub's, serves for all others."""

    GITHUB = auto()
    GITEA = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Rule:
    matches: Callable[[str], object]
    # In lower case. A rule with none leaves its files without an owner.
    owners: Owners


@dataclass(frozen=True)
class CodeOwners:
    # In each section, the last rule that matches a file names its owners.
    sections: tuple[tuple[Rule, ...], ...]

    @classmethod
    def parse(cls, text: str, host: Host = Host.OTHER) -> "CodeOwners":
        """Read the file. A line that cannot be read is a Problem, since its files lose an owner."""
        if "\0" in text:
            raise Problem("CODEOWNERS is not saved as UTF-8.")
        lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
        lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
        if host is Host.GITEA:  # There, every rule that matches counts.
            return cls(tuple((_rule(*each, _as_regex, ()),) for each in lines))
        if host is Host.GITHUB:  # It has no sections, so "[slug] @ann" names a folder.
            return cls((tuple(_rule(*each, _as_glob, ()) for each in lines),))
        return cls(tuple(map(tuple, _sections(lines))))

    def owners_of(self, paths: Iterable[str] | None) -> dict[Owners, list[str]]:
        """Return each set of owners of whom one must approve, with the paths that they own.

        If the paths are not known, all owners are needed.
        """
        if paths is None:
            return {rule.owners: [] for rules in self.sections for rule in rules if rule.owners}
        owned: dict[Owners, list[str]] = {}
        for path in paths:
            one_line = path.replace("\n", " ")  # No wildcard would match a line break.
            for rules in self.sections:
                rule = next((rule for rule in reversed(rules) if rule.matches(one_line)), None)
                if rule and rule.owners:
                    owned.setdefault(rule.owners, []).append(path)
        return owned


def _sections(lines: list[tuple[int, str]]) -> Iterable[list[Rule]]:
    rules: list[Rule] = []
    sections, default = {"": rules}, Owners()
    for number, line in lines:
        if heading := _SECTION.fullmatch(line):
            is_optional, name, owners = heading.groups("")
            rules = [] if is_optional else sections.setdefault(name.lower(), [])
            default = tuple(_owners(owners.split()))
        else:
            rules.append(_rule(number, line, _as_glob, default))
    return sections.values()


def _rule(
    number: int, line: str, compiled: Callable[[str], Callable[[str], object]], default: Owners
) -> Rule:
    try:
        pattern, *words = _WORD.findall(line)
        # GitLab reads a leading ! as leaving the files out of the section.
        inherited = () if pattern.startswith("!") else default
        return Rule(compiled(pattern), tuple(_owners(words)) or inherited)
    except (ValueError, re.error):
        raise Problem(f"Line {number} of CODEOWNERS has a pattern that cannot be read.") from None


def _owners(words: Iterable[str]) -> Iterator[str]:
    for word in words:
        if word.startswith("#"):
            return
        yield word.lower().rstrip(",")


def _as_glob(pattern: str) -> Callable[[str], object]:
    """Patterns work as in .gitignore, except that brackets are plain and dir/* is not recursive."""
    plain = re.sub(r"(?<!\\)\[", r"\\[", pattern.removeprefix("!"))
    matches = GitIgnoreSpec.from_lines([plain]).match_file
    if not pattern.endswith("/*") or pattern.endswith("**/*"):
        return matches
    is_in_a_match = GitIgnoreSpec.from_lines([f"{plain}/**"]).match_file
    return lambda path: matches(path) and not is_in_a_match(path)


def _as_regex(pattern: str) -> Callable[[str], object]:
    """Gitea removes one level of backslashes, and reads a leading ! as "all other files"."""
    regex = re.compile(re.sub(r"\\(.)", r"\1", pattern.removeprefix("!").removeprefix("/")))
    return lambda path: bool(regex.fullmatch(path)) != pattern.startswith("!")
