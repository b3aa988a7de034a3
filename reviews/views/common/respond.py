"""The shapes of answer: a page that keeps itself current, an action, and a form."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any, Concatenate, ParamSpec, TypeVar

from django.forms import BaseForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers, patch_vary_headers
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from reviews.errors import NotAllowed, Problem
from reviews.forms.base import complaint
from reviews.views.common.access import Request

Arguments = ParamSpec("Arguments")
Form = TypeVar("Form", bound=BaseForm)


def page(
    request: Request, template: str, context: dict[str, Any], part: str = "live", status: int = 200
) -> HttpResponse:
    """The whole page, or for htmx its named part. A poll that would change nothing gets 204."""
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
    status = HTTPStatus.FORBIDDEN if isinstance(problem, NotAllowed) else HTTPStatus.CONFLICT
    if request.htmx:
        return HttpResponse(str(problem), "text/plain; charset=utf-8", status=status)
    context = {"problem": problem, "is_forbidden": status == HTTPStatus.FORBIDDEN}
    return render(request, "refused.html", context, status=status)


def action(
    view: Callable[Concatenate[Request, Arguments], str],
) -> Callable[Concatenate[Request, Arguments], HttpResponse]:
    """A POST that returns the URL of the page that shows its effect, or raises a Problem.

    htmx stays on its page, so that a refusal loses nothing that was typed.
    """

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


def action_then_redirect(
    view: Callable[Concatenate[Request, Arguments], str],
) -> Callable[Concatenate[Request, Arguments], HttpResponse]:
    """An action whose effect is shown on another page, to which htmx goes too."""

    @wraps(view)
    def respond(
        request: Request, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> HttpResponse:
        try:
            return redirect_to(request, view(request, *args, **kwargs))
        except Problem as problem:
            return refuse(request, problem)

    return require_POST(respond)


def valid(form: Form) -> Form:
    if not form.is_valid():
        raise Problem(complaint(form))
    return form


def posted(request: Request) -> Any:
    return request.POST if request.method == "POST" else None


def whole_number(text: str) -> int:
    """0 for anything else."""
    return int(text[:9]) if text.isascii() and text.isdecimal() else 0
