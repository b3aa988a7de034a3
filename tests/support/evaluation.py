"""The evaluator alone: two commits, some lines, and no database."""

import sys
from dataclasses import replace
from decimal import Decimal

from reviews.agents.session import JUDGE_MODEL, Session
from reviews.agents.spending import MemoryMeter
from reviews.evaluator.case import Case
from reviews.evaluator.evaluator import Evaluator
from reviews.evaluator.presets import READY_MADE
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.recipe import Recipe

PYTEST = f"{sys.executable} -m pytest -q --disable-plugin-autoload --assert=plain"
REPORTING = f"{PYTEST} --junitxml={{report}}"


def line(key, command="", **options):
    return replace(READY_MADE[key], command=command, options=options)


def evaluate(repo, before, after, *lines, recipe=None, **fields):
    """A line may be the key of a ready-made one."""
    change, recipe = repo.change(before, after), recipe or Recipe()
    lines = tuple(line(each) if isinstance(each, str) else each for each in lines)
    config = WorkspaceConfig(change.clone, recipe, repo.path.with_name("scratch"))
    session = Session(JUDGE_MODEL, MemoryMeter(Decimal(5)), turns=10, seconds=60)
    return Evaluator(
        Case(change.base, change.head, lines, recipe, **fields), config, session
    ).report()


def results(*arguments, **fields):
    return [result for _, result in evaluate(*arguments, **fields).results]


def said(result):
    return [str(finding) for finding in result.findings]
