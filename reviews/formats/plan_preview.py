"""What each part of a plan's file became, and what was left out and why."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reviews import limits
from reviews.formats import plan_fields, plan_keys
from reviews.formats.json_spans import Path
from reviews.formats.plan import Plan, PlanEntry
from reviews.formats.plan_fields import Role
from reviews.text import listed, plural

_PASSED_ON = "Given to the generator and the judge"
_BECAME = {
    Role.ID: "The id",
    Role.TITLE: "The title",
    Role.DESCRIPTION: "The description",
    Role.STEPS: "Steps",
    Role.FILES: "The files that it may touch",
    Role.DEPENDENCIES: "Dependencies",
    Role.OWNER: "The owner",
    Role.MARK: "The done mark",
    Role.DETAILS: f"{_PASSED_ON} as part of the feature",
    Role.COMMAND: f"{_PASSED_ON} as text. harnessweb does not run it",
    Role.LABEL: f"{_PASSED_ON} as background",
    Role.NOTES: f"{_PASSED_ON} as background. An agent may update it",
}
_WHY_LEFT_OUT = {
    Role.OTHER_MARK: "Another field is the done mark, and a merge changes only that one",
    Role.RECORD: "It records earlier work, and does not say what to build",
    Role.EMPTY: "It is empty",
}
_EXAMPLE_CHARS = 80


@dataclass(frozen=True)
class Part:
    """A field beside the list, or a field of the features."""

    name: str
    # How many features have it. Zero for a field beside the list.
    features: int
    example: str
    # What it became, or why it was left out.
    outcome: str

    @property
    def place(self) -> str:
        return f"in {plural(self.features, 'feature')}" if self.features else "beside the list"


@dataclass(frozen=True)
class Preview:
    summary: str
    used: tuple[Part, ...]
    left_out: tuple[Part, ...]


def preview(plan: Plan) -> Preview:
    holders: dict[tuple[str, Role], list[PlanEntry]] = defaultdict(list)
    for entry in plan.entries:
        for name, role in entry.roles.items():
            holders[name, role].append(entry)
    used, left_out = [], []
    in_use = {name for name, role in holders if role is not Role.EMPTY}
    for (name, role), entries in holders.items():
        example = _short(entries[0].span.value[name])
        if role in _BECAME:
            outcome = _BECAME[role] + _remark(plan, name, role, entries)
            used.append(Part(_short(name), len(entries), example, outcome))
        elif role is not Role.EMPTY or name not in in_use:
            left_out.append(Part(_short(name), len(entries), example, _WHY_LEFT_OUT[role]))
    left_out += _beside_the_lists(plan.header, plan.lists, ())
    most = limits.PLAN_PARTS_SHOWN
    summary = _summary(plan)
    if len(used) > most or len(left_out) > most:
        summary += f" It has too many fields to show: each list below stops at {most}."
    return Preview(summary, tuple(used[:most]), tuple(left_out[:most]))


def _summary(plan: Plan) -> str:
    entries = plan.entries
    keys = (".".join(key for key in path if isinstance(key, str)) for path in plan.lists)
    places = [f"“{_short(key)}”" for key in dict.fromkeys(keys) if key]
    under = f" under {listed(places, 3)}" if places else ""
    steps = plural(sum(len(entry.text.steps) for entry in entries), "step")
    summary = (
        f"{plan.path} has {plural(len(entries), 'feature')}{under}, with {steps}. "
        f"Marked as done: {sum(entry.done for entry in entries):,}."
    )
    lacking = {
        "Without steps": sum(not entry.text.steps for entry in entries),
        "Without an id, and so numbered": sum(not entry.text.id for entry in entries),
        "Without a done mark, which a merge adds": sum(
            Role.MARK not in entry.roles.values() for entry in entries
        ),
    }
    return summary + "".join(f" {what}: {count:,}." for what, count in lacking.items() if count)


def _remark(plan: Plan, name: str, role: Role, entries: Sequence[PlanEntry]) -> str:
    """Return how a mark's values were read, or which dependencies lead nowhere."""
    if role is Role.MARK:
        remark = ""
        for label, done in (("Done", True), ("Not done", False)):
            values = Counter(_short(e.span.value[name]) for e in entries if e.done == done)
            counts = [f"{value or 'empty'} ({count:,})" for value, count in values.most_common()]
            remark += f". {label}: {listed(counts)}" if counts else ""
        return remark
    if role is Role.DEPENDENCIES:
        needed = {ident for entry in entries for ident in entry.dependencies}
        if unknown := sorted(needed - set(plan.ids())):
            return f". Not in this file: {listed(list(map(_short, unknown)))}"
    return ""


def _beside_the_lists(
    fields: Mapping[str, Any], lists: Collection[Path], at: Path
) -> Iterator[Part]:
    """Yield a part for each field of the object at `at`, looking inside those that wrap a list."""
    wrappers = {path[len(at)] for path in lists if path and path[: len(at)] == at}
    for name, value in fields.items():
        path = (*at, name)
        if name in wrappers and isinstance(value, dict):
            yield from _beside_the_lists(value, lists, path)
            continue
        why = _why_not_read(name, value)
        if name in wrappers or any(isinstance(key, int) for key in wrappers):
            why = "Only the features in these groups are read, and not the groups' own text"
        yield Part(_short(".".join(map(str, path))), 0, _short(value), why)


def _why_not_read(name: str, value: Any) -> str:
    if plan_keys.is_command(name):
        return "A command from a file is never run. To run it, add it to the rubric"
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return f"It is another list, of {plural(len(value), 'item')}. Only one list is read"
    if plan_keys.is_record(name):
        return _WHY_LEFT_OUT[Role.RECORD]
    return "It is not part of any feature"


def _short(value: object) -> str:
    text = " ".join(plan_fields.text_of(value).split())
    return text if len(text) <= _EXAMPLE_CHARS else f"{text[:_EXAMPLE_CHARS]}…"
