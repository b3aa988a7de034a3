"""A pull request's life, as far as it is the same on every host."""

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
    """The host's CI on the request's head."""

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
    # The branch that it goes into, which anybody with write access can change.
    target: str
    state: PullState
    merge_commit: str
    checks: Checks
    failed: tuple[str, ...]
    # It conflicts with its base, or is behind one that forbids that. False until the host knows.
    needs_update: bool


class Unavailable(Problem):
    """The host cannot answer now. It may still have done what was asked."""


class Behind(Problem):
    """The host merges only what is up to date with its base."""


class Refused(Problem):
    """The host's no. Some of these are expected, and are told apart by their status."""

    def __init__(self, message: str, status: int = 0, reason: str = "") -> None:
        super().__init__(message)
        self.status, self.reason = status, reason


class Forge(ABC):
    name: str
    # What a token needs, to end the sentence "Give it ...".
    _permissions: str
    _headers: dict[str, str]
    _branches: str
    _page_size: dict[str, int]
    # A page with fewer items than this is the last.
    _full_page: int

    def __init__(self, address: str, repository: str, token: str) -> None:
        self.address, self.repository, self._token = address, repository, token.strip()
        self.api = self._api()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise Problem(
                f"Pull requests need a {self.name} token (--forge-token): one word, in plain ASCII."
            )

    def greet(self) -> None:
        """Raises unless the token can see the repository."""
        self._get("")

    def open(self, branch: str, target: str, title: str, body: str) -> Pull:
        """Open a request for the branch, or bring up to date the one that is open."""
        fields = {
            "title": _clip(" ".join(title.split()) or branch, limits.PULL_TITLE_CHARS),
            "body": _clip(body, limits.PULL_BODY_CHARS),
        }
        with self._reading():
            if not (found := self._find(branch, target)):
                found = self._ask("POST", "/pulls", fields | {"head": branch, "base": target})
            else:
                if found["base"]["ref"] != target:
                    fields["base"] = target
                self._ask("PATCH", f"/pulls/{found['number']}", fields)
            return self.look(found["number"])

    def look(self, number: int) -> Pull:
        with self._reading():
            pull = self._pull(number)
            state = PullState.MERGED if pull["merged"] else PullState(pull["state"])
            results = list(self._results(pull["head"]["sha"]))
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
        """Merge the request if it is still at `head`. Returns why not, or "" once it is merged."""
        title, _, body = storable(message).strip().partition("\n")
        with self._reading():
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
        with self._reading():
            if self._pull(number)["state"] != "open":
                return
        # In this order, a second call cannot repeat the comment.
        self._ask("PATCH", f"/pulls/{number}", {"state": "closed"})
        if comment.strip():
            text = _clip(comment, limits.PULL_BODY_CHARS)
            self._ask("POST", f"/issues/{number}/comments", {"body": text})

    def remove_branch(self, branch: str) -> None:
        # In a URL these would lead out of the branches, as far as the repository itself.
        if {"", ".", ".."} & set(branch.split("/")):
            raise Problem(f"“{branch}” is not the name of a branch.")
        try:
            self._ask("DELETE", f"{self._branches}/{quote(branch)}")
        except Refused as refusal:
            if refusal.status != 404 and "does not exist" not in refusal.reason:
                raise
            # A repository that the token cannot see gets the same answer.
            self.greet()

    # What differs

    def _pull(self, number: int) -> Json:
        pull: Json = self._get(f"/pulls/{number}")
        return pull

    @abstractmethod
    def _api(self) -> str: ...

    @abstractmethod
    def _results(self, commit: str) -> Iterator[tuple[str, Checks]]:
        """Each check's name, and how it stands."""

    @abstractmethod
    def _needs_update(self, pull: Json) -> bool: ...

    @abstractmethod
    def _merge(self, pull: Json, method: str, title: str, body: str) -> str: ...

    # Asking

    def _find(self, branch: str, target: str) -> Json | None:
        owner = self.repository.partition("/")[0]
        # Gitea ignores `head`, and a fork can have a branch of the same name.
        ours = [
            pull
            for pull in self._pages("/pulls", state="open", head=f"{owner}:{branch}")
            if pull["head"]["ref"] == branch
            and (pull["head"]["repo"] or {}).get("id") == pull["base"]["repo"]["id"]
        ]
        return min(ours, key=lambda pull: pull["base"]["ref"] != target, default=None)

    def _pages(self, path: str, key: str = "", **query: str) -> Iterator[Json]:
        # By number, since a Link header could lead the token anywhere.
        for page in range(1, limits.FORGE_PAGES + 1):
            answer = self._get(path, page=page, **self._page_size, **query)
            items = (answer[key] if key else answer) or []
            yield from items
            if len(items) < self._full_page:
                return
        raise Problem(f"{self.name} lists more under {self.repository}{path} than can be read.")

    def _get(self, path: str, **query: str | int) -> Any:
        return self._ask("GET", path, query=query)

    def _ask(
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
                verify=_trust(),
                follow_redirects=False,
            )
        except (httpx2.InvalidURL, UnicodeError):
            raise Problem(f"{self.address} is not a web address. Correct it.") from None
        except httpx2.HTTPError as error:
            cause = self._safe(str(error) or type(error).__name__)
            raise Unavailable(f"Could not reach {self.name} at {self.address}: {cause}") from None
        try:
            answer = response.json() if response.content else None
        except ValueError:
            if response.is_success:
                raise self._not_understood() from None
            answer = None
        if not response.is_success:
            raise self._problem(response.status_code, self._safe(_reason(answer)), response.headers)
        return answer

    def _problem(self, status: int, reason: str, headers: Container[str]) -> Problem:
        said = f" It said: {reason}" if reason else ""
        where = f"{self.repository} at {self.address}"
        # GitHub's rate limits can come as 403.
        if status in (408, 429) or (
            status == 403 and ("retry-after" in headers or "rate limit" in reason.lower())
        ):
            return Unavailable(f"{self.name} asks for a pause.{said}")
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
    def _reading(self) -> Iterator[None]:
        """Some other program may answer at the address, in a shape of its own."""
        try:
            yield
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise self._not_understood() from error

    def _not_understood(self) -> Problem:
        return Problem(f"{self.api} does not answer as {self.name} does. Check the host's address.")

    def _safe(self, text: str) -> str:
        return _clip(text.replace(self._token, "[token]"), limits.FORGE_REASON_CHARS)


def judged(state: str, passing: Container[str]) -> Checks:
    """A state that is not known to pass does not."""
    if state == "pending":
        return Checks.PENDING
    return Checks.PASSED if state in passing else Checks.FAILED


def _reason(answer: Any) -> str:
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
def _trust() -> ssl.SSLContext:
    """Loading the certificates takes longer than most requests."""
    import httpx2

    return httpx2.create_ssl_context()
