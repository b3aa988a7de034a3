"""How the install is doing, for a monitor and for its owners."""

import sys
from http import HTTPStatus

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.db import Error, OperationalError, connection
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views import defaults
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from reviews.forms.accounts import ServicesForm
from reviews.models import Disk, Job, Worker
from reviews.views.common.access import Request
from reviews.views.common.middleware import for_owners
from reviews.views.common.respond import action_then_redirect, page, valid
from reviews.workflow.admin import health, housekeeping
from reviews.workflow.people import addresses


@login_not_required
@require_safe
@never_cache
def is_healthy(request: Request) -> HttpResponse:
    """Answer 200 if the database is up. With `?workers`, the workers must be up too."""
    try:
        parts = {"database": True, "workers": not health.why_workers_are_lacking()}
    except Error:
        parts = {"database": False, "workers": False}
    is_up = parts["workers" if "workers" in request.GET else "database"]
    return JsonResponse(parts, status=HTTPStatus.OK if is_up else HTTPStatus.SERVICE_UNAVAILABLE)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls it for a fault in a view or in any middleware, such as the session's."""
    if not isinstance(sys.exception(), OperationalError):
        return defaults.server_error(request)
    said = "The database cannot be reached or written, so nothing was done. Is its disk full?"
    return HttpResponse(said, "text/plain", HTTPStatus.SERVICE_UNAVAILABLE)


@for_owners
@require_safe
def system(request: Request) -> HttpResponse:
    allowed = [service.key for service in addresses.allowed_services()]
    context = {
        "services_form": ServicesForm(initial={"services": allowed}),
        "gap": health.why_workers_are_lacking(),
        "workers": Worker.alive(),
        "jobs": dict(Job.objects.active().order_by().values_list("status").annotate(Count("pk"))),
        "disks": Disk.objects.order_by("machine"),
        "cache_days": settings.CACHE_DAYS,
        "cache_gb": settings.CACHE_GB,
        "database": connection.display_name,
        "database_bytes": housekeeping.database_bytes(),
        "people": User.objects.annotate(projects=Count("memberships")).order_by("username"),
    }
    return page(request, "system.html", context)


@for_owners
@action_then_redirect
def allow_services(request: Request) -> str:
    addresses.allow_services(valid(ServicesForm(request.POST)).cleaned_data["services"])
    messages.success(request, "The allowed services are saved.")
    return reverse("system")
