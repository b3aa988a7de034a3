"""The mark that says a feature is done: reading it, and wording it as the rest of its file does."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reviews.formats import plan_keys
from reviews.formats.plan_keys import normalized

# Each word for work that has not begun, with its opposite.
_OPPOSITES = {
    "todo": "done", "false": "true", "no": "yes", "failing": "passing", "fail": "pass",
    "failed": "passed", "incomplete": "complete", "pending": "completed", "0": "1",
}  # fmt: skip
_DONE = {*_OPPOSITES.values(), "verified", "implemented", "finished", "merged", "shipped", "closed"}
_DONE |= {"resolved", "✅", "完成", "已完成"}
_NOT_BEGUN = {*_OPPOSITES, "notstarted", "planned", "open", "backlog", "new", "未开始"}
_KNOWN = _DONE | _NOT_BEGUN | {"inprogress", "blocked", "none", ""}


def mark_names(entry: Mapping[str, Any]) -> list[str]:
    """Return the names of the entry's fields that say whether it is done, the best first."""
    names = [name for name, value in entry.items() if _is_mark(normalized(name), value)]
    return sorted(names, key=lambda name: plan_keys.MARKS.index(normalized(name)))


def _is_mark(key: str, value: object) -> bool:
    # A field such as "completed" may hold a date instead.
    is_always_one = key == "passes" or key in plan_keys.STATUSES
    return is_always_one or (key in plan_keys.MARKS and is_mark_value(value))


def is_mark_value(value: object) -> bool:
    return not isinstance(value, list | dict) and _word(value) in _KNOWN


def deciding_mark(entry: Mapping[str, Any]) -> str | None:
    """Return the name of the mark that counts: the best one that is filled in, or else the best."""
    names = mark_names(entry)
    filled = [name for name in names if entry[name] not in (None, "", [])]
    return next(iter(filled or names), None)


def is_done(entry: Mapping[str, Any]) -> bool:
    name = deciding_mark(entry)
    if name is None or (normalized(name) in plan_keys.STATUSES and _word(entry[name]) == "1"):
        return False  # A status that is a number could stand for any stage.
    return _word(entry[name]) in _DONE


def new_mark(
    entry: Mapping[str, Any], done: bool, entries: Sequence[Mapping[str, Any]], header: object
) -> tuple[str, object]:
    """Return the name and value with which to mark an entry, in the style of its plan.

    `entries` are all of the plan's entries, and `header` is the rest of its file.
    """
    model = next((each for each in (entry, *entries) if mark_names(each)), {"passes": False})
    name = mark_names(model)[0]
    old, is_status = model[name], normalized(name) in plan_keys.STATUSES
    if isinstance(old, bool) or not (is_status or (old and isinstance(old, str))):
        return name, int(done) if type(old) is int else done
    used = Counter(each[name] for each in entries if isinstance(each.get(name), str))
    words = [*(word for word, _ in used.most_common()), *(_statuses(header) if is_status else ())]
    wanted = (_DONE if done else _NOT_BEGUN) - ({"0", "1"} if is_status else set())
    fitting = (word for word in words if _word(word) in wanted)
    return name, next(fitting, None) or _opposite(old if isinstance(old, str) else "", done)


def _statuses(value: object) -> Iterator[str]:
    """Yield the statuses that a file lists as allowed, as under "valid_status" or in a legend."""
    for name, inner in value.items() if isinstance(value, dict) else ():
        if "stat" in name.lower() and name != "stats" and isinstance(inner, list | dict):
            yield from (word for word in inner if isinstance(word, str))
        else:
            yield from _statuses(inner)


def _opposite(old: str, done: bool) -> str:
    """Return a word for the new state that goes with the old word, and has its case."""
    if done:
        word = "done" if _word(old) == "pending" else _OPPOSITES.get(_word(old), "done")
    else:
        word = next((todo for todo, its in _OPPOSITES.items() if its == _word(old)), "todo")
    if old.isupper():
        return word.upper()
    return word.capitalize() if old[:1].isupper() else word


def _word(value: object) -> str:
    """Return a mark's value for comparing, without the symbol in a text such as "✅ Done"."""
    text = normalized(str(value)).removesuffix(".0")
    return text.strip("✅✔✓☑\ufe0f") or text
