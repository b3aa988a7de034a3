"""A client for harnessweb's own API."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote, urlsplit

from reviews import limits
from reviews.errors import Problem
from reviews.git.working_tree import Packed

if TYPE_CHECKING:
    import httpx2

Json = dict[str, Any]
_AT_WORK = ("building", "evaluating", "merging")
_POLL_SECONDS = 0.1


class Unreachable(Problem):
    exit_code = 2


class Refusal(Problem):
    def __init__(self, message: str, status: int, seen: str = "") -> None:
        super().__init__(message)
        self.status, self.seen = status, seen


@dataclass(frozen=True)
class Server:
    url: str
    token: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self | None:
        """Return the server that HARNESSWEB_URL and HARNESSWEB_TOKEN name, if both are set."""
        url, token = (os.environ.get(f"HARNESSWEB_{name}", "").strip() for name in ("URL", "TOKEN"))
        if url and not token and "HARNESSWEB_TOKEN" in os.environ:
            raise Problem("HARNESSWEB_TOKEN is empty. Give it a token, or unset it.")
        if url and token and not (url.startswith(("http://", "https://")) and token.isascii()):
            raise Problem(
                "Give HARNESSWEB_URL in full, from https://, and the token as it was shown."
            )
        return cls(url.rstrip("/"), token) if url and token else None

    def get(self, path: str, **query: Any) -> Any:
        return self._send("GET", path, params=query).json()

    def post(self, path: str, /, **fields: Any) -> Any:
        return self._send("POST", path, json=fields).json()

    def every(self, path: str) -> Iterator[Json]:
        """Yield the items of all of a list's pages."""
        after: int | None = 0
        while after is not None:
            page = self.get(path, after=after, limit=limits.API_PAGE_ITEMS)
            yield from page["items"]
            after = page["after"]

    def feature(self, project: str, ident: str) -> "RemoteFeature":
        found = self.get(f"/projects/{quote(project, safe='')}/features", id=ident)["items"]
        if not found:
            raise Problem(f"{project} has no feature “{ident}”.")
        return RemoteFeature(self, project, found[0]["key"])

    def upload(self, project: str, packed: Packed, **fields: str) -> Json:
        """Hand in commits that were never pushed, and return the job that takes them in."""
        path, files = f"/projects/{quote(project, safe='')}/uploads", {"pack": packed.pack}
        job: Json = self._send(
            "POST", path, data=fields | {"commit": packed.commit}, files=files
        ).json()
        return job

    def finished(self, project: str, job: Json) -> Json:
        """Wait for a job and return it, or raise why it failed."""
        deadline = time.monotonic() + limits.GIT_SECONDS
        while job["status"] not in ("done", "failed"):
            if time.monotonic() > deadline:
                raise Unreachable(f"No worker of {self.url} has taken the work. It stays queued.")
            time.sleep(_POLL_SECONDS)
            job = self.get(f"/projects/{quote(project, safe='')}/jobs/{job['key']}")
        if job["status"] == "failed":
            raise Problem(job["message"])
        return job

    @cached_property
    def _client(self) -> "httpx2.Client":
        import httpx2  # Slow to import.

        is_local = urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")
        return httpx2.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=limits.API_WAIT_SECONDS * 2,
            # No connection is kept open, so there is nothing to close.
            limits=httpx2.Limits(max_keepalive_connections=0),
            # Certificates are slow to load, and plain HTTP to this machine has no use for them.
            verify=not (is_local and self.url.startswith("http://")),
            trust_env=not is_local,  # A proxy would not reach this machine's own port.
        )

    def _send(self, method: str, path: str, **options: Any) -> "httpx2.Response":
        import httpx2

        try:
            response = self._client.request(method, path, **options)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise Unreachable(f"Could not reach harnessweb at {self.url}: {error}") from None
        status = response.status_code
        if status >= 500 or "json" not in response.headers.get("Content-Type", ""):
            raise Unreachable(f"{self.url} answered {status}, and not as harnessweb's API does.")
        if response.is_success:
            return response
        said = {
            401: f"{self.url} does not accept the token. It may have expired or been revoked.",
            404: f"{self.url} has no such project, feature, round or thread for this token.",
        }
        raise Refusal(
            said.get(status) or response.json()["detail"], status, response.json().get("seen", "")
        )


@dataclass(frozen=True)
class RemoteFeature:
    server: Server
    project: str
    key: int

    def get(self, tail: str = "", **query: Any) -> Any:
        return self.server.get(self._path + tail, **query)

    def post(self, tail: str, /, **fields: Any) -> Any:
        return self.server.post(self._path + tail, **fields)

    def threads(self) -> list[Json]:
        return list(self.server.every(f"{self._path}/threads"))

    def link(self, feature: Json) -> str:
        return f"{self.server.url}{feature['url']}"

    def at_rest(self, seconds: float) -> Json:
        """Return the feature once no job is at work on it, or as it is after so many seconds."""
        deadline = time.monotonic() + seconds
        while True:
            left = max(deadline - time.monotonic(), 0)
            feature: Json = self.get(wait=int(min(left, limits.API_WAIT_SECONDS)))
            if feature["state"] not in _AT_WORK or not left:
                return feature
            time.sleep(min(left, 1))  # The server answers at once if too many others are waiting.

    @property
    def _path(self) -> str:
        return f"/projects/{quote(self.project, safe='')}/features/{self.key}"
