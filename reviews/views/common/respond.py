"""The kinds of response that views give: a page that keeps itself current, an action, a form."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any, Concatenate, ParamSpec, TypeVar

from django.db import transaction
from django.forms import BaseForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers, patch_vary_headers
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from reviews.errors import NotAllowed, Problem
from reviews.forms.base import error_text
from reviews.views.common.access import Request
from reviews.workflow.state.seen import Outdated

Arguments = ParamSpec("Arguments")
Form = TypeVar("Form", bound=BaseForm)
View = Callable[Concatenate[Request, Arguments], HttpResponse]
# An action returns the address of the page that shows its effect, or raises a Problem.
Action = Callable[Concatenate[Request, Arguments], str]


def page(
    request: Request, template: str, context: dict[str, Any], part: str = "live", status: int = 200
) -> HttpResponse:
    """Render the whole page or, for htmx, one part. A poll that would change nothing gets 204."""
    response = render(
        request, f"{template}#{part}" if request.htmx else template, context, status=status
    )
    stamp = request.GET.get("stamp")
    if request.htmx and stamp and f'data-stamp="{stamp}"'.encode() in response.content:
        response = no_content()
    patch_vary_headers(response, ["HX-Request"])
    add_never_cache_headers(response)
    return response


def form_page(request: Request, template: str, context: dict[str, Any]) -> HttpResponse:
    """Render a page with a form. A status of 422 tells the browser to keep its draft."""
    refused = request.method == "POST" and bool(context["form"].errors)
    return page(request, template, context, "form", 422 if refused else 200)


def no_content() -> HttpResponse:
    return HttpResponse(status=HTTPStatus.NO_CONTENT)


def download(name: str, kind: str, text: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(text, f"{kind}; charset=utf-8", headers=headers)


def redirect_to(request: Request, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def refuse(request: Request, problem: Problem) -> HttpResponse:
    """Say why something was not done. htmx shows that beside the form, which stays filled in."""
    status = HTTPStatus.FORBIDDEN if isinstance(problem, NotAllowed) else HTTPStatus.CONFLICT
    if not request.htmx:
        context = {"problem": problem, "is_forbidden": status == HTTPStatus.FORBIDDEN}
        return render(request, "refused.html", context, status=status)
    response = HttpResponse(str(problem), "text/plain; charset=utf-8", status=status)
    if isinstance(problem, Outdated) and problem.seen:
        response["X-Seen"] = problem.seen  # With this, pressing the button again succeeds.
    return response


def action(view: Action[Arguments]) -> View[Arguments]:
    """Make a POST view of an action. htmx gets 204 and updates its page; others are redirected."""

    @wraps(view)
    def respond(
        request: Request, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> HttpResponse:
        try:
            url = view(request, *args, **kwargs)
        except Problem as problem:
            response = refuse(request, problem)
        else:
            response = no_content() if request.htmx else redirect(url)
        return trigger_client_event(response, "changed")

    return require_POST(respond)


def action_then_redirect(view: Action[Arguments]) -> View[Arguments]:
    """Make a view of an action whose effect is shown on another page, to which htmx goes too."""

    @wraps(view)
    def respond(
        request: Request, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> HttpResponse:
        try:
            return redirect_to(request, view(request, *args, **kwargs))
        except Problem as problem:
            return refuse(request, problem)

    return require_POST(respond)


def atomic_if_posted(view: View[Arguments]) -> View[Arguments]:
    """Run a form's view in one transaction, so that nothing changes between check and save."""

    @wraps(view)
    def respond(
        request: Request, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> HttpResponse:
        run = transaction.atomic(view) if request.method == "POST" else view
        return run(request, *args, **kwargs)

    return respond


def valid(form: Form) -> Form:
    """Return the form if it is valid, and raise its errors as a Problem if it is not."""
    if not form.is_valid():
        raise Problem(error_text(form))
    return form


def posted(request: Request) -> Any:
    """Return the data to bind a form to, which is None unless the request is a POST."""
    return request.POST if request.method == "POST" else None


def whole_number(text: str) -> int:
    """Return the number that a query parameter holds, or 0 if it holds anything else."""
    return int(text[:9]) if text.isascii() and text.isdecimal() else 0
