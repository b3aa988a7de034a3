"""A plan that is not yet in the repository, and writing it into the plan's file."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from textwrap import indent

from reviews import limits
from reviews.formats.json_spans import Span
from reviews.formats.plan import Plan, PlanEntry
from reviews.formats.plan_fields import Role


@dataclass(frozen=True)
class Planned:
    id: str
    title: str
    description: str
    steps: tuple[str, ...] = ()
    dependencies: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    owner: str = ""


@dataclass(frozen=True)
class DraftPlan:
    # Empty if SPEC.md is to stay as it is.
    spec: str
    features: tuple[Planned, ...]
    setup: str = ""
    test: str = ""
    e2e: str = ""
    start: str = ""

    def faults(self, known: Collection[str]) -> Iterator[str]:
        """Yield what is wrong with the plan. `known` holds the ids of existing features."""
        if not 1 <= len(self.features) <= limits.PLANNED_FEATURES:
            yield f"A plan has from 1 to {limits.PLANNED_FEATURES} features."
        counts, earlier = Counter(feature.id for feature in self.features), set(known)
        for feature in self.features:
            if not re.fullmatch(r"[\w.-]{1,60}", feature.id):
                yield f"The id “{feature.id}” must be up to 60 letters, digits and hyphens."
            elif feature.id in known or counts.pop(feature.id, 1) > 1:
                yield f"The id “{feature.id}” is already in use."
            if not feature.description:
                yield f"“{feature.id}” has no description."
            for ident in (ident for ident in feature.dependencies if ident not in earlier):
                yield f"“{feature.id}” depends on “{ident}”, which does not come before it."
            earlier.add(feature.id)


def with_features(
    plan: Plan | None, features: Sequence[Planned], instead: PlanEntry | None, ident: str
) -> bytes:
    """Return the file with `features` appended, or in place of the entry `instead`.

    `ident` is that entry's id. Whatever depended on it then depends on all of the new features. No
    other byte changes.
    """
    entries = [_as_entry(feature, plan) for feature in features]
    if plan is None:
        return _json(entries).encode() + b"\n"
    edits = [_insertion(plan, entries, instead)]
    for entry in plan.entries:
        name = entry.name_for(Role.DEPENDENCIES)
        if name and instead and entry is not instead and ident in entry.dependencies:
            kept = [each for each in entry.dependencies if each != ident]
            needed = json.dumps(kept + [feature.id for feature in features], ensure_ascii=False)
            edits.append((plan.field_span(entry, name), needed))
    return _apply_edits(plan.source, edits).encode(plan.encoding)


def _as_entry(feature: Planned, plan: Plan | None) -> dict[str, object]:
    """Return a feature's fields, with the names and the mark that the plan's own entries have."""
    names = {}
    for key, role in (("steps", Role.STEPS), ("dependencies", Role.DEPENDENCIES)):
        used = (entry.name_for(role) for entry in (plan.entries if plan else ()))
        names[key] = next(filter(None, used), key)
    mark, not_done = plan.new_mark({}, done=False) if plan else ("passes", False)
    fields = {names.get(key, key): value for key, value in asdict(feature).items() if value}
    return fields | {mark: not_done}


def _insertion(
    plan: Plan, entries: list[dict[str, object]], instead: PlanEntry | None
) -> tuple[Span, str]:
    """Return the edit that adds the entries after the plan's last one, or in place of `instead`."""
    source, lists = plan.source, list(plan.lists.values())
    if not plan.entries:
        return lists[-1], indent(_json(entries), _margin(source, lists[-1].start)).lstrip()
    anchor = (instead or plan.entries[-1]).span
    holder = next(span for span in lists if span.start < anchor.start < span.end)
    is_keyed = isinstance(holder.value, dict)
    texts = (f"{_json(e['id'])}: {_json(e)}" if is_keyed else _json(e) for e in entries)
    written = indent(",\n".join(texts), _margin(source, anchor.start))
    if instead is None:
        return replace(anchor, start=anchor.end), f",\n{written}"
    if is_keyed:  # The old entry's key goes too. It starts after the entry that comes before it.
        ends = (entry.span.end for entry in plan.entries if entry.span.end <= anchor.start)
        anchor = replace(anchor, start=source.index('"', max([holder.start, *ends])))
    return anchor, written.lstrip()


def _margin(source: str, position: int) -> str:
    """Return the indentation of the line that holds this position."""
    line = source[source.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _apply_edits(source: str, edits: list[tuple[Span, str]]) -> str:
    line_end = "\r\n" if "\r\n" in source else "\n"
    for span, text in sorted(edits, key=lambda edit: -edit[0].start):
        source = source[: span.start] + re.sub(r"\r?\n", line_end, text) + source[span.end :]
    return source
