"""The ways in which a call to the model fails, and what each one means for the caller."""

import re

import anthropic

from reviews.errors import AgentStuck, Problem
from reviews.secrecy import scrubbed
from reviews.text import storable

# These two errors both arrive as a plain 400, so they are recognised by their messages.
_TOO_LONG = re.compile(
    r"(prompt|input) is too long|exceeds? the (available )?context|too (many images|much media)",
    re.IGNORECASE,
)
_USAGE_LIMIT = re.compile(r"usage limits?\b", re.IGNORECASE)
# The types of error event with which a stream says that the service is busy. The last two are
# Bedrock's.
_BUSY = (
    "overloaded_error", "rate_limit_error", "throttlingException", "serviceUnavailableException",
)  # fmt: skip


class ContextFull(AgentStuck):
    """The conversation no longer fits in the model's context window."""


class Rejected(Problem):
    """The service rejected this request as invalid. A different request may succeed."""


class CutOff(Exception):
    """The stream began but did not end properly. The SDK never retries in that case."""


class NotSent(Problem):
    def __init__(self, model: str, reason: object) -> None:
        super().__init__(f"{model} cannot be asked: {str(reason).rstrip('.')}.")


def is_busy(error: Exception) -> bool:
    """Return whether an error says that the service is busy. It may come inside a stream."""
    match getattr(error, "body", None):
        case {"error": {"type": str(kind)}}:
            return kind in _BUSY
    return False


def is_too_long(error: Exception) -> bool:
    is_too_large = isinstance(error, anthropic.APIStatusError) and error.status_code == 413
    return is_too_large or bool(_TOO_LONG.search(message_of(error)))


def is_transient(error: Exception) -> bool:
    if not isinstance(error, anthropic.APIStatusError) or _USAGE_LIMIT.search(message_of(error)):
        return True
    if error.response.headers.get("x-should-retry") == "false":
        return False
    return is_busy(error) or error.status_code in (408, 409, 429) or error.status_code >= 500


def describe(error: Exception, model: str) -> str:
    said = message_of(error)[:300].rstrip(".")
    match error:
        case CutOff():
            return f"The model's reply was cut off ({said})."
        case anthropic.AuthenticationError():
            return f"The model service refused the API key for {model} ({said})."
        case anthropic.NotFoundError():
            return f"The model service does not know the model {model} ({said})."
        case anthropic.APIStatusError(status_code=200):
            return f"The model service broke off its reply because it is busy ({said})."
        case anthropic.APIStatusError():
            return f"The model service answered {error.status_code} ({said})."
    return f"The model service could not be reached ({said})."


def message_of(error: Exception) -> str:
    match getattr(error, "body", None):
        case (
            {"error": {"message": str(message)}}
            | [{"error": {"message": str(message)}}]  # Vertex wraps it in a list.
            | {"message": str(message)}
        ):
            return scrubbed(storable(message))
    return scrubbed(storable(str(error)))
