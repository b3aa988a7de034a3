"""Model providers. A prefix names one, as in "bedrock:ID". With none, it is Anthropic."""

import os
import re
import shutil
from collections.abc import Collection
from importlib.util import find_spec

from reviews.errors import Problem

ANTHROPIC, BEDROCK, VERTEX, CLAUDE_CODE = "anthropic", "bedrock", "vertex", "claude-code"
NO_KEY = "ANTHROPIC_API_KEY is not set"
_UNAVAILABLE_REASONS = {
    ANTHROPIC: NO_KEY,
    BEDROCK: "harnessweb[bedrock] is not installed",
    VERTEX: "harnessweb[vertex] is not installed",
    CLAUDE_CODE: "the claude program is not on PATH",
}


def split(model: str) -> tuple[str, str]:
    """Split a model's name into its provider and the name that the provider knows it by."""
    provider, colon, name = model.partition(":")
    return (provider, name) if colon else (ANTHROPIC, model)


def servers() -> dict[str, str]:
    """Return the URLs of the Messages API servers in HARNESSWEB_SERVERS, by name."""
    found = {}
    for item in os.environ.get("HARNESSWEB_SERVERS", "").replace(",", " ").split():
        if not (parts := re.fullmatch(r"(\w+)=(https?://\S+)", item)):
            raise Problem(f"HARNESSWEB_SERVERS has “{item}”. Write each as name=http://host:port.")
        found[parts[1]] = parts[2]
    return found


def key_for(server: str) -> str:
    """Return a named server's own API key, or a placeholder, since the SDK requires one.

    It never falls back on Anthropic's key, which no other server may see.
    """
    return os.environ.get(f"HARNESSWEB_KEY_{server.upper()}") or "none"


def available() -> list[str]:
    """Return the providers that this process can use."""
    has = {
        ANTHROPIC: os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN"),
        BEDROCK: find_spec("botocore"),
        VERTEX: find_spec("google") and find_spec("google.auth"),
        CLAUDE_CODE: shutil.which("claude"),
    }
    return [*(provider for provider, is_there in has.items() if is_there), *servers()]


def unavailable_reason(model: str, providers: Collection[str] | None = None) -> str:
    """Return why the model cannot be called, as a clause for a sentence, or "" if it can."""
    provider = split(model)[0]
    if provider in (available() if providers is None else providers):
        return ""
    return _UNAVAILABLE_REASONS.get(provider, f"HARNESSWEB_SERVERS names no server “{provider}”")
