import subprocess

import pytest

from reviews.formats.lock_updates import updating

YARN = "YARN_ENABLE_IMMUTABLE_INSTALLS=false"


@pytest.mark.parametrize(
    ("setup", "expected"),
    [
        ("npm ci", "npm install"),
        ("npm --prefix web ci --ignore-scripts", "npm --prefix web install --ignore-scripts"),
        ("pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile"),
        ("pnpm i", "pnpm i --no-frozen-lockfile"),
        ("pnpm -C web i --frozen-lockfile=true", "pnpm -C web i --no-frozen-lockfile"),
        ("npx -y pnpm@9 install", "npx -y pnpm@9 install --no-frozen-lockfile"),
        ("yarn install --frozen-lockfile", f"{YARN} yarn install"),
        ("corepack yarn --immutable --immutable-cache", f"{YARN} corepack yarn"),
        ("yarn", f"{YARN} yarn"),
        ("bun install --frozen-lockfile", "bun install"),
        ("bun ci", "bun install"),
        ("~/uv/bin/uv sync --locked --group dev", "~/uv/bin/uv sync --group dev"),
        ("UV_FROZEN=1 python3 -m uv sync --frozen", "python3 -m uv sync"),
        ("pipenv sync --dev", "pipenv upgrade --dev && pipenv sync --dev"),
        ("pipenv install --deploy", "pipenv upgrade --dev && pipenv install --deploy"),
        ("go mod download", "go get -t ./... && go mod download"),
        ("A='b c' go mod download", "A='b c' go get -t ./... && A='b c' go mod download"),
        ("cargo +nightly fetch --locked", "cargo +nightly fetch"),
        ("dotnet restore A.sln --locked-mode", "dotnet restore -p:RestoreLockedMode=false A.sln"),
        ("dotnet restore /p:RestoreLockedMode=true", "dotnet restore -p:RestoreLockedMode=false"),
    ],
)
def test_a_frozen_installation_becomes_one_that_updates_the_lock(setup, expected):
    assert updating(setup) == expected


@pytest.mark.parametrize(
    "shape",
    [
        "cd web && {} && npm run build",
        "(cd web; {}) || exit 1",
        "/opt/node/bin/{} 2>&1 | tail",
        "env A=$(pwd) {} >/dev/null",
        "# Don't skip this.\n{} # It's needed.\ntrue",
        "cd web && \\\n  {} \\\n  --silent",
        "if test -f package.json; then {}; fi",
        "{0} && cd web && {0}",
    ],
)
def test_the_rest_of_the_command_is_kept(shape):
    assert updating(shape.format("npm ci")) == shape.format("npm install")


@pytest.mark.parametrize(
    "setup",
    [
        "",
        "npm install && npm run ci",
        "yarn build",
        "uv sync",
        "cargo fetch",
        "cargo install --locked cargo-nextest",
        "pip install poetry yarn -r requirements.txt",
        "echo 'first; npm ci' \"&& npm ci\"",
        "make deps # npm ci",
        "echo 'never closed",
    ],
)
def test_a_command_that_freezes_nothing_is_unchanged(setup):
    assert updating(setup) == setup


@pytest.mark.parametrize(
    ("option", "lock"), [("--no-update", "lock --no-update"), ("--regenerate", "lock")]
)
def test_poetry_locks_first_in_the_way_that_its_version_keeps_other_packages(
    tmp_path, option, lock
):
    poetry = tmp_path / "poetry"
    poetry.write_text(f'#!/bin/sh\nif [ "$2" = --help ]; then echo " {option}"; else echo "$@"; fi')
    poetry.chmod(0o755)

    command = ["sh", "-c", updating("./poetry install --extras test")]
    calls = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()

    assert calls == [lock, "install --extras test"]
