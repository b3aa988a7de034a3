"""Requests to a code host's API about one repository, and what its refusals mean."""

import re
import ssl
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from reviews import limits
from reviews.errors import Problem
from reviews.text import storable

Json = dict[str, Any]


class Unavailable(Problem):
    """The host cannot answer now. It may still have carried out the request."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        # How long the host asks to be left alone.
        self.seconds = seconds


class Refused(Problem):
    """The host refused a request. Callers recognise the refusals that they expect by status."""

    def __init__(self, message: str, status: int = 0, reason: str = "") -> None:
        super().__init__(message)
        self.status, self.reason = status, reason


class Connection(ABC):
    name: str
    # The permissions that a token needs, worded to complete the sentence "Give it ...".
    _permissions: str
    _headers: dict[str, str]
    _page_size: dict[str, int]
    # A page with fewer items than this is the last.
    _full_page_size: int

    def __init__(self, address: str, repository: str, token: str) -> None:
        self.address, self.repository, self._token = address, repository, token.strip()
        self.api = self._api_url()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise Problem(
                f"Pull requests need a {self.name} token (--forge-token): one word, in plain ASCII."
            )

    @abstractmethod
    def _api_url(self) -> str: ...

    def _pages(self, path: str, key: str = "", **query: str) -> Iterator[Json]:
        # Ask for pages by number. Following a Link header could send the token to any address.
        for page in range(1, limits.FORGE_PAGES + 1):
            answer = self._get(path, page=page, **self._page_size, **query)
            items = (answer[key] if key else answer) or []
            yield from items
            if len(items) < self._full_page_size:
                return
        raise Problem(f"{self.name} has too many pages of results for {self.repository}{path}.")

    def _may(self, path: str) -> bool:
        """Return whether the token may post there. The request is empty, and does nothing."""
        try:
            self._request("POST", path, {})
        except Refused as refusal:
            return refusal.status != 403
        return True

    def _web_link(self, url: str) -> str:
        """Return a link that the host gave, unless it leads to something other than a web page."""
        return storable(url) if re.match("https?://", url) else f"{self.address}/{self.repository}"

    def _get(self, path: str, **query: str | int) -> Any:
        return self._request("GET", path, query=query)

    def _request(
        self, method: str, path: str, fields: Json | None = None, query: Json | None = None
    ) -> Any:
        import httpx2

        try:
            response = httpx2.request(
                method,
                f"{self.api}/repos/{self.repository}{path}",
                params=query,
                json=fields,
                headers={"Authorization": f"Bearer {self._token}", **self._headers},
                timeout=limits.FORGE_SECONDS,
                verify=_ssl_context(),
                follow_redirects=False,
            )
        except (httpx2.InvalidURL, UnicodeError):
            raise Problem(f"{self.address} is not a web address. Correct it.") from None
        except httpx2.HTTPError as error:
            cause = self._sanitized(str(error) or type(error).__name__)
            raise Unavailable(f"Could not reach {self.name} at {self.address}: {cause}") from None
        try:
            answer = response.json() if response.content else None
        except ValueError:
            if response.is_success:
                raise self._not_understood() from None
            answer = None
        if not response.is_success:
            raise self._error_for(
                response.status_code, self._sanitized(_error_message(answer)), response.headers
            )
        return answer

    def _error_for(self, status: int, reason: str, headers: Mapping[str, str]) -> Problem:
        said = f" It said: {reason}" if reason else ""
        where = f"{self.repository} at {self.address}"
        # GitHub's rate limits can come as 403.
        if status in (408, 429) or (
            status == 403 and ("retry-after" in headers or "rate limit" in reason.lower())
        ):
            return Unavailable(f"{self.name} is limiting requests for now.{said}", _pause(headers))
        if status >= 500:
            return Unavailable(f"{self.name} at {self.address} failed with {status}.{said}")
        if status < 400:
            return Problem(
                f"{self.name} redirects requests for {where}. "
                "If the repository or its host has moved, give the new URL."
            )
        advice = {
            401: f"{self.name} does not accept the token. Replace it with one that is valid.",
            403: f"The token may not do this in {where}. Give it {self._permissions}.",
            404: f"{self.name} cannot find {where}, or the branch or pull request in it. "
            "Check the URL, and that the token may see the repository.",
        }.get(status, f"{self.name} refused a request about {where} with {status}.")
        return Refused(advice + said, status, reason)

    @contextmanager
    def _expecting_host_format(self) -> Iterator[None]:
        """Turn a reply of the wrong shape into a Problem. Another program may be answering."""
        try:
            yield
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise self._not_understood() from error

    def _not_understood(self) -> Problem:
        return Problem(f"{self.api} does not answer as {self.name} does. Check the host's address.")

    def _sanitized(self, text: str) -> str:
        """Mask the token in text from the host, and shorten the text."""
        return clip(text.replace(self._token, "[token]"), limits.FORGE_REASON_CHARS)


def _pause(headers: Mapping[str, str]) -> float:
    """Return how long a rate limit lasts. GitHub counts none over more than an hour."""
    seconds, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if seconds.isdecimal():
        return min(int(seconds), 3600)
    if reset.isdecimal() and headers.get("x-ratelimit-remaining") == "0":
        return min(int(reset) - time.time(), 3600)
    return 60


def _error_message(answer: Any) -> str:
    if not isinstance(answer, dict):
        return ""
    details = answer.get("errors")
    parts = [answer.get("message")]
    for detail in details if isinstance(details, list) else []:
        if isinstance(detail, dict):
            detail = detail.get("message") or f"{detail.get('field')} {detail.get('code')}"
        parts.append(detail)
    return ": ".join(" ".join(str(part).split()) for part in parts if part)


def clip(text: str, most: int) -> str:
    return storable(text if len(text) <= most else f"{text[: most - 1]}…")


@cache
def _ssl_context() -> ssl.SSLContext:
    """Return a shared context, since loading certificates takes longer than most requests."""
    import httpx2

    return httpx2.create_ssl_context()
