"""The install's secret key, and where people find it."""

import secrets
from functools import cache
from typing import Protocol

from django.conf import settings
from django.contrib.auth.models import User
from django.urls import reverse

from reviews.models import SharedValue

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000


class HasPage(Protocol):
    def get_absolute_url(self) -> str: ...


@cache
def secret_key() -> str:
    fresh = {"value": secrets.token_urlsafe(50)}
    return SharedValue.objects.get_or_create(name="secret-key", defaults=fresh)[0].value


def remember_address(host: str, port: int) -> None:
    """Store the server's address, so that commands and workers anywhere can give links to it."""
    reachable = {"0.0.0.0": DEFAULT_HOST, "::": "::1"}.get(host, host)
    name = f"[{reachable}]" if ":" in reachable else reachable
    SharedValue(name="address", value=settings.PUBLIC_URL or f"http://{name}:{port}").save()


def address() -> str:
    known = SharedValue.objects.filter(name="address").values_list("value", flat=True)
    return settings.PUBLIC_URL or known.first() or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"


def link(thing: HasPage) -> str:
    return address() + thing.get_absolute_url()


def sign_in_link(user: User) -> str:
    from sesame.utils import get_query_string  # Reads the secret key when it is imported.

    return f"{address()}{reverse('sign-in')}{get_query_string(user)}"
