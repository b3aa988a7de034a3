"""A project's own page, adding a project, and submitting a branch to one."""

from http import HTTPStatus

from django.db.models import Sum
from django.http import HttpResponse
from django.middleware.csrf import get_token
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from reviews.errors import Problem
from reviews.forms.features import SubmitForm
from reviews.forms.projects import NewProjectForm
from reviews.insights.warnings import evaluator_warnings
from reviews.models import Job, Role, State, Step, states
from reviews.views.common.access import Request, find_project
from reviews.views.common.middleware import for_owners, needs
from reviews.views.common.respond import action, form_page, page, posted, redirect_to
from reviews.views.projects.listing import Listing
from reviews.workflow.admin import projects
from reviews.workflow.building import preview, submit
from reviews.workflow.features import runs, sync
from reviews.workflow.incoming import intake


@for_owners
def add(request: Request) -> HttpResponse:
    form, job = NewProjectForm(posted(request)), None
    if form.is_valid():
        try:
            job = sync.refresh(projects.add(form.instance))
        except Problem as problem:
            form.refuse("name", str(problem))
    return _form_with_job(request, "project_new.html", {"form": form}, job)


@require_safe
def project(request: Request, name: str) -> HttpResponse:
    project = find_project(request, name)
    sync.refresh_if_due(project)
    features = project.features.filter(replays=None)
    listing = Listing(request, features)
    listing.add_all()
    active_steps = set(project.jobs.active().order_by().values_list("step", flat=True))
    context = {
        "project": project,
        "listing": listing,
        "busy": bool(active_steps - {Step.PREVIEW}),
        "has_planned": features.filter(state=State.PLANNED).exists(),
        "run": project.runs.last(),
        "preview": preview.running_in(project) if Step.PREVIEW in active_steps else None,
        "no_generator": runs.why_no_generator(project),
        "evaluator_warnings": [] if request.htmx else evaluator_warnings(project),
        "spent": project.jobs.filter(dollars__gt=0).aggregate(all=Sum("dollars"))["all"],
        # The summary and the page need the same one, which the live region leaves out of its stamp.
        "csrf_token": get_token(request),
    }
    summary = render_to_string("parts/project_summary.html", context, request)
    return page(request, "project.html", {**context, "summary": summary})


@needs(Role.REVIEWER)
def submit_branch(request: Request, name: str) -> HttpResponse:
    project = find_project(request, name)
    form, job = SubmitForm(project, posted(request), initial=request.GET.dict()), None
    if form.is_valid():
        data = form.cleaned_data
        if number := data.pop("pull", None):
            job = intake.request(project, number, data["ident"])
        else:
            job = submit.request(project, request.user, **data)
    open_features = project.features.filter(state__in=states.OPEN)
    context = {"project": project, "form": form, "features": open_features}
    return _form_with_job(request, "submit.html", context, job)


def _form_with_job(
    request: Request, template: str, context: dict[str, object], job: Job | None
) -> HttpResponse:
    """Keep a form on the page while its job runs, so that a failure leaves it filled in."""
    if job is None:
        return form_page(request, template, context)
    if not request.htmx:
        return redirect_to(request, job.get_absolute_url())
    return page(request, template, {**context, "job": job}, "form", HTTPStatus.ACCEPTED)


@action
def refresh(request: Request, name: str) -> str:
    return sync.refresh(find_project(request, name)).project.get_absolute_url()
