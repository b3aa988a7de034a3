"""Rewrites a set-up command so that it updates the lock file where it would refuse to."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class _Rule:
    # A pattern for the subcommands that install, such as the `ci` of `npm ci`.
    actions: str
    # A pattern for the flags and variables that freeze the lock file. They are removed.
    freezing: str = ""
    # What to run instead, made from the parts of _CALL. The remaining arguments follow it.
    template: str = "{variables}{program}{action}"


# No rule upgrades a package whose locked version still satisfies the manifest.
_RULES = {
    "npm": _Rule("ci|clean-install", template="{variables}{program} install"),
    # With CI=true, pnpm and Yarn 2 or later are frozen even without a flag.
    "pnpm": _Rule(
        "install|i",
        "--(no-)?frozen-lockfile",
        "{variables}{program}{action} --no-frozen-lockfile",
    ),
    "yarn": _Rule(
        "install|",
        "--(frozen|pure)-lockfile|--immutable(-cache)?|YARN_ENABLE_IMMUTABLE_INSTALLS",
        "YARN_ENABLE_IMMUTABLE_INSTALLS=false {variables}{program}{action}",
    ),
    "bun": _Rule("install|ci", "--frozen-lockfile", "{variables}{program} install"),
    "uv": _Rule("sync|run|export", "--locked|--frozen|UV_LOCKED|UV_FROZEN"),
    # Poetry 1 upgrades everything unless it gets --no-update, which Poetry 2 rejects.
    "poetry": _Rule(
        "install|sync",
        template="{variables}{program} lock $({program} lock --help | grep -om1 -e --no-update)"
        " && {variables}{program}{action}",
    ),
    # `pipenv upgrade` locks only the entries that changed, while `pipenv lock` renews them all.
    "pipenv": _Rule(
        "install|sync",
        template="{variables}{program} upgrade --dev && {variables}{program}{action}",
    ),
    # `go mod tidy` would delete a new requirement that no file imports yet.
    "go": _Rule(
        "mod download|mod vendor|build",
        template="{variables}{program} get -t ./... && {variables}{program}{action}",
    ),
    "cargo": _Rule("fetch|build|check|test|vendor", "--locked|--frozen"),
    # The property also overrides a project file that turns locked mode on.
    "dotnet": _Rule(
        "restore|build",
        "--locked-mode|[-/]p:RestoreLockedMode",
        "{variables}{program}{action} -p:RestoreLockedMode=false",
    ),
}

# One character of a shell word, or a whole quotation or substitution within it.
_PIECE = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^()]*\)|\\.|[<>]&|[^\s;&|()'"\\])"""
_COMMENT_OR_COMMAND = re.compile(rf"#[^\n]*|{_PIECE}+(?:[ \t]+(?!#){_PIECE}+)*", re.DOTALL)
_LAUNCHER = r"(?:\S*/)?(?:corepack|npx(?: -y| --yes)?|uvx|pipx run|python[\d.]* -m)"
_OPTION = rf"(?:-[CF]|--(?:prefix|dir|directory|cwd|project|filter)) +{_PIECE}+|[-+]{_PIECE}+"
_CALL = re.compile(
    r"(?P<keywords>(?:(?:if|then|else|do|time|\{|\\\n)\s+|\\\n)*)"
    rf"(?P<variables>(?:env +)?(?:\w+={_PIECE}* +)*)"
    rf"(?P<program>(?:{_LAUNCHER} +)?(?:\S*/)?(?P<tool>\w+)(?:@\S+)?(?: +(?:{_OPTION}))*)"
    r"(?P<action>(?: +mod)? +[a-z][\w:-]*|)(?P<arguments>\s.*|)",
    re.DOTALL,
)


def updating(setup: str) -> str:
    """Return a command that brings the lock files in line with the manifests, and then installs.

    It is `setup` itself if nothing in that is frozen or needs a lock step. What a script or a
    Makefile runs on its behalf is out of reach.
    """
    return _COMMENT_OR_COMMAND.sub(lambda found: _rewritten(found[0]), setup)


def _rewritten(command: str) -> str:
    """Apply its tool's rule to one simple command, if there is a rule for it."""
    call = _CALL.fullmatch(command)
    rule = _RULES.get(call["tool"]) if call else None
    if not (call and rule and re.fullmatch(rule.actions, call["action"].strip())):
        return command
    parts = call.groupdict()
    if rule.freezing:
        setting = rf"(?:{rule.freezing})(?:=\S*)?"
        parts["variables"] = re.sub(rf"(?<!\S){setting} +", "", parts["variables"])
        for name in ("program", "arguments"):
            parts[name] = re.sub(rf"[ \t]+{setting}(?!\S)", "", parts[name])
    return parts["keywords"] + rule.template.format_map(parts) + parts["arguments"]
