"""The pages on which a goal becomes a plan, and the plan is edited and approved."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from django.db import transaction
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from reviews.agents import providers
from reviews.errors import Problem
from reviews.forms.runs import GoalForm, PlanForm
from reviews.models import Draft, Worker
from reviews.models.features import AGENT_OWNERS
from reviews.views.common.access import Request, find_feature, find_project
from reviews.views.common.respond import action_then_redirect, form_page, page, posted, redirect_to
from reviews.views.projects.activity import tail_of
from reviews.workflow import planning
from reviews.workflow.features import estimate, plan_commands
from reviews.workflow.jobs import queue
from reviews.workflow.state.budgets import KEPT_FOR_REVIEW
from reviews.workflow.state.seen import Outdated


def new(request: Request, name: str) -> HttpResponse:
    project, form = find_project(request, name), GoalForm(posted(request))
    if form.is_valid():
        draft = planning.request(project, request.user, **form.cleaned_data)
        return redirect_to(request, draft.get_absolute_url())
    model = project.planner_model
    context = {
        "project": project,
        "form": form,
        "why_no_model": "" if Worker.can_ask(model) else providers.unavailable_reason(model),
        "drafts": project.drafts.filter(run=None).order_by("-pk")[:20],
        "runs": project.runs.order_by("-pk")[:20],
    }
    return form_page(request, "plan/new.html", context)


@action_then_redirect
def split(request: Request, name: str, pk: int) -> str:
    return planning.request_split(find_feature(request, name, pk), request.user).get_absolute_url()


def _find(request: Request, name: str, pk: int) -> Draft:
    return get_object_or_404(find_project(request, name).drafts.select_related("job"), pk=pk)


def draft(request: Request, name: str, pk: int) -> HttpResponse:
    """Show a plan's form or, while the planner or its commit is at work, how that is going."""
    draft = _find(request, name, pk)
    context: dict[str, object] = {"project": draft.project, "draft": draft}
    if request.method == "POST":
        return _edit(request, draft, context)
    if draft.run:
        return redirect_to(request, draft.run.get_absolute_url())
    is_busy = draft.job is not None and draft.job.is_under_way
    if request.htmx and not is_busy:
        return redirect_to(request, request.path)
    if draft.plan and not is_busy:
        context |= _with_form(draft, PlanForm.of(draft, plan_commands.up_to_date(draft)))
        context["conflicts"] = plan_commands.conflicts(draft)
    tail = tail_of(draft.job) if draft.job and not request.htmx else None
    return page(request, "plan/draft.html", {**context, "is_busy": is_busy, "tail": tail})


def _edit(request: Request, draft: Draft, context: dict[str, object]) -> HttpResponse:
    form, status = PlanForm(request.POST), 422
    if "step" in request.POST:
        form, status = form.after(request.POST["step"]), 200
    elif form.is_valid():
        try:
            _save(request, draft, form)
            return redirect_to(request, request.path)
        except Outdated as outdated:
            form = form.after("redraw")
            form.base_on(_find(request, draft.project.name, draft.pk))
            context["problem"] = f"{outdated}\nIf you mean yours to stand, press the button again."
        except Problem as problem:
            context["problem"] = problem
    return page(request, "plan/form.html", context | _with_form(draft, form), "form", status)


@transaction.atomic
def _save(request: Request, draft: Draft, form: PlanForm) -> None:
    """Save the edits, and then approve the plan or have it revised, if the button said so."""
    rest = form.rest.cleaned_data
    draft = planning.edit(
        draft, rest["revision"], form.draft_plan, rest["budget"], rest["commands_seen"]
    )
    if request.POST.get("then") == "approve":
        planning.approve(draft, draft.revision, request.user)
    elif request.POST.get("then") == "revise":
        planning.revise(draft, draft.revision, rest["request"])


@dataclass(frozen=True)
class _Row:
    form: Form
    # The estimated cost of this feature and all above it, or None if a person builds it.
    dollars: Decimal | None
    is_first_past_budget: bool


def _with_form(draft: Draft, form: PlanForm) -> dict[str, object]:
    each, total, rows = estimate.of_a_feature(draft.project), Decimal(0), []
    try:
        room = Decimal(str(form.rest["budget"].value())) * (1 - KEPT_FOR_REVIEW)
    except InvalidOperation:
        room = Decimal("Infinity")
    for feature in form.features:
        is_built = (feature["owner"].value() or "").strip().lower() in AGENT_OWNERS
        before = total
        if is_built:
            total += each.dollars
        rows.append(
            _Row(feature, total if is_built else None, not room.is_nan() and before <= room < total)
        )
    return {"form": form, "rows": rows, "each": each, "total": total}


@action_then_redirect
def try_again(request: Request, name: str, pk: int) -> str:
    draft = _find(request, name, pk)
    return planning.revise(draft, draft.revision, "").get_absolute_url()


@action_then_redirect
def stop(request: Request, name: str, pk: int) -> str:
    draft = _find(request, name, pk)
    if draft.job:
        queue.stop(draft.job)
    return draft.get_absolute_url()


@action_then_redirect
def discard(request: Request, name: str, pk: int) -> str:
    planning.discard(_find(request, name, pk), request.user)
    return reverse("plan", args=[name])
