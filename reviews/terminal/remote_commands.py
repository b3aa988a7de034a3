"""The commands of a reviewer or an agent, carried out through another machine's API.

Each takes the options of the command of the same name, and returns what to print.
"""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from reviews.errors import Problem
from reviews.git.working_tree import WorkingTree
from reviews.terminal.server import Json, Refusal, RemoteFeature, Server
from reviews.terminal.work import Work


def submit(server: Server, *, name: str, branch: str, pull: int | None, **options: Any) -> str:
    """Hand in a pull request or a branch. A branch that has not been pushed is uploaded."""
    ident, description = options["feature"], options["description"]
    path = f"/projects/{quote(name, safe='')}"
    if branch and (unpushed := _unpushed(branch)):
        tree, commit = unpushed
        job = Work(server, server.get(path), tree).submit_commit(branch, commit, ident, description)
    else:
        fields = {"branch": branch, "pull": pull, "feature_id": ident, "description": description}
        job = server.post(f"{path}/submissions", **fields)
    job = server.finished(name, job)
    remote = RemoteFeature(server, name, job["feature_key"])
    if options["allow"]:
        remote.post("/allow", commit=options["allow"])
    return f"{job['message']}\n{remote.link(remote.get())}"


def _unpushed(branch: str) -> tuple[WorkingTree, str] | None:
    with suppress(Problem):  # Outside a checkout, the name can only mean the server's branch.
        tree = WorkingTree.around(Path.cwd())
        commit, pushed = map(tree.commit_named, (branch, f"refs/remotes/origin/{branch}"))
        if commit and not (pushed and tree.merge_base(commit, pushed) == commit):
            return tree, commit
    return None


def features(server: Server, name: str, wait: bool) -> list[Json]:
    """Return a project's features. With `wait`, those that are at work are waited for."""
    found = list(server.every(f"/projects/{quote(name, safe='')}/features"))
    busy = [each for each in found if each["state"] in ("evaluating", "merging")] if wait else []
    for feature in busy:
        RemoteFeature(server, name, feature["key"]).at_rest(math.inf)
    return features(server, name, wait) if busy else found


def feedback(remote: RemoteFeature, *, round: int | None, **_: Any) -> str:
    return str(remote.get(f"/rounds/{round or _current(remote.get())}")["feedback"])


def comment(remote: RemoteFeature, *, id: str, message: str, reply_to: int | None, **_: Any) -> str:
    feature = remote.get()
    if reply_to is None:
        thread = remote.post(f"/rounds/{_current(feature)}/comments", text=message)
        said = f"Added comment {thread['number']} to round {feature['round']} of {id}."
    else:
        thread = remote.post(f"/threads/{reply_to}/replies", text=message)
        said = f"Replied to {thread['kind']} {reply_to} of {id}."
    return f"{said}\n{remote.link(feature)}#thread-{thread['number']}"


def approve(remote: RemoteFeature, *, id: str, round: int | None, **_: Any) -> str:
    number = _round_meant(remote.get(), round)
    lack = remote.post(f"/rounds/{number}/approve")["still_needed"]
    return f"Approved round {number} of {id}. {lack or 'It has all its approvals.'}"


def request_changes(remote: RemoteFeature, *, round: int | None, message: str, **_: Any) -> str:
    feature = remote.post(
        f"/rounds/{_round_meant(remote.get(), round)}/request-changes", message=message
    )
    return f"Changes requested. {feature['next_step']}"


def merge(remote: RemoteFeature, *, id: str, round: int | None, **options: Any) -> str:
    if options["stack"]:
        raise Problem("--stack works only on the server itself. Merge each feature, lowest first.")
    number = _round_meant(remote.get(), round)
    if options["when_it_passes"] and (verdict := remote.at_rest(math.inf)["verdict"]) != "pass":
        raise Problem(f"The verdict on round {number} is {verdict}, so it was not approved.")
    try:
        remote.post(
            f"/rounds/{number}/merge",
            **{key: options[key] for key in ("anyway", "confirm", "seen")},
        )
    except Refusal as refusal:
        advice = f"\nTo go ahead, add --seen {refusal.seen} with --confirm or --anyway REASON."
        raise Problem(f"{refusal}{advice if refusal.seen else ''}") from None
    feature = remote.at_rest(math.inf)
    if feature["state"] != "merged":
        raise Problem(f"{id} was not merged. {feature['reason'] or feature['next_step']}")
    return f"Merged {id}."


def _current(feature: Json) -> int:
    if feature["round"] is None:
        raise Problem(f"{feature['id']} has no round yet.")
    return int(feature["round"])


def _round_meant(feature: Json, number: int | None) -> int:
    """Return the round that a decision is about. It must be named once there is more than one."""
    if number is None and feature["rounds"] > 1:
        raise Problem(
            f"{feature['id']} has {feature['rounds']} rounds, so say which you reviewed with "
            f"--round. Round {feature['round']} is up for review."
        )
    return number or _current(feature)
