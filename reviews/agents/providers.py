"""Who serves a model. Its name says so: "bedrock:ID", say. With no prefix it is Anthropic."""

import os
import re
import shutil
from collections.abc import Collection
from importlib.util import find_spec

from reviews.errors import Problem

ANTHROPIC, BEDROCK, VERTEX, CLAUDE_CODE = "anthropic", "bedrock", "vertex", "claude-code"
NO_KEY = "ANTHROPIC_API_KEY is not set"
_LACKS = {
    ANTHROPIC: NO_KEY,
    BEDROCK: "harnessweb[bedrock] is not installed",
    VERTEX: "harnessweb[vertex] is not installed",
    CLAUDE_CODE: "the claude program is not on PATH",
}


def split(model: str) -> tuple[str, str]:
    """Its provider, and the name by which that knows it."""
    provider, colon, name = model.partition(":")
    return (provider, name) if colon else (ANTHROPIC, model)


def servers() -> dict[str, str]:
    """Other servers of the Messages API, by the names that the install gives them."""
    found = {}
    for item in os.environ.get("HARNESSWEB_SERVERS", "").replace(",", " ").split():
        if not (parts := re.fullmatch(r"(\w+)=(https?://\S+)", item)):
            raise Problem(f"HARNESSWEB_SERVERS has “{item}”. Write each as name=http://host:port.")
        found[parts[1]] = parts[2]
    return found


def key_for(server: str) -> str:
    """Never Anthropic's, which no other server may see. The SDK insists on some key."""
    return os.environ.get(f"HARNESSWEB_KEY_{server.upper()}") or "none"


def available() -> list[str]:
    """In this process."""
    has = {
        ANTHROPIC: os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN"),
        BEDROCK: find_spec("botocore"),
        VERTEX: find_spec("google") and find_spec("google.auth"),
        CLAUDE_CODE: shutil.which("claude"),
    }
    return [*(provider for provider, is_there in has.items() if is_there), *servers()]


def unavailable_reason(model: str, providers: Collection[str] | None = None) -> str:
    """Why the model cannot be asked, as words to go in a sentence, or nothing."""
    provider = split(model)[0]
    if provider in (available() if providers is None else providers):
        return ""
    return _LACKS.get(provider, f"HARNESSWEB_SERVERS names no server “{provider}”")
