"""Compares two versions of a rubric, and merges two people's edits of one."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

from reviews.formats.rubric.keys import free_key
from reviews.values import Line, RubricText

_FIELD_LABELS = {
    "threshold": "passes at",
    "kind": "checked by",
    "enabled": "on",
    "only_notes": "only notes",
}


@dataclass(frozen=True)
class Difference:
    action: str
    subject: str
    # The label, the old value and the new value of each setting that changed.
    details: tuple[tuple[str, str, str], ...] = ()


def differences(old: RubricText, new: RubricText) -> Iterator[Difference]:
    before, after = ({line.key: line for line in side.lines} for side in (old, new))
    for key, line in after.items():
        if key not in before:
            yield Difference("added", line.text)
        elif details := tuple(_changed_fields(before[key], line)):
            yield Difference("changed", line.text, details)
    yield from (
        Difference("removed", line.text) for key, line in before.items() if key not in after
    )
    if _order_of_shared_lines(old, new) != _order_of_shared_lines(new, old):
        yield Difference("changed", "The order of the lines")
    for name, was, now in (
        ("instructions", old.instructions, new.instructions),
        ("model", old.judge_model, new.judge_model),
    ):
        if was != now:
            yield Difference("changed", "The judge", ((name, _as_text(was), _as_text(now)),))


def _changed_fields(old: Line, new: Line) -> Iterator[tuple[str, str, str]]:
    for name in (field.name for field in fields(Line) if field.name != "default"):
        if (was := getattr(old, name)) != (now := getattr(new, name)):
            yield _FIELD_LABELS.get(name, name), _as_text(was), _as_text(now)


def _as_text(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case dict():
            value = ", ".join(f"{name}: {each}" for name, each in value.items())
        case tuple():
            value = ", ".join(value)
    return str(value) or "(none)"


def _order_of_shared_lines(rubric: RubricText, other: RubricText) -> list[str]:
    shared = {line.key for line in other.lines}
    return [line.key for line in rubric.lines if line.key in shared]


def combine(base: RubricText, mine: RubricText, theirs: RubricText) -> tuple[RubricText, list[str]]:
    """Merge two edits of `base`. Return the merged rubric and the names of what conflicts.

    Where both sides changed the same line or the instructions, both texts are kept.
    """
    was, my, their = ({line.key: line for line in side.lines} for side in (base, mine, theirs))
    i_have_reordered = _order_of_shared_lines(mine, base) != _order_of_shared_lines(base, mine)
    lines: list[Line] = []
    conflicts = []
    for key in {**my, **their} if i_have_reordered else {**their, **my}:
        edited = [side.get(key) for side in (my, their) if side.get(key) != was.get(key)]
        if len(edited) == 2 and edited[0] != edited[1]:
            first, *second = filter(None, edited)
            taken = [*my, *their, *(line.key for line in lines)]
            if key not in was and first.text != second[0].text:
                # Each added a line, and the two got the same key by chance. Theirs is already
                # in use, so it keeps the key.
                lines += [second[0], replace(first, key=free_key(key, taken))]
                continue
            lines += [first, *(replace(line, key=free_key(key, taken)) for line in second)]
            conflicts.append(f"“{first.text}”")
        elif line := (edited[0] if edited else was[key]):
            lines.append(line)

    instructions = _edited_values(base.instructions, mine.instructions, theirs.instructions)
    models = _edited_values(base.judge_model, mine.judge_model, theirs.judge_model)
    if len(instructions) > 1:
        conflicts.append("the judge's instructions")
    if len(models) > 1:
        conflicts.append(f"the judge's model (theirs: {_as_text(theirs.judge_model)})")
    return RubricText(tuple(lines), "\n\n".join(instructions).strip(), models[0]), conflicts


def _edited_values(base: str, *sides: str) -> list[str]:
    """Return the distinct values that differ from `base`, or only `base` if none does."""
    return list(dict.fromkeys(side for side in sides if side != base)) or [base]
