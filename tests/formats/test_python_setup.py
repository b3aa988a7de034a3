import subprocess
import sys

import pytest

from reviews.formats.python_setup import PythonManifests
from reviews.formats.tree import Tree

VENV = "python3 -m venv --clear .venv"
PIP = ".venv/bin/pip install"
IF_ANY = "$(test -f requirements.txt && echo -r requirements.txt)"
UV = "python3 -m venv ~/uv && ~/uv/bin/pip install uv && ~/uv/bin/uv sync --locked"
EXTRAS = "[project.optional-dependencies]\ntest = []\ndev = []\ndocs = []\n"


def manifests(files):
    return PythonManifests(Tree(files, lambda path: files.get(path, "")))


@pytest.mark.parametrize(
    ("pyproject", "expected"),
    [
        ("[build-system]", f"{PIP} -e . pytest"),
        (f"[build-system]\n{EXTRAS}", f"{PIP} -e '.[test,dev]' pytest"),
        (
            "[build-system]\n[dependency-groups]\ndev = []\ntest = []\ndocs = []",
            f"{PIP} 'pip>=25.1' && {PIP} -e . --group test --group dev pytest",
        ),
        (
            '[project]\nname = "my_app"\noptional-dependencies = {dev = ["My-App[docs]"]}',
            f"{PIP} -e '.[dev]' pytest",
        ),
        ("[tool.ruff]", f"{PIP} {IF_ANY} pytest"),
        ("not toml [", f"{PIP} {IF_ANY} pytest"),
        ('project = "mine"\ndependency-groups = 3', f"{PIP} {IF_ANY} pytest"),
    ],
)
def test_pip_is_pointed_at_the_manifest(pyproject, expected):
    assert manifests({"pyproject.toml": pyproject}).setup("pytest") == f"{VENV} && {expected}"


@pytest.mark.parametrize(
    ("pyproject", "runner", "rest"),
    [
        ('[dependency-groups]\ndev = ["pytest>=8"]', "pytest", " --group dev"),
        (EXTRAS, "django", " --extra test --extra dev"),
        ("[project]", "pytest", " && ~/uv/bin/uv pip install pytest"),
    ],
)
def test_a_uv_project_is_installed_from_its_lock(pyproject, runner, rest):
    assert manifests({"uv.lock": "", "pyproject.toml": pyproject}).setup(runner) == UV + rest


def test_poetry_is_asked_for_the_extras_that_tests_need():
    setup = manifests({"poetry.lock": "", "pyproject.toml": EXTRAS}).setup("pytest")
    assert " && ~/poetry/bin/poetry install --extras test --extras dev" in setup


def test_a_helper_is_installed_apart_from_requirements_that_have_hashes():
    setup = manifests({"requirements.txt": "django==5 --hash=sha256:1"}).setup("django", "helper")
    assert setup == f"{VENV} && {PIP} -r requirements.txt && {PIP} helper"


def run(setup, folder):
    """Run a set-up with a pip that only prints its arguments, and return its last line."""
    (programs := folder / ".venv/bin").mkdir(parents=True, exist_ok=True)
    (folder / "tomli.py").write_text("from tomllib import load")
    for name, script in (("pip", 'echo "$@"'), ("python", f'exec "{sys.executable}" "$@"')):
        (programs / name).write_text(f"#!/bin/sh\n{script}")
        (programs / name).chmod(0o755)
    command = ["sh", "-c", setup.replace(VENV, "true")]
    return subprocess.check_output(command, cwd=folder, text=True).splitlines()[-1]


def test_an_applications_dependencies_are_read_when_set_up_runs(tmp_path):
    setup = manifests({"pyproject.toml": EXTRAS}).setup("pytest")
    added = "[project]\ndependencies = [\"flask>=3; os_name == 'posix'\"]\n"
    (tmp_path / "pyproject.toml").write_text(added + EXTRAS.replace("[]", '["mock"]', 1))

    assert run(setup, tmp_path) == "install -r .venv/dependencies.txt pytest"
    listed = (tmp_path / ".venv/dependencies.txt").read_text()
    assert listed == "flask>=3; os_name == 'posix'\nmock\n"


def test_a_requirements_file_is_read_once_there_is_one(tmp_path):
    setup = manifests({}).setup("pytest")
    assert run(setup, tmp_path) == "install pytest"

    (tmp_path / "requirements.txt").write_text("flask")
    assert run(setup, tmp_path) == "install -r requirements.txt pytest"


def test_an_included_group_counts_as_installed_and_another_does_not():
    groups = """[dependency-groups]
        dev = [{include-group = "lint"}, 3]
        lint = ["ruff", {include-group = "dev"}]
        types = ["mypy"]
    """
    found = manifests({"pyproject.toml": groups})

    assert found.installs("ruff")
    assert not found.installs("mypy")


def test_uvs_default_groups_count_as_installed():
    pyproject = '[dependency-groups]\ntyping = ["mypy"]\n[tool.uv]\ndefault-groups = ["typing"]'
    assert manifests({"uv.lock": "", "pyproject.toml": pyproject}).installs("mypy")
