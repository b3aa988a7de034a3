"""Opening, polling, merging and closing pull requests: the part that every host shares."""

import re
import ssl
from abc import ABC, abstractmethod
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any
from urllib.parse import quote

from reviews import limits
from reviews.errors import Problem
from reviews.values import storable

Json = dict[str, Any]


class Checks(StrEnum):
    """The state of the host's CI on the pull request's head commit."""

    NONE = "none"
    PENDING = "pending"
    PASSED = "passed"
    FAILED = "failed"


class PullState(StrEnum):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    head: str
    # The branch that it merges into. Anybody with write access can change this.
    target: str
    state: PullState
    merge_commit: str
    checks: Checks
    failed: tuple[str, ...]
    # Whether it conflicts with its base, or is behind a base that requires branches to be up to
    # date. False until the host has worked that out.
    needs_update: bool


class Unavailable(Problem):
    """The host cannot answer now. It may still have carried out the request."""


class Behind(Problem):
    """The host will not merge until the branch is up to date with its base."""


class Refused(Problem):
    """The host refused a request. Callers recognise the refusals that they expect by status."""

    def __init__(self, message: str, status: int = 0, reason: str = "") -> None:
        super().__init__(message)
        self.status, self.reason = status, reason


class Forge(ABC):
    name: str
    # The permissions that a token needs, worded to complete the sentence "Give it ...".
    _permissions: str
    _headers: dict[str, str]
    _branches_path: str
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

    def greet(self) -> None:
        """Raise a Problem unless the token can see the repository."""
        self._get("")

    def open(self, branch: str, target: str, title: str, body: str) -> Pull:
        """Open a pull request for the branch, or update the one that is already open."""
        fields = {
            "title": _clip(" ".join(title.split()) or branch, limits.PULL_TITLE_CHARS),
            "body": _clip(body, limits.PULL_BODY_CHARS),
        }
        with self._expecting_host_format():
            if not (found := self._find_open_pull(branch, target)):
                found = self._request("POST", "/pulls", fields | {"head": branch, "base": target})
            else:
                if found["base"]["ref"] != target:
                    fields["base"] = target
                self._request("PATCH", f"/pulls/{found['number']}", fields)
            return self.look(found["number"])

    def look(self, number: int) -> Pull:
        """Fetch the current state of a pull request and its checks."""
        with self._expecting_host_format():
            pull = self._pull(number)
            state = PullState.MERGED if pull["merged"] else PullState(pull["state"])
            results = list(self._check_results(pull["head"]["sha"]))
            seen = {result for _, result in results}
            worst_first = (Checks.FAILED, Checks.PENDING, Checks.PASSED)
            url = pull["html_url"]
            return Pull(
                number=number,
                url=url if re.match("https?://", url) else f"{self.address}/{self.repository}",
                head=pull["head"]["sha"],
                target=pull["base"]["ref"],
                state=state,
                # Before the merge, GitHub gives a trial commit here.
                merge_commit=(pull["merge_commit_sha"] or "") if pull["merged"] else "",
                checks=next((result for result in worst_first if result in seen), Checks.NONE),
                failed=tuple(sorted({storable(n) for n, r in results if r is Checks.FAILED})),
                needs_update=state is PullState.OPEN and self._needs_update(pull),
            )

    def merge(self, number: int, head: str, squash: bool, message: str) -> str:
        """Merge a pull request if it is still at `head`. Return "" if merged, or else why not."""
        title, _, body = storable(message).strip().partition("\n")
        with self._expecting_host_format():
            pull = self._pull(number)
            if pull["head"]["sha"] != head:
                return f"The head of the pull request has changed to {pull['head']['sha'][:10]}."
            if pull["merged"]:
                return ""
            if pull["state"] != "open":
                return "The pull request is closed."
            try:
                return self._merge(pull, "squash" if squash else "merge", title, body.strip())
            except Refused as refusal:
                if refusal.status not in (405, 409, 422):
                    raise
                return refusal.reason or f"{self.name} will not merge it yet, and gives no reason."

    def close(self, number: int, comment: str) -> None:
        with self._expecting_host_format():
            if self._pull(number)["state"] != "open":
                return
        # Close it before commenting, so that a retry cannot repeat the comment.
        self._request("PATCH", f"/pulls/{number}", {"state": "closed"})
        if comment.strip():
            text = _clip(comment, limits.PULL_BODY_CHARS)
            self._request("POST", f"/issues/{number}/comments", {"body": text})

    def remove_branch(self, branch: str) -> None:
        # In a URL, these parts could turn this into a request to delete the repository itself.
        if {"", ".", ".."} & set(branch.split("/")):
            raise Problem(f"“{branch}” is not the name of a branch.")
        try:
            self._request("DELETE", f"{self._branches_path}/{quote(branch)}")
        except Refused as refusal:
            if refusal.status != 404 and "does not exist" not in refusal.reason:
                raise
            # The branch seems gone, but a repository that the token cannot see gives 404 too.
            self.greet()

    # What differs between hosts

    def _pull(self, number: int) -> Json:
        pull: Json = self._get(f"/pulls/{number}")
        return pull

    @abstractmethod
    def _api_url(self) -> str: ...

    @abstractmethod
    def _check_results(self, commit: str) -> Iterator[tuple[str, Checks]]:
        """Yield the name and state of each of the host's checks on a commit."""

    @abstractmethod
    def _needs_update(self, pull: Json) -> bool: ...

    @abstractmethod
    def _merge(self, pull: Json, method: str, title: str, body: str) -> str: ...

    # Making requests

    def _find_open_pull(self, branch: str, target: str) -> Json | None:
        owner = self.repository.partition("/")[0]
        # Filter here too: Gitea ignores `head`, and a fork can have a branch of the same name.
        ours = [
            pull
            for pull in self._pages("/pulls", state="open", head=f"{owner}:{branch}")
            if pull["head"]["ref"] == branch
            and (pull["head"]["repo"] or {}).get("id") == pull["base"]["repo"]["id"]
        ]
        return min(ours, key=lambda pull: pull["base"]["ref"] != target, default=None)

    def _pages(self, path: str, key: str = "", **query: str) -> Iterator[Json]:
        # Ask for pages by number. Following a Link header could send the token to any address.
        for page in range(1, limits.FORGE_PAGES + 1):
            answer = self._get(path, page=page, **self._page_size, **query)
            items = (answer[key] if key else answer) or []
            yield from items
            if len(items) < self._full_page_size:
                return
        raise Problem(f"{self.name} has too many pages of results for {self.repository}{path}.")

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

    def _error_for(self, status: int, reason: str, headers: Container[str]) -> Problem:
        said = f" It said: {reason}" if reason else ""
        where = f"{self.repository} at {self.address}"
        # GitHub's rate limits can come as 403.
        if status in (408, 429) or (
            status == 403 and ("retry-after" in headers or "rate limit" in reason.lower())
        ):
            return Unavailable(f"{self.name} is limiting requests for now.{said}")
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
        return _clip(text.replace(self._token, "[token]"), limits.FORGE_REASON_CHARS)


def checks_from_state(state: str, passing: Container[str]) -> Checks:
    """Translate a host's state. Any state not known to be pending or passing is a failure."""
    if state == "pending":
        return Checks.PENDING
    return Checks.PASSED if state in passing else Checks.FAILED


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


def _clip(text: str, most: int) -> str:
    return storable(text if len(text) <= most else f"{text[: most - 1]}…")


@cache
def _ssl_context() -> ssl.SSLContext:
    """Return a shared context, since loading certificates takes longer than most requests."""
    import httpx2

    return httpx2.create_ssl_context()
