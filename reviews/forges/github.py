"""GitHub and GitHub Enterprise, through the REST API."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from reviews.errors import Problem
from reviews.forges.base import Checks, Forge, Json, checks_from_state

_REASONS_TO_WAIT = {
    "blocked": "The branch's protection is not yet satisfied: it awaits a review or a check.",
    "behind": "The branch must first be brought up to date with its base.",
}


class GitHub(Forge):
    name = "GitHub"
    _permissions = (
        "the scope “repo”, or write access to contents and pull requests "
        "and read access to checks and commit statuses"
    )
    # The API version is pinned, because later versions leave out merge_commit_sha.
    _headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    _branches_path = "/git/refs/heads"
    _page_size = {"per_page": 100}
    _full_page_size = 100

    def _api_url(self) -> str:
        parts = urlsplit(self.address)
        if parts.path:
            raise Problem("A URL on GitHub has only the owner and the name after the host.")
        if parts.hostname in ("github.com", "www.github.com", "ssh.github.com", "api.github.com"):
            return "https://api.github.com"
        if parts.netloc.endswith(".ghe.com"):
            return f"https://api.{parts.netloc}"
        return f"{self.address}/api/v3"

    def _check_results(self, commit: str) -> Iterator[tuple[str, Checks]]:
        # Read each status, because the combined state is "pending" when there are none.
        for status in self._pages(f"/commits/{commit}/status", "statuses"):
            yield status["context"], checks_from_state(status["state"], ("success",))
        runs = list(self._pages(f"/commits/{commit}/check-runs", "check_runs", filter="latest"))
        newest = {run["name"]: run for run in sorted(runs, key=lambda run: run["id"])}
        for run in runs:
            # A workflow that starts again cancels its earlier runs, which stay in the list.
            if run["conclusion"] != "cancelled" or run is newest[run["name"]]:
                state = run["conclusion"] if run["status"] == "completed" else "pending"
                yield run["name"], checks_from_state(state, ("success", "neutral", "skipped"))

    def _needs_update(self, pull: Json) -> bool:
        return pull["mergeable"] is not None and pull["mergeable_state"] in ("dirty", "behind")

    def _merge(self, pull: Json, method: str, title: str, body: str) -> str:
        # Do not try a merge that may be blocked: an administrator's token can bypass protection.
        if pull["mergeable"] is None or pull["mergeable_state"] == "unknown":
            return "GitHub is still working out whether it can be merged."
        if reason := _REASONS_TO_WAIT.get(pull["mergeable_state"]):
            return reason
        fields = {"sha": pull["head"]["sha"], "merge_method": method}
        fields |= {"commit_title": title, "commit_message": body}
        answer = self._request("PUT", f"/pulls/{pull['number']}/merge", fields)
        return (
            "" if answer["merged"] else self._sanitized(answer["message"] or "It was not merged.")
        )
