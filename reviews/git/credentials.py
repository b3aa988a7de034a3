"""Gives git the name and password in a URL without putting them on a command line."""

from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from reviews.git.process import config_variables
from reviews.secrecy import without_credentials

# The shell's own printf starts no process whose arguments could be read.
_HELPER = (
    '!f() { test "$1" != get || printf "username=%s\\npassword=%s\\n" '
    '"$HARNESSWEB_GIT_NAME" "$HARNESSWEB_GIT_PASSWORD"; }; f'
)


def split(url: str, settings: Iterable[tuple[str, str]] = ()) -> tuple[str, dict[str, str]]:
    """Return the URL to give git, and the variables with its credentials and these settings."""
    parts = urlsplit(url) if url.lower().startswith(("http://", "https://")) else None
    if parts is None or parts.username is None:
        return url, config_variables(settings)
    name, section = unquote(parts.username), f"credential.{parts.scheme}://"
    section += parts.netloc.rpartition("@")[2]
    # An empty helper puts the user's own aside. A name with no password may be a token, or else an
    # account whose password they have, so then they are asked first.
    helpers = [_HELPER] if parts.password is None else ["", _HELPER]
    own = [(f"{section}.username", name), *((f"{section}.helper", each) for each in helpers)]
    secrets = {
        "HARNESSWEB_GIT_NAME": name,
        "HARNESSWEB_GIT_PASSWORD": unquote(parts.password or ""),
    }
    return without_credentials(url), config_variables([*own, *settings]) | secrets
