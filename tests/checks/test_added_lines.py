"""Tests of the checks that scan added lines: secrets, suppressions and colours."""

import pytest

from reviews import limits
from reviews.checks import CHECKS
from reviews.checks.base import CheckInput
from reviews.git.change import Change
from tests.support.evaluation import line, results, said

# These are built from pieces, so that no secret scanner takes this file for a leak.
RANDOM = "q7Lx2" + "Vb9Kd4Mz8Rt1Wn6Hc3Js5Fp0Gy2Ae7U"
AWS = "AKIA" + "Q7LX2VB9KD4MZ8RT"


def check(repo, key, after, before=None):
    (result,) = results(repo, before or {}, after, key)
    return result


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", f'KEY = "{AWS}"'),
        ("tests/test_a.py", f'client("sk-ant-api03-{RANDOM}")'),
        ("README.md", f"Use ghp_{RANDOM}"),
        ("id", "-----BEGIN OPENSSH " + "PRIVATE KEY-----"),
        ("deploy/example.com.key", "-----BEGIN OPENSSH " + "PRIVATE KEY-----"),
        (".env", f"DB_PASSWORD={RANDOM}"),
        ("config.json", f'{{"api_key": "{RANDOM}"}}'),
        ("a.py", f'URL = "postgres://app:{RANDOM}@db/app"'),
        ("a.js", f'{"x = 1; " * 1000}key("{AWS}")'),
        ("a.py", f'DB_PASSWORD: str = "{RANDOM}"'),
        ("a.py", f'get("SECRET_KEY", "{RANDOM}")'),
        ("a.js", f'headers = {{Authorization: "Bearer {RANDOM}"}}'),
        ("a.js", f'/* \0 */ key("{AWS}")'),
    ],
    ids=range(13),
)
def test_a_secret_is_found_and_not_repeated(repo, path, text):
    result = check(repo, "secrets", {path: f"\n{text}\n"})
    assert [(found.path, found.line) for found in result.findings] == [(path, 2)]
    assert RANDOM not in repr(result)
    assert AWS not in repr(result)


def test_what_only_looks_like_a_secret_passes(repo):
    after = {
        "a.py": """
            password = os.environ["DB_PASSWORD"]
            token = base64url2Utf8Decoder
            is_key = text.startswith("-----BEGIN RSA PRIVATE KEY-----")
            token = "csrf-token-header-name"
            secret = "${VAULT_S3cr3t_2Key_9x}"
            url = "postgres://postgres:postgres@localhost/app"
            key = "AKIAIOSFODNN7EXAMPLE"
            commit = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
        """,
        "tests/test_a.py": f'password = "{RANDOM}"',
    }
    assert check(repo, "secrets", after).status == "pass"


def test_a_secret_that_only_moved_is_not_new(repo):
    before = {"a.py": f'A = 1\nKEY = "{AWS}"\n'}
    result = check(repo, "secrets", {"a.py": "A = 1\n", "b.py": f'K = "{AWS}"'}, before)
    assert result.status == "pass"


def test_a_secret_left_in_the_history_is_remarked_on(repo):
    base = repo.commit({})
    leak = repo.commit({"a.py": AWS})
    head = repo.commit({"a.py": "clean"})
    (remark,) = CHECKS["secrets"].run(CheckInput(Change(repo.clone(), base, head))).remarks
    assert leak[:10] in remark


def test_a_file_too_large_to_read_waits_for_a_person(repo, monkeypatch):
    monkeypatch.setattr(limits, "SOURCE_FILE_BYTES", 10)
    result = check(repo, "secrets", {"a.py": AWS, "a.png": b"\0" * 20})
    assert result.status == "pending"
    assert said(result) == ["a.py: Not read: it is too large."]


@pytest.mark.parametrize(
    ("path", "text", "directive"),
    [
        ("a.py", "x = f('it')  # type: ignore[arg-type]", "type: ignore[arg-type]"),
        ("a.py", "import os  # NOQA: F401, E402", "NOQA: F401, E402"),
        ("a.py", "if x:  # pragma: no cover", "pragma: no cover"),
        ("a.ts", "// @ts-ignore", "@ts-ignore"),
        ("a.jsx", "{/* eslint-disable-next-line no-eval */}", "eslint-disable-next-line no-eval"),
        ("a.go", "f() //nolint:errcheck", "nolint:errcheck"),
        ("a.rs", "#![allow(dead_code)]", "allow(dead_code)"),
        ("A.java", '@SuppressWarnings("unchecked")', 'SuppressWarnings("unchecked")'),
        ("A.cs", "#pragma warning disable CS8618", "pragma warning disable CS8618"),
    ],
)
def test_a_suppression_is_named(repo, path, text, directive):
    expected = f"{path}:1: A suppression was added: {directive}"
    assert said(check(repo, "suppressions", {path: text})) == [expected]


def test_an_edited_line_a_string_and_prose_add_no_suppression(repo):
    after = {"a.py": 'g()  # noqa\nhint = "add # noqa"\n', "README.md": "Use # noqa"}
    assert check(repo, "suppressions", after, {"a.py": "f()  # noqa\n"}).status == "pass"


@pytest.mark.parametrize(
    ("path", "text", "colour"),
    [
        ("a.css", "a { border: 1px solid #C00; }", "#c00"),
        ("a.css", "a { --brand: #123456; }", "#123456"),
        ("a.scss", "a { background: rgba(0, 0, 0, .5) }", "rgba(0, 0, 0, .5)"),
        ("a.css", "a { color: white; }", "white"),
        ("a.tsx", '<a className="bg-[#ff0000]" />', "#ff0000"),
        ("a.js", 'paint("#00ff00")', "#00ff00"),
    ],
)
def test_a_colour_outside_the_token_file_is_named(repo, path, text, colour):
    expected = f"{path}:1: The colour {colour} does not come from a token."
    assert said(check(repo, "colour-tokens", {path: text})) == [expected]


def test_tokens_anchors_and_ids_are_no_stray_colours(repo):
    after = {
        "look.css": ":root { --red: #f00; }",
        "a.css": "#add { color: var(--red); white-space: pre; background: rgb(var(--x)); }",
        "a.html": '<a href="#facade">See #123</a>',
    }
    assert check(repo, line("colour-tokens", tokens="look.css"), after).status == "pass"


def test_another_checks_finding_does_not_quote_a_secret(repo):
    assert RANDOM not in repr(check(repo, "suppressions", {"a.py": f'K = "ghp_{RANDOM}"  # noqa'}))
