"""Checks that the candidate left the plan as it was.

It may change the done mark of its own feature, because that mark is only a claim. It may also
update progress notes, evidence and timestamps, which do not say what to build.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from reviews.checks.base import Check, CheckInput
from reviews.errors import Problem
from reviews.formats import plan_fields, plan_keys
from reviews.formats.plan import BrokenPlan, Plan, PlanEntry, parse_plan
from reviews.formats.plan_location import plan_path, would_replace
from reviews.text import clipped, plural
from reviews.values import FeatureText, Finding, Result, Side, Status


def _plan(subject: CheckInput, commit: str, path: str = "") -> Plan:
    path = path or subject.plan_path
    data = subject.change.clone.read(commit, path)
    if data is None:
        raise Problem(f"There is no {path}.")
    return parse_plan(data, path)


def _unavailable_reason(subject: CheckInput) -> str:
    try:
        _plan(subject, subject.change.base)
    except Problem as problem:
        if not (_replacements(subject) or _done_marks_in_new_plan(subject)):
            return str(problem).rstrip(".").replace("There is", "there is")
    return ""


def _replacements(subject: CheckInput) -> tuple[Finding, ...]:
    """Return a finding for each new file that would be taken for the plan instead of the base's."""
    change, path = subject.change, subject.plan_path
    new = [file for file in change.files if file.new and not (file.old and len(file.paths) == 1)]
    findings = tuple(
        Finding(f"This file would become the plan, in place of {path}.", f.path, digest=f.digest)
        for f in new
        if would_replace(f.path, path, subject.plan_file, subject.folder)
    )
    return findings if findings and _base_has_plan(subject) else ()


def _base_has_plan(subject: CheckInput) -> bool:
    """Return whether the base has a file that is meant as a plan, even if that has a mistake."""
    try:
        _plan(subject, subject.change.base)
    except Problem as problem:
        return isinstance(problem, BrokenPlan)
    return True


def _done_marks_in_new_plan(subject: CheckInput) -> tuple[Finding, ...]:
    """Return a finding for each feature that a brand-new plan marks as done.

    If the base has no readable plan, the candidate's plan is merged as it is, with its marks.
    """
    change = subject.change
    with suppress(Problem):
        _plan(subject, change.base)
        return ()
    path = plan_path(change.clone.files(change.head), subject.plan_file, subject.folder)
    with suppress(Problem):
        return tuple(
            Finding(f"The new plan marks “{entry.text.headline}” as done.", path, entry.span.line)
            for entry in _plan(subject, change.head, path).entries
            if entry.done
        )
    return ()


def _run(subject: CheckInput) -> Result:
    change, path = subject.change, subject.plan_path
    if replacements := _replacements(subject):
        return Result(Status.FAIL, f"Another file would take the place of {path}", replacements)
    if marks := _done_marks_in_new_plan(subject):
        return Result(Status.FAIL, f"{plural(len(marks), 'mark')} that nothing has verified", marks)
    before = _plan(subject, change.base)
    try:
        findings = tuple(_compare(before, _plan(subject, change.head), subject.feature))
    except Problem as problem:
        findings = (Finding(f"The plan can no longer be read. {problem}", path),)
    if not findings and all(file.paths == {path} for file in change.files):
        # No file is named, since waiving this would not be about an edit to the plan.
        findings = (Finding("The change is empty: it holds nothing but its own mark."),)
    if not findings:
        return Result(
            Status.PASS, f"The text of {plural(len(before.entries), 'feature')} is intact"
        )
    reason = findings[0].message if len(findings) == 1 else f"{len(findings)} edits to {path}"
    return Result(Status.FAIL, reason, findings)


def _compare(before: Plan, after: Plan, feature: FeatureText | None) -> Iterator[Finding]:
    old = dict(zip(before.ids(), before.entries, strict=True))
    pairs = _pair(old, after)
    for index, entry in enumerate(after.entries):
        if index not in pairs:
            message = f"A feature was added: “{entry.text.headline}”."
            yield Finding(message, after.path, entry.span.line, digest=_json(entry.content))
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
            yield Finding(message, after.path, was.span.line, Side.OLD)
            continue
        now = kept[id_]
        for key in _changed(was.content, now.content, plan_fields.asked_for):
            yield _edit(f"{key} of {name}", key, was.content, now.content, after, now.span.line)
        if id_ in mark_changed and id_ not in own:
            mark = "done" if now.done else "not done"
            message = f"Feature {id_} was marked {mark}, but this work is not for that feature."
            yield Finding(message, after.path, now.span.line)
    for key in _changed(before.header, after.header, lambda _, v: plan_fields.without_progress(v)):
        subject = f"{plan_keys.normalized(key)} of the plan"
        yield _edit(subject, key, before.header, after.header, after, 1)


def _pair(old: Mapping[str, PlanEntry], after: Plan) -> dict[int, str]:
    """Map the index of each entry in the new plan to its id in the old plan, if it has one."""
    known = [replace(entry.text, id=id_) for id_, entry in old.items()]
    pairs = {index: text.id for index, text in after.match(known).items()}
    # An entry that has no id and was completely rewritten is matched by its position.
    for index, (id_, entry) in enumerate(zip(old, after.entries, strict=False)):
        if not entry.text.id and index not in pairs and id_ not in pairs.values():
            pairs[index] = id_
    return pairs


def _changed(
    old: Mapping[str, Any], new: Mapping[str, Any], reduce: Callable[[str, Any], object]
) -> list[str]:
    """Return the names of the fields that differ, apart from those that an agent may update.

    `reduce` is given a field's name and value, and returns the part of the value that counts.
    """
    was, now = (
        {k: reduce(k, v) for k, v in fields.items() if not plan_fields.is_progress(k, v)}
        for fields in (old, new)
    )
    return [key for key in {**was, **now} if _json(was.get(key)) != _json(now.get(key))]


def _edit(
    subject: str, key: str, old: Mapping[str, Any], new: Mapping[str, Any], plan: Plan, line: int
) -> Finding:
    """Return the finding for a field that differs between `old` and `new`."""
    was, now = _json(old.get(key)), _json(new.get(key))
    return Finding(
        f"The {subject} changed.",
        plan.path,
        _line_of(key, plan, line) if key in new else line,
        quote=f"was: {clipped(was, 600)}\nnow: {clipped(now, 600)}",
        digest=now,
    )


def _line_of(key: str, plan: Plan, start: int) -> int:
    lines = enumerate(plan.source.lower().split("\n")[start - 1 :], start)
    return next((number for number, text in lines if f'"{key.lower()}"' in text), start)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


CHECK = Check("feature-unchanged", "The feature text is unchanged", 4, _run, _unavailable_reason)
