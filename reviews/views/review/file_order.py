"""The order in which a round's files are read, and what is said of each.

The riskiest come first, and a source file and its tests stand together.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache

from reviews.checks import protected
from reviews.checks.scope import is_in_any_scope
from reviews.diffs.files import ShownFile
from reviews.evaluator.checkers import checker_of
from reviews.formats import paths
from reviews.formats.tested_files import sources_of
from reviews.values import Line

_DEEPEST = 20
_matcher = lru_cache(maxsize=64)(paths.matcher)


class Tier(Enum):
    FIRST = "Look here first"
    REST = "Changes"
    GENERATED = "Generated"


@dataclass(frozen=True)
class Item:
    file: ShownFile
    badges: tuple[str, ...]
    # Open findings and flags.
    notes: int
    is_viewed: bool

    @property
    def tier(self) -> Tier:
        weakens = self.file.is_test and self.file.removed
        if self.notes or weakens or {"protected", "unexpected", "bidi"} & set(self.badges):
            return Tier.FIRST
        return Tier.GENERATED if self.file.is_generated else Tier.REST

    @property
    def risk(self) -> tuple[int, bool, bool, bool, int]:
        file = self.file
        is_new_test = file.is_test and not file.removed
        flagged = ("protected" in self.badges, "unexpected" in self.badges)
        return self.notes, *flagged, not is_new_test, file.added + file.removed

    @property
    def is_folded(self) -> bool:
        return self.is_viewed or (self.file.is_generated and not self.notes)


@dataclass(frozen=True)
class Group:
    """A source file and its tests, or a file on its own. It is as risky as its riskiest file."""

    items: list[Item]

    @property
    def tier(self) -> Tier:
        return self.items[0].tier

    @property
    def risk(self) -> tuple[int, bool, bool, bool, int]:
        return max(item.risk for item in self.items)


@dataclass
class Folder:
    name: str
    children: "list[Folder | Group]" = field(default_factory=list)

    def items(self) -> Iterator[Item]:
        for child in self.children:
            yield from child.items() if isinstance(child, Folder) else child.items


def arrange(
    files: Sequence[ShownFile],
    lines: Sequence[Line],
    scope: tuple[str, ...],
    noted_paths: Iterable[str],
    viewed: set[tuple[str, str]],
    plan_path: str,
) -> list[Folder]:
    """A tree for each tier that has files."""
    notes, badges = Counter(noted_paths), _badges(lines, scope, plan_path)
    items = [
        Item(
            f, badges(f), notes[f.path], (f.key, f.digest) in viewed or (f.key, f.inputs) in viewed
        )
        for f in files
    ]
    tiers = defaultdict(list)
    for group in sorted(_groups(items), key=lambda group: group.risk, reverse=True):
        tiers[group.tier].append((group.items[0].file.path.split("/", _DEEPEST), group))
    return [Folder(tier.value, _nested(tiers[tier])) for tier in Tier if tier in tiers]


def _groups(items: Sequence[Item]) -> Iterator[Group]:
    """Put each test with its source. The source leads, unless only a test needs a first look."""
    written = [item.file for item in items if not item.file.is_generated]
    sources = sources_of(
        [file.path for file in written if file.is_test],
        [file.path for file in written if not file.is_test],
    )
    by_source = defaultdict(list)
    for item in items:
        by_source[sources.get(item.file.path, item.file.path)].append(item)
    for together in by_source.values():
        yield Group(sorted(together, key=lambda it: (it.tier is not Tier.FIRST, it.file.is_test)))


def _badges(
    lines: Sequence[Line], scope: tuple[str, ...], plan_path: str
) -> Callable[[ShownFile], tuple[str, ...]]:
    stated = [
        checker_of(ln).option_values(ln)["files"] for ln in lines if ln.check == protected.CHECK.key
    ]
    is_protected = _matcher(paths.split_globs("\n".join(stated) or protected.DEFAULT_GLOBS))
    is_named = _matcher(scope)

    def badges(file: ShownFile) -> tuple[str, ...]:
        names = {file.old_path, file.path}
        is_new_test = file.is_test and file.action == "added"
        strays = (
            scope
            and not is_new_test
            and not all(is_named(n) or is_in_any_scope(n, plan_path) for n in names)
        )
        holds = {
            "protected": any(map(is_protected, names)),
            "unexpected": strays,
            "bidi": file.turns_text,
            "test": file.is_test,
            "generated": file.is_generated,
        }
        return tuple(badge for badge, is_so in holds.items() if is_so)

    return badges


def _nested(entries: list[tuple[list[str], Group]]) -> list[Folder | Group]:
    """Build the tree of folders, riskiest first. A folder with only one folder in it is a/b."""
    by_name: dict[tuple[str, bool], list[tuple[list[str], Group]]] = defaultdict(list)
    for (name, *rest), group in entries:
        by_name[name, bool(rest)].append((rest, group))
    children: list[Folder | Group] = []
    for (name, is_folder), inside in by_name.items():
        if not is_folder:
            children.append(inside[0][1])
            continue
        folder = Folder(name, _nested(inside))
        if len(folder.children) == 1 and isinstance(only := folder.children[0], Folder):
            folder = Folder(f"{name}/{only.name}", only.children)
        children.append(folder)
    return children
