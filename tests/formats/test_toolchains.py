import json
import shlex

import pytest

from reviews.formats.toolchains import Proposal, Tree, propose

INSTALL = "python3 -m venv --clear .venv && .venv/bin/pip install"
IF_ANY = "$(test -f requirements.txt && echo -r requirements.txt)"
PYTEST = ".venv/bin/python -m pytest --junitxml={report}"


def proposals(files):
    return propose(Tree(files, lambda path: files.get(path, "")))


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"requirements.txt": "", "requirements-dev.txt": "", "tests/test_a.py": ""},
            ("pytest", f"{INSTALL} -r requirements.txt -r requirements-dev.txt pytest", PYTEST),
        ),
        (
            {"test_a.py": "", "tests/e2e/test_b.py": ""},
            (
                "pytest",
                f"{INSTALL} {IF_ANY} pytest",
                f"{PYTEST} --ignore=tests/e2e",
                f"{PYTEST} tests/e2e",
            ),
        ),
        (package(test="ava"), ("npm", "npm install", "npm test")),
        (
            package(test="ava", e2e="cypress run") | {"package-lock.json": ""},
            ("npm", "npm ci", "npm test", "npm run e2e"),
        ),
        (package(test='echo "Error: no test specified" && exit 1'), ("npm", "npm install", "")),
        (
            {"App.sln": ""},
            (
                "dotnet",
                "dotnet restore",
                "dotnet test --no-restore --logger trx --results-directory {report}",
            ),
        ),
        ({"go.mod": ""}, ("go", "go mod download", "go test ./...", "", {"lint": "go vet ./..."})),
        ({"Cargo.toml": ""}, ("cargo", "cargo fetch", "cargo test --offline --no-fail-fast")),
        (
            {"index.html": ""},
            ("HTML", "", "", "", {}, "python3 -m http.server --bind 127.0.0.1 $PORT"),
        ),
    ],
)
def test_commands_are_proposed_from_the_files_that_are_there(files, expected):
    assert proposals(files) == [Proposal(*expected)]


DJANGO = {
    "manage.py": 'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")',
    "shop/tests.py": "def test_a(self): ...",
}


def test_djangos_tests_write_a_report():
    (proposal,) = proposals(DJANGO)

    assert proposal.setup == f"{INSTALL} {IF_ANY} django unittest-xml-reporting"
    assert proposal.test.endswith("mv TEST-*.xml {report}; exit $code")


@pytest.mark.parametrize("files", [{"shop/tests.py": ""}, {"shop/settings.py": "TEST_RUNNER = 1"}])
def test_django_writes_no_report_without_tests_or_with_a_runner_of_its_own(files):
    (proposal,) = proposals(DJANGO | files)
    assert proposal.test == ".venv/bin/python manage.py test --noinput"


def test_static_files_are_collected_where_djangos_pages_need_their_manifest():
    storage = 'BACKEND = "whitenoise.storage.CompressedManifestStaticFilesStorage"'
    (proposal,) = proposals(DJANGO | {"shop/settings.py": storage})

    assert proposal.test.startswith(".venv/bin/python manage.py collectstatic --noinput && ")
    assert proposal.start.startswith(".venv/bin/python manage.py collectstatic --noinput && ")


def test_a_django_project_that_uses_pytest_is_served_too():
    (proposal,) = proposals(DJANGO | {"pytest.ini": "[pytest]\npython_files = tests.py"})

    assert proposal.test == PYTEST
    assert "runserver" in proposal.start


def test_pytest_is_told_of_a_file_that_it_would_pass_over():
    (proposal,) = proposals({"tests.py": ""})
    assert proposal.test == f"{PYTEST} -o 'python_files=test_*.py *_test.py test.py tests.py'"


def test_a_poetry_project_is_installed_from_its_lock():
    (proposal,) = proposals({"poetry.lock": "", "pyproject.toml": "", "tests/test_a.py": ""})

    assert proposal.setup.endswith("poetry install && .venv/bin/pip install pytest")
    assert proposal.test == PYTEST


@pytest.mark.parametrize("text", ["{", "[]", '{"scripts": null}', '{"scripts": [[1, 2]]}'])
def test_a_broken_package_json_still_gets_a_set_up_command(text):
    assert proposals({"package.json": text}) == [Proposal("npm", "npm install", "")]


def test_dotnet_end_to_end_tests_are_run_apart():
    (proposal,) = proposals({"App.csproj": "", "E2E/Login.cs": ""})

    assert "Category!=E2E" in proposal.test
    assert "Category=E2E" in proposal.e2e


def test_the_toolchain_with_tests_comes_first():
    found = proposals({"requirements.txt": ""} | package(test="jest"))

    assert [proposal.toolchain for proposal in found] == ["npm", "pytest"]


def test_manifests_below_the_top_propose_nothing():
    assert proposals({"docs/requirements.txt": "", "a/package.json": "", "b/B.csproj": ""}) == []


def test_a_proposal_can_be_pasted_into_a_shell():
    flags = Proposal("pytest", "pip install -e '.[test]' && true", "pytest").flags

    assert shlex.split(flags) == ["--setup", "pip install -e '.[test]' && true", "--test", "pytest"]


def test_a_start_commands_port_is_left_for_the_sandbox_to_fill_in():
    assert Proposal("npm", "", "", start="serve $PORT").flags == "--start 'serve $PORT'"


def commands(files):
    return [line.command for proposal in proposals(files) for line in proposal.lines]


def test_a_packages_scripts_are_proposed_as_lines():
    scripts = {"lint": "eslint --format json .", "check-types": "tsc", "build": "vite build"}
    files = package(format="prettier --write .", **scripts) | {"pnpm-lock.yaml": ""}
    assert commands(files) == ["pnpm run build", "pnpm run check-types", "pnpm run lint"]


@pytest.mark.parametrize(
    "scripts",
    [
        {"lint": "eslint --fix ."},
        {"lint": "prettier -w . && eslint ."},
        {"lint": "biome check --write"},
        {"lint": "eslint . && npm run tidy-up", "tidy-up": "prettier --write ."},
        {"lint": "run-s 'lint:*'", "lint:css": "stylelint --fix"},
        {"lint": "eslint .", "prelint": "dprint fmt"},
        {"build": "tsc --watch"},
        {"build": "vite build && firebase deploy"},
        {"build": None},
    ],
)
def test_a_script_that_writes_publishes_or_waits_is_not_proposed(scripts):
    assert commands(package(**scripts)) == []


def test_a_script_that_only_checks_stands_in_for_one_that_fixes():
    scripts = {"lint": "eslint --fix .", "lint:check": "eslint . && prettier --check ."}
    assert commands(package(**scripts)) == ["npm run lint:check"]


RUFF = ".venv/bin/ruff check --no-fix ."
EXTRA = '[build-system]\n[project.optional-dependencies]\ndev = ["mypy>=1"]\n'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"requirements.txt": "ruff==0.5", "ruff.toml": ""}, [RUFF]),
        ({"requirements.txt": "ruff==0.5"}, []),
        ({"requirements.txt": "mypy-extensions", "mypy.ini": "", "ruff.toml": ""}, []),
        ({"pyproject.toml": '[dependency-groups]\ndev = ["ruff"]\n[tool.ruff.lint]'}, [RUFF]),
        ({"pyproject.toml": "[tool.ruff]", "poetry.lock": '[[package]]\nname = "ruff"'}, [RUFF]),
        ({"pyproject.toml": f"{EXTRA}[tool.mypy]\nstrict = true"}, [".venv/bin/mypy ."]),
        ({"pyproject.toml": f'{EXTRA}[tool.mypy]\nfiles = ["src"]'}, [".venv/bin/mypy"]),
        (
            {
                "requirements.txt": "-r a/b.txt",
                "a/b.txt": "flake8\n-r b.txt",
                "tox.ini": "[flake8]",
            },
            [".venv/bin/flake8 --extend-exclude=.venv"],
        ),
    ],
)
def test_a_python_tool_is_proposed_if_it_is_configured_and_installed(files, expected):
    assert commands(files) == expected


@pytest.mark.parametrize(
    ("makefile", "expected"),
    [
        (".PHONY: build lint\nbuild: a.o\n\tcc a.o\n\nlint:\n\tsh lint.sh", ["build", "lint"]),
        ("lint: style\n\tsh lint.sh\nstyle:\n\tgofmt -w .", []),
        ("FLAGS := --fix\nlint:\n\teslint $(FLAGS)", []),
        ("lint:\r\n\teslint \\\r\n\t--fix", []),
        ("build:\n\tdocker build .", []),
        ("build:\n\t$(MAKE) -C web", []),
        ("lint:\n\tpylint src", []),
        ("build := out\nclean:\n\trm -r out", []),
    ],
)
def test_a_make_target_is_proposed_only_if_all_that_it_runs_is_safe(makefile, expected):
    assert commands({"Makefile": makefile}) == [f"make {target}" for target in expected]


def test_a_make_target_finds_the_tools_that_set_up_installed():
    files = {"requirements.txt": "pylint", "Makefile": "lint:\n\tpylint src"}
    assert commands(files) == ['PATH="$PWD/.venv/bin:$PATH" make lint']
