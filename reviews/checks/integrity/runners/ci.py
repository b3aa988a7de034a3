"""Reads CI workflows, Makefiles and test scripts."""

import re
from collections.abc import Iterator
from dataclasses import replace

import yaml

from reviews.checks.integrity.runners import commands
from reviews.checks.integrity.runners.effects import CONDITIONAL, DISCARDED
from reviews.checks.integrity.runners.settings import (
    ConfigFile,
    EventOrPlatform,
    Readers,
    Run,
    Setting,
    Version,
)
from reviews.checks.integrity.syntax import Unreadable

_COMMAND_KEYS = frozenset(
    {
        "run",
        "script",
        "command",
        "test_script",
        "bash",
        "pwsh",
        "commands",
        "powershell",
        "cmd",
        "cmds",
    }
)
_FORGIVING_KEYS = ("continue-on-error", "allow_failure", "continueOnError")
_TRIGGERS = ("push", "pull_request", "merge_group", "workflow_call")
_SYSTEMS = {"windows": "Windows", "macos": "macOS"}
_VERSION_KEY = re.compile(
    r"(python|node|go|rust|toolchain|java|jdk|dotnet)(?:[-_]?js)?(?:[-_]versions?)?", re.IGNORECASE
)
_TOOL = re.compile(r"cargo|dotnet|gradle")
_MAX_NODES = 20_000


def _workflow(config: ConfigFile) -> Iterator[Setting]:
    try:
        # The base loader builds only strings, lists and dicts, so `on` stays a word.
        workflow = yaml.load(config.text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError:
        raise Unreadable("this configuration does not parse") from None
    found = list(_runs(config, workflow))
    yield from found
    if found and isinstance(workflow, dict):
        if any(trigger in workflow.get("on", ()) for trigger in _TRIGGERS):
            yield EventOrPlatform("pushes or pull requests", config.excerpt("on:"), is_event=True)
        plain = config.without(r"(?m)#.*")
        for system in re.finditer(r"(?i)\b(windows|macos)-(latest|\d+)", plain.text):
            yield EventOrPlatform(_SYSTEMS[system[1].lower()], config.excerpt(system[0]))
        yield from _versions(config, workflow)


def _versions(config: ConfigFile, workflow: object) -> Iterator[Version]:
    """Yield the versions in the workflow's matrices. One that a single step sets is no matrix."""
    stack: list[tuple[object, str, bool]] = [(workflow, "", False)]
    while stack:
        node, key, is_listed = stack.pop()
        if isinstance(node, dict):
            is_listed = key == "matrix" or (is_listed and key == "include")
            stack += [(value, str(name), is_listed) for name, value in node.items()]
        elif isinstance(node, list) and key != "exclude":
            stack += [(item, key, is_listed or isinstance(item, str)) for item in node]
        elif is_listed and (language := _VERSION_KEY.fullmatch(key)):
            name = language[1].lower()
            # A newer patch or minor release of the same line drops nothing.
            line = r"0\.\d+|\d+" if name in ("node", "java", "jdk", "dotnet") else r"\d+\.\d+"
            if number := re.match(rf"(pypy-?)?({line})", str(node)):
                yield Version(name, number[0].replace("-", ""), config.excerpt(str(node)))


def _runs(config: ConfigFile, workflow: object) -> Iterator[Run]:
    stack: list[tuple[object, bool, tuple[str, ...], str]] = [(workflow, False, (), "")]
    # The walk is bounded, because YAML aliases can make a small file expand without end.
    for _ in range(_MAX_NODES):
        if not stack:
            return
        node, is_command, limits, folder = stack.pop()
        if isinstance(node, dict):
            limits += tuple(_limits(node))
            folder = _folder(node) or folder
            stack.append((_action_command(node), True, limits, folder))
            stack += [(value, key in _COMMAND_KEYS, limits, folder) for key, value in node.items()]
        elif isinstance(node, list):
            stack += [(item, is_command, limits, folder) for item in node]
        elif is_command and node:
            script = re.sub(r"\$\{\{ *(.*?) *\}\}", r"$\1", str(node))
            found = commands.runs(config, script, limits=limits)
            yield from (replace(run, folder=run.folder or folder) for run in found)
    raise Unreadable("this configuration is too large")


def _folder(step: dict[str, object]) -> str:
    defaults = step.get("defaults")
    run = defaults.get("run") if isinstance(defaults, dict) else step
    return str(run.get("working-directory", "")) if isinstance(run, dict) else ""


def _action_command(step: dict[str, object]) -> str:
    """Return the command that a ready-made action or task runs, such as `cargo test`."""
    tool = _TOOL.search(str(step.get("uses", step.get("task", ""))).lower())
    inputs = step.get("with", step.get("inputs"))
    if not tool or not isinstance(inputs, dict):
        return ""
    words = (inputs.get(key, "") for key in ("command", "goals", "tasks", "arguments", "args"))
    return " ".join((tool[0], *filter(None, map(str, words))))


def _limits(step: dict[str, object]) -> Iterator[str]:
    yield from (key for key in _FORGIVING_KEYS if step.get(key) == "true")
    if step.get("when") in ("manual", "never"):
        yield f"when: {step['when']}"
    condition = str(step.get("if", step.get("condition", ""))).strip("${} ")
    if re.search(r"^false\b|&& false\b", condition):
        yield "if: false"
    elif condition and not re.search(r"always\(\)|cancelled\(\)|success\(\)|succeeded", condition):
        yield CONDITIONAL


def _script(config: ConfigFile) -> Iterator[Setting]:
    return commands.runs(config, config.text)


def _jenkins(config: ConfigFile) -> Iterator[Setting]:
    steps = r"""(?s)\b(?:sh|bat|pwsh)[ (]+(?:script: *)?('{3}|"{3}|['"])(.*?)\1"""
    for step in re.finditer(steps, config.without(r"(?m)^\s*//.*").text):
        yield from commands.runs(config, step[2])


def _makefile(config: ConfigFile) -> Iterator[Setting]:
    for recipe in re.findall(r"(?m)^\s+(.*)", config.text.replace("\\\n", " ")):
        limits = [DISCARDED] if recipe.lstrip("@").startswith("-") else []
        yield from commands.runs(config, recipe.lstrip("@-"), limits=limits)


READERS: Readers = (
    (
        ".github/workflows/*.y*ml .gitlab-ci.yml .circleci/config.yml .travis.yml *appveyor.yml "
        "*azure-pipelines.yml bitbucket-pipelines.yml Taskfile.y*ml "
        ".github/actions/**/action.y*ml",
        _workflow,
    ),
    ("Makefile makefile GNUmakefile justfile", _makefile),
    (
        "test.sh tests.sh run*test*.sh ci.sh **/ci/*.sh {build,check,verify}.{sh,ps1,cmd,bat} "
        "{test,tests,ci}.{ps1,cmd,bat} /script{,s}/{test,check,ci,cibuild}",
        _script,
    ),
    ("Jenkinsfile", _jenkins),
)
