"""Finds the test runs in a shell script, and what limits each."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviews.checks.integrity.runners.effects import DISCARDED
from reviews.checks.integrity.runners.settings import ConfigFile, Run


@dataclass(frozen=True)
class _Runner:
    name: str
    command: str
    # The flags that limit a run. Filters take a value, and switches do not.
    filters: str = ""
    switches: str = ""


_JS_FILTERS = (
    "-t --testNamePattern --testPathPatterns? --testPathIgnorePatterns --exclude --ignore -g --grep"
    " -f --fgrep --grep-invert -m --match --test-name-pattern --test-skip-pattern --shard --project"
)
_JS_SWITCHES = (
    "--passWithNoTests --pass-with-no-tests --onlyChanged --changed --invert --test-only"
    " -u --updateSnapshot --update-snapshots --listTests --dry-run"
)
# Commands that pass their arguments on to a runner.
_WRAPPER = r"""(?x:
    ^\s* (\w+=\S+\ )*                                       # CI=1
    (?! (cd|mkdir|rm|cp|mv|ls|cat|touch|if|then|else|rimraf|\w*lint|xo) \ )
    ( [\w@./-]+\ tests?                                     # react-scripts test
    | ((ba)?sh\ |node\ |python3?\ )?
      [\w./-]*test[\w/-]* \.(sh|[cm]?js|py)                 # node test/run.js
    | [\w.]+/ [\w/-]*test[\w-]*                             # ci/test-all
    | tap|tape|uvu|qunit|testem|rspec|phpunit|ctest
    )
)"""
_PYTEST = _Runner(
    "pytest",
    r"py\.?test",
    "-k -m --deselect --ignore --ignore-glob",
    "--co --collect-only --lf --last-failed --snapshot-update",
)
_RUNNERS = (
    _PYTEST,
    _Runner(
        "unittest",
        r"unittest( discover)?|(manage|setup)\.py test|nosetests",
        "-k -p --pattern --tag --exclude-tag",
    ),
    _Runner("tox", r"tox|nox", "-k -m --deselect --ignore", "--notest"),
    _Runner(
        "node",
        r"jest|vitest( run)?|_?mocha|ava|jasmine|karma start|playwright test|cypress run"
        r"|node( --\S+)* --test|(bun|deno) test",
        _JS_FILTERS,
        _JS_SWITCHES,
    ),
    _Runner(
        "script",
        r"(npm|yarn|pnpm|bun|make|just|grunt)( run)? [\w:-]*(test|e2e)[\w:-]*",
        _JS_FILTERS,
        _JS_SWITCHES,
    ),
    _Runner("go", r"(rich)?go test|gotestsum", "-run -skip", "-short -c"),
    _Runner(
        "cargo",
        r"(cargo|cross|(env\.)?CARGO\S*)( \+\S+)? (test|nextest run)",
        "--skip --exclude --test -p --package -E",
        "--lib --bins --doc --no-run --ignored",
    ),
    _Runner("dotnet", r"dotnet test", "--filter", "--list-tests"),
    _Runner(
        "maven",
        r"mvnw?(?=.* (test|verify|install|package)\b)",
        r"-Dtest -Dit\.test -Dgroups -DexcludedGroups -pl",
        r"-DskipTests(=true)? -DskipITs"
        r" -Dmaven\.test\.(skip|failure\.ignore)(=true)? -fn --fail-never",
    ),
    _Runner("gradle", r"gradlew?(?=.* (test|check|build)\b)", "--tests -x --exclude-task"),
    _Runner("wrapper", _WRAPPER, _JS_FILTERS, _JS_SWITCHES),
)
_NOT_A_TEST_COMMAND = re.compile(
    r"\s*(#|echo |.*\b(pip3?|npm|yarn|pnpm|uv|go|cargo|apt-get|tool) (install|add|i|get)\b)"
)
_IGNORES_FAILURE = re.compile(r"\|\|\s*(true|:|exit 0|echo\b[^;&]*$)|;\s*(true|exit 0)\s*$")
_TAKES_A_PATH = re.compile(
    r"-[cro]|--(config|require|cov\S*|\S*(dir|file|output|report\S*|path|xml))"
)


def runs(
    config: ConfigFile, script: str, name: str = "", limits: Sequence[str] = ()
) -> Iterator[Run]:
    """Yield each command in the script that runs tests.

    `name` is the script's name, if it has one. `limits` apply to every command in it.
    """
    inherited = set(limits)
    for line in script.replace("\\\n", " ").splitlines():
        if re.fullmatch(r"\s*(set \+e|exit 0)", line):
            inherited.add(line.strip())
        discarded = {DISCARDED} if _IGNORES_FAILURE.search(line) else set()
        moved = re.match(r"[\s(]*cd ([\w./-]+) *&&", line)
        folder = moved[1] if moved else ""
        for command in re.split(r"&&|\|\|?|;", line):
            if found := _runner_of(command):
                runner, match = found
                arguments = _arguments(command[match.end() :])
                all_limits = frozenset({*inherited, *discarded, *_limits(runner, arguments)})
                label = match[0].split()[-1] if runner.name == "script" else runner.name
                excerpt = config.excerpt(line.strip())
                yield Run(
                    label, excerpt, name, _targets(runner, arguments), all_limits, folder=folder
                )


def pytest_limits(options: str) -> list[str]:
    """Return the flags among pytest's options that hold tests back or forgive their failure."""
    return list(_limits(_PYTEST, _arguments(options)))


def _runner_of(command: str) -> tuple[_Runner, re.Match[str]] | None:
    if _NOT_A_TEST_COMMAND.match(command):
        return None
    for runner in _RUNNERS:
        if match := re.search(rf"(?<![\w.=:-])({runner.command})(?=\s|$|[\"'])", command):
            return runner, match
    return None


def _arguments(text: str) -> list[str]:
    try:
        return shlex.split(text, comments=True)
    except ValueError:
        return text.split()


def _is_one_of(flag: str, flags: str) -> bool:
    return any(re.fullmatch(known, flag) for known in flags.split())


def _limits(runner: _Runner, arguments: list[str]) -> Iterator[str]:
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        flag, _, value = argument.partition("=")
        if _is_one_of(flag, runner.filters):
            yield f"{flag} {value or following}"
        elif _is_one_of(argument, runner.switches) or argument.startswith("!"):
            yield argument


def _targets(runner: _Runner, arguments: list[str]) -> tuple[str, ...]:
    """Return the arguments that may name tests. Those that match no test file are dropped later."""
    return tuple(
        argument
        for before, argument in zip(["", *arguments], arguments, strict=False)
        if argument[:1] not in ("-", "!", "")
        and not _is_one_of(before, runner.filters)
        and ("=" in before or not _TAKES_A_PATH.fullmatch(before))
    )
