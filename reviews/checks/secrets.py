"""Checks that no key or password is committed. It never sends one anywhere to try it out."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module

from reviews.checks.added_lines import LineMatch, search_added
from reviews.checks.base import Check, CheckInput
from reviews.formats import paths
from reviews.git.change import Change, is_source
from reviews.values import Result, Status, fingerprint

# The detect-secrets plugins whose patterns name one issuer's keys and little else.
_PLUGINS = """
    aws.AWSKeyDetector azure_storage_key.AzureStorageKeyDetector discord.DiscordBotTokenDetector
    github_token.GitHubTokenDetector gitlab_token.GitLabTokenDetector npm.NpmDetector
    mailchimp.MailchimpDetector openai.OpenAIDetector private_key.PrivateKeyDetector
    pypi_token.PypiTokenDetector sendgrid.SendGridDetector slack.SlackDetector
    square_oauth.SquareOAuthDetector stripe.StripeDetector telegram_token.TelegramBotTokenDetector
"""
_NEWER_KEY_FORMATS = {
    "Anthropic API Key": r"sk-ant-[\w-]{32,}",
    "Google API Key": r"AIza[\w-]{35}",
    "GitHub Token": r"github_pat_\w{60,}",
    "Hugging Face Token": r"\bhf_[A-Za-z]{34}\b",
}
# Passwords and generic tokens have no fixed format. They are found by the text around them, and
# count only if the value looks random.
_NAME = r"(?:pass(?:w(?:or)?d)?|secret|token|(?:api|access|auth|private|secret)[_-]?key)\b"
_BY_CONTEXT = re.compile(
    # The name, perhaps closing quotes or a type, and then an assignment or a default.
    rf"""{_NAME}['"\]]*(?::\s?\w+\s)?\s*(?::=|=>|[:=,])\s*['"]([^\s'"]{{12,}})['"]"""
    r"|://[^\s:/@]+:([^\s:/@]{10,})@|\bBearer ([\w.+/=-]{20,})",
    re.IGNORECASE,
)
# An unquoted word is a value only in settings and shell scripts. In other code it is a variable.
_UNQUOTED_VALUE = re.compile(rf"{_NAME}\s*[:=]\s*([\w+/=-]{{16,}})\s*(?:#|$)", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"example|placeholder|change.?me|dummy|your.?(api|key)|x{6}|0{8}", re.I)
_is_documentation = paths.matcher(["*.md", "*.rst", "*.example", "*.sample", "docs/", "examples/"])


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """Return each kind of key with its pattern.

    They are loaded on first use, because the library takes a third of a second to import.
    """
    known = [(kind, re.compile(pattern)) for kind, pattern in _NEWER_KEY_FORMATS.items()]
    for module, _, name in (plugin.partition(".") for plugin in _PLUGINS.split()):
        plugin = getattr(import_module(f"detect_secrets.plugins.{module}"), name)
        known += ((plugin.secret_type, pattern) for pattern in plugin.denylist)
    return known


def _looks_random(value: str) -> bool:
    transitions = len(re.findall(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]", value))
    is_reference = re.search(r"[{<]|^[$%/.]|://", value)
    return transitions >= 4 and any(map(str.isdigit, value)) and not is_reference


def _secrets(path: str, text: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each possible secret on a line."""
    named = [(kind, found[0]) for kind, pattern in _patterns() for found in pattern.finditer(text)]
    for kind, secret in named:
        if kind != "Private Key":
            yield kind, secret
        elif not re.search(r"""KEY-*['"`]""", text):  # Skip code that only quotes the header.
            yield kind, f"{secret} {path}"  # All keys share a header, so the path tells them apart.
    if not (named or paths.is_test(path) or _is_documentation(path)):
        values = ["".join(groups) for groups in _BY_CONTEXT.findall(text)]
        if not is_source(path) or path.endswith("sh"):
            values += _UNQUOTED_VALUE.findall(text)
        yield from (("password or token", value) for value in values if _looks_random(value))


def _scan(path: str, line: str) -> Iterator[LineMatch]:
    for kind, secret in _secrets(path, line):
        # A private key is told from others by its path, which may well have "example" in it.
        if kind == "Private Key" or not _PLACEHOLDER.search(secret):
            # A finding goes into logs, tasks and CI output, so it shows only how the secret starts.
            digest = fingerprint(secret)
            yield LineMatch(digest, f"A secret was added ({kind}).", f"{secret[:4]}…", digest)


def _run(subject: CheckInput) -> Result:
    change = subject.change
    files = (file for file in change.files if not paths.is_lock(file.path))
    result = search_added(change, files, _scan, "secret added")
    if not result.findings and (commit := _earlier_commit_with_secret(change)):
        remark = (
            f"Commit {commit[:10]} added a secret that a later one removes. "
            "It stays in the history unless you squash, so revoke it."
        )
        return replace(result, remarks=(remark,))
    return result


def _earlier_commit_with_secret(change: Change) -> str:
    log = change.clone.git(
        "log", "--no-merges", "--min-parents=1", "--max-count=100", "--format=%P %H",
        f"{change.base}..{change.head}",
    )  # fmt: skip
    for parent, commit in map(str.split, log.text.splitlines()[1:]):
        step = Change(change.clone, parent, commit)
        if search_added(step, step.files, _scan, "secret").status is Status.FAIL:
            return commit
    return ""


CHECK = Check("secrets", "No secret is added", 2, _run)
