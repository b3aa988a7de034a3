"""A project's people, and what they have done."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_safe

from reviews import limits
from reviews.forms.accounts import InvitationForm, MemberForm
from reviews.models import Role
from reviews.views.common.access import Request, find_project
from reviews.views.common.middleware import needs
from reviews.views.common.respond import (
    action_then_redirect,
    form_page,
    page,
    posted,
    valid,
    whole_number,
)
from reviews.workflow.people import team


@needs(Role.ADMIN)
def people(request: Request, name: str) -> HttpResponse:
    project, form, link = find_project(request, name), InvitationForm(posted(request)), ""
    if form.is_valid():
        link, form = team.invite(project, by=request.user, **form.cleaned_data), InvitationForm()
    members = project.members.filter(user__is_superuser=False).select_related("user")
    context = {
        "project": project,
        "form": form,
        "link": link,
        "member_form": MemberForm(auto_id="member-%s"),
        "roles": Role.choices,
        "owners": User.objects.filter(is_superuser=True, is_active=True).order_by("username"),
        "members": members.order_by("user__username"),
        "invitations": team.open_invitations().filter(project=project).select_related("author"),
    }
    return form_page(request, "people/people.html", context)


@needs(Role.ADMIN)
@action_then_redirect
def give_role(request: Request, name: str) -> str:
    given = valid(MemberForm(request.POST)).cleaned_data
    project, user = find_project(request, name), given["user"]
    team.give_role(project, user, given["role"], request.user, given["seen"])
    messages.success(request, f"{user} has the role of {given['role']} in {project}.")
    return _back(request, name)


@needs(Role.ADMIN)
@action_then_redirect
def remove(request: Request, name: str, pk: int) -> str:
    team.remove(get_object_or_404(find_project(request, name).members, pk=pk), request.user)
    return _back(request, name)


def _back(request: Request, name: str) -> str:
    """Return the People page, or the inbox if the person has just given up being an admin."""
    is_admin = team.role_in(name, request.user) is Role.ADMIN
    return reverse("people", args=[name]) if is_admin else reverse("inbox")


@needs(Role.ADMIN)
@action_then_redirect
def withdraw(request: Request, name: str, pk: int) -> str:
    team.withdraw(get_object_or_404(find_project(request, name).invitations, pk=pk))
    return reverse("people", args=[name])


@require_safe
def history(request: Request, name: str) -> HttpResponse:
    project = find_project(request, name)
    feature = project.features.filter(pk=whole_number(request.GET.get("feature", ""))).first()
    events = (feature or project).events.select_related("author", "feature")
    if before := whole_number(request.GET.get("before", "")):
        events = events.filter(pk__lt=before)
    shown = list(events[: limits.PAGE_ITEMS + 1])
    context = {
        "project": project,
        "feature": feature,
        "events": shown[: limits.PAGE_ITEMS],
        "before": shown[-2].pk if len(shown) > limits.PAGE_ITEMS else None,
    }
    return page(request, "people/history.html", context)
