from django.db.models import Count, Q
from django.http import HttpResponse
from django.views.decorators.http import require_safe

from reviews.models import Feature, State
from reviews.views.access import Request, visible_projects
from reviews.views.listing import WORKING, grouped
from reviews.views.respond import page

_WAITING = (State.NEEDS_ATTENTION, State.IN_REVIEW)


@require_safe
def inbox(request: Request) -> HttpResponse:
    projects = visible_projects(request)
    features = Feature.objects.filter(project__in=projects, state__in=[*_WAITING, *WORKING])
    groups = grouped(features.order_by("project__name", "position", "pk"))
    counted = projects.annotate(
        waiting=Count("features", filter=Q(features__state__in=_WAITING)),
        planned=Count("features", filter=Q(features__state=State.PLANNED)),
    )
    context = {
        "groups": groups,
        "projects": counted.order_by("name"),
        "waiting": any(group.state in _WAITING for group in groups),
        "busy": any(group.state in WORKING for group in groups),
    }
    return page(request, "inbox.html", context)
