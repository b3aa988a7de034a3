"""The names that plans give to their lists and fields.

Each tuple is in order of preference, and holds names as `normalized` returns them.
"""

import re
from functools import lru_cache

LISTS = (
    "features", "tasks", "items", "tests", "userstories", "stories", "featurelist", "testcases",
    "requirements", "workitems", "tickets", "issues", "todos", "backlog",
)  # fmt: skip
TITLES = ("title", "feature", "name", "summary")
# These describe a feature that has neither a description nor a title. Otherwise they are details.
OTHER_DESCRIPTIONS = (
    "desc", "featurename", "userstory", "story", "task", "requirement", "uservisiblebehavior",
    "behavior", "behaviour", "goal", "text", "content",
)  # fmt: skip
STEPS = (
    "steps", "acceptance", "acceptancecriteria", "teststeps", "criteria", "verification",
    "verificationsteps", "verificationcriteria", "verifysteps", "stepstoverify", "validation",
    "validationsteps", "acceptancetests", "successcriteria", "testcriteria", "testingsteps",
    "testcases", "definitionofdone", "donecriteria", "completioncriteria", "donewhen",
    "howtotest", "checks", "scenarios",
)  # fmt: skip
DEPENDENCIES = ("dependencies", "dependson", "depends", "deps")
MARKS = (
    "passes", "status", "passing", "passed", "pass", "done", "complete", "completed", "isdone",
    "iscomplete", "iscompleted", "implemented", "finished", "state",
)  # fmt: skip
# These marks hold a word such as "todo". The others hold true or false.
STATUSES = ("status", "state")

# The patterns match a name's words, in lower case and with a space between them.
_LABEL = re.compile(
    r"(category|priority|type|kind|area|group|module|component|phase|milestone|epic|sprint|wave"
    r"|tier|order|version|complexity|effort|size|risk|labels?|tags?|assignee|assigned to|ticket"
    r"|issue|slug|key|(story )?points|estimate.*|blocked by|blocks|.* id)"
)
_NOTES = re.compile(
    r"((progress|dev|developer|agent|session|implementation|completion|status|review|test"
    r"|verification) )?(notes?|comments?|remarks)|progress|learnings|blockers?|blocked reason"
)
_RECORD = re.compile(
    r"(.* )?(evidence|timestamp|date|at|attempts?|retries)"
    r"|last (updated?|modified|verif|run|test|check|attempt|session|error|commit).*"
    r"|(current|active|next) (feature|task|story|phase|sprint|session|iteration)( id)?"
    r"|(created|updated|started|completed|finished|implemented|verified|tested|reviewed)"
    r"( (on|by|in|via|features|tasks|stories|count))?"
    r"|(passing|passed|failing|failed|done|pending|remaining)( (features|tasks|stories|count))?"
    r"|(test|verification) (results?|status)|commits?( (sha|hash))?|pr( (url|number))?"
    r"|session( (completed|id))?"
    r"|history|blocked|in progress|retry count|files changed|overall status|all passing"
)
_COMMAND = re.compile(r"verify|quality gates|(.* )?(cmd|command|script)s?")


@lru_cache(maxsize=1024)
def normalized(name: str) -> str:
    """Return a name in lower case and without separators."""
    return re.sub(r"[\s_-]", "", name).lower()


def is_label(name: str) -> bool:
    """Return whether the field sorts or sizes a feature, and does not say what to build."""
    return bool(_LABEL.fullmatch(_words(name)))


def is_notes(name: str) -> bool:
    """Return whether the field holds the notes that an agent writes as it works."""
    return bool(_NOTES.fullmatch(_words(name)))


def is_record(name: str) -> bool:
    """Return whether the field records work that was done, as evidence and timestamps do."""
    return bool(_RECORD.fullmatch(_words(name)))


def is_command(name: str) -> bool:
    return bool(_COMMAND.fullmatch(_words(name)))


@lru_cache(maxsize=1024)
def _words(name: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", name).lower().split())
