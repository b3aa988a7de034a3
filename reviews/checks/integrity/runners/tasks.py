"""Reads which tasks of a build script depend on which, to see where the tests are taken out."""

import re
from collections.abc import Iterator, Sequence

from reviews.checks.integrity.runners import commands
from reviews.checks.integrity.runners.settings import ConfigFile, Readers, Run, Setting, Task

_C_COMMENTS = r"(?ms)^\s*//.*?$|^\s*/\*.*?\*/"
_RUNS_TESTS = re.compile(r"(?i:(?<![a-z])(tests?|specs?|e2e)(?![a-z]))|(Test|Spec)s?(?![a-z])")
# Other tasks, such as one that publishes, need not run the tests.
_GATE = re.compile(
    r"(?i)_*(all|default|check|ci|verify|validate|build|qa|(run)?-?tests?)([-:_].*)?"
)
_PREPARES = re.compile(r"(?i)clean|build|compile|install|deps|setup|lint|data|fixture|pre")
_BUILD_CALL = re.compile(r"\b(DotNet(Core)?Test|XUnit2?|NUnit3?|MSTest|VSTest)\(")


def stopped(old: Sequence[Task], new: Sequence[Task]) -> Iterator[tuple[Task, str]]:
    """Yield each task that no longer leads to a task that runs tests, with that task's name."""
    for path in dict.fromkeys(task.excerpt.path for task in new):
        was, now = ([task for task in side if task.excerpt.path == path] for side in (old, new))
        for task in {task.name: task for task in was if _GATE.fullmatch(task.name)}.values():
            before, after = _reached(task.name, was), _reached(task.name, now)
            remaining = {each.name for each in now}
            is_replaced = any(map(_is_test_task, after - before))
            is_inlined = _has_command(after, now) and not _has_command(after, was)
            if task.name in remaining and not is_replaced and not is_inlined:
                lost = sorted(filter(_is_test_task, (before - after) & remaining))
                yield from ((task, name) for name in lost[:1])


def _is_test_task(name: str) -> bool:
    return bool(_RUNS_TESTS.search(name)) and not _PREPARES.search(name)


def _has_command(names: set[str], tasks: Sequence[Task]) -> bool:
    return any(task.runs_tests for task in tasks if task.name in names)


def _reached(name: str, tasks: Sequence[Task]) -> set[str]:
    found = {name}
    while fresh := {need for task in tasks if task.name in found for need in task.needs} - found:
        found |= fresh
    return found


def _make(config: ConfigFile) -> Iterator[Setting]:
    rules = r"(?m)^([\w-]+) *:(?!=)((?:\\\n|[^#\n])*).*((?:\n[ \t].*)*)"
    for rule in re.finditer(rules, config.text):
        called = re.findall(r"(?m)^[^#\n]*(?:\$\(MAKE\)|\bmake|\bjust) ([\w -]+)", rule[3])
        needs = tuple(re.findall(r"[\w-]+", " ".join((rule[2], *called))))
        recipe = re.sub(r"(?m)^\s*[@-]+", "", rule[3])
        excerpt = config.excerpt(rule[0].partition("\n")[0], rule.start())
        yield Task(rule[1], needs, excerpt, any(commands.runs(config, recipe)))


def _cake(config: ConfigFile) -> Iterator[Setting]:
    config = config.without(_C_COMMENTS)
    for task in re.finditer(r'(?s)\bTask\("([^"]+)"\)(.*?)(?=\bTask\("|\Z)', config.text):
        needs = tuple(re.findall(r'IsDependentOn\("([^"]+)"', task[2]))
        excerpt = config.excerpt(f'Task("{task[1]}")')
        yield Task(task[1], needs, excerpt, bool(_BUILD_CALL.search(task[2])))
    for call in _BUILD_CALL.finditer(config.text):
        yield Run("dotnet", config.excerpt(call[0], call.start()))


def _gradle(config: ConfigFile) -> Iterator[Setting]:
    config = config.without(_C_COMMENTS)
    for line in re.finditer(r"""(\w+)["')]*\s*[.{]\s*dependsOn\b(.*)""", config.text):
        yield Task(line[1], tuple(re.findall(r"\w+", line[2])), config.excerpt(line[0]))
    declared = re.findall(r"""\b(?:task |(?:register|create)(?:<\w+>)?\(["'])(\w+)""", config.text)
    yield from (Task(name, (), config.excerpt(name)) for name in (*declared, "check", "build"))


def _python_script(config: ConfigFile) -> Iterator[Setting]:
    """Read the commands in calls such as `session.run("pytest", "tests")`."""
    config = config.without(r"(?m)^\s*#.*")
    for call in re.finditer(r"\b(?:run|check_call|system)\(([^()]*)", config.text):
        command = " ".join(re.findall(r"""["']([^"'\n]*)["']""", call[1]))
        for run in commands.runs(config, command):
            excerpt = config.excerpt(call[0], call.start())
            yield Run(run.runner, excerpt, targets=run.targets, limits=run.limits)


READERS: Readers = (
    ("Makefile makefile GNUmakefile justfile", _make),
    ("*.cake", _cake),
    ("build.gradle build.gradle.kts", _gradle),
    ("noxfile.py /tasks.py", _python_script),
)
