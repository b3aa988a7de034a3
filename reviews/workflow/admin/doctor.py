"""Looks at all that harnessweb needs, as this process finds it."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings
from django.db import connection
from django.template.defaultfilters import filesizeformat

from reviews.agents import providers
from reviews.agents.session import ReplySettings
from reviews.agents.spending import has_price, request_for_price
from reviews.errors import Problem
from reviews.models import Project, Worker
from reviews.sandbox import apparmor, backends, runtime
from reviews.text import listed, plural
from reviews.workflow.admin import health
from reviews.workflow.incoming import intake
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.lease import has_room
from reviews.workspace import browser, chromium

_OLDEST_GIT = (2, 39)
_NAMESPACES = "On Linux it needs unprivileged user namespaces: see docs/security.md."
_SANDBOX_FIXES = {
    "bubblewrap": f"Install the bubblewrap package. {_NAMESPACES}",
    "srt": f"Run “npm install --global {runtime.PACKAGE}”, and on Linux install "
    f"bubblewrap and socat. {_NAMESPACES}",
}
_BROWSER_FIX = (
    "To check running apps, install the chromium package, or run “{python} -m playwright install "
    "--with-deps --only-shell chromium”. On Ubuntu do the latter, since its package is a snap."
)


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    found: str
    # What to do about it, or empty if all is well.
    fix: str = ""
    # False if all that is in use works without it.
    is_needed: bool = True


def examine() -> Iterator[Diagnosis]:
    projects = list(Project.objects.reached().workable_here())
    yield _git()
    yield _storage()
    yield from _sandboxes(projects)
    yield from _browsers(projects)
    yield _broker()
    yield _workers()
    yield from _models(projects)
    yield from filter(None, map(_repository, projects))


def _git() -> Diagnosis:
    said = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.strip()
    is_recent = tuple(map(int, re.findall(r"\d+", said)[:2])) >= _OLDEST_GIT
    return Diagnosis("git", said, "" if is_recent else "Install git 2.39 or newer.")


def _storage() -> Diagnosis:
    free = filesizeformat(shutil.disk_usage(settings.DATA_FOLDER).free).replace("\xa0", " ")
    found = f"{connection.display_name}, and {free} free in {settings.DATA_FOLDER}"
    fix = "Free some disk. Its cache folder can be deleted while nothing runs."
    return Diagnosis("storage", found, "" if has_room(times=2) else fix)


def _sandboxes(projects: list[Project]) -> Iterator[Diagnosis]:
    recipes = [project.recipe for project in projects]
    used = {backends.choose(r.sandbox, r.domains) for r in recipes if r.sandboxed}
    for name, unavailable_reason in backends.unavailable_reasons().items():
        is_needed = name in used if projects else name == backends.choose()
        if not unavailable_reason:
            yield Diagnosis("sandbox", f"{name} works", "", is_needed)
            continue
        advice = "" if "is not installed" in unavailable_reason else _apparmor_advice()
        yield Diagnosis("sandbox", unavailable_reason, advice or _SANDBOX_FIXES[name], is_needed)


def _apparmor_advice() -> str:
    """Return the advice only if bubblewrap cannot start, since srt can fail for other reasons."""
    return apparmor.advice() if backends.unavailable_reasons()["bubblewrap"] else ""


def _browsers(projects: list[Project]) -> Iterator[Diagnosis]:
    """Say which Chromium starts in each sandbox that apps run in, or why each one does not."""
    recipes = [project.recipe for project in projects if project.start_command]
    if not browser.has_libraries():
        fix = "To check running apps, install harnessweb's browser extra."
        yield Diagnosis("browser", browser.unavailable_reason(), fix, bool(recipes))
        return
    # A sandbox that cannot start has its own diagnosis, and is no fault of a browser's.
    used = [recipe.chosen_sandbox for recipe in recipes if not recipe.backend.unavailable_reason()]
    for sandbox in dict.fromkeys(used or [chromium.usual_sandbox()]):
        search = chromium.search(sandbox)
        place = f"In {sandbox}" if sandbox else "With no sandbox"
        found = f"{place}, {search}"
        fix = "" if search.program else _BROWSER_FIX.format(python=shlex.quote(sys.executable))
        yield Diagnosis("browser", found, fix, bool(recipes))


def _broker() -> Diagnosis:
    if trouble := health.broker_trouble():
        return Diagnosis("broker", f"This machine {trouble}", "Start Redis, or correct REDIS_URL.")
    if settings.REDIS_URL:
        return Diagnosis("broker", "Redis answers")
    fix = "Set REDIS_URL, or other machines see a job only after some seconds."
    return Diagnosis("broker", "A file in the data folder", fix if settings.MACHINE else "", False)


def _workers() -> Diagnosis:
    alive, gap = Worker.alive(), health.why_workers_are_lacking()
    found = f"{plural(len(alive), 'worker')} alive"
    if gap:
        return Diagnosis("workers", f"{found}, but some work has none" if alive else found, gap)
    troubles = " ".join(f"{each.name} {each.trouble}." for each in alive if each.trouble)
    return Diagnosis("workers", found, troubles, is_needed=False)


def _models(projects: list[Project]) -> Iterator[Diagnosis]:
    uses = dict.fromkeys(use for project in projects or [Project()] for use in _uses(project))
    models = sorted({model for _, model, _ in uses})
    for lack in sorted(set(filter(None, map(providers.unavailable_reason, models)))):
        names = listed([model for model in models if providers.unavailable_reason(model) == lack])
        fix = f"For {names}, it is needed where the workers run, and in this shell for a trial."
        yield Diagnosis("model", lack, fix, is_needed=False)
    yield from (_try_model(*use) for use in uses if not providers.unavailable_reason(use[1]))
    for model in models:
        if not has_price(model):
            yield Diagnosis("price", f"{model} has none", request_for_price(model), is_needed=False)


def _uses(project: Project) -> Iterator[tuple[str, str, ReplySettings]]:
    """Yield each role that calls a model, with that model and its settings."""
    yield "planner", project.planner_model, project.planner_reply
    if project.builds_with_model:
        yield "generator", project.generator_model, project.generator_reply
    yield "judge", project.rubric.model if project.pk else project.judge_model, project.judge_reply


def _try_model(role: str, model: str, reply: ReplySettings) -> Diagnosis:
    from reviews.agents import trial  # The SDK takes seconds to import.

    if providers.split(model)[0] == providers.CLAUDE_CODE:
        return Diagnosis(role, f"{model} is on PATH. Its sign-in was not tried")
    try:
        tried = trial.run(role, model, reply)
    except Problem as problem:
        fix = f"It was tried with this shell's key and address. Check those, and the name {model}."
        return Diagnosis(role, str(problem), fix)
    found = f"{model} called a tool and took its answer, for ${tried.dollars:.4f}"
    lacking = (
        f". It does not take {listed(tried.lacking)}, and works without" if tried.lacking else ""
    )
    return Diagnosis(role, found + lacking)


def _repository(project: Project) -> Diagnosis | None:
    if project.fetch_error:
        fix = "Check its host, address and credentials, then press Refresh on its page."
        return Diagnosis(project.name, project.fetch_error, fix)
    try:
        if (forge := project.forge) is None:
            return None
        faults = forge.faults(project.tip, project.merge_method == Project.MergeMethod.SQUASH)
        with clones.open_clone(project) as clone:
            project.origin.try_pushing(clone, f"{intake.OWN_BRANCHES}doctor", project.branch)
    except Problem as problem:
        fix = f"Fix that, or use: harnessweb project set {project} --forge-token -"
        return Diagnosis(project.name, str(problem), fix)
    if faults:
        return Diagnosis(
            project.name, f"{forge.name} would refuse some of its work", " ".join(faults)
        )
    return Diagnosis(project.name, f"{forge.name} allows all that its token is needed for")
