"""A person's own name, password, address for notifications and tokens."""

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters

from reviews.errors import Problem
from reviews.forms.accounts import AddressForm, ProfileForm, TokenForm, password_form
from reviews.models import Token
from reviews.views.accounts.auth import BY_LINK
from reviews.views.common.access import Request
from reviews.views.common.respond import action_then_redirect, page
from reviews.workflow.people import accounts, addresses


@sensitive_post_parameters()
def account(request: Request) -> HttpResponse:
    # The forms get their own copy, since they write what was typed into it even if it is invalid.
    user, sent = User.objects.get(pk=request.user.pk), {request.POST.get("form"): request.POST}
    is_by_link = request.session.get(auth.BACKEND_SESSION_KEY) == BY_LINK
    profile = ProfileForm(sent.get("profile"), instance=user)
    token = TokenForm(user, sent.get("token"))
    # Behind a sign-in proxy nobody has a password, which would be a way round that.
    has_password = not settings.PROXY_USER_HEADER
    password = password_form(user, sent.get("password"), is_by_link) if has_password else None
    secret = ""
    if profile.is_valid():
        accounts.change(user, *profile.fields)
        messages.success(request, "Your name and address are saved.")
        return redirect("account")
    if password and password.is_valid():
        accounts.change(password.save(commit=False), "password")
        auth.update_session_auth_hash(request, user)
        messages.success(request, "Your password is saved. You are signed out everywhere else.")
        return redirect("account")
    if token.is_valid():
        try:
            secret, token = accounts.make_token(user, **token.cleaned_data), TokenForm(user)
        except Problem as problem:
            token.add_error("label", str(problem))
    address = addresses.address_of(user)
    context = {
        "address": address,
        "address_form": AddressForm.showing(address),
        "services": addresses.allowed_services(),
        "profile": profile,
        "password": password,
        "token": token,
        "secret": secret,
        "tokens": Token.objects.filter(author=user).select_related("project"),
    }
    return page(request, "people/account.html", context, "tokens", 422 if token.errors else 200)


@action_then_redirect
def revoke(request: Request, pk: int) -> str:
    accounts.revoke(get_object_or_404(Token, author=request.user, pk=pk))
    return reverse("account")
