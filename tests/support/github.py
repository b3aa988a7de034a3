"""A stand-in for one repository on GitHub, in the shapes of its REST API (version 2022-11-28)."""

import json
import re
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Thread
from urllib.parse import parse_qsl, unquote, urlsplit

TOKEN = "token-of-the-stand-in"
_AT = "2026-01-01T00:00:00Z"
TRIAL, LANDED = "7" * 40, "8" * 40


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.address}/acme/shop.git"
        self.branches, self.pulls, self.statuses, self.runs = {}, [], {}, {}
        self.requests, self.comments, self.merges = [], [], []
        self.repository = {"id": 1, "allow_merge_commit": True, "allow_squash_merge": True}
        self.writers, self.reviews, self.line_comments = {"bot"}, [], []
        # Parts of the paths for which the token lacks a permission.
        self.forbidden = []
        # The (path, line) pairs on which a review may comment.
        self.lines_in_diff = set()
        self.ids = count(1)
        # By method, a (status, body, headers) to give in place of the usual answer.
        self.answers = {}
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def status(self, commit, state, name="ci"):
        self.statuses.setdefault(commit, {})[name] = {"context": name, "state": state}

    def run(self, commit, state, name="test", workflow=None):
        """`state` is a check run's status or, if it has completed, its conclusion."""
        runs = self.runs.setdefault(commit, [])
        going = state in ("queued", "in_progress", "waiting", "requested", "pending")
        status, conclusion = (state, None) if going else ("completed", state)
        runs.insert(0, {"id": len(runs), "name": name, "status": status, "conclusion": conclusion})
        runs[0] |= {"app": {"id": 1}, "workflow_id": workflow or name}
        runs[0] |= {"check_suite": {"id": len(runs)}, "check_suite_id": len(runs)}

    def opened_by(self, login, branch, head, is_fork=False, title="Title"):
        """Add a request that somebody else has opened."""
        self.branches[branch] = head
        _, pull = self._create({"head": branch, "base": "main", "title": title, "body": ""})
        pull["user"]["login"], pull["head"]["repo"] = login, {"id": 1 + is_fork}
        pull["head"]["repo"]["owner"] = {"login": login if is_fork else "acme"}
        return pull

    def reviewed_by(self, login, number, state, body=""):
        review = self._written(login, body) | {"state": state, "submitted_at": _AT}
        self.reviews.append((number, review))
        self._pull(number)["updated_at"] += "+"
        return review

    def _written(self, login, body):
        user = {"login": login, "type": "User"}
        return {"id": next(self.ids), "user": user, "body": body, "html_url": self.address}

    def answer(self, method, path, query, fields):
        if any(part in path for part in self.forbidden):
            return 403, {"message": "Resource not accessible by personal access token"}
        if method == "POST" and not fields:
            return _invalid(code="missing_field")
        for route, act in {
            "GET ": lambda *_: (200, self.repository),
            r"GET /collaborators/([^/]+)/permission": self._permission,
            r"GET /pulls/(\d+)/reviews": partial(_listed, self.reviews),
            r"POST /pulls/(\d+)/reviews": self._review,
            r"GET /pulls/(\d+)/comments": partial(_listed, self.line_comments),
            r"GET /issues/(\d+)/comments": partial(_listed, self.comments),
            r"PATCH /issues/comments/(\d+)": self._edit_comment,
            r"POST /statuses/(\w+)": self._set_status,
            "GET /actions/runs": self._workflow_runs,
            "GET /pulls": self._list,
            "POST /pulls": self._create,
            r"GET /pulls/(\d+)": self._get_pull,
            r"PATCH /pulls/(\d+)": self._edit,
            r"PUT /pulls/(\d+)/merge": self._merge,
            r"POST /issues/(\d+)/comments": self._comment,
            r"GET /commits/(\w+)/status": self._statuses,
            r"GET /commits/(\w+)/check-runs": self._runs,
            "DELETE /git/refs/heads/(.+)": self._delete,
        }.items():
            if found := re.fullmatch(
                route.replace(" ", " /api/v3/repos/acme/shop"), f"{method} {path}"
            ):
                return act(query | fields, *found.groups())
        return 404, {"message": "Not Found"}

    def _pull(self, number):
        return self.pulls[int(number) - 1]

    def _get_pull(self, _, number):
        pull = self._pull(number)
        return (404, {"message": "Not Found"}) if pull["state"] == "deleted" else (200, pull)

    def _open_for(self, label):
        return [p for p in self.pulls if p["state"] == "open" and p["head"]["label"] == label]

    def _list(self, given):
        only_in_full = ("merged", "mergeable", "mergeable_state")
        for_base = (
            p for p in self.pulls if p["state"] == "open" and p["base"]["ref"] == given.get("base")
        )
        pulls = _page(self._open_for(given["head"]) if "head" in given else list(for_base), given)
        return 200, [{k: v for k, v in pull.items() if k not in only_in_full} for pull in pulls]

    def _create(self, given):
        branch, number = given["head"], len(self.pulls) + 1
        if branch not in self.branches:
            return _invalid(field="head", code="invalid")
        if self._open_for(label := f"acme:{branch}"):
            return _invalid(code="custom", message=f"A pull request already exists for {label}.")
        if len(given["title"]) > 256 or len(given["body"]) > 65_536:
            return _invalid(code="custom", message="body or title is too long")
        pull = {
            "number": number,
            "html_url": f"{self.address}/acme/shop/pull/{number}",
            "title": given["title"],
            "body": given["body"],
            "state": "open",
            "user": {"login": "bot", "type": "User"},
            "updated_at": _AT,
            "head": {
                "label": label,
                "ref": branch,
                "sha": self.branches[branch],
                "repo": {"id": 1},
            },
            "base": {"ref": given["base"], "repo": {"id": 1}},
            "merged": False,
            "mergeable": True,
            "mergeable_state": "clean",
            "merge_commit_sha": TRIAL,
        }
        self.pulls.append(pull)
        return 201, pull

    def _edit(self, given, number):
        pull = self._pull(number)
        pull["base"]["ref"] = given.pop("base", pull["base"]["ref"])
        pull.update(given)
        return 200, pull

    def _merge(self, given, number):
        """As for an administrator, whom protection does not stop."""
        pull = self._pull(number)
        if pull["state"] != "open" or pull["mergeable"] is False:
            return 405, {"message": "Pull Request is not mergeable"}
        if given["merge_method"] == "merge" and not self.repository["allow_merge_commit"]:
            return 405, {"message": "Merge commits are not allowed on this repository."}
        self.merges.append(given)
        pull.update(state="closed", merged=True, merge_commit_sha=LANDED, mergeable=None)
        return 200, {"sha": LANDED, "merged": True, "message": "Pull Request successfully merged"}

    def _comment(self, given, number):
        comment = self._written("bot", given["body"]) | {"created_at": _AT}
        self.comments.append((int(number), comment))
        return 201, comment

    def _edit_comment(self, given, key):
        for comment in (each for _, each in self.comments if each["id"] == int(key)):
            comment["body"] = given["body"]
            return 200, comment
        return 404, {"message": "Not Found"}

    def _review(self, given, number):
        if not {(each["path"], each["line"]) for each in given["comments"]} <= self.lines_in_diff:
            return 422, {
                "message": "Unprocessable Entity",
                "errors": ["Line could not be resolved"],
            }
        review = self.reviewed_by("bot", int(number), "COMMENTED", given["body"])
        for each in given["comments"]:
            facts = {"created_at": _AT, "pull_request_review_id": review["id"]}
            self.line_comments.append(
                (int(number), each | self._written("bot", each["body"]) | facts)
            )
        return 200, review

    def _permission(self, _, login):
        return 200, {"permission": "write" if login in self.writers else "read"}

    def _set_status(self, given, commit):
        self.status(commit, given["state"], given["context"])
        return 201, given

    def _workflow_runs(self, given):
        runs = self.runs.get(given["head_sha"], [])
        return 200, {"total_count": len(runs), "workflow_runs": _page(runs, given)}

    def _statuses(self, given, commit):
        statuses = list(self.statuses.get(commit, {}).values())
        states = {status["state"] for status in statuses}
        state = "success" if states == {"success"} else "pending"
        return 200, {
            "state": "failure" if states & {"error", "failure"} else state,
            "total_count": len(statuses),
            "statuses": _page(statuses, given),
        }

    def _runs(self, given, commit):
        runs = self.runs.get(commit, [])
        return 200, {"total_count": len(runs), "check_runs": _page(runs, given)}

    def _delete(self, _, branch):
        if self.branches.pop(branch, None):
            return 204, b""
        return 422, {"message": "Reference does not exist"}


def _listed(pairs, given, number):
    return 200, _page([item for key, item in pairs if key == int(number)], given)


def _page(items, given):
    size = min(int(given.get("per_page", 30)), 100)
    return items[size * (int(given.get("page", 1)) - 1) :][:size]


def _invalid(**error):
    return 422, {"message": "Validation Failed", "errors": [{"resource": "PullRequest", **error}]}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        fields = json.loads(self.rfile.read(int(self.headers["content-length"] or 0)) or "{}")
        self.server.requests.append((self.command, self.path, self.headers))
        url, headers = urlsplit(self.path), {}
        if self.command in self.server.answers:
            status, body, headers = self.server.answers[self.command]
        elif self.headers["authorization"] != f"Bearer {TOKEN}":
            status, body = 401, {"message": "Bad credentials"}
        else:
            query = dict(parse_qsl(url.query))
            status, body = self.server.answer(self.command, unquote(url.path), query, fields)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve  # noqa: N815

    def log_message(self, *_):
        pass
