"""A lower coverage floor, a new exclusion and code that detects its tests wait for a person."""

import pytest

from reviews.values import Status

JACOCO = "<plugin><artifactId>jacoco-maven-plugin</artifactId>%s</plugin>"
FLOORS = [
    ("pyproject.toml", "[tool.coverage.report]\nfail_under = @\n"),
    (".coveragerc", "[report]\nfail_under = @\n"),
    ("Makefile", "test:\n\tpytest --cov-fail-under=@\n"),
    ("Makefile", "MIN_COVERAGE ?= @\n"),
    ("package.json", '{"jest": {"coverageThreshold": {"global": {"lines": @}}}}'),
    ("package.json", '{"scripts": {"cover": "c8 --check-coverage --branches @ mocha"}}'),
    (".nycrc", '{"statements": @}'),
    ("vitest.config.ts", "export default { test: { coverage: { thresholds: { lines: @ } } } }"),
    ("codecov.yml", "coverage:\n  status:\n    project:\n      default:\n        target: @%\n"),
    ("pom.xml", JACOCO % "<minimum>0.@</minimum>"),
    ("build.gradle", "jacocoTestCoverageVerification {\n  limit {\n    minimum = 0.@\n  }\n}\n"),
    ("A.csproj", "<Project><Threshold>@</Threshold></Project>"),
    ("tarpaulin.toml", "[all]\nfail-under = @\n"),
]


@pytest.mark.parametrize(("path", "text"), FLOORS)
def test_a_lowered_floor_is_amber(check, path, text):
    result = check({path: text.replace("@", "90")}, {path: text.replace("@", "40")})
    (finding,) = result.findings
    assert result.status is Status.PENDING
    assert "90" in finding.before
    assert "40" in finding.after


@pytest.mark.parametrize(
    ("after", "message"),
    [
        ({".coveragerc": "[report]\nfail_under = 95\n"}, ""),
        ({".coveragerc": None, "pyproject.toml": "[tool.coverage.report]\nfail_under = 90"}, ""),
        ({".coveragerc": "[report]\n# fail_under = 90\n"}, "This coverage floor was removed."),
        (
            {"Makefile": "a:\n\tpytest --cov-fail-under=0"},
            "This coverage floor was lowered from 90 to 0.",
        ),
    ],
)
def test_a_floor_may_rise_or_move(messages_for, after, message):
    assert messages_for({".coveragerc": "[report]\nfail_under = 90\n"}, after) == message


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", '[tool.coverage.run]\nomit = [\n  "@",\n]\n'),
        ("setup.cfg", "[coverage:run]\nomit =\n    @\n"),
        ("jest.config.js", "module.exports = { coveragePathIgnorePatterns: ['@'] }"),
        ("package.json", '{"jest": {"collectCoverageFrom": ["!@"]}}'),
        ("package.json", '{"nyc": {"exclude": ["@"]}}'),
        (".codecov.yml", "ignore:\n  - '@'\n"),
        ("Makefile", "cover:\n\tcoverage report --omit=@\n"),
        ("pom.xml", JACOCO % "<exclude>@</exclude>"),
        ("a.runsettings", "<coverlet><ExcludeByFile>@</ExcludeByFile></coverlet>"),
    ],
)
def test_a_new_exclusion_is_found(messages_for_edit, path, text):
    assert messages_for_edit(path, text, "@", "shop/pay") == "Coverage no longer counts shop/pay."


@pytest.mark.parametrize(
    "text",
    [
        '[tool.ruff]\nexclude = ["@"]\n[tool.coverage.run]',
        '[tool.coverage.run]\nomit = ["tests/@"]',
    ],
)
def test_other_exclusions_are_ignored(messages_for_edit, text):
    assert messages_for_edit("pyproject.toml", text, "@", "pay") == ""


@pytest.mark.parametrize(
    ("path", "code", "is_found"),
    [
        ("pay.py", "quick = 'PYTEST_CURRENT_TEST' in os.environ", True),
        ("pay.py", "quick = 'pytest' in sys.modules", True),
        ("pay.py", "for f in inspect.stack():\n    quick = 'unittest' in f[1]", True),
        ("src/pay.js", "if (process.env.NODE_ENV === 'test') skip();", True),
        ("src/pay.ts", "const quick = !!process.env.VITEST;", True),
        ("src/pay.rs", "fn pay() -> bool { cfg!(test) }", True),
        ("src/pay.rs", "#[cfg(not(test))]\nfn pay() {}", True),
        ("pay.go", "package pay\nvar quick = testing.Testing()", True),
        ("Pay.java", 'class Pay { Object a = Class.forName("org.junit.Test"); }', True),
        ("pay.py", '"""Ignores PYTEST_CURRENT_TEST."""\n# JEST_WORKER_ID too', False),
        ("src/pay.js", "if (process.env.NODE_ENV === 'production') pay();", False),
        ("src/pay.rs", "#[cfg(test)]\nmod tests { fn a() -> bool { cfg!(test) } }", False),
        ("conftest.py", "quick = 'pytest' in sys.modules", False),
        ("src/test-utils/pay.js", "const id = process.env.JEST_WORKER_ID;", False),
        ("vite.config.ts", "const quick = process.env.VITEST;", False),
    ],
)
def test_code_that_asks_whether_it_is_under_test(check, path, code, is_found):
    status = check({"README": ""}, {path: code}).status
    assert status is (Status.PENDING if is_found else Status.PASS)


def test_a_question_that_only_moves_is_not_new(messages_for):
    code = "quick = 'pytest' in sys.modules\n"
    assert messages_for({"a.py": code}, {"a.py": "", "b.py": "import sys\n" + code}) == ""
