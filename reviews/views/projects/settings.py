"""A project's settings, and removing the project."""

from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpResponse
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from reviews.errors import Problem
from reviews.forms.projects import SettingsForm
from reviews.models import Project, Role, Step
from reviews.text import plural
from reviews.views.common.access import Request, find_project
from reviews.views.common.middleware import needs
from reviews.views.common.respond import (
    action_then_redirect,
    atomic_if_posted,
    form_page,
    posted,
    redirect_to,
)
from reviews.views.projects.activity import tail_of
from reviews.workflow.admin import projects, try_commands
from reviews.workflow.building import preview
from reviews.workflow.features import sync
from reviews.workflow.people import team

# The page's sections. A key names the template in templates/settings/, and ends the section's link.
_SECTIONS = {
    "commands": "Commands",
    "environment": "Environment",
    "sandbox": "Sandbox",
    "repository": "Repository",
    "approvals": "Approvals",
    "merging": "Merging",
    "webhook": "Webhook",
    "models": "Models",
    "generator": "Generator",
    "judge": "Judge",
    "budgets": "Budgets",
    "removal": "Remove project",
}


@needs(Role.ADMIN)
@atomic_if_posted
def settings(request: Request, name: str) -> HttpResponse:
    project = find_project(request, name)
    # The form gets its own copy, since it writes what was typed into that even if it is invalid.
    form = SettingsForm(posted(request), instance=find_project(request, name))
    proposed = {} if form.is_bound else _proposed(project, request.GET.get("use", ""))
    form.initial = {**form.initial, **proposed}
    if form.is_valid() and _is_saved(form, request):
        if "try" in request.POST:
            try_commands.request(form.instance)
            return redirect_to(request, f"{request.path}?tried")
        if "repository" in form.changed_data:
            messages.info(request, "The settings are saved. The repository has yet to be read.")
        else:
            messages.success(request, "The settings are saved.")
        reviewers = team.people_of(project.pk, Role.REVIEWER).count()
        if form.instance.approvals > reviewers:
            lack = f"{project} has only {plural(reviewers, 'reviewer')}"
            messages.warning(request, f"Nothing can get enough approvals, since {lack}.")
        return _after_saving(request, project)
    if form.has_error("branch"):
        sync.refresh(project)  # The branch may be newer than the last fetch.
    last_trial = project.jobs.filter(step=Step.TRY_COMMANDS).last()
    context = {
        "project": project,
        "form": form,
        "sections": _SECTIONS,
        "proposed": request.GET.get("use") if proposed else "",
        "delivery": project.jobs.filter(step=Step.NOTIFY).last(),
        "trial": last_trial and tail_of(last_trial),
        "preview": preview.running_in(project),
    }
    return form_page(request, "settings.html", context)


def _after_saving(request: Request, project: Project) -> HttpResponse:
    """Stay in the same section, unless the page showed proposed commands or their trial."""
    if request.htmx and not urlsplit(request.htmx.current_url or "").query:
        return HttpResponseClientRefresh()
    return redirect_to(request, project.get_absolute_url())


def _is_saved(form: SettingsForm, request: Request) -> bool:
    try:
        projects.change(form.instance, form.changed_data, request.user)
    except Problem as problem:
        form.refuse("landing", str(problem))
    return not form.errors


def _proposed(project: Project, toolchain: str) -> dict[str, str]:
    for proposal in project.proposed:
        if proposal.toolchain == toolchain and proposal.flags:
            return {
                "setup_command": proposal.setup,
                "test_command": proposal.test,
                "e2e_command": proposal.e2e,
                "start_command": proposal.start or project.start_command,
            }
    return {}


@needs(Role.ADMIN)
@action_then_redirect
def remove(request: Request, name: str) -> str:
    project = find_project(request, name)
    if request.POST.get("name") != project.name:
        raise Problem(f"Type “{project}” to remove it.")
    for pull in projects.remove(project):
        messages.warning(request, f"{pull} could not be closed. Close it on the host.")
    messages.success(request, f"{name} is removed. Its repository was not touched.")
    return reverse("inbox")
