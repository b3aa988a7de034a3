"""Decides who may use which view. Unless a view says otherwise, viewers read and reviewers act."""

import secrets
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth.backends import RemoteUserBackend
from django.contrib.auth.middleware import LoginRequiredMiddleware, RemoteUserMiddleware
from django.http import Http404, HttpRequest, HttpResponse

from reviews import limits
from reviews.errors import NotAllowed
from reviews.models import Role
from reviews.views.common.access import Request
from reviews.views.common.respond import refuse
from reviews.workflow.people import accounts, team

View = TypeVar("View", bound=Callable[..., HttpResponse])
Next = Callable[[HttpRequest], HttpResponse]


def needs(role: Role) -> Callable[[View], View]:
    """Mark a view as needing this role in the project that its URL names."""

    def mark(view: View) -> View:
        vars(view)["role"] = role
        return view

    return mark


def for_owners(view: View) -> View:
    """Mark a view as being only for the owners of the install."""
    vars(view)["for_owners"] = True
    return view


def admit(request: Request, project_name: str, needed: Role | None = None) -> None:
    """Put the person's role on the request, or refuse them if it is not enough."""
    if (role := team.role_in(project_name, request.user)) is None:
        raise Http404  # An outsider does not learn that the project exists.
    request.role = role
    needed = needed or (Role.VIEWER if request.method in ("GET", "HEAD") else Role.REVIEWER)
    if not role.covers(needed):
        raise NotAllowed(f"That takes the role of {needed}, and yours in this project is {role}.")


class AccessMiddleware(LoginRequiredMiddleware):
    def process_view(self, request: Any, view: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if not (request.user.is_authenticated and getattr(view, "login_required", True)):
            return super().process_view(request, view, args, kwargs)
        try:
            if getattr(view, "for_owners", False) and not request.user.is_superuser:
                raise NotAllowed("That is for an owner of this install.")
            if "name" in kwargs:
                admit(request, kwargs["name"], getattr(view, "role", None))
        except NotAllowed as refusal:
            return refuse(request, refusal)
        return None

    def handle_no_permission(self, request: Any, view_func: Callable[..., Any]) -> Any:
        # htmx would follow a redirect, and put the sign-in page inside the one that asked.
        if request.htmx:
            message = "You are signed out. Sign in again in another tab, then reload this one."
            return HttpResponse(message, "text/plain", HTTPStatus.UNAUTHORIZED)
        return super().handle_no_permission(request, view_func)


def refuse_malformed_requests(respond: Next) -> Next:
    """Refuse a request that is too big, before its body is read. Django's limit omits uploads."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        # The API checks the token before it reads an upload.
        is_upload = request.path.startswith("/api/v1/") and request.path.endswith("/uploads")
        most = limits.UPLOAD_BYTES + limits.MB if is_upload else limits.REQUEST_BYTES
        if length.isdecimal() and int(length[:20]) > most:
            message = f"A request can be at most {most // limits.MB} MB."
            return HttpResponse(message, "text/plain", HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        # PostgreSQL raises an error if a query holds a NUL character.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            message = "An address cannot hold a NUL character."
            return HttpResponse(message, "text/plain", HTTPStatus.BAD_REQUEST)
        return respond(request)

    return middleware


class ProxySignIn(RemoteUserMiddleware):
    """Signs in whoever a proxy names, if the request also has the proxy's secret.

    Trusting the proxy's address would not be enough, since a candidate's set-up is on loopback too.
    """

    header = "harnessweb.proxy_user"

    def process_request(self, request: HttpRequest) -> None:
        if not (settings.PROXY_USER_HEADER and settings.PROXY_SECRET):
            return
        shown = request.headers.get("X-Harnessweb-Proxy-Secret", "")
        name = request.headers.get(settings.PROXY_USER_HEADER)
        if name and secrets.compare_digest(shown.encode(), settings.PROXY_SECRET.encode()):
            request.META[self.header] = vars(request)["proxy_user"] = name.strip().lower()
        super().process_request(request)


class ProxyBackend(RemoteUserBackend):
    def authenticate(self, request: HttpRequest | None, remote_user: str) -> Any:  # type: ignore[override]
        """Refuse reserved names, so that nobody is the owner by having that name elsewhere."""
        is_usable = remote_user not in accounts.RESERVED_NAMES and len(remote_user) <= 150
        return super().authenticate(request, remote_user) if is_usable else None
