"""A plan's file: reading its many shapes, and marking one feature done."""

import codecs
import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from reviews import limits
from reviews.errors import Problem
from reviews.formats import plan_keys, plan_marks
from reviews.formats.json_spans import Path, Span, at_paths, members, root
from reviews.formats.plan_fields import Role, asked_for, labelled, roles_of, text_of, texts_of
from reviews.formats.plan_lists import find_lists
from reviews.formats.plan_location import PLAN_FILE
from reviews.text import clipped
from reviews.values import FeatureText

PROGRESS_FILE = "progress.md"

# Windows PowerShell saves files as UTF-16. These codecs keep the byte order mark in the text.
_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class NotAPlan(Problem):
    """The file is valid JSON, but holds something else."""


class BrokenPlan(Problem):
    """The file cannot be read as a plan, because it is malformed or too large."""


@dataclass(frozen=True)
class PlanEntry:
    # Its id is empty if the file gives it none.
    text: FeatureText
    owner: str
    dependencies: tuple[str, ...]
    done: bool
    # What each field became, by its name as written.
    roles: Mapping[str, Role]
    span: Span

    @property
    def content(self) -> dict[str, Any]:
        """All of the entry's fields, including unknown ones, except those that mark it as done."""
        marks = plan_marks.mark_names(self.span.value)
        return {name: value for name, value in self.span.value.items() if name not in marks}

    def name_for(self, role: Role) -> str | None:
        """Return the name of the entry's first field that has this role."""
        return next((name for name, its in self.roles.items() if its is role), None)


@dataclass(frozen=True)
class Plan:
    path: str
    source: str
    encoding: str
    # The arrays or objects that hold the entries. There are several if those are in groups.
    lists: Mapping[Path, Span]
    entries: tuple[PlanEntry, ...]
    # All that the file holds apart from those lists. No command in it is run.
    header: Mapping[str, Any]

    def match(self, known: Sequence[FeatureText]) -> dict[int, FeatureText]:
        """Map entries' indexes to known features, by id if they have one and else by their text."""
        by_id = {feature.id: feature for feature in known}
        found = {
            index: by_id.pop(entry.text.id)
            for index, entry in enumerate(self.entries)
            if entry.text.id in by_id
        }
        match_keys: list[Callable[[FeatureText], Hashable]] = [
            lambda text: (text.description, text.steps),
            lambda text: text.description,
            lambda text: text.title,
            lambda text: text.steps,
        ]
        for match_key in match_keys:
            unmatched = defaultdict(list)
            for feature in by_id.values():
                unmatched[match_key(feature)].append(feature.id)
            for index, entry in enumerate(self.entries):
                key = match_key(entry.text)
                if key and unmatched[key] and not entry.text.id and index not in found:
                    found[index] = by_id.pop(unmatched[key].pop(0))
        return found

    def ids(self, known: Sequence[FeatureText] = (), taken: Sequence[str] = ()) -> list[str]:
        """Return an id for every entry. New ids are numbers after the highest one in use."""
        matched = self.match(known)
        used = [*taken, *(text.id for text in known), *(entry.text.id for entry in self.entries)]
        number = max((int(id_) for id_ in used if id_.isascii() and id_.isdigit()), default=0)
        ids = []
        for index, entry in enumerate(self.entries):
            if id_ := matched.get(index, entry.text).id:
                ids.append(id_)
            else:
                number += 1
                ids.append(str(number))
        return ids

    def features(self) -> dict[str, FeatureText]:
        """Return the features by id, without matching them to any that were known before."""
        pairs = zip(self.ids(), self.entries, strict=True)
        return {id_: replace(entry.text, id=id_) for id_, entry in pairs}

    def field_span(self, entry: PlanEntry, name: str) -> Span:
        return dict(members(self.source, entry.span))[name]

    def new_mark(self, fields: Mapping[str, Any], done: bool) -> tuple[str, object]:
        """Return the name and value with which this file would mark an entry with these fields."""
        entries = [entry.span.value for entry in self.entries]
        return plan_marks.new_mark(fields, done, entries, self.header)

    def with_mark(self, entry: PlanEntry, done: bool = True) -> bytes:
        """Return the file with one entry marked as done or not, and every other byte unchanged."""
        if entry.done == done:
            return self.source.encode(self.encoding)
        name, value = self.new_mark(entry.span.value, done)
        mark = json.dumps(value, ensure_ascii=self.source.isascii())
        if name in entry.roles:
            span = self.field_span(entry, name)
            start, end = span.start, span.end
        else:
            start = end = entry.span.start + 1
            indent = self.source[start : self.source.index('"', start)]
            mark = f"{indent}{json.dumps(name)}: {mark},{'' if indent else ' '}"
        return (self.source[:start] + mark + self.source[end:]).encode(self.encoding)


# Every fetch reads the plan, and a round's checks read it several times.
@lru_cache(maxsize=2)
def parse_plan(data: bytes, path: str = PLAN_FILE) -> Plan:
    """Read a plan. Messages name it by `path`."""
    if len(data) > limits.PLAN_BYTES:
        raise BrokenPlan(f"{path} is larger than {limits.PLAN_BYTES // limits.MB} MB.")
    encoding = _ENCODINGS.get(data[:2], "utf-8")
    try:
        source = data.decode(encoding)
        top = root(source)
    except UnicodeDecodeError:
        raise BrokenPlan(f"{path} is not saved as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise BrokenPlan(f"{path} is not valid JSON: {error}.{_syntax_hint(error)}") from None
    if _depth(top.value) > limits.PLAN_DEPTH:
        raise BrokenPlan(f"{path} is nested more than {limits.PLAN_DEPTH} levels deep.")

    lists = at_paths(source, top, find_lists(top.value))
    if not lists:
        raise NotAPlan(f"{path} is not a plan: it holds no list of features with descriptions.")
    if sum(len(span.value) for span in lists.values()) > limits.PLAN_FEATURES:
        raise BrokenPlan(f"{path} has more than {limits.PLAN_FEATURES:,} features.")
    entries = tuple(
        _entry(span, key, path) for each in lists.values() for key, span in members(source, each)
    )
    _require_distinct_ids(entries, path)
    return Plan(path, source, encoding, lists, entries, _header(top.value, lists))


def _depth(top: object) -> int:
    depth, level = 0, [top]
    while level := [value for value in level if isinstance(value, list | dict)]:
        depth += 1
        level = [v for each in level for v in (each.values() if isinstance(each, dict) else each)]
    return depth


def _header(top: Any, lists: Iterable[Path]) -> dict[str, Any]:
    """Take the lists of features out of the file's value, and return what is left."""
    for path in lists:
        if not path:
            return {}
        parent = top
        for key in path[:-1]:
            parent = parent[key]
        del parent[path[-1]]
    return top if isinstance(top, dict) else {"groups": top}


def _syntax_hint(error: Exception) -> str:
    """Return advice for a common JSON mistake, which the parser's own message does not name."""
    if not isinstance(error, json.JSONDecodeError):
        return ""
    if not error.doc.strip():
        return " The file is empty."
    if error.doc.startswith(("`", "/", "#"), error.pos):
        return " Remove the comment or the ``` fence there."
    if error.doc[: error.pos].rstrip().endswith(",") and error.doc.startswith(
        ("]", "}"), error.pos
    ):
        return " Remove the comma after the last item."
    return ""


def _entry(span: Span, key: str, path: str) -> PlanEntry:
    """Read one entry. `key` is its key if the features are in an object, and otherwise empty."""
    written = span.value if isinstance(span.value, dict) else {}
    roles = roles_of(written)
    single = {role: written[name] for name, role in roles.items()}

    def fields(*wanted: Role) -> list[tuple[str, object]]:
        return [(n, asked_for(n, written[n])) for n, role in roles.items() if role in wanted]

    def as_text(*wanted: Role) -> str:
        # They are sorted, so that saving the file with its keys in another order changes nothing.
        return "\n".join(filter(None, sorted(labelled(*field) for field in fields(*wanted))))

    title, description = text_of(single.get(Role.TITLE)), text_of(single.get(Role.DESCRIPTION))
    steps = sorted(
        fields(Role.STEPS), key=lambda field: plan_keys.STEPS.index(plan_keys.normalized(field[0]))
    )
    text = FeatureText(
        id=text_of(single.get(Role.ID, key)),
        description=description or title,
        title=title if description else "",
        steps=tuple(step for _, value in steps for step in texts_of(value)),
        files=texts_of(single.get(Role.FILES)),
        details=as_text(Role.DETAILS, Role.COMMAND),
        background=clipped(as_text(Role.LABEL, Role.NOTES), limits.TEXT_CHARS),
    )
    if not text.description:
        raise BrokenPlan(f"The feature on line {span.line} of {path} has no description.")
    if len(text.id) > limits.ID_CHARS:
        raise BrokenPlan(
            f"The id on line {span.line} of {path} is over {limits.ID_CHARS} characters."
        )
    return PlanEntry(
        text=text,
        owner=text_of(single.get(Role.OWNER)),
        dependencies=texts_of(single.get(Role.DEPENDENCIES)),
        done=plan_marks.is_done(written),
        roles=roles,
        span=span,
    )


def _require_distinct_ids(entries: Sequence[PlanEntry], path: str) -> None:
    seen: dict[str, PlanEntry] = {}
    for entry in entries:
        earlier = seen.setdefault(entry.text.id, entry)
        if entry.text.id and earlier is not entry:
            raise BrokenPlan(
                f"{path} uses the id “{entry.text.id}” twice, "
                f"on lines {earlier.span.line} and {entry.span.line}."
            )
