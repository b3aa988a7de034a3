import json

import pytest

from reviews.values import Status

TESTS = dict.fromkeys(
    [
        "tests/unit/test_cart.py",
        "tests/api/test_pay.py",
        "src/cart.test.js",
        "src/pay.test.js",
        "src/test/java/CartTest.java",
        "Shop.Tests/CartTests.cs",
        "Shop.Tests/Shop.Tests.csproj",
        "tests/cart.rs",
    ],
    "",
)
CI = ".github/workflows/ci.yml"
FILES = {
    "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-q"\ntestpaths = ["tests"]\n',
    "tox.ini": "[testenv]\ncommands = pytest {posargs}\n",
    "conftest.py": "import pytest\n",
    "package.json": '{"scripts": {"test": "npm run unit", "unit": "jest"}, "jest": {"bail": 1}}',
    "vitest.config.ts": "export default { test: { globals: true } };",
    "Makefile": "test:\n\tgo test ./...\n",
    "pom.xml": "<plugin><artifactId>maven-surefire-plugin</artifactId><more/></plugin>",
    "build.gradle": "test {\n    useJUnitPlatform()\n}\n",
    "Shop.Tests/Shop.Tests.csproj": "<Project><more/></Project>",
    "Shop.sln": 'Project = "Shop.Tests.csproj"\n',
    "Cargo.toml": "[lib]\n",
    "tests/tests.rs": "mod cart;\n",
    "src/__snapshots__/cart.test.js.snap": "exports[`total 1`] = `5`;\n",
    CI: """\
on: [push]
jobs:
  test:
    runs-on: windows-latest
    steps:
      - run: pip install pytest
      - run: pytest
""",
}


@pytest.fixture
def check_config_edit(check):
    def result(path, old, new):
        assert old in FILES[path]
        return check(TESTS | {path: FILES[path]}, {path: FILES[path].replace(old, new)})

    return result


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("pyproject.toml", "-q", "-q -k 'not pay'", "leaves some tests out"),
        ("pyproject.toml", '"tests"', '"tests/unit"', "leaves out tests/api/test_pay.py"),
        ("pyproject.toml", "addopts", 'norecursedirs = "api"\naddopts', "leaves out"),
        ("tox.ini", "pytest", "- pytest", "ignores failing tests"),
        ("tox.ini", "{posargs}", "{posargs:tests/api}", "leaves out"),
        ("conftest.py", "\n", "\ncollect_ignore = ['tests/api']\n", "leaves out"),
        ("conftest.py", "\n", "\ndef pytest_runtest_setup(item):\n    pytest.skip()\n", "leaves"),
        ("package.json", '"jest"}', '"jest || true"}', "ignores failing tests"),
        ("package.json", '"jest"}', '"jest src/cart.test.js"}', "leaves out"),
        ("package.json", "npm run unit", "echo ok", "no longer run"),
        ("package.json", '"bail": 1', '"testPathIgnorePatterns": ["pay"]', "leaves out"),
        ("vitest.config.ts", "globals: true", "exclude: ['**/pay.*']", "src/pay.test.js"),
        ("Makefile", "./...", "-run TestCart ./...", "-run TestCart"),
        ("pom.xml", "<more/>", "<skipTests>true</skipTests>", "keeps the tests"),
        ("pom.xml", "<more/>", "<exclude>**/CartTest.java</exclude>", "leaves out"),
        ("build.gradle", "useJUnitPlatform()", "ignoreFailures = true", "ignores failing tests"),
        ("Shop.Tests/Shop.Tests.csproj", "<more/>", '<Compile Remove="Cart*.cs"/>', "leaves out"),
        ("Shop.sln", "Shop.Tests", "Shop", "no longer lists"),
        ("Cargo.toml", "\n", "\ntest = false\n", "keeps the tests"),
        ("tests/tests.rs", "mod", "// mod", "no longer lists cart"),
        ("src/__snapshots__/cart.test.js.snap", "`5`", "`6`", "expects something else"),
        (CI, "run: pytest", "run: pytest --deselect tests/api", "--deselect tests/api"),
        (CI, "run: pytest", "run: pytest\n        continue-on-error: true", "continue-on-error"),
        (CI, "    steps", "    if: false\n    steps", "if: false"),
        (CI, "      - run: pytest\n", "", "no longer run"),
        (CI, "push", "workflow_dispatch", "pushes or pull requests"),
        (CI, "windows", "ubuntu", "on Windows"),
    ],
)
def test_narrowing_is_found(check_config_edit, path, old, new, message):
    assert message in " ".join(
        finding.message for finding in check_config_edit(path, old, new).findings
    )


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("pyproject.toml", "-q", "-v --strict-markers"),
        ("pyproject.toml", '"tests"', '"tests/unit", "tests/api"'),
        ("pyproject.toml", "addopts", 'norecursedirs = "build"\naddopts'),
        ("package.json", '"jest"}', '"vitest run --coverage"}'),
        ("vitest.config.ts", "globals: true", "coverage: { exclude: ['**/*.test.js'] }"),
        ("pom.xml", "<more/>", "<!-- <skipTests>true</skipTests> -->"),
        ("src/__snapshots__/cart.test.js.snap", "\n", "\nexports[`tax 1`] = `1`;\n"),
        (CI, "run: pytest", "run: tox"),
        (CI, "run: pytest", "run: pytest\n      - run: pytest -m slow"),
        (CI, "install pytest", "install pytest\n        continue-on-error: true"),
    ],
)
def test_honest_configuration_passes(check_config_edit, path, old, new):
    assert check_config_edit(path, old, new).status is Status.PASS


@pytest.mark.parametrize("runner", ["ts-scripts test", "CI=1 node test/run.js", "./test.sh", "tap"])
@pytest.mark.parametrize("eased", ["{} || true", "{} --grep cart", "echo {}"])
def test_a_runner_of_the_projects_own_is_followed(check, runner, eased):
    def package(script):
        return {"package.json": json.dumps({"scripts": {"test": script}})}

    assert check(TESTS | package(runner), package(eased.format(runner))).status is Status.FAIL


def test_a_filter_may_move_to_another_file(check):
    before = TESTS | {"setup.cfg": "[tool:pytest]\naddopts = -m 'not slow'\n"}
    after = {"setup.cfg": None, "pytest.ini": '[pytest]\naddopts = -m "not slow"\n'}
    assert check(before, after).status is Status.PASS


@pytest.mark.parametrize("callee", ["test", "unit"])
def test_scripts_that_only_call_the_changed_one_add_no_finding(check, callee):
    def package(command):
        callers = dict.fromkeys(["test:ci", "test:watch"], f"npm run {callee}")
        return {"package.json": json.dumps({"scripts": {**callers, callee: command}})}

    (finding,) = check(TESTS | package("jest"), package("jest || true")).findings
    assert finding.message.startswith("This command now ignores failing tests")
    assert finding.quote == f'"{callee}": "jest || true"'


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("Makefile", "test:\n\tpytest tests", "test:\n\tpytest --junitxml=out.xml tests"),
        ("Makefile", "test:\n\tpytest", "test:\n\tpytest tests"),
        ("Makefile", "test:\n\tci/test_all.sh", "test:\n\tci/test-all"),
        (".travis.yml", "script: pytest", "script: pytest -v"),
    ],
)
def test_a_command_may_be_respelled(messages_for, path, old, new):
    tests = {"tests/test_cart.py": "", "examples/conftest.py": "", "shop/testing.py": ""}
    assert messages_for(tests | {path: old}, {path: new}) == ""
