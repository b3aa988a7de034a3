"""Presets: generator commands that stand for a known agent program.

The web process imports this module, so it must not import the SDK.
"""

import shutil
from pathlib import Path

from reviews.agents import providers
from reviews.errors import Problem

CLAUDE_CODE, MINI_SWE_AGENT = "claude-code", "mini-swe-agent"
# Each preset's executable, and the command that installs it.
_PROGRAMS = {
    CLAUDE_CODE: ("claude", "npm install --global @anthropic-ai/claude-code"),
    MINI_SWE_AGENT: ("mini-swe-agent", "uv tool install mini-swe-agent"),
}
PRESETS = tuple(_PROGRAMS)


def locate(preset: str) -> Path:
    """Return the real path of a preset's program, since a link may not resolve in the sandbox."""
    program, installation = _PROGRAMS[preset]
    if found := shutil.which(program):
        return Path(found).resolve()
    raise Problem(
        f"The program {program} is not on PATH where the worker runs. "
        f"Install it with: {installation}"
    )


def misfit(preset: str, model: str) -> str:
    """Return why the preset can never be run with this model, or "" if it can."""
    if providers.split(model)[0] != providers.CLAUDE_CODE:
        return ""
    return (
        f"The {preset} preset runs in the sandbox, where Claude Code's sign-in may not go. "
        f"Choose another provider, or clear the generator command to have {model} build."
    )
