"""Keeps keys and passwords out of text that is stored, shown or logged."""

import os
import re

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_SECRET_NAME = re.compile(
    r"ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN|HARNESSWEB_(KEY_\w+|PROXY_SECRET)"
    r"|AWS_(SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_BEDROCK)"
)
# A value that a command gives inline: in a variable, or after an option that names a secret.
INLINE_VALUE = re.compile(
    r"""((?<![\w-])[A-Z][A-Z0-9_]*=|(?i:--?[\w-]*(?:token|secret|passw|key|auth)[\w-]*[= ]"""
    r"""|\b(?:bearer|basic) ))("[^"]*"|'[^']*'|[^\s"']+)"""
)
# Shorter values would be masked all over a text, and are hardly secrets.
SECRET_CHARS = 8


def without_credentials(text: str) -> str:
    return _URL_CREDENTIALS.sub("", text)


def without_inline_values(command: str) -> str:
    """Return a project's command as those who cannot open its settings may see it."""
    return INLINE_VALUE.sub(r"\1…", scrubbed(command))


def scrubbed(text: str) -> str:
    """For what another program or a library said, which may quote what it was given."""
    for name in filter(_SECRET_NAME.fullmatch, list(os.environ)):
        if len(value := os.environ[name]) >= SECRET_CHARS:
            text = text.replace(value, f"[{name}]")
    return without_credentials(text)
