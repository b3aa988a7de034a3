"""What a person has been told, and the address at which they hear of it too."""

from functools import cache

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Max, Q, QuerySet
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_safe

from reviews import limits
from reviews.forms.accounts import AddressForm
from reviews.models import Notification
from reviews.views.common.access import Request, visible_projects
from reviews.views.common.respond import action, action_then_redirect, page, valid, whole_number
from reviews.workflow.people import addresses, notifications


def _own(request: Request) -> QuerySet[Notification]:
    return notifications.of(request.user, visible_projects(request))


@require_safe
def listing(request: Request) -> HttpResponse:
    own = _own(request)
    unread_first = own.alias(is_unread=Q(read_at__isnull=True)).order_by("-is_unread", "-pk")
    rows = unread_first.prefetch_related("feature__project", "thread__round__feature__project")
    shown = Paginator(rows, limits.PAGE_ITEMS).get_page(request.GET.get("page"))
    context = {
        "page": shown,
        "poll_url": f"{request.path}?page={shown.number}",
        "newest_unread": own.filter(read_at=None).aggregate(key=Max("pk"))["key"],
    }
    return page(request, "people/notifications.html", context)


@action
def mark_all_read(request: Request) -> str:
    """Mark those that there were when the page was drawn. One that came since stays unread."""
    newest = whole_number(request.POST.get("seen", ""))
    notifications.mark_each_read(_own(request).filter(pk__lte=newest))
    return reverse("notifications")


@sensitive_post_parameters()
@action_then_redirect
def save_address(request: Request) -> str:
    addresses.save(request.user, **valid(AddressForm(request.POST)).cleaned_data)
    messages.success(request, "Your choices for notifications are saved.")
    return reverse("account")


@action_then_redirect
def remove_address(request: Request) -> str:
    addresses.remove(request.user)
    messages.success(request, "Your address for notifications is removed.")
    return reverse("account")


@action
def send_test(request: Request) -> str:
    addresses.send_test(request.user)
    return reverse("account")


@require_safe
def last_delivery(request: Request) -> HttpResponse:
    context = {"address": addresses.address_of(request.user)}
    return page(request, "people/last_delivery.html", context)


def context_processor(request: Request) -> dict[str, object]:
    """Give every template the unread count, as a function, so that only its use costs a query."""
    return {"unread_count": cache(lambda: notifications.unread_count(request.user))}
