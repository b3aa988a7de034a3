"""What each field of a plan's entry is for, and its value as text."""

import json
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from reviews.formats import plan_keys, plan_marks
from reviews.formats.plan_keys import normalized
from reviews.text import storable


class Role(Enum):
    ID = auto()
    TITLE = auto()
    DESCRIPTION = auto()
    STEPS = auto()
    FILES = auto()
    DEPENDENCIES = auto()
    OWNER = auto()
    MARK = auto()
    # A mark beside the one that counts.
    OTHER_MARK = auto()
    # Any other text about what to build.
    DETAILS = auto()
    COMMAND = auto()
    LABEL = auto()
    NOTES = auto()
    RECORD = auto()
    EMPTY = auto()


# The roles that only one field of an entry can have, with the names for each.
_SINGLE = {
    Role.ID: ("id",),
    Role.TITLE: plan_keys.TITLES,
    Role.DESCRIPTION: ("description",),
    Role.FILES: ("files",),
    Role.DEPENDENCIES: plan_keys.DEPENDENCIES,
    Role.OWNER: ("owner",),
}


def roles_of(entry: Mapping[str, Any]) -> dict[str, Role]:
    """Return the role of each of an entry's fields, by its name as written."""
    filled = {normalized(name): name for name, value in entry.items() if text_of(value)}
    roles = dict.fromkeys(plan_marks.mark_names(entry), Role.OTHER_MARK)
    if mark := plan_marks.deciding_mark(entry):
        roles[mark] = Role.MARK
    names = dict(_SINGLE)
    if not filled.keys() & {"description", *plan_keys.TITLES}:
        names[Role.DESCRIPTION] = plan_keys.OTHER_DESCRIPTIONS
    for role, keys in names.items():
        if name := next((filled[key] for key in keys if key in filled), None):
            roles[name] = role
    return {name: roles.get(name) or _other_role(name, value) for name, value in entry.items()}


def _other_role(name: str, value: object) -> Role:
    if not text_of(value):
        return Role.EMPTY
    if normalized(name) in plan_keys.STEPS and not isinstance(value, bool):
        return Role.STEPS
    if plan_keys.is_notes(name):
        return Role.NOTES
    if plan_keys.is_record(name):
        return Role.RECORD
    is_slug = normalized(name) in plan_keys.TITLES and " " not in text_of(value)
    if is_slug or plan_keys.is_label(name):
        return Role.LABEL
    return Role.COMMAND if plan_keys.is_command(name) else Role.DETAILS


def is_progress(name: str, value: object) -> bool:
    """Return whether an agent is expected to update this field as it works."""
    is_mark = normalized(name) in plan_keys.MARKS and plan_marks.is_mark_value(value)
    return is_mark or plan_keys.is_notes(name) or plan_keys.is_record(name)


def without_progress(value: object) -> object:
    """Return a value without the fields, at any depth, that an agent is expected to update."""
    if isinstance(value, dict):
        return {k: without_progress(v) for k, v in value.items() if not is_progress(k, v)}
    return list(map(without_progress, value)) if isinstance(value, list) else value


def asked_for(name: str, value: object) -> object:
    """Return a field's value without the marks and notes that steps or subtasks have of their own.

    Any other object stays whole, since it may be an example such as {"completed": true}.
    """
    has_parts = isinstance(value, list) or normalized(name) in plan_keys.STEPS
    return without_progress(value) if has_parts else value


def text_of(value: object) -> str:
    """Return a value as text. One that holds nothing gives an empty string."""
    if value is None or value in ([], {}):
        return ""
    if isinstance(value, float) and value.is_integer():  # Spreadsheets export the id 2 as 2.0.
        value = int(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return storable(text).replace("\N{NO-BREAK SPACE}", " ").strip()


def texts_of(value: object) -> tuple[str, ...]:
    """Return a text for each item of a list, or the one text of any other value."""
    return tuple(filter(None, map(_item, value if isinstance(value, list) else [value])))


def _item(value: object) -> str:
    if not isinstance(value, dict):
        return text_of(value)
    texts = {text_of(name): text for name, inner in value.items() if (text := text_of(inner))}
    if len(texts) == 1 and texts.keys() <= {"description", "text", "step", "criterion", "title"}:
        return "".join(texts.values())
    return "; ".join(f"{name}: {text}" for name, text in texts.items())


def labelled(name: str, value: object) -> str:
    """Return a field as a line of text, or as a list below its name."""
    texts = texts_of(value)
    if len(texts) > 1:
        return "\n- ".join([f"{text_of(name)}:", *texts])
    return f"{text_of(name)}: {texts[0]}" if texts else ""
