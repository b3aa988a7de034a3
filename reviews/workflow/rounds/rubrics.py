"""Saving a rubric. Each save is a new version; verdicts keep the one that judged them."""

from dataclasses import asdict, replace
from textwrap import shorten

from django.contrib.auth.models import User
from django.db import transaction

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.checkers import executes, require_sound
from reviews.evaluator.versions import combine, differences
from reviews.models import Project, Rubric
from reviews.values import RubricText, listed
from reviews.workflow.people import history, team


class RubricConflict(Problem):
    def __init__(self, newer: Rubric, both: RubricText, clashes: list[str]) -> None:
        super().__init__(
            f"Version {newer.version} was saved while you were editing, and also changes "
            f"{listed(clashes)}. Nothing is lost: yours and theirs are both here. "
            "Keep what you want, and save again."
        )
        self.newer, self.both = newer, both


@transaction.atomic
def save(project: Project, text: RubricText, by: User, based_on: int) -> Rubric:
    latest = Project.objects.select_for_update().get(pk=project.pk).rubric
    assert latest.version
    text = _on_top_of(latest, text, based_on)
    return latest if text == latest.text else _create(latest, text, by, latest.version + 1)


@transaction.atomic
def draft(project: Project, text: RubricText, by: User, based_on: int) -> Rubric:
    """One that can be calibrated, and judges no round. The live one, if nothing differs."""
    latest = project.rubric
    text = _on_top_of(latest, text, based_on)
    return latest if text == latest.text else _create(latest, text, by, None)


def make_live(rubric: Rubric, by: User, judge_model: str = "") -> Rubric:
    """A draft or an old version, and perhaps with another model than its own."""
    project, text = rubric.project, rubric.text
    if judge_model not in ("", rubric.model):
        text = replace(text, judge_model=judge_model)
    # Going back to an old version is no edit of it.
    based_on = rubric.based_on if rubric.version is None else project.rubric.version
    try:
        return save(project, text, by, based_on or 0)
    except RubricConflict as clash:
        raise Problem(
            f"{clash.newer} was saved after this draft, and changes the same things. "
            "Edit the draft and save it, to see both side by side."
        ) from None


def imported(project: Project, text: RubricText) -> RubricText:
    """A file's commands wait for an admin, unless the live rubric runs them already."""
    for line in text.lines:
        require_sound(line)
    known = [(ln.command, ln.options) for ln in project.rubric.lines if ln.approved]
    lines = (
        replace(line, approved=not line.command or (line.command, line.options) in known)
        for line in text.lines
    )
    return replace(text, lines=tuple(lines))


def _on_top_of(latest: Rubric, text: RubricText, based_on: int) -> RubricText:
    base = latest.project.versions.filter(version=based_on).first()
    if base is None or base == latest:
        return text
    both, clashes = combine(base.text, text, latest.text)
    if clashes:
        raise RubricConflict(latest, both, clashes)
    return both


def _create(latest: Rubric, text: RubricText, by: User, version: int | None) -> Rubric:
    if not any(line.enabled for line in text.lines):
        raise Problem("A rubric needs at least one line that is switched on.")
    if len(text.lines) > limits.RUBRIC_LINES:
        raise Problem(
            f"A rubric can have at most {limits.RUBRIC_LINES} lines, and this would have "
            f"{len(text.lines)}. Remove some first."
        )
    if _what_runs(text) != _what_runs(latest.text):
        team.require_admin(latest.project, by, "add, change or remove a line that runs code")
    if text.judge_model != latest.judge_model:
        team.require_admin(latest.project, by, "choose another model")
    if version:
        history.record(latest.project, by, f"saved version {version} of the rubric")
    changes = [f"{d.action} “{shorten(d.subject, 50)}”" for d in differences(latest.text, text)]
    return latest.project.rubrics.create(
        summary=listed(changes, 1),
        version=version,
        based_on=latest.version or 0,
        frozen_lines=[asdict(line) for line in text.lines],
        instructions=text.instructions,
        judge_model=text.judge_model,
        author=by,
    )


def _what_runs(text: RubricText) -> set[str]:
    """All about such lines but their wording and their order."""
    running = (line for line in text.lines if line.enabled and executes(line))
    return {repr((ln.checker, ln.command, ln.approved, ln.paths, ln.options)) for ln in running}
