"""The generator commands that stand for an agent program. Light enough for the web process."""

import shutil
from pathlib import Path

from reviews.agents import providers
from reviews.errors import Problem

CLAUDE_CODE, MINI_SWE_AGENT = "claude-code", "mini-swe-agent"
# Each one's program, and how to get it.
_PROGRAMS = {
    CLAUDE_CODE: ("claude", "npm install --global @anthropic-ai/claude-code"),
    MINI_SWE_AGENT: ("mini-swe-agent", "uv tool install mini-swe-agent"),
}
PRESETS = tuple(_PROGRAMS)


def locate(preset: str) -> Path:
    """The program itself, since a link to it would lead nowhere in the sandbox."""
    program, installation = _PROGRAMS[preset]
    if found := shutil.which(program):
        return Path(found).resolve()
    raise Problem(
        f"The program {program} is not on PATH where the worker runs. "
        f"Install it with: {installation}"
    )


def misfit(preset: str, model: str) -> str:
    """Why the preset cannot be run with this model on any machine, or nothing."""
    if providers.split(model)[0] != providers.CLAUDE_CODE:
        return ""
    return (
        f"The {preset} preset runs in the sandbox, where Claude Code's sign-in may not go. "
        f"Choose another provider, or clear the generator command to have {model} build."
    )
