"""A plan that is not yet in the repository, and writing it into feature_list.json."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from textwrap import indent

from reviews import limits
from reviews.formats.json_spans import Span
from reviews.formats.plan import Plan, PlanEntry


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
    entries = [{**{k: v for k, v in asdict(f).items() if v}, "passes": False} for f in features]
    if plan is None or not plan.entries:
        return json.dumps(entries, indent=2, ensure_ascii=False).encode() + b"\n"
    source, anchor = plan.source, (instead or plan.entries[-1]).span
    margin = re.findall(r"[ \t]*$", source[: anchor.start])[0]
    written = ",\n".join(json.dumps(entry, indent=2, ensure_ascii=False) for entry in entries)
    written = indent(written, margin)
    edits = [
        (
            anchor,
            written.lstrip() if instead else f"{source[anchor.start : anchor.end]},\n{written}",
        )
    ]
    for entry in plan.entries:
        if instead and entry is not instead and ident in entry.dependencies:
            kept = [each for each in entry.dependencies if each != ident]
            needed = json.dumps(kept + [feature.id for feature in features], ensure_ascii=False)
            edits.append((plan.dependencies_span(entry), needed))
    return _apply_edits(source, edits).encode()


def _apply_edits(source: str, edits: list[tuple[Span, str]]) -> str:
    line_end = "\r\n" if "\r\n" in source else "\n"
    for span, text in sorted(edits, key=lambda edit: -edit[0].start):
        source = source[: span.start] + re.sub(r"\r?\n", line_end, text) + source[span.end :]
    return source
