"""Claude Code's Stop hook. It sends the agent back to work only for a red verdict."""

from pathlib import Path

from reviews import limits
from reviews.terminal import telling
from reviews.terminal.server import Json
from reviews.terminal.work import NothingToReview, Work
from reviews.values import fingerprint


def answer(event: Json, work: Work, folder: Path) -> Json:
    """Return what the hook prints. `folder` holds what it remembers of each session."""
    try:
        remote, commit = work.submit()
    except NothingToReview:
        return {}
    feature = remote.at_rest(limits.HOOK_SECONDS)
    told = telling.outcome(remote, feature)
    summary = {"systemMessage": f"harnessweb: {told.splitlines()[0]} {remote.link(feature)}"}
    is_red = feature["verdict"] == "fail" and feature["state"] in ("in_review", "changes_requested")
    if not is_red or remote.get(f"/rounds/{feature['round']}")["head"] != commit:
        return summary

    memory = folder / fingerprint(str(event.get("session_id")))
    count, last_commit = memory.read_text().split() if memory.exists() else ("0", "")
    # Claude Code sets this while it is going on because of a hook, and not for a person's prompt.
    is_in_a_row = bool(event.get("stop_hook_active"))
    if last_commit == commit and not is_in_a_row:
        return summary  # It has only answered a question, and the person knows of the verdict.
    sent_back = int(count) if is_in_a_row else 0
    folder.mkdir(parents=True, exist_ok=True)
    memory.write_text(f"{sent_back + 1} {commit}")
    return summary if sent_back >= limits.HOOK_BLOCKS else {"decision": "block", "reason": told}
