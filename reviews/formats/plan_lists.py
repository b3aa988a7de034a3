"""Finding the list of features in a plan's JSON. It may be wrapped, or split into groups."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reviews.formats import plan_keys
from reviews.formats.json_spans import Path
from reviews.formats.plan_keys import normalized
from reviews.formats.plan_marks import mark_names

_DEEPEST = 6
_TEXT_KEYS = {"description", *plan_keys.TITLES, *plan_keys.OTHER_DESCRIPTIONS}


@dataclass(frozen=True)
class _Candidate:
    path: Path
    # One of the usual names for the list, or an empty string if it has another.
    name: str
    entries: list[dict[str, Any]]


def find_lists(top: object) -> list[Path]:
    """Return the paths of the arrays, or objects keyed by id, that together hold the features.

    There are several if the features are in groups, such as phases, and none if this is no plan.
    """
    groups = defaultdict(list)
    for candidate in _candidates(top, (), plan_keys.LISTS[0] if isinstance(top, list) else ""):
        groups[candidate.name, len(candidate.path)].append(candidate)
    best = min(groups.values(), key=_rank, default=[])
    return [candidate.path for candidate in best]


def _rank(lists: list[_Candidate]) -> tuple[bool, bool, bool, int, int]:
    """Return a key that sorts the likeliest features first."""
    name, entries = lists[0].name, [entry for each in lists for entry in each.entries]
    return (
        bool(entries) and not any(map(_has_text, entries)),
        not name,
        not any(map(mark_names, entries)),
        len(lists[0].path) if entries else _DEEPEST + 1,
        plan_keys.LISTS.index(name) if name else 0,
    )


def _candidates(value: object, path: Path, name: str) -> Iterator[_Candidate]:
    if not isinstance(value, list | dict) or len(path) > _DEEPEST:
        return
    members = dict(enumerate(value)) if isinstance(value, list) else value
    entries = [member for member in members.values() if isinstance(member, dict)]
    is_list = isinstance(value, list)
    is_keyed = len(entries) == len(members) and any(map(_has_text, entries))
    is_array_item = bool(path) and isinstance(path[-1], int)
    if (is_list or is_keyed) and not is_array_item:
        marked = [entry for entry in entries if mark_names(entry) and _has_text(entry)]
        # An empty list is a plan with nothing to do, but only near the top.
        is_named = name and (entries or (not members and len(path) <= 1))
        # Under any other name, only the marks tell features from some other list of things.
        if is_named or (marked and len(marked) == len(members)):
            yield _Candidate(path, name, entries)
        if name and (marked or any("description" in map(normalized, each) for each in entries)):
            return  # These are features. The lists inside them are their steps or subtasks.
    for key, member in members.items():
        inner = normalized(str(key))
        if inner not in plan_keys.LISTS:
            # The lists in {"features": {"login": [...], "search": [...]}} are all features.
            is_entry = is_list or (isinstance(member, dict) and _has_text(member))
            inner = "" if is_entry else name
        yield from _candidates(member, (*path, key), inner)


def _has_text(entry: dict[str, Any]) -> bool:
    return any(normalized(name) in _TEXT_KEYS for name in entry)
