"""Saves versions and drafts of a rubric. A verdict keeps the version that judged it."""

from dataclasses import asdict, replace
from textwrap import shorten

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, QuerySet

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.checkers import executes, only_notes
from reviews.evaluator.versions import combine, differences
from reviews.models import Project, Rubric
from reviews.text import listed
from reviews.values import RubricText
from reviews.workflow.people import history, team


class RubricConflict(Problem):
    """Someone else has saved a version that changes the same things as this edit."""

    def __init__(self, newer: Rubric, combined: RubricText, conflicts: list[str]) -> None:
        super().__init__(
            f"Version {newer.version} was saved while you were editing, and also changes "
            f"{listed(conflicts)}. Nothing is lost: yours and theirs are both here. "
            "Keep what you want, and save again."
        )
        self.newer, self.combined = newer, combined


def open_drafts(project: Project) -> QuerySet[Rubric]:
    """Return the drafts that have not been saved, replaced or discarded, newest first."""
    drafts = project.rubrics.filter(version=None, replaced_by=None, is_discarded=False)
    return drafts.order_by("-pk")


@transaction.atomic
def save(
    project: Project, text: RubricText, by: User, based_on: int, replaces: Rubric | None = None
) -> Rubric:
    """Save the text as the next version, unless the version in use says the same.

    `based_on` is the version that was edited, and `replaces` is the draft, if there was one.
    """
    live = Project.objects.select_for_update().get(pk=project.pk).rubric
    assert live.version
    text = _combined_with(live, text, based_on)
    if text != live.text:
        _require_allowed(live, text, by)
        history.record(project, by, f"saved version {live.version + 1} of the rubric")
        live = _create(live, text, by, version=live.version + 1)
        for same in (each for each in open_drafts(project) if each.text == text):
            _mark_replaced(same, live)
    _mark_replaced(replaces, live)
    return live


@transaction.atomic
def draft(
    project: Project, text: RubricText, by: User, based_on: int, replaces: Rubric | None = None
) -> Rubric:
    """Store the text as a draft, which can be calibrated but judges no round.

    Returns the version in use, or an open draft of this person's, if that says the same.
    """
    live = project.rubric
    text = _combined_with(live, text, based_on)
    if text == live.text:
        stored: Rubric | None = live
    else:
        _require_allowed(live, text, by)
        own = open_drafts(project).filter(author=by, based_on=live.version or 0)
        stored = next((each for each in own if each.text == text), None)
    if stored is None:
        last = project.rubrics.aggregate(last=Max("draft_number", default=0))["last"]
        stored = _create(live, text, by, draft_number=last + 1)
    _mark_replaced(replaces, stored)
    return stored


def bring_up_to_date(outdated: Rubric, by: User) -> Rubric:
    """Return a draft that has this draft's edits on top of the version in use."""
    _require_not_discarded(outdated)
    try:
        return draft(outdated.project, outdated.text, by, outdated.based_on, replaces=outdated)
    except RubricConflict as conflict:
        raise _draft_conflict(conflict) from None


@transaction.atomic
def make_live(rubric: Rubric, by: User, judge_model: str = "") -> Rubric:
    """Save a draft or an old version as the next version, with another model if one is given."""
    _require_not_discarded(rubric)
    project, text = rubric.project, rubric.text
    if judge_model not in ("", rubric.model):
        text = replace(text, judge_model=judge_model)
    if rubric.version:
        # Going back to an old version undoes the later ones, so it is not combined with them.
        return save(project, text, by, project.rubric.version or 0)
    try:
        return save(project, text, by, rubric.based_on, replaces=rubric)
    except RubricConflict as conflict:
        raise _draft_conflict(conflict) from None


@transaction.atomic
def discard(unwanted: Rubric, by: User) -> None:
    """Take a draft off the list, so that it can no longer go live."""
    unwanted = Rubric.objects.get(pk=unwanted.pk, version=None)
    if version := unwanted.saved_as:
        raise Problem(f"{unwanted} has already gone live, as version {version.version}.")
    if not unwanted.is_discarded:
        unwanted.is_discarded = True
        unwanted.save(update_fields=["is_discarded"])
        history.record(
            unwanted.project, by, f"discarded draft {unwanted.draft_number} of the rubric"
        )


def with_commands_held(project: Project, text: RubricText) -> RubricText:
    """Mark the commands of an imported rubric as waiting for an admin's approval.

    A command that the version in use already runs needs no new approval.
    """
    known = [(line.command, line.options) for line in project.rubric.lines if line.approved]
    lines = (
        replace(line, approved=not line.command or (line.command, line.options) in known)
        for line in text.lines
    )
    return replace(text, lines=tuple(lines))


def _require_not_discarded(rubric: Rubric) -> None:
    # The row is read again, because a running calibration's copy of it may be out of date.
    if Rubric.objects.filter(pk=rubric.pk, is_discarded=True).exists():
        raise Problem(f"{rubric} has been discarded.")


def _draft_conflict(conflict: RubricConflict) -> Problem:
    return Problem(
        f"{conflict.newer} was saved after this draft, and changes the same things. "
        "Edit the draft and save it, to see both side by side."
    )


def _mark_replaced(old_draft: Rubric | None, successor: Rubric) -> None:
    if old_draft and old_draft != successor:
        # A draft that has gone live keeps the version that it became.
        unsaved = Rubric.objects.filter(pk=old_draft.pk, version=None, replaced_by__version=None)
        unsaved.update(replaced_by=successor)


def _combined_with(live: Rubric, text: RubricText, based_on: int) -> RubricText:
    """Add to an edit whatever others have saved since the version that it started from."""
    base = live.project.versions.filter(version=based_on).first()
    if base is None or base == live:
        return text
    combined, conflicts = combine(base.text, text, live.text)
    if conflicts:
        raise RubricConflict(live, combined, conflicts)
    return combined


def _require_allowed(live: Rubric, text: RubricText, by: User) -> None:
    if not any(line.enabled and not only_notes(line) for line in text.lines):
        raise Problem(
            "A rubric needs at least one line that is switched on, and does not only note."
        )
    if len(text.lines) > limits.RUBRIC_LINES:
        raise Problem(
            f"A rubric can have at most {limits.RUBRIC_LINES} lines, and this would have "
            f"{len(text.lines)}. Remove some first."
        )
    if _what_runs(text) != _what_runs(live.text):
        team.require_admin(live.project, by, "add, change or remove a line that runs code")
    if text.judge_model != live.judge_model:
        team.require_admin(live.project, by, "choose another model")


def _create(
    live: Rubric,
    text: RubricText,
    by: User,
    version: int | None = None,
    draft_number: int | None = None,
) -> Rubric:
    changes = [f"{d.action} “{shorten(d.subject, 50)}”" for d in differences(live.text, text)]
    return live.project.rubrics.create(
        summary=listed(changes, 1),
        version=version,
        draft_number=draft_number,
        based_on=live.version or 0,
        frozen_lines=[asdict(line) for line in text.lines],
        instructions=text.instructions,
        judge_model=text.judge_model,
        author=by,
    )


def _what_runs(text: RubricText) -> set[str]:
    """Describe the lines that run code, leaving out their wording and their order."""
    running = (line for line in text.lines if line.enabled and executes(line))
    return {
        repr((ln.checker, ln.command, ln.approved, ln.paths, ln.options, ln.only_notes))
        for ln in running
    }
