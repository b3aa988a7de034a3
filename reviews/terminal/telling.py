"""What an agent in a terminal is told of a verdict and of the threads."""

from textwrap import indent

from reviews.evaluator.wording import changes_to_confirm
from reviews.terminal.server import Json, RemoteFeature
from reviews.text import clipped

# Claude Code cuts a hook's output at 10,000 characters, and warns of a tool's longer answer.
_MOST_CHARS = 9_000


def outcome(remote: RemoteFeature, feature: Json) -> str:
    """Return where the feature stands and, unless all is well, what there is to change."""
    parts = [_headline(feature), feature["reason"], f"A person decides at {remote.link(feature)}"]
    if feature["verdict"]:
        round = remote.get(f"/rounds/{feature['round']}")
        has_flags = any(flag["is_open"] for flag in round["flags"])
        if has_flags or round["restored_drops"] or feature["verdict"] != "pass":
            parts.append(round["feedback"])
    return clipped("\n\n".join(filter(None, parts)), _MOST_CHARS)


def _headline(feature: Json) -> str:
    subject = f"Round {feature['round']} of {feature['id']}"
    if feature["state"] == "evaluating":
        return f"{subject} is still being checked."
    if count := feature["to_confirm"]:
        return f"{subject} has {changes_to_confirm(count)}, which only a person can do."
    verdict = f"has the verdict {feature['verdict']}" if feature["verdict"] else "has no verdict"
    return f"{subject} {verdict}, and its state is {feature['state']}. {feature['basis']}".strip()


def findings(round: Json) -> str:
    """Return each rubric line's result, with its findings beneath it."""
    lines = []
    for line in round["lines"]:
        lines.append(f"{line['status']}: {line['text']}. {line['reason']}")
        for found in line["findings"]:
            place = ":".join(str(part) for part in (found["path"], found["line"]) if part)
            lines.append(f"  - {found['level']} {place}: {found['message']}")
    return clipped("\n".join(lines) or "No line has been checked yet.", _MOST_CHARS)


def threads(found: list[Json]) -> str:
    """Return the open threads, with a word on what each kind asks for."""
    still_open = [_thread(thread) for thread in found if thread["is_open"]]
    opening = "A flag asks for a change, and an answer. A comment is context, and asks for nothing."
    return (
        clipped("\n\n".join([opening, *still_open]), _MOST_CHARS)
        if still_open
        else "No thread is open."
    )


def _thread(thread: Json) -> str:
    place = thread["current_place"] or thread["path"] or "the whole change"
    said = (f"{each['author'] or each['speaker']}: {each['text']}" for each in thread["messages"])
    heading = f"{thread['kind'].capitalize()} {thread['number']}, on {place}"
    return "\n".join(filter(None, [heading, indent(thread["quote"], "> "), *said]))
