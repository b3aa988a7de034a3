"""Reads coverage floors and exclusions from any configuration file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import yaml

from reviews.checks.integrity import syntax
from reviews.checks.integrity.runners.settings import ConfigFile
from reviews.checks.integrity.syntax import Excerpt, field_text, parts, quoted
from reviews.formats import paths

is_configuration = paths.matcher(
    """
    *.toml *.cfg *.ini *.yml *.yaml *.properties *.mk *.sh *.ps1 *.cmd *.bat *.cake *.gradle
    *.gradle.kts pom.xml build.xml *.csproj *.props *.targets *.runsettings *.config.* *.conf.*
    package.json .*rc .*rc.* Makefile makefile GNUmakefile justfile Jenkinsfile Dockerfile
    noxfile.py tasks.py Gruntfile.* gulpfile.* vitest.workspace.* *jest*.json *coverage*.json
    """.split()  # noqa: SIM905
)

_ABOUT_COVERAGE = re.compile(
    r"(?i)(?<![a-z])(cov|codecov|nyc|c8|istanbul|tarpaulin|jacoco|kover)|coverage"
)
_METRICS = "lines|branches|functions|statements"
_NUMBER = r"""["']?(?P<number>\d+(?:\.\d+)?)"""
# These name a floor wherever they stand.
_FLOORS = re.compile(
    r"(?P<name>fail[-_]under(?:-(?!uncovered)\w+)?|p:Threshold|(?:test-coverage-|thresholds\.)\w+"
    r"|\b(?:min\w*?[-_.]?cov(?:erage)?|cov(?:erage)?[-_.]?(?:min|threshold|floor|target))[\w-]*)"
    rf"""["']?[ \t]*(?:[:?]?=|[:> ])[ \t]*{_NUMBER}""",
    re.IGNORECASE,
)
# These do so only in a command or a block that is about coverage.
_FLOOR_FLAGS = re.compile(rf"--(?P<name>{_METRICS}|threshold)[= ]{_NUMBER}")
_BUILD_FLOORS = re.compile(rf"\b(?P<name>minimum|Threshold|minBound|minValue)\s*[=>( ]\s*{_NUMBER}")
_FLOOR_KEYS = re.compile(rf"{_METRICS}|target|thresholds?|minimum|total|file|package")
_ENFORCING_KEYS = re.compile(r"check-?coverage|100", re.IGNORECASE)
_EXCLUDING_KEYS = re.compile(
    r"omit|exclu\w+([-_](lines|also|files))?|ignore|partial_(branches|also)"
    r"|coveragePathIgnorePatterns|sonar\.coverage\.exclusions"
)
_EXCLUDING_FLAGS = re.compile(
    r"(?:--(?:omit|(?:test-coverage-|coverage\.)?exclude(?:-files|-by-\w+)?|ignore-filename-regex"
    r"""|coveragePathIgnorePatterns)|p:Exclude\w*)[= ]\\?["']?([^\s"']+)"""
)
_COVERAGE_COMMAND = re.compile(
    r"\b(nyc|c8|istanbul|coverlet|tarpaulin|llvm-cov|coverage (run|report|xml|html))\b"
    r"|p:CollectCoverage|--(test-coverage-|coverage\.|coveragePath)"
)
_COVERAGE_BLOCK = re.compile(
    r"(?s)<artifactId>jacoco.*?</plugin>"
    r"|(?m:^([ \t]*)[^\n{]*(?i:jacoco|kover)[^\n{]*\{[ \t]*$.*?^\1\})"
)
_COMMENTS = r"(?m)^[ \t]*(#|//|;).*|(?s:<!--.*?-->)"
_MAX_NODES = 20_000


@dataclass(frozen=True)
class Floor:
    """The least coverage that passes. A higher value is always the stricter one."""

    # The setting's name, after the names of the sections that it is in.
    key: tuple[str, ...]
    value: float
    excerpt: Excerpt


@dataclass(frozen=True)
class Omission:
    """A pattern for code that coverage does not count."""

    pattern: str
    excerpt: Excerpt


@dataclass(frozen=True)
class _Option:
    """One value in a structured file. Each item of a list is an option of its own."""

    key: tuple[str, ...]
    value: str
    line: int


def settings(config: ConfigFile) -> Iterator[Floor | Omission]:
    config = config.without(_COMMENTS)
    yield from _floors(config, _FLOORS)
    if not _ABOUT_COVERAGE.search(config.path + config.text) and "<Threshold>" not in config.text:
        return
    for line in re.finditer(r"(?:.*\\\n)*.+", config.text):
        if _COVERAGE_COMMAND.search(line[0]):
            yield from _in_command(config.within(line))
    for block in _COVERAGE_BLOCK.finditer(config.text):
        yield from _in_build_file(config.within(block))
    if config.path.endswith((".csproj", ".props", ".targets", ".runsettings")):
        yield from _in_build_file(config)
    for option in _options(config):
        if _ABOUT_COVERAGE.search(" ".join((config.path.rpartition("/")[2], *option.key))):
            yield from _in_option(config, option)


def _floors(config: ConfigFile, pattern: re.Pattern[str]) -> Iterator[Floor]:
    for match in pattern.finditer(config.text):
        name, value = match["name"].lower().replace("-", "_"), float(match["number"])
        yield Floor((name,), value, config.excerpt(match[0], match.start()))


def _in_command(command: ConfigFile) -> Iterator[Floor | Omission]:
    yield from _floors(command, _FLOOR_FLAGS)
    for flag in re.finditer(r"--(check-coverage|100)(?![=\w])", command.text):
        yield Floor((flag[1],), 100, command.excerpt(flag[0]))
    for flag in _EXCLUDING_FLAGS.finditer(command.text):
        for pattern in flag[1].rstrip("\\").split(","):
            yield Omission(pattern, command.excerpt(flag[0]))


def _in_build_file(block: ConfigFile) -> Iterator[Floor | Omission]:
    yield from _floors(block, _BUILD_FLOORS)
    for element in re.finditer(r"<(?:exclude|Exclude(?:By\w+)?)>([^<]+)", block.text):
        for pattern in element[1].split(","):
            yield Omission(pattern.strip(), block.excerpt(pattern))
    for call in re.finditer(
        r"\bexcludes?\b[ \t:=+(]*(?:listOf\(|\[)?((?:\s*[\"'].*)+)", block.text
    ):
        for pattern in re.findall(r"[\"']([^\"'\n]+)[\"']", call[1]):
            yield Omission(pattern, block.excerpt(pattern))


def _in_option(config: ConfigFile, option: _Option) -> Iterator[Floor | Omission]:
    name, value = option.key[-1], option.value.strip("\"'`")
    excerpt = Excerpt(config.path, option.line, quoted(f"{name}: {value}"))
    is_in_workflow = option.key[0] == "jobs" and "with" not in option.key
    if is_in_workflow or "watermarks" in option.key:
        return
    if _FLOOR_KEYS.fullmatch(name) and re.fullmatch(r"-?\d+(\.\d+)?%?", value):
        # Codecov's threshold is how far coverage may drop, so a higher one is less strict.
        sign = -1 if name == "threshold" and "status" in option.key else 1
        yield Floor(option.key, sign * float(value.rstrip("%")), excerpt)
    elif _ENFORCING_KEYS.fullmatch(name) and value == "true":
        yield Floor((name,), 100, excerpt)
    elif name == "collectCoverageFrom" and value.startswith("!"):
        yield Omission(value[1:], excerpt)
    elif value not in ("", "true", "false") and (
        _EXCLUDING_KEYS.fullmatch(name) or option.key[-2:] == ("exclude", "paths")
    ):
        yield Omission(value, excerpt)


def _options(config: ConfigFile) -> Iterator[_Option]:
    if re.search(r"\.(json|[cm]?[jt]s)$", config.path) or config.text.lstrip().startswith("{"):
        yield from _script_options(config)
    elif config.path.endswith((".yml", ".yaml")):
        # Any YAML file may come here, such as a template that is not valid YAML by itself.
        with suppress(yaml.YAMLError):
            yield from _yaml_options(config)
    elif re.search(r"(\.(toml|cfg|ini|properties)|rc)$", config.path):
        yield from _ini_options(config)


def _script_options(config: ConfigFile) -> Iterator[_Option]:
    grammar = "json" if config.text.lstrip().startswith("{") else "typescript"
    for pair in syntax.parse(config.text, grammar).find_all(kind="pair"):
        pairs = (node for node in (*reversed(pair.ancestors()), pair) if node.kind() == "pair")
        key = tuple(field_text(node, "key").strip("\"'") for node in pairs)
        value = pair.field("value") or pair
        for item in parts(value) if value.kind() == "array" else [value]:
            if item.kind() not in ("object", "spread_element"):
                yield _Option(key, item.text(), item.range().start.line + 1)


def _yaml_options(config: ConfigFile) -> Iterator[_Option]:
    stack: list[tuple[tuple[str, ...], object]] = [((), yaml.compose(config.text, yaml.BaseLoader))]
    # The walk is bounded, because YAML aliases can make a small file expand without end.
    for _ in range(_MAX_NODES):
        if not stack:
            return
        key, node = stack.pop()
        if isinstance(node, yaml.MappingNode):
            stack += [((*key, str(name.value)), value) for name, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            stack += [(key, item) for item in node.value]
        elif isinstance(node, yaml.ScalarNode) and key:
            yield _Option(key, node.value, node.start_mark.line + 1)


def _ini_options(config: ConfigFile) -> Iterator[_Option]:
    """Read an INI or TOML file line by line, since their parsers give no positions."""
    section, name = "", ""
    for number, line in enumerate(config.text.splitlines(), 1):
        if heading := re.fullmatch(r"\[+([^\]]+)\]+\s*(#.*)?", line):
            section, name = heading[1], ""
            continue
        if setting := re.match(r"""([\w.-]+)\s*[=:](.*)""", line):
            name, line = setting[1], setting[2]
        if config.path.endswith(".toml"):
            items = re.findall(r""""[^"]*"|'[^']*'|#.*|[\w.%-]+""", line)
        else:
            items = [item.strip() for item in line.split(",")]
        for item in items if name else ():
            if item and not item.startswith("#"):
                yield _Option((section, name), item, number)
