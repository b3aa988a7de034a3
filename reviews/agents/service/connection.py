"""Makes the SDK's client for a model's provider."""

import os
import re
from collections.abc import Callable
from typing import Any

import anthropic

from reviews import limits
from reviews.agents import providers
from reviews.agents.service.errors import NotSent

Client = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex
_CLIENTS: dict[str, Callable[..., Client]] = {
    providers.ANTHROPIC: anthropic.Anthropic,
    providers.BEDROCK: anthropic.AnthropicBedrock,
    providers.VERTEX: anthropic.AnthropicVertex,
}


def connect(model: str) -> Client:
    if unavailable_reason := providers.unavailable_reason(model):
        raise NotSent(model, unavailable_reason)
    provider = providers.split(model)[0]
    # Switch off the SDK's retries, which obey any Retry-After and cannot be interrupted.
    options: dict[str, Any] = {"max_retries": 0, "timeout": limits.MODEL_SILENCE_SECONDS}
    if url := providers.servers().get(provider):
        return _named_server(url, providers.key_for(provider), options)
    try:
        return _CLIENTS[provider](**options)
    except Exception as error:  # A region is missing, say. Each cloud has errors of its own.
        raise NotSent(model, error) from error


def _named_server(url: str, key: str, options: dict[str, Any]) -> Client:
    # Remove the custom headers that the SDK adds to every call. They are meant for Anthropic, and
    # may hold its key.
    names = re.findall(r"^\s*(.*?)\s*:", os.environ.get("ANTHROPIC_CUSTOM_HEADERS", ""), re.M)
    headers: dict[str, Any] = dict.fromkeys(names, anthropic.omit)
    headers |= {name: f"Bearer {key}" for name in names if name.lower() == "authorization"}
    return anthropic.Anthropic(base_url=url, api_key=key, default_headers=headers, **options)
