import json
from dataclasses import replace

import pytest

from reviews.text import clipped
from reviews.workspace.app import running
from reviews.workspace.opening import open_workspace
from reviews.workspace.secret_values import MaskedStream, SecretValues

RANDOM = "q7Zk2mP9xW4tB8nR"
KEY_LINES = [
    "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7madeup",
    "/onlylettersinthisone==",
]
KEY = "\n".join(["-----BEGIN PRIVATE KEY-----", *KEY_LINES, "-----END PRIVATE KEY-----", ""])


@pytest.fixture
def found(repo, config, home):
    """Returns the secrets of a project with these variables and copied files."""

    def find(variables=(), files=None, committed=None):
        for name, text in (files or {}).items():
            (home / name).write_bytes(text.encode())
        copied = [(name, home / name) for name in files or {}]
        target = repo.commit(committed or {})
        clone = repo.clone()
        return SecretValues.find(config(variables=variables).recipe, copied, clone, target)

    return find


@pytest.mark.parametrize(
    ("name", "text", "masked"),
    [
        (".env", "DB_PASS=open-sesame\r\n", "DB_PASS=[DB_PASS]\r\n"),
        (".env", "export API_KEY='open # sesame' # ours", "export API_KEY='[API_KEY]' # ours"),
        (".env", "\ufeffTOKEN=open-sesame # ours", "\ufeffTOKEN=[TOKEN] # ours"),
        (".env", f"STRIPE={RANDOM}", "STRIPE=[STRIPE]"),
        (".env", "DB=postgres://app:open%20sesame@db/app", "DB=postgres://app:[DB]@db/app"),
        (".env", f"HOOK=https://chat.test/in/{RANDOM}", "HOOK=https://chat.test/in/[HOOK]"),
        (".env", "DB=Server=db;Password=open-sesame;", "DB=Server=db;Password=[DB];"),
        (
            "a.json",
            '{"db": {"password": "open\\"sesame"}}',
            '{"db": {"password": "[db.password]"}}',
        ),
        ("a.json", '{"apiKeys": ["open-sesame"]}', '{"apiKeys": ["[apiKeys]"]}'),
        ("a.yml", "secrets:\n  mail: open-sesame\n", "secrets:\n  mail: [secrets.mail]\n"),
        ("a.yml", "- {name: PASS, value: open-sesame}", "- {name: PASS, value: [PASS]}"),
        ("a.toml", '[db]\npassword = "open-sesame"', '[db]\npassword = "[password]"'),
        (".npmrc", "//npm.test/:_authToken=open-sesame", "//npm.test/:_authToken=[_authToken]"),
        ("a.xml", "<password>open-sesame</password>", "<password>[a.xml]</password>"),
        ("db_password", "open-sesame\n", "[db_password]\n"),
        ("a.pem", KEY, KEY.replace("\n".join(KEY_LINES), "[a.pem]\n[a.pem]")),
    ],
)
def test_secrets_are_found_in_copied_files(found, name, text, masked):
    assert found(files={name: text}).masked(text) == masked


@pytest.mark.parametrize(
    "setting",
    [
        "HOST=localhost",
        "NODE_ENV=production",
        "PASSWORD=short",
        "DB=postgres://postgres:postgres@localhost:5432/app_test",
        "TOKEN_URL=https://login.example.test/oauth2/token",
        "SECRET_FILE=/run/secrets/a1b2c3d4e5f6",
        "PASSWORD=${OTHER_VARIABLE}",
        "TOKENIZER=bert-base-uncased",
        "MODEL=claude-3-5-sonnet-20241022",
        "HANDLER=MyOwnAppLogHandler",
        "SINCE=2024-01-01T00:00:00Z",
        "SORT_KEY=created_at",
    ],
)
def test_ordinary_settings_are_not_secret(found, setting):
    assert not found((setting,), {".env": setting}).only_secret.names


def test_a_key_within_json_is_masked_however_it_is_printed(found):
    secrets = found(files={"account.json": json.dumps({"private_key": KEY})})
    assert secrets.masked(json.dumps(KEY.strip())) == '"[private_key]"'
    assert secrets.masked(KEY_LINES[1]) == "[private_key]"


@pytest.mark.parametrize(
    ("value", "is_secret"),
    [("any old words", True), ("short", False), ("/opt/jdk-21", False), (f"/{RANDOM}", True)],
)
def test_a_workers_variable_is_secret_unless_short_or_a_path(found, monkeypatch, value, is_secret):
    monkeypatch.setenv("GIVEN", value)
    assert found(("GIVEN",)).masked(value) == ("[GIVEN]" if is_secret else value)


def test_a_value_that_the_target_holds_is_not_secret(found):
    secrets = found(
        ("TOKEN=for-the-tests", "SECRET=not-committed"), committed={"a": "for-the-tests"}
    )
    assert secrets.names == {"not-committed": "SECRET"}


@pytest.mark.parametrize("size", range(1, 12))
def test_a_value_is_masked_wherever_the_chunks_end(size):
    stream = MaskedStream(SecretValues({"abcdefga": "SHORT", "abcdefga-more": "LONG"}))
    text = "ab abcdefga abcdefga-more abcdefgaabcdefga ab"
    shown = [stream.add(text[at : at + size]) for at in range(0, len(text), size)]
    assert "".join(shown) + stream.finish() == "ab [SHORT] [LONG] [SHORT][SHORT] ab"


def test_the_pieces_of_a_value_are_masked_where_a_long_text_was_cut():
    text = clipped(f"{RANDOM}{'.' * 100}{RANDOM}{'.' * 20}", 40)
    masked = SecretValues({RANDOM: "KEY"}).masked(text)
    assert masked == f"[KEY]\n[… 112 characters left out …]\n[KEY]{'.' * 20}"


def test_a_command_that_prints_a_value_in_two_parts_is_masked(repo, config):
    heard, commit = [], repo.commit({})
    with open_workspace(
        replace(config(variables=("TOKEN=open-sesame",)), clone=repo.clone()), commit
    ) as workspace:
        workspace.run("printf open-; sleep 0.3; printf 'sesame open'", listener=heard.append)
    assert "".join(heard) == "[TOKEN] open"


def test_the_apps_log_and_replies_are_masked(repo, config):
    start = "echo $TOKEN | tee index.html; exec python3 -m http.server $PORT"
    commit = repo.commit({})
    given = replace(config(variables=("TOKEN=open-sesame",), start=start), clone=repo.clone())
    with running(given, commit) as app:
        assert app.ask("GET", "/").body == b"[TOKEN]\n"
        assert app.log.startswith("[TOKEN]\n")
