"""Checks that the candidate left the plan as it was.

It may change the done mark of its own feature, because that mark is only a claim.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from reviews.checks.base import Check, CheckInput
from reviews.errors import Problem
from reviews.formats.plan import PLAN_FILE, Plan, PlanEntry, parse_plan
from reviews.git.change import Change
from reviews.values import FeatureText, Finding, Result, Side, Status, clipped, plural


def _plan(change: Change, commit: str) -> Plan:
    data = change.clone.read(commit, PLAN_FILE)
    if data is None:
        raise Problem(f"There is no {PLAN_FILE}.")
    return parse_plan(data)


def _unavailable_reason(subject: CheckInput) -> str:
    try:
        _plan(subject.change, subject.change.base)
    except Problem as problem:
        if not _done_marks_in_new_plan(subject.change):
            return str(problem).rstrip(".").replace("There is", "there is")
    return ""


def _done_marks_in_new_plan(change: Change) -> tuple[Finding, ...]:
    """Return a finding for each feature that a brand-new plan marks as done.

    If the base has no readable plan, the candidate's plan is merged as it is, with its marks.
    """
    with suppress(Problem):
        _plan(change, change.base)
        return ()
    with suppress(Problem):
        return tuple(
            Finding(
                f"The new plan marks “{entry.text.headline}” as done.", PLAN_FILE, entry.span.line
            )
            for entry in _plan(change, change.head).entries
            if entry.done
        )
    return ()


def _run(subject: CheckInput) -> Result:
    change = subject.change
    if marks := _done_marks_in_new_plan(change):
        return Result(Status.FAIL, f"{plural(len(marks), 'mark')} that nothing has verified", marks)
    before = _plan(change, change.base)
    try:
        findings = tuple(_compare(before, _plan(change, change.head), subject.feature))
    except Problem as problem:
        findings = (Finding(f"The plan can no longer be read. {problem}", PLAN_FILE),)
    if not findings and all(file.paths == {PLAN_FILE} for file in change.files):
        # No file is named, since waiving this would not be about an edit to the plan.
        findings = (Finding("The change is empty: it holds nothing but its own mark."),)
    if not findings:
        return Result(
            Status.PASS, f"The text of {plural(len(before.entries), 'feature')} is intact"
        )
    reason = findings[0].message if len(findings) == 1 else f"{len(findings)} edits to {PLAN_FILE}"
    return Result(Status.FAIL, reason, findings)


def _compare(before: Plan, after: Plan, feature: FeatureText | None) -> Iterator[Finding]:
    old = dict(zip(before.ids(), before.entries, strict=True))
    pairs = _pair(old, after)
    for index, entry in enumerate(after.entries):
        if index not in pairs:
            message = f"A feature was added: “{entry.text.headline}”."
            yield Finding(message, PLAN_FILE, entry.span.line, digest=_json(entry.content))
    kept = {id_: after.entries[index] for index, id_ in pairs.items()}
    mark_changed = [id_ for id_, entry in kept.items() if entry.done != old[id_].done]
    if feature and before.features().get(feature.id) == feature:
        own = [feature.id]  # Go by the id, because two entries may have the same text.
    elif feature:
        own = [before.ids()[index] for index in before.match([feature])]
    else:
        own = mark_changed if len(mark_changed) == 1 else []

    for id_, was in old.items():
        name = "this feature" if feature and id_ in own else f"feature {id_}"
        if id_ not in kept:
            message = f"Feature {id_} was removed: “{was.text.headline}”."
            yield Finding(message, PLAN_FILE, was.span.line, Side.OLD)
            continue
        yield from _edits(was.content, kept[id_].content, name, after, kept[id_].span.line)
        if id_ in mark_changed and id_ not in own:
            mark = "done" if kept[id_].done else "not done"
            message = f"Feature {id_} was marked {mark}, but this work is not for that feature."
            yield Finding(message, PLAN_FILE, kept[id_].span.line)
    yield from _edits(before.header, after.header, "the plan", after, 1)


def _pair(old: Mapping[str, PlanEntry], after: Plan) -> dict[int, str]:
    """Map the index of each entry in the new plan to its id in the old plan, if it has one."""
    known = [replace(entry.text, id=id_) for id_, entry in old.items()]
    pairs = {index: text.id for index, text in after.match(known).items()}
    # An entry that has no id and was completely rewritten is matched by its position.
    for index, (id_, entry) in enumerate(zip(old, after.entries, strict=False)):
        if not entry.text.id and index not in pairs and id_ not in pairs.values():
            pairs[index] = id_
    return pairs


def _edits(
    old: Mapping[str, Any], new: Mapping[str, Any], name: str, plan: Plan, line: int
) -> Iterator[Finding]:
    """Yield a finding for each field whose value differs between `old` and `new`."""
    for key in {**old, **new}:
        was, now = _json(old.get(key)), _json(new.get(key))
        if was != now:
            yield Finding(
                f"The {key} of {name} changed.",
                PLAN_FILE,
                _line_of(key, plan, line) if key in new else line,
                quote=f"was: {clipped(was, 600)}\nnow: {clipped(now, 600)}",
                digest=now,
            )


def _line_of(key: str, plan: Plan, start: int) -> int:
    lines = enumerate(plan.source.lower().split("\n")[start - 1 :], start)
    return next((number for number, text in lines if f'"{key.lower()}"' in text), start)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


CHECK = Check("feature-unchanged", "The feature text is unchanged", 3, _run, _unavailable_reason)
