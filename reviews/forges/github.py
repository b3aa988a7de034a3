"""GitHub and GitHub Enterprise, through the REST API."""

from collections.abc import Iterator
from urllib.parse import quote, urlsplit

from reviews.errors import Problem
from reviews.forges.base import Forge
from reviews.forges.connection import Json, Refused
from reviews.forges.values import Checks, LineComment, Pull, Remark
from reviews.values import Side

_REASONS_TO_WAIT = {
    "blocked": "The branch's protection is not yet satisfied: it awaits a review or a check.",
    "behind": "The branch must first be brought up to date with its base.",
}


class GitHub(Forge):
    name = "GitHub"
    _permissions = (
        "the scope “repo”, or write access to contents, pull requests and commit statuses, "
        "and read access to Actions"
    )
    # The API version is pinned, because later versions leave out merge_commit_sha.
    _headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    _branches_path = "/git/refs/heads"
    _merge_settings = {"merge": "allow_merge_commit", "squash": "allow_squash_merge"}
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
            yield status["context"], Checks.of(status["state"], ("success",))
        # A run that was repeated stays in the list, so only the newest of each name counts.
        newest = {(source, run["name"]): run for source, run in self._runs(commit)}
        for run in newest.values():
            state = run["conclusion"] if run["status"] == "completed" else "pending"
            yield run["name"] or "Actions", Checks.of(state, ("success", "neutral", "skipped"))

    def _runs(self, commit: str) -> list[tuple[object, Json]]:
        """Return the check runs, oldest first, each with the id of what made it."""
        try:
            listed = self._pages(f"/commits/{commit}/check-runs", "check_runs", filter="latest")
            runs = self._with_sources(list(listed), commit)
        except Refused as refusal:
            if refusal.status != 403:
                raise
            # A fine-grained token cannot be given access to checks, but it can to Actions.
            listed = self._pages("/actions/runs", "workflow_runs", head_sha=commit)
            runs = [(run["workflow_id"], run) for run in listed]
        return sorted(runs, key=lambda pair: pair[1]["id"])

    def _with_sources(self, runs: list[Json], commit: str) -> list[tuple[object, Json]]:
        """All workflows belong to one app, so two jobs of one name need their workflows too."""
        workflows = {}
        if len({run["name"] for run in runs}) < len(runs):
            listed = self._pages("/actions/runs", "workflow_runs", head_sha=commit)
            workflows = {run.get("check_suite_id"): run["workflow_id"] for run in listed}
        return [
            (
                ((run["app"] or {}).get("id"), workflows.get((run["check_suite"] or {}).get("id"))),
                run,
            )
            for run in runs
        ]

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

    def is_by_a_writer(self, pull: Pull, is_own_branch: bool) -> bool:
        # An app is no collaborator, but only one with write access can push a branch.
        return is_own_branch if pull.is_by_an_app else self._can_write(pull.author)

    def _can_write(self, login: str) -> bool:
        with self._expecting_host_format():
            try:
                answer = self._get(f"/collaborators/{quote(login, safe='')}/permission")
            except Refused as refusal:
                if refusal.status != 404:
                    raise
                return False
            return answer["permission"] in ("write", "admin")

    def _comments(self, number: int) -> Iterator[Json]:
        return self._pages(f"/issues/{number}/comments")

    def _line_comments(self, number: int, reviews: list[Json]) -> Iterator[Remark]:
        for comment in self._pages(f"/pulls/{number}/comments") if reviews else ():
            yield self._as_remark(comment, comment.get("line") or comment.get("original_line"))

    def _counts(self, review: Json) -> bool:
        user = review["user"]  # A dismissed review has a state of its own.
        return bool(user) and (user["type"] == "Bot" or self._can_write(user["login"]))

    def _position(self, comment: LineComment) -> Json:
        side, lines = "RIGHT" if comment.side is Side.NEW else "LEFT", comment.lines
        start = {"start_line": lines[0], "start_side": side} if len(lines) > 1 else {}
        return {"line": lines[-1], "side": side, **start}

    def _lacking_permissions(self, commit: str, repository: Json) -> Iterator[str]:
        writes = {
            "/pulls": "open or review pull requests",
            "/git/refs": "merge, or remove a branch",
            f"/statuses/{commit}": "set a commit's status",
        }
        can_push = repository.get("permissions", {}).get("push", True)
        yield from (lack for path, lack in writes.items() if not (can_push and self._may(path)))
        try:
            self.checks(commit)
        except Refused:
            yield "read a commit's checks"
        try:
            self._can_write(self.repository.partition("/")[0])
        except Refused:
            yield "see who has write access"
