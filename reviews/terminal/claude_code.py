"""Sets up Claude Code in one checkout, for this person alone, with the hook and the MCP server."""

import json
import shlex
import shutil
import subprocess
import sys
from typing import Any

from reviews import limits
from reviews.errors import Problem
from reviews.git.working_tree import WorkingTree

SETTINGS = ".claude/settings.local.json"
# -P keeps the checkout, which the agent writes to, off the import path.
_HARNESSWEB = [sys.executable, "-P", "-m", "harnessweb"]


def set_up(tree: WorkingTree, variables: dict[str, str]) -> None:
    """Add both. `variables` are what harnessweb needs to find its data. Doing it twice is safe."""
    if not (claude := shutil.which("claude")):
        raise Problem("Claude Code is not on PATH. Install it first.")
    command = ["env", *(f"{k}={v}" for k, v in variables.items())] if variables else []
    command += _HARNESSWEB
    _add_hook(tree, shlex.join([*command, "hook", "stop"]))

    def run(*arguments: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            [claude, "mcp", *arguments], cwd=tree.top, capture_output=True, text=True
        )

    run("remove", "--scope", "local", "harnessweb")
    added = run("add", "--scope", "local", "harnessweb", "--", *command, "mcp")
    if added.returncode:
        raise Problem(f"Claude Code did not add the MCP server. {added.stderr or added.stdout}")


def _add_hook(tree: WorkingTree, command: str) -> None:
    file = tree.top / SETTINGS
    try:
        settings: dict[str, Any] = (
            json.loads(file.read_bytes().strip() or b"{}") if file.exists() else {}
        )
        groups = settings.setdefault("hooks", {}).setdefault("Stop", [])
        for group in groups:
            group["hooks"] = [each for each in group["hooks"] if not _is_ours(each)]
        # It gets a minute more than it waits for a verdict, so that it ends by itself.
        hook = {"type": "command", "command": command, "timeout": limits.HOOK_SECONDS + 60}
        groups[:] = [*(group for group in groups if group["hooks"]), {"hooks": [hook]}]
    except (ValueError, AttributeError, TypeError, KeyError):
        raise Problem(
            f"{file} is not in the shape of Claude Code's settings. Correct it."
        ) from None
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(settings, indent=2, ensure_ascii=False) + "\n", "utf-8")
    _keep_out_of_git(tree)


def _is_ours(hook: dict[str, Any]) -> bool:
    return str(hook.get("command", "")).endswith("harnessweb hook stop")


def _keep_out_of_git(tree: WorkingTree) -> None:
    """Have git ignore the settings, or they would be part of every round."""
    exclude, line = tree.git_path("info/exclude"), f"/{SETTINGS}".encode()
    before = exclude.read_bytes() if exclude.exists() else b""
    if line not in before.splitlines():
        exclude.parent.mkdir(exist_ok=True)
        exclude.write_bytes(before + b"\n" + line + b"\n")
