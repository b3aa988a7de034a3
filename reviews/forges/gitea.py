"""Gitea, through its API."""

import time
from collections.abc import Iterator
from urllib.parse import quote

from reviews import limits
from reviews.forges.base import Behind, Forge
from reviews.forges.connection import Json, Refused
from reviews.forges.values import Checks, LineComment, Pull, Remark
from reviews.values import Side


class Gitea(Forge):
    name = "Gitea"
    _permissions = "the scopes write:repository and write:issue, and its user write access"
    _headers = {"Accept": "application/json"}
    _branches_path = "/branches"
    _merge_settings = {"merge": "allow_merge_commits", "squash": "allow_squash_merge"}
    _page_size = {"limit": 50}
    # Each server sets its own largest page size, so only an empty page is surely the last.
    _full_page_size = 1

    def _api_url(self) -> str:
        return f"{self.address}/api/v1"

    def _pull(self, number: int) -> Json:
        pull = super()._pull(number)
        if pull["merged"]:
            # After a merge Gitea still reports the branch's latest tip. Use the merged head.
            for ref in self._get(f"/git/refs/pull/{number}/head"):
                pull["head"]["sha"] = ref["object"]["sha"]
        return pull

    def _check_results(self, commit: str) -> Iterator[tuple[str, Checks]]:
        for status in self._pages(f"/commits/{commit}/status", "statuses"):
            yield (
                status["context"],
                Checks.of(status["status"], ("success", "skipped", "warning")),
            )

    def _needs_update(self, pull: Json) -> bool:
        # Being behind is not enough. Only an administrator can read whether the base requires
        # branches to be up to date, so `_merge` is left to find that out.
        return self._is_behind(pull) and self._conflicts(pull)

    def _is_behind(self, pull: Json) -> bool:
        head, base = pull["head"]["sha"], pull["base"]["sha"]
        if not base or pull["merge_base"] == base:
            return False
        # Compare as well: just after a push, merge_base still belongs to the previous head.
        missing = self._get(f"/compare/{head}...{base}", files="false", verification="false")
        return bool(missing["total_commits"])

    def _conflicts(self, pull: Json) -> bool:
        """Whether the pull request stays unmergeable for a few seconds.

        Gitea also says "not mergeable" of a draft, and while it is still checking for conflicts.
        """
        deadline = time.monotonic() + limits.GITEA_CONFLICT_SECONDS
        head = pull["head"]["sha"]
        while not (pull["mergeable"] or pull.get("draft")) and pull["head"]["sha"] == head:
            if time.monotonic() >= deadline:
                return True
            time.sleep(0.25)
            pull = self._pull(pull["number"])
        return False

    def _merge(self, pull: Json, method: str, title: str, body: str) -> str:
        fields = {"head_commit_id": pull["head"]["sha"], "Do": method}
        fields |= {"MergeTitleField": title, "MergeMessageField": body}
        try:
            self._request("POST", f"/pulls/{pull['number']}/merge", fields)
        except Refused as refusal:
            if "behind" in refusal.reason:
                raise Behind(refusal.reason) from None
            if "try again later" not in refusal.reason:
                raise
            return "It conflicts with its base, or Gitea is still finding out whether it does."
        return ""

    def is_by_a_writer(self, pull: Pull, is_own_branch: bool) -> bool:
        with self._expecting_host_format():
            try:
                answer = self._get(f"/collaborators/{quote(pull.author, safe='')}/permission")
            except Refused:
                # Only an admin may ask that. The assignees include some who can only read, but
                # none of those can push to a branch of the repository.
                return is_own_branch and any(
                    u["login"] == pull.author for u in self._get("/assignees")
                )
            return answer["permission"] in ("write", "admin", "owner")

    def _comments(self, number: int) -> Iterator[Json]:
        yield from self._get(f"/issues/{number}/comments")  # This list has no pages.

    def _line_comments(self, number: int, reviews: list[Json]) -> Iterator[Remark]:
        for review in (each for each in reviews if each["comments_count"]):
            for comment in self._get(f"/pulls/{number}/reviews/{review['id']}/comments"):
                yield self._as_remark(comment, comment["position"] or comment["original_position"])

    def _counts(self, review: Json) -> bool:
        return bool(review["official"] and not review["dismissed"])

    def _position(self, comment: LineComment) -> Json:
        # A comment stands on one line, so a range's comment stands below its last.
        return {"new_position" if comment.side is Side.NEW else "old_position": comment.lines[-1]}

    def _lacking_permissions(self, commit: str, repository: Json) -> Iterator[str]:
        if not (repository["permissions"]["push"] and self._may("/pulls")):
            yield "open or merge pull requests, or set a commit's status"
        if not self._may("/issues/0/comments"):
            yield "comment"
