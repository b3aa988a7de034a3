"""The hosts from which pull requests come in, and on which a change can land by one."""

import re
from urllib.parse import urlsplit

from reviews.errors import Problem
from reviews.forges.base import Forge
from reviews.forges.gitea import Gitea
from reviews.forges.github import GitHub

_KINDS: dict[str, type[Forge]] = {"github": GitHub, "gitea": Gitea}
_SCP_STYLE_URL = re.compile(r"(\w[\w.@-]*):(?!//)(\S+)")
_REPOSITORY_PATH = re.compile(r"([^@]*)/(\w[\w.-]*/(?!\.+(?:\.git)?$)[\w.-]+?)(?:\.git)?", re.ASCII)


def connect(kind: str, repository: str, token: str, address: str = "") -> Forge:
    """Return a client for the repository's host, without making a request.

    `address` is the host's web address, for when it cannot be derived from the git URL.
    """
    text = repository.strip()
    if scp := _SCP_STYLE_URL.fullmatch(text):
        text = f"ssh://{scp[1]}/{scp[2]}"
    scheme, host, path = _split_url(text)
    found = _REPOSITORY_PATH.fullmatch(path)
    # Neither message repeats the URL, since a malformed one can hide a password anywhere.
    if scheme not in ("http", "https", "ssh", "git") or not found:
        raise Problem(
            "Pull requests need the repository's URL on its host, such as https://host/owner/name."
        )
    if address := address.strip():
        scheme, host, path = _split_url(address)
        if scheme not in ("http", "https") or "@" in path:
            raise Problem("Give the host's web address in full, such as https://git.example.com.")
        address = f"{scheme}://{host}{path}"
    elif scheme in ("http", "https"):
        address = f"{scheme}://{host}{found[1]}"
    else:
        # The port and the folders of an SSH server say nothing about the web server.
        address = f"https://{re.sub(r':[0-9]+$', '', host)}"
    return _KINDS[kind](address, found[2], token)


def _split_url(url: str) -> tuple[str, str, str]:
    """Return the scheme, the host without credentials, and the path. All are empty if invalid."""
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0:
            return parts.scheme, parts.netloc.rpartition("@")[2].lower(), parts.path.rstrip("/")
    except ValueError:
        pass
    return "", "", ""
