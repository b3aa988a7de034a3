"""Gives the many ways of asking for the operating system one spelling."""

import re

from reviews.checks.integrity.tokens import Tokens, joined, negated, split, unwrapped, words

_SYSTEM = (
    r"(?:sys\.platform|platform\.system\(\)|os\.name|process\.platform|os\.(?:platform|type)\(\)"
    r'|runtime\.GOOS|target_(?:os|family)|System\.getProperty\("os\.name\))'
    r"(?:\.(?:lower|toLowerCase)\(\))?"
)
_QUESTIONS = [
    re.compile(pattern)
    for pattern in (
        rf'{_SYSTEM}(?P<sign>==?|!=)"(?P<name>\w+)',
        rf'"(?P<name>\w+)(?P<sign>==|!=){_SYSTEM}',
        rf'{_SYSTEM}\.(?:starts[wW]ith|equals)\("(?P<name>\w+)\)',
        r"RuntimeInformation\.IsOSPlatform\(OSPlatform\.(?P<name>\w+)\)",
        r"OperatingSystem\.Is(?P<name>\w+)\(\)",
        r"SystemUtils\.IS_OS_(?P<name>\w+)",
        # This is how Rust's `cfg` and Go's build constraints ask.
        r"(?P<name>windows|linux|darwin)",
    )
]
_PLATFORMS = {
    **dict.fromkeys(("win", "win32", "windows", "nt", "windows_nt"), '"on Windows'),
    **dict.fromkeys(("darwin", "mac", "macos", "osx", "mac_osx"), '"on macOS'),
    "linux": '"on Linux',
}


def with_plain_platforms(condition: Tokens) -> Tokens:
    """Return the condition with one token for each question about the operating system."""
    condition = unwrapped(condition)
    for operator in ("||", "&&"):
        if len(terms := split(condition, (operator,))) > 1:
            return joined(operator, map(with_plain_platforms, terms))
    if condition[:1] == ("!",):
        return negated(with_plain_platforms(condition[1:]))
    # Following a constant leaves its value in parentheses.
    text = re.sub(rf"^\(({_SYSTEM})\)", r"\1", "".join(condition))
    for question in _QUESTIONS:
        match = question.fullmatch(text)
        if match and (platform := _PLATFORMS.get(match["name"].lower())):
            return negated((platform,)) if match.groupdict().get("sign") == "!=" else (platform,)
    return condition


def is_about_platforms_only(condition: Tokens) -> bool:
    return words(condition) <= set(_PLATFORMS.values())
