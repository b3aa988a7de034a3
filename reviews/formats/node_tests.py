"""Proposes the test commands of a Node project, with a report wherever its runner can write one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from reviews.formats.node_setup import NodePackage
from reviews.formats.paths import is_test

_TEST_SCRIPTS = ("test", "test:unit", "test:ci", "test:run")
_E2E_SCRIPT = re.compile(r"(test[:-])?(e2e|playwright)")
_UNUSABLE = re.compile(r"no test specified|--watch(All)?(?![\w=-])|--ui\b|\bcypress open\b")
# A script that names a reporter's file, or picks Node's reporters, would clash with our options.
_OWN_REPORT = re.compile(r"--(outputFile|test-reporter|reporter-options?|reporter-outfile)\b")
_SCRIPT_CALL = re.compile(r"(npm|pnpm|yarn|bun(?= run))(?: run(?:-script)?)?(?: -s)? ([\w:.-]+)")
# These come before a runner, and pass on all the arguments that follow it.
_WRAPPERS = (
    r"(?:(?:\w+=(?:\"[^\"]*\"|'[^']*'|\S*)|cross-env|npx|(?:pnpm|yarn)(?: exec| run)?"
    r"|(?:nyc|c8|node)(?: +-\S+(?: +(?:\d+|text|lcov|html))?)*) +)*(?:\S*/)?"
)
_MOST_NESTED_SCRIPTS = 5

# Mocha takes only one reporter, so this one joins two of those that it comes with.
_MOCHA_REPORTER = (
    'const { Spec, XUnit } = require.main.require("mocha").reporters; module.exports = '
    "class extends XUnit { constructor(...given) { super(...given); new Spec(...given) } }"
)


@dataclass(frozen=True)
class _Runner:
    # A pattern for the start of a command that calls it.
    call: str
    # What makes it write a report as well as print its results.
    arguments: str = ""
    # The variables that it needs for that, as they are written in front of a command.
    variables: str = ""
    # What set-up has to run for it.
    setup: str = ""


_RUNNERS = (
    _Runner("vitest", "--reporter=default --reporter=junit --outputFile.junit={report}"),
    _Runner(
        r"jest(?:\.js)?|(?:react-scripts|craco) test",
        "--reporters=default --reporters=$HOME/reporters/node_modules/jest-junit",
        "JEST_JUNIT_OUTPUT_FILE={report} JEST_JUNIT_CLASSNAME={filepath} "
        "JEST_JUNIT_TITLE='{classname} > {title}' JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true",
        "npm install --prefix ~/reporters jest-junit@16",
    ),
    _Runner(
        r"_?mocha(?:\.js)?",
        # Without --exit, Mocha never ends while a failed test holds a port open.
        '--exit --reporter "$HOME/mocha-reporter.cjs" --reporter-options output={report}',
        setup=f"echo '{_MOCHA_REPORTER}' > ~/mocha-reporter.cjs",
    ),
    _Runner("playwright test", "--reporter=list,junit", "PLAYWRIGHT_JUNIT_OUTPUT_NAME={report}"),
    _Runner("bun test", "--reporter=junit --reporter-outfile={report}"),
    # Node takes an option that follows a file's name for another file.
    _Runner(
        r"(?:node|tsx)(?: +\S+)*? +--test",
        variables='NODE_OPTIONS="$NODE_OPTIONS '
        "--test-reporter=spec --test-reporter-destination=stdout "
        '--test-reporter=junit --test-reporter-destination="{report}',
    ),
)


@dataclass(frozen=True)
class TestCommand:
    text: str = ""
    # What set-up has to run for it, after the dependencies are installed.
    setup: str = ""


def unit_tests(package: NodePackage) -> TestCommand:
    """Return the command for the test script or, failing that, for a runner that is installed."""
    for name in _TEST_SCRIPTS:
        if name in package.scripts and not _UNUSABLE.search(package.scripts[name]):
            return _for_script(package, name)
    if any(map(is_test, package.tree.paths)):
        for dependency, call in (("vitest", "vitest run"), ("jest", "jest"), ("mocha", "mocha")):
            if dependency in package.dependencies:
                return _for_program(package, call)
    return TestCommand()


def end_to_end_tests(package: NodePackage) -> TestCommand:
    """Return the command for the end-to-end script or, failing that, for Playwright."""
    for name, body in package.scripts.items():
        if _E2E_SCRIPT.fullmatch(name) and not _UNUSABLE.search(body):
            return _for_script(package, name)
    if _playwright_settings(package) and "--reporter=list" not in unit_tests(package).text:
        return _for_program(package, "playwright test")
    return TestCommand()


def browser_setup(package: NodePackage) -> str:
    """Return the command that downloads Playwright's browsers, unless it uses the machine's own.

    A failed download does not stop set-up, because the other tests need no browser.
    """
    settings = re.sub(r"(?m)^\s*//.*", "", _playwright_settings(package))
    if not settings or re.search(r"\b(executablePath|channel)\b", settings):
        return ""
    browsers = [name for name in ("chromium", "firefox", "webkit") if name in settings]
    install = package.execute(f"playwright install {' '.join(browsers or ['chromium'])}")
    return f"({install} || true)"


def _playwright_settings(package: NodePackage) -> str:
    files = package.tree.named("playwright.config.*")
    is_installed = "@playwright/test" in package.dependencies
    return package.tree.text(files[0]) if files and is_installed else ""


def _for_program(package: NodePackage, call: str) -> TestCommand:
    runner = _runner_of(call)
    assert runner
    return _reporting(runner, package.execute(f"{call} {runner.arguments}"))


def _for_script(package: NodePackage, name: str) -> TestCommand:
    """Return the command that runs a script, with a report if that can hold all its tests."""
    body, plain = package.scripts[name], TestCommand(package.run(name))
    calls = [step for step in _all_steps(package, body) if _runner_of(step)]
    runners = set(map(_runner_of, calls))
    runner = runners.pop() if len(runners) == 1 else None
    if not runner or any(map(_OWN_REPORT.search, calls)):
        return plain
    if not runner.arguments:
        # A second call would overwrite the report, and a script's own variable would hide ours.
        is_lost = len(calls) > 1 or "NODE_OPTIONS=" in body + calls[0]
        return plain if is_lost else _reporting(runner, plain.text)
    if len(calls) == 1 and (separators := _separators(package, body)) is not None:
        return _reporting(runner, package.run(name, separators + runner.arguments))
    return _spelt_out(package, name, runner, len(calls)) or plain


def _reporting(runner: _Runner, command: str) -> TestCommand:
    return TestCommand(f"{runner.variables} {command}".strip(), runner.setup)


def _spelt_out(package: NodePackage, name: str, runner: _Runner, calls: int) -> TestCommand | None:
    """Return a script's own steps as a command, in which each call of the runner writes a report.

    Arguments that are given to a script reach only its last step. The result is None if the steps
    alone would not do all that the script does, or if one of the calls is out of reach.
    """
    body = package.scripts[name]
    has_hooks = {f"pre{name}", f"post{name}"} & package.scripts.keys()
    # Yarn may keep its programs elsewhere than in node_modules.
    if has_hooks or package.manager == "yarn" or "npm_" in body:
        return None
    steps, reports = _steps(body), 0
    for place, step in enumerate(steps):
        if (separators := _separators(package, step)) is not None:
            reports += 1
            command = _reporting(runner, f"{step} {separators}{runner.arguments}").text
            steps[place] = command.replace("{report}", f"{{report}}-{reports}.xml")
    text = " && ".join(['PATH="$PWD/node_modules/.bin:$PATH"', *steps])
    return TestCommand(text, runner.setup) if reports == calls else None


def _separators(package: NodePackage, body: str) -> str | None:
    """Return what carries arguments from the end of a script to its runner, or None if nothing can.

    Each `npm run` on the way takes one `--` for itself.
    """
    separators = ""
    for _ in range(_MOST_NESTED_SCRIPTS):
        last = _steps(body)[-1]
        if not (call := _script_call(package, last)):
            return separators if _runner_of(last) and " -- " not in last else None
        separators += "-- " if call[1] == "npm" else ""
        body = package.scripts[call[2]]
    return None


def _all_steps(package: NodePackage, body: str) -> Iterator[str]:
    """Yield the steps of a script, and in place of each script that it calls, that one's steps."""
    pending, seen = _steps(body), set[str]()
    for step in pending:
        call = _script_call(package, step)
        if not call:
            yield step
        elif call[2] not in seen:
            seen.add(call[2])
            pending += _steps(package.scripts[call[2]])


def _steps(body: str) -> list[str]:
    return [step.strip() for step in body.split("&&")]


def _script_call(package: NodePackage, step: str) -> re.Match[str] | None:
    call = _SCRIPT_CALL.fullmatch(step)
    return call if call and call[2] in package.scripts else None


def _runner_of(step: str) -> _Runner | None:
    """Return the runner that a step calls, if the step is one simple command."""
    if re.search(r"[;&|<>#\n]", re.sub(r"\"[^\"]*\"|'[^']*'", "", step)):
        return None
    wrappers = re.match(_WRAPPERS, step)
    assert wrappers
    # Node is a wrapper for other runners, and is also a runner itself.
    starts = [wrappers.end(), *(word.start() for word in re.finditer(r"\bnode ", wrappers[0]))]
    for runner in _RUNNERS:
        if any(re.match(rf"(?:{runner.call})(?!\S)", step[start:]) for start in starts):
            return runner
    return None
