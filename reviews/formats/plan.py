"""feature_list.json: reading its many shapes, and marking one feature done."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reviews import limits
from reviews.errors import Problem
from reviews.formats.json_spans import Span, members, root
from reviews.values import FeatureText, storable

PLAN_FILE = "feature_list.json"
SPEC_FILE = "SPEC.md"
PROGRESS_FILE = "progress.md"

# The accepted names for each key, in order of preference, in lower case and without separators.
_LIST_KEYS = ("features", "tasks", "items", "tests")
_TITLE_KEYS = ("title", "feature", "name", "summary")
_STEP_KEYS = ("steps", "acceptance", "acceptancecriteria", "teststeps", "criteria")
_DEPENDENCY_KEYS = ("dependencies", "dependson")
_MARK_KEYS = ("passes", "status")
_DONE_VALUES = {"true", "yes", "done", "complete", "completed", "pass", "passed", "passing"}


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
    # All of the entry's fields, including unknown ones, except the mark that says it is done.
    content: Mapping[str, Any]
    span: Span


@dataclass(frozen=True)
class Plan:
    source: str
    entries: tuple[PlanEntry, ...]
    # The top-level fields other than the list. They are kept, but no command in them is run.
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

    def dependencies_span(self, entry: PlanEntry) -> Span:
        fields = _fields(self.source, entry.span)
        return next(fields[key] for key in _DEPENDENCY_KEYS if key in fields and fields[key].value)

    def with_mark(self, entry: PlanEntry, done: bool = True) -> bytes:
        """Return the file with one entry marked as done or not, and every other byte unchanged."""
        if entry.done == done:
            return self.source.encode()
        fields = _fields(self.source, entry.span)
        if span := fields.get("passes"):
            start, end, mark = span.start, span.end, json.dumps(done)
        elif span := fields.get("status"):
            start, end, mark = span.start, span.end, '"done"' if done else '"todo"'
        else:
            start = end = entry.span.start + 1
            indent = self.source[start : self.source.index('"', start)]
            mark = f'{indent}"passes": {json.dumps(done)},{"" if indent else " "}'
        return (self.source[:start] + mark + self.source[end:]).encode()


def parse_plan(data: bytes) -> Plan:
    if len(data) > limits.PLAN_BYTES:
        raise BrokenPlan(f"{PLAN_FILE} is larger than {limits.PLAN_BYTES // limits.MB} MB.")
    try:
        source = data.decode()
        top = root(source)
    except UnicodeDecodeError:
        raise BrokenPlan(f"{PLAN_FILE} is not saved as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise BrokenPlan(f"{PLAN_FILE} is not valid JSON: {error}.{_syntax_hint(error)}") from None

    fields = _fields(source, top) if isinstance(top.value, dict) else {}
    items = next((fields.pop(key) for key in _LIST_KEYS if key in fields), top)
    if not isinstance(items.value, list) or (
        items.value and not any(isinstance(item, dict) for item in items.value)
    ):
        raise NotAPlan(
            f"{PLAN_FILE} is not a plan: it holds no list of features with descriptions."
        )
    if len(items.value) > limits.PLAN_FEATURES:
        raise BrokenPlan(f"{PLAN_FILE} has more than {limits.PLAN_FEATURES:,} features.")
    entries = tuple(_entry(span) for _, span in members(source, items))
    _require_distinct_ids(entries)
    return Plan(source, entries, {key: span.value for key, span in fields.items()})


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


def _normalized_key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _fields(source: str, span: Span) -> dict[str, Span]:
    return {_normalized_key(name): value for name, value in members(source, span)}


def _entry(span: Span) -> PlanEntry:
    written = span.value if isinstance(span.value, dict) else {}
    fields = {_normalized_key(name): value for name, value in written.items()}

    def first(*keys: str) -> Any:
        return next((fields[key] for key in keys if fields.get(key) not in (None, "", [])), None)

    title, description = _text(first(*_TITLE_KEYS)), _text(first("description"))
    text = FeatureText(
        id=_text(first("id")),
        description=description or title,
        title=title if description else "",
        steps=_texts(first(*_STEP_KEYS)),
        files=_texts(first("files")),
    )
    if not text.description:
        raise BrokenPlan(f"The feature on line {span.line} of {PLAN_FILE} has no description.")
    if len(text.id) > limits.ID_CHARS:
        raise BrokenPlan(
            f"The id on line {span.line} of {PLAN_FILE} is over {limits.ID_CHARS} characters."
        )
    return PlanEntry(
        text=text,
        owner=_text(first("owner")),
        dependencies=_texts(first(*_DEPENDENCY_KEYS)),
        done=_text(first(*_MARK_KEYS)).lower() in _DONE_VALUES or _text(first("passes")) == "1",
        content={
            name: value
            for name, value in written.items()
            if _normalized_key(name) not in _MARK_KEYS
        },
        span=span,
    )


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():  # Spreadsheets export the id 2 as 2.0.
        value = int(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return storable(text).replace("\N{NO-BREAK SPACE}", " ").strip()


def _texts(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(_text, value if isinstance(value, list) else [value])))


def _require_distinct_ids(entries: Sequence[PlanEntry]) -> None:
    seen: dict[str, PlanEntry] = {}
    for entry in entries:
        earlier = seen.setdefault(entry.text.id, entry)
        if entry.text.id and earlier is not entry:
            raise BrokenPlan(
                f"{PLAN_FILE} uses the id “{entry.text.id}” twice, "
                f"on lines {earlier.span.line} and {entry.span.line}."
            )
