"""What harnessweb does with pull requests: the part that every host shares."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from urllib.parse import quote

from reviews import limits
from reviews.errors import Problem
from reviews.forges.connection import Connection, Json, Refused, clip
from reviews.forges.values import (
    Checks,
    CommitStatus,
    LineComment,
    Pull,
    PullState,
    Readiness,
    Remark,
)
from reviews.text import storable

# The name of our commit status, which a branch rule can require. A monorepo's folder follows it.
STATUS_NAME = "harnessweb"
_STATUS_CHARS = 140


class Behind(Problem):
    """The host will not merge until the branch is up to date with its base."""


class Forge(Connection):
    _branches_path: str
    # For each way to merge, the repository's setting that allows it.
    _merge_settings: dict[str, str]

    def faults(self, commit: str, squash: bool) -> list[str]:
        """Try all that will be needed, changing nothing, and return a sentence on each lack."""
        with self._expecting_host_format():
            repository = self._get("")
            lacks = list(self._lacking_permissions(commit, repository))
            faults = [f"The token may not {lack}." for lack in lacks]
            if lacks:
                faults.append(f"Give it {self._permissions}.")
            if repository.get("archived"):
                faults.append("The repository is archived.")
            return [*faults, *filter(None, [self._why_not_merge_so(repository, squash)])]

    # Reading

    def pull(self, number: int) -> Pull:
        with self._expecting_host_format():
            return self._described(self._pull(number))

    def open_pulls(self, target: str) -> list[Pull]:
        with self._expecting_host_format():
            listed = map(self._described, self._pages("/pulls", state="open", base=target))
            return [pull for pull in listed if pull.target == target]  # Gitea ignores `base`.

    def readiness(self, number: int) -> Readiness:
        with self._expecting_host_format():
            pull = self._described(given := self._pull(number))
            results = self.checks(pull.head)
            worst_first = (Checks.FAILED, Checks.PENDING, Checks.PASSED)
            return Readiness(
                pull,
                next((each for each in worst_first if each in results.values()), Checks.NONE),
                tuple(sorted(name for name in results if results[name] is Checks.FAILED)),
                pull.state is PullState.OPEN and self._needs_update(given),
            )

    def checks(self, commit: str) -> dict[str, Checks]:
        """Return the state of each of the host's checks on a commit. Our own status is left out."""
        results: dict[str, Checks] = {}
        with self._expecting_host_format():
            for name, result in self._check_results(commit):
                # Two systems may use one name, and a pass must not hide the other's failure.
                if (
                    name.partition("/")[0] != STATUS_NAME
                    and results.get(name, Checks.PASSED) is Checks.PASSED
                ):
                    results[storable(name)] = result
        return results

    def remarks(self, number: int) -> list[Remark]:
        """Return the reviews and the comments, oldest first."""
        with self._expecting_host_format():
            listed = self._pages(f"/pulls/{number}/reviews")
            # A pending review has not been sent, and Gitea lists a request for one as a review too.
            given = [each for each in listed if each["state"] not in ("PENDING", "REQUEST_REVIEW")]
            deciding = (each for each in given if each["state"] not in ("COMMENT", "COMMENTED"))
            last_word = {_login(review): review for review in deciding}
            remarks = [self._as_review(each, each is last_word.get(_login(each))) for each in given]
            remarks += self._line_comments(number, given)
            remarks += map(self._as_remark, self._comments(number))
            return sorted(remarks, key=lambda remark: datetime.fromisoformat(remark.at))

    @abstractmethod
    def is_by_a_writer(self, pull: Pull, is_own_branch: bool) -> bool:
        """Return whether the author has write access. If the host will not say, they have none."""

    # Writing

    def open(self, branch: str, target: str, title: str, body: str) -> Pull:
        """Open a pull request for the branch, or update the one that is already open."""
        fields = {
            "title": clip(" ".join(title.split()) or branch, limits.PULL_TITLE_CHARS),
            "body": clip(body, limits.PULL_BODY_CHARS),
        }
        with self._expecting_host_format():
            if not (found := self._find_open_pull(branch, target)):
                fields |= {"head": branch, "base": target}
                return self._described(self._request("POST", "/pulls", fields))
            if found["base"]["ref"] != target:
                fields["base"] = target
            return self._described(self._request("PATCH", f"/pulls/{found['number']}", fields))

    def set_status(
        self, commit: str, status: CommitStatus, text: str, url: str, folder: str = ""
    ) -> None:
        name = f"{STATUS_NAME}/{folder}" if folder else STATUS_NAME
        fields = {"state": status, "context": name, "target_url": url}
        self._request(
            "POST", f"/statuses/{commit}", fields | {"description": clip(text, _STATUS_CHARS)}
        )

    def write_comment(self, number: int, text: str, comment_id: int | None = None) -> int:
        """Rewrite a comment, or add one if there is none or it was deleted. Return its id."""
        fields = {"body": clip(text, limits.PULL_BODY_CHARS)}
        if comment_id:
            try:
                self._request("PATCH", f"/issues/comments/{comment_id}", fields)
                return comment_id
            except Refused as refusal:
                if refusal.status != 404:
                    raise
        with self._expecting_host_format():
            return int(self._request("POST", f"/issues/{number}/comments", fields)["id"])

    def review(self, number: int, commit: str, text: str, comments: Sequence[LineComment]) -> None:
        """Post a review that neither approves nor blocks, with comments on lines of a commit."""
        fields = {
            "commit_id": commit,
            "event": "COMMENT",
            "body": clip(text, limits.PULL_BODY_CHARS),
        }
        placed = [{"path": c.path, "body": c.text, **self._position(c)} for c in comments]
        self._request("POST", f"/pulls/{number}/reviews", fields | {"comments": placed})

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
                # Waiting would never change this.
                if why_not := self._why_not_merge_so(self._get(""), squash):
                    raise Problem(why_not) from None
                return refusal.reason or f"{self.name} will not merge it yet, and gives no reason."

    def close(self, number: int, comment: str) -> None:
        with self._expecting_host_format():
            if self._pull(number)["state"] != "open":
                return
        # Close it before commenting, so that a retry cannot repeat the comment.
        self._request("PATCH", f"/pulls/{number}", {"state": "closed"})
        if comment.strip():
            self.write_comment(number, comment)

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
            self._get("")

    # What differs between hosts

    def _pull(self, number: int) -> Json:
        pull: Json = self._get(f"/pulls/{number}")
        return pull

    @abstractmethod
    def _check_results(self, commit: str) -> Iterator[tuple[str, Checks]]:
        """Yield the name and state of each of the host's checks on a commit."""

    @abstractmethod
    def _needs_update(self, pull: Json) -> bool: ...

    @abstractmethod
    def _merge(self, pull: Json, method: str, title: str, body: str) -> str: ...

    @abstractmethod
    def _comments(self, number: int) -> Iterator[Json]: ...

    @abstractmethod
    def _line_comments(self, number: int, reviews: list[Json]) -> Iterator[Remark]: ...

    @abstractmethod
    def _counts(self, review: Json) -> bool:
        """Return whether a review is by somebody with write access, and has not been dismissed."""

    @abstractmethod
    def _position(self, comment: LineComment) -> Json: ...

    @abstractmethod
    def _lacking_permissions(self, commit: str, repository: Json) -> Iterator[str]:
        """Yield what the token cannot do, as words that follow "The token may not"."""

    # Reading the host's answers

    def _described(self, pull: Json) -> Pull:
        # A list of pull requests has no "merged", and lists only those that are open.
        is_merged, source = pull.get("merged", False), pull["head"]["repo"] or {}
        is_from_a_fork = source.get("id") != pull["base"]["repo"]["id"]
        return Pull(
            number=pull["number"],
            url=self._web_link(pull["html_url"]),
            title=storable(pull["title"]),
            body=storable(pull["body"] or ""),
            author=_login(pull),
            is_by_an_app=(pull["user"] or {}).get("type") == "Bot",
            branch=storable(pull["head"]["ref"]),
            is_from_a_fork=is_from_a_fork,
            fork_owner=_login({"user": source.get("owner")}) if is_from_a_fork else "",
            head=pull["head"]["sha"],
            target=pull["base"]["ref"],
            state=PullState.MERGED if is_merged else PullState(pull["state"]),
            # Before the merge, GitHub gives a trial commit here.
            merge_commit=(pull["merge_commit_sha"] or "") if is_merged else "",
            updated_at=pull["updated_at"],
        )

    def _as_remark(self, given: Json, line: int | None = None) -> Remark:
        return Remark(
            id=given["id"],
            kind=Remark.Kind.COMMENT,
            author=_login(given),
            text=storable(given["body"] or ""),
            url=self._web_link(given["html_url"]),
            at=given.get("submitted_at") or given["created_at"],
            place=storable(f"{given['path']}:{line}" if line else given.get("path", "")),
            review_id=given.get("pull_request_review_id") or 0,
        )

    def _as_review(self, review: Json, is_last_word: bool) -> Remark:
        remark = self._as_remark(review)
        if review["state"] == "APPROVED":
            return replace(remark, kind=Remark.Kind.APPROVAL)
        if review["state"] in ("CHANGES_REQUESTED", "REQUEST_CHANGES"):
            stands = is_last_word and self._counts(review)
            return replace(remark, kind=Remark.Kind.OBJECTION, stands=stands)
        return remark

    def _why_not_merge_so(self, repository: Json, squash: bool) -> str:
        """Return what to do if the repository forbids this way of merging."""
        wanted, other = ("squash", "merge") if squash else ("merge", "squash")
        # The settings are left out of the answer for a token that may not push.
        allows = {way: repository.get(name, True) for way, name in self._merge_settings.items()}
        if allows[wanted]:
            return ""
        advice = f", or set the project's merge method to {other}" if allows[other] else ""
        way = "squash merges" if squash else "merge commits"
        return f"The repository does not allow {way}. Allow them on {self.name}{advice}."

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


def _login(thing: Json) -> str:
    """Return the name of whoever wrote something. Both hosts call a deleted account "ghost"."""
    return storable((thing["user"] or {}).get("login", "ghost"))
