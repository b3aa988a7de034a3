"""Gitea, through its API."""

import time
from collections.abc import Iterator

from reviews import limits
from reviews.forges.base import Behind, Checks, Forge, Json, Refused, checks_from_state


class Gitea(Forge):
    name = "Gitea"
    _permissions = "the scopes write:repository and write:issue, and its user write access"
    _headers = {"Accept": "application/json"}
    _branches_path = "/branches"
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
                checks_from_state(status["status"], ("success", "skipped", "warning")),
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
