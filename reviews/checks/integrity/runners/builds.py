"""Reads Maven, Gradle, MSBuild and Cargo files, and source files that list which tests run."""

import re
from collections.abc import Iterator

from reviews.checks.integrity.runners.settings import (
    ConfigFile,
    Exclusion,
    Listing,
    Readers,
    Selection,
    Setting,
)

_XML_COMMENTS = r"(?s)<!--.*?-->"
_C_COMMENTS = r"(?ms)^\s*//.*?$|^\s*/\*.*?\*/"
_HASH_COMMENTS = r"(?m)^\s*#.*"
# From a line such as `test {` to the closing brace at the same indentation.
_GRADLE_TEST_BLOCK = re.compile(r"(?ms)^([ \t]*)[^\n{]*\b[tT]est\b[^\n{]*\{\s*$.*?^\1\}")
_JAVA_SUITE = re.compile(r"(?m)^@.*\b(Suite|Select)Classes\s*\([^)]*|\.addTest(Suite)?\(.*")


def _maven(config: ConfigFile) -> Iterator[Setting]:
    config = config.without(_XML_COMMENTS)
    yield from config.switches(r"<(skipTests|skipITs|testFailureIgnore)>\s*true")
    yield from config.switches(r"<maven\.test\.(skip|failure\.ignore)>\s*true")
    for module in re.finditer(r"<module>(.+?)</module>", config.text):
        yield Listing(module[1], config.excerpt(module[0]), f"{module[1]}/")
    plugins = r"(?s)<artifactId>maven-(?:surefire|failsafe)-plugin.*?</plugin>"
    for plugin in re.finditer(plugins, config.text):
        within = config.within(plugin)
        yield from within.switches(r"<(skip|skipExec)>\s*true|<(groups|excludedGroups)>[^<]+")
        for excluded in re.finditer(r"<exclude>(.+?)</exclude>", within.text):
            yield Exclusion(excluded[1], within.excerpt(excluded[0]))
        if included := re.findall(r"<(?:include|test)>(.+?)</", within.text):
            yield Selection("includes", tuple(included), (".java",), within.excerpt(included[0]))


def _gradle(config: ConfigFile) -> Iterator[Setting]:
    config = config.without(_C_COMMENTS)
    yield from config.switches(
        r"\btest\.(enabled\s*=\s*false|onlyIf)|\b(ex|in)clude(TestsMatching|Tags|Categories)\b.*"
    )
    for block in _GRADLE_TEST_BLOCK.finditer(config.text):
        within = config.within(block)
        yield from within.switches(
            r"\b(enabled|isEnabled)\s*=?\s*false|ignoreFailures\s*=?\s*true|onlyIf"
            r"|\b(ex|in)clude[ (]+[\"'].*"
        )


def _msbuild(config: ConfigFile) -> Iterator[Setting]:
    config = config.without(_XML_COMMENTS)
    yield from config.switches(r"<(VSTest)?TestCaseFilter>[^<]+")
    if re.search(r"(?i)test|spec", config.path):
        yield from config.switches(r"(?i)<IsTestProject>\s*false")
    for removed in re.finditer(r'<Compile\s+Remove="([^"]+)"', config.text):
        for pattern in removed[1].replace("\\", "/").split(";"):
            yield Exclusion(pattern, config.excerpt(removed[0]))


def _solution(config: ConfigFile) -> Iterator[Setting]:
    for project in re.finditer(r"[\w.]*(Test|Spec)s?[\w.]*\.csproj", config.text):
        yield Listing(project[0], config.excerpt(project[0]), project[0])


def _cargo(config: ConfigFile) -> Iterator[Setting]:
    config = config.without(_HASH_COMMENTS)
    lists_its_tests = "[[test]]" in config.text
    yield from config.switches(r"(?m)^((doc)?test\s*=\s*false|default-filter\s*=.*)")
    if not lists_its_tests:
        yield from config.switches(r"(?m)^autotests\s*=\s*false")
    for target in re.finditer(r"(?m)^\[\[test\]\](\n[^\[\n].*)*", config.text):
        within = config.within(target)
        yield from within.switches(r"harness\s*=\s*false|required-features.*")


def _rust_modules(config: ConfigFile) -> Iterator[Setting]:
    if "mod " not in config.text:
        return
    config = config.without(_C_COMMENTS)
    for module in re.finditer(r"(?m)^((?:\s*#\[.*\])*)\s*(?:pub )?mod (\w+);", config.text):
        gates = set(re.findall(r"cfg\((.*)\)\]", module[1]))
        if ("test" in config.path + module[0]) and gates <= {"test"}:
            yield Listing(module[2], config.excerpt(f"mod {module[2]};"), f"{module[2]}.rs")


def _java_suite(config: ConfigFile) -> Iterator[Setting]:
    for suite in _JAVA_SUITE.finditer(config.without(_C_COMMENTS).text):
        for member in re.finditer(r"(\w+)\.(class|suite\(\))", suite[0]):
            yield Listing(member[1], config.excerpt(member[0]), f"{member[1]}.java")


READERS: Readers = (
    ("pom.xml", _maven),
    ("build.gradle build.gradle.kts", _gradle),
    ("*.csproj *.runsettings Directory.Build.props", _msbuild),
    ("*.sln *.slnx", _solution),
    ("Cargo.toml nextest.toml", _cargo),
    ("*.rs", _rust_modules),
    ("*Test.java *Tests.java *Suite.java", _java_suite),
)
