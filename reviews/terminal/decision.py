"""Waiting for a person's decision on the work in a checkout."""

import time
from dataclasses import dataclass

from reviews.terminal.server import RemoteFeature, Unreachable

_POLL_SECONDS = 1
# A server that is being restarted gets this many polls to come back.
_MISSES = 60


@dataclass(frozen=True)
class Decision:
    is_approved: bool
    text: str


def wait_for(remote: RemoteFeature, commit: str) -> Decision:
    """Wait, for as long as it takes, until somebody has decided on the commit's feature."""
    misses = 0
    while True:
        try:
            if decision := _decision(remote, commit):
                return decision
            misses = 0
        except Unreachable:
            if (misses := misses + 1) == _MISSES:
                raise
        time.sleep(_POLL_SECONDS)


def _decision(remote: RemoteFeature, commit: str) -> Decision | None:
    feature = remote.get()
    state, subject = feature["state"], f"Round {feature['round']} of {feature['id']}"
    if state == "closed":
        return Decision(False, f"{feature['id']} was closed. Nobody wants more work on it.")
    if state not in ("merged", "changes_requested") and not _is_approved(remote, state):
        return None
    round = remote.get(f"/rounds/{feature['round']}")
    if state == "changes_requested":
        return Decision(False, round["feedback"])
    outcome = "merged" if state == "merged" else "approved"
    if round["head"] != commit:
        opening = f"{subject} was {outcome}, but your files are not those of that round."
        return Decision(False, f"{opening}\n\n{round['feedback']}")
    return Decision(True, f"{subject} was {outcome}.")


def _is_approved(remote: RemoteFeature, state: str) -> bool:
    """An approval that was given during the evaluation may still lapse, and so does not count."""
    if state not in ("in_review", "needs_attention", "approved"):
        return False
    review = remote.get("/review")
    return bool(review["approved_by"]) and not review["still_needed"]
