"""Saving a rubric. Each save is a new version; verdicts keep the one that judged them."""

from collections.abc import Sequence
from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import transaction

from reviews.errors import Problem
from reviews.models import Project, Rubric
from reviews.values import Line


class Overtaken(Problem):
    def __init__(self, newer: Rubric) -> None:
        super().__init__(
            f"Version {newer.version} was saved while you were editing. Your lines are still "
            "here: compare them with it, and save again to put them in its place."
        )
        self.newer = newer


@transaction.atomic
def save(project: Project, lines: Sequence[Line], by: User, based_on: int) -> Rubric:
    latest = Project.objects.select_for_update().get(pk=project.pk).rubric
    if tuple(lines) == latest.lines:
        return latest
    if latest.version != based_on:
        raise Overtaken(latest)
    if not any(line.enabled for line in lines):
        raise Problem("A rubric needs at least one line that is switched on.")
    return project.rubrics.create(
        version=latest.version + 1, frozen_lines=[asdict(line) for line in lines], author=by
    )
