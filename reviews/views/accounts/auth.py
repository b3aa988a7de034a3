"""Signing in and out, and joining by invitation."""

from datetime import timedelta
from http import HTTPStatus

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from reviews.errors import Problem
from reviews.forms.accounts import SignInForm, SignUpForm
from reviews.views.common.access import Request
from reviews.views.common.respond import posted
from reviews.workflow.people import accounts, team

BY_LINK = "sesame.backends.ModelBackend"
_BY_PASSWORD = "django.contrib.auth.backends.ModelBackend"
_A_LONG_TIME = timedelta(days=3650)


@login_not_required
@sensitive_post_parameters()
@never_cache
def sign_in(request: Request) -> HttpResponse:
    form, token, user = SignInForm(posted(request)), request.GET.get("sesame"), None
    problem, status = "", HTTPStatus.FORBIDDEN
    if form.is_valid():
        try:
            accounts.count_attempt(form.cleaned_data["username"], _address(request))
            user = auth.authenticate(request, **form.cleaned_data)
            problem = "That user name and password do not match."
        except accounts.TooManyAttempts as refusal:
            problem, status = str(refusal), HTTPStatus.TOO_MANY_REQUESTS
    elif token:
        user = auth.authenticate(request, sesame=token)
        problem = "" if user else _why_link_failed(token)
    if isinstance(user, User):
        accounts.forget_attempts(user)
        auth.login(request, user)
    if request.user.is_authenticated:
        wanted = request.GET.get("next", "")
        return redirect(wanted if wanted.startswith("/") and _is_ours(wanted) else "inbox")
    context = {"form": form, "problem": problem}
    return render(request, "people/sign_in.html", context, status=status if problem else 200)


def _why_link_failed(token: str) -> str:
    from sesame.utils import get_user  # The import reads the secret key, from the database.

    if get_user(token, max_age=_A_LONG_TIME):
        return "That link is more than an hour old. Ask for a new one."
    return (
        "That link does not work here. A link ends when its account's password is changed or the "
        "account is disabled, and works only on the install that made it. Ask for a new one."
    )


def _is_ours(url: str) -> bool:
    return url_has_allowed_host_and_scheme(url, allowed_hosts=None)


def _address(request: Request) -> str:
    """Return the address that a request came from.

    With HTTPS there is a proxy in front, and that adds the sender to the end of X-Forwarded-For.
    """
    is_behind_proxy = settings.PUBLIC_URL.startswith("https:")
    forwarded = request.headers.get("X-Forwarded-For", "") if is_behind_proxy else ""
    return str(forwarded.rpartition(",")[2].strip() or request.META["REMOTE_ADDR"])[:50]


@require_POST
def sign_out(request: Request) -> HttpResponse:
    auth.logout(request)
    return redirect("sign-in")


@login_not_required
@sensitive_post_parameters()
@never_cache
def join(request: Request, secret: str) -> HttpResponse:
    # Beside a proxy, an account made here could take the name of somebody who signs in there.
    is_new = not (request.user.is_authenticated or settings.PROXY_USER_HEADER)
    form = SignUpForm(posted(request)) if is_new else None
    try:
        invitation = team.invitation(secret)
        if form and form.is_valid():
            team.accept(secret, user := form.save(commit=False))
            auth.login(request, user, _BY_PASSWORD)
            return redirect(invitation.project)
        if request.method == "POST" and request.user.is_authenticated:
            return redirect(team.accept(secret, request.user))
    except Problem as problem:
        return render(request, "people/join.html", {"problem": problem}, status=HTTPStatus.GONE)
    return render(request, "people/join.html", {"invitation": invitation, "form": form})
