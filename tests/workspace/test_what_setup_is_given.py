"""Set-up has the internet, so it gets only the secrets that are marked for it."""

import pytest

from reviews.sandbox.backends import Sandbox
from reviews.secrecy import without_inline_values

SHOW = 'echo "${DB_PASSWORD:+password} ${NPM_TOKEN:+token} $MODE"; cat .env .npmrc 2>/dev/null; :'


@pytest.mark.parametrize(
    "sandbox", [Sandbox.BUBBLEWRAP, pytest.param(Sandbox.SRT, marks=pytest.mark.needs("srt"))]
)
def test_setup_gets_what_is_marked_and_the_tests_get_everything(opened, tmp_path, sandbox):
    for name in ("env", "npmrc"):
        (tmp_path / name).write_text(f"{name}\n")
    workspace = opened(
        sandbox=sandbox,
        setup=SHOW,
        variables=("DB_PASSWORD=pw", "setup:NPM_TOKEN=kq83hd02mz71xw", "MODE=dev"),
        copy_files=(f".env={tmp_path}/env", f"setup:.npmrc={tmp_path}/npmrc"),
    )
    workspace.copy_files_in()

    assert workspace.set_up().output.split() == ["token", "dev", "npmrc"]
    assert workspace.run(SHOW).output.split() == ["password", "token", "dev", "env", "npmrc"]


def test_a_value_from_the_settings_is_masked_in_output(opened):
    workspace = opened(variables=("TENANT=acme-holdings",))

    assert workspace.run("echo $TENANT").output == "[TENANT]\n"


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("API_KEY=abc pytest -q", "API_KEY=… pytest -q"),
        ("deploy --token 'a b' --fast", "deploy --token … --fast"),
        (
            "pip install -i https://ada:pw@index.example/a x",
            "pip install -i https://index.example/a x",
        ),
        ("pytest --junitxml={report}", "pytest --junitxml={report}"),
    ],
)
def test_a_command_is_shown_without_its_inline_values(command, shown):
    assert without_inline_values(command) == shown


def test_a_failed_setup_names_what_it_was_not_given(opened):
    outcome = opened(setup="false", variables=("NPM_TOKEN=kq83hd02mz71xw",)).set_up()

    assert "write it as setup:NPM_TOKEN" in outcome.ending


def test_with_no_sandbox_no_file_is_said_to_be_withheld(opened, tmp_path):
    (tmp_path / "env").write_text("")
    workspace = opened(setup="false", sandboxed=False, copy_files=(f".env={tmp_path}/env",))

    assert "was not given" not in workspace.set_up().output
