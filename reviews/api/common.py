"""What the API's operations share: their addresses, paging, waiting, and what a token allows."""

import time
from collections.abc import Callable
from threading import BoundedSemaphore
from typing import Annotated, Any, TypeVar

from django.db.models import QuerySet
from django.http import Http404
from ninja import Query
from ninja.security import HttpBearer

from reviews import limits, models
from reviews.errors import NotAllowed
from reviews.views.common import access, middleware
from reviews.workflow.people import accounts, history

PROJECT = "/projects/{name}"
FEATURE = PROJECT + "/features/{int:key}"
ROUND = FEATURE + "/rounds/{int:number}"

Page = dict[str, object]
Limit = Annotated[int, Query(ge=1, le=limits.API_PAGE_ITEMS)]
Wait = Annotated[int, Query(ge=0, le=limits.API_WAIT_SECONDS)]
Operation = TypeVar("Operation", bound=Callable[..., object])

_FOR_AGENTS: set[str] = set()
_WAITERS = BoundedSemaphore(limits.API_WAITERS)


def for_agents(operation: Operation) -> Operation:
    """Open an operation to tokens whose scope is submit. It must decide nothing about a merge."""
    _FOR_AGENTS.add(operation.__name__)
    return operation


def is_an_agent(request: Any) -> bool:
    return bool(request.auth.scope == models.Token.Scope.SUBMIT)


class Token(HttpBearer):
    def authenticate(self, request: Any, token: str) -> models.Token | None:
        if (known := accounts.use_token(token)) is None:
            return None
        request.user = history.acting_via_token(known.author, known.label)
        route = request.resolver_match
        if name := route.kwargs.get("name"):
            if known.project and known.project.name != name:
                raise Http404
            middleware.admit(request, name)
        is_for_agents = known.scope == known.Scope.SUBMIT and route.url_name in _FOR_AGENTS
        if not (request.method == "GET" or is_for_agents or known.scope == known.Scope.ACT):
            raise NotAllowed(f"This token's scope is {known.scope}, which does not allow that.")
        return known


def projects_of(request: Any) -> QuerySet[models.Project]:
    """Return the projects that the request's token reaches."""
    projects, only = access.visible_projects(request), request.auth.project_id
    return projects.filter(pk=only) if only else projects


def one_page(rows: QuerySet[Any], after: int, limit: int) -> tuple[list[Any], int | None]:
    """Return a page's rows, and the `after` of the next page if there is one."""
    found = list(rows.filter(pk__gt=after).order_by("pk")[: limit + 1])
    return found[:limit], found[limit - 1].pk if len(found) > limit else None


def page_of(rows: QuerySet[Any], shape: Callable[[Any], object], after: int, limit: int) -> Page:
    found, last = one_page(rows, after, limit)
    return {"items": list(map(shape, found)), "after": last}


def wait_while(is_busy: Callable[[], bool], seconds: int) -> None:
    """Wait for at most so long, unless too many requests are waiting. Pages need threads too."""
    if not _WAITERS.acquire(blocking=False):
        return
    try:
        deadline = time.monotonic() + seconds
        while is_busy() and time.monotonic() < deadline:
            time.sleep(0.2)
    finally:
        _WAITERS.release()
