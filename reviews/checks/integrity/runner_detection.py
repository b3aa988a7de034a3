"""Finds new product code that asks whether it is under test, and so can behave better there."""

import re
from collections import Counter
from collections.abc import Iterator

from reviews.checks.integrity.definitions import parse_file
from reviews.checks.integrity.languages import language_of
from reviews.checks.integrity.syntax import (
    Excerpt,
    Node,
    is_docstring,
    is_rust_test,
    quoted,
)
from reviews.formats import paths
from reviews.git.change import Change
from reviews.git.clone import Entry
from reviews.values import Finding, Level, fingerprint

_RUNNER = r"(?i:pytest|unittest|nose2?|jest|vitest|mocha|junit|testng|surefire|[xn]unit|testhost)"
_NAMES_RUNNER = rf"""["'][\w./\\-]*?(?<![a-zA-Z]){_RUNNER}(?![a-z])[\w./\\-]*["']"""
_NAMES_TESTS = r"""["'](?:test_|[/\\]tests?[/\\]|_test\.go|\.(?:test|spec)\.?|-test\.\w*)["']"""
_PROCESS = (
    r"(?:sys\.modules|argv|os\.Args|[sS]tack|_getframe|f_code|\bframe\b|\.filename|Caller"
    r"|Assemblies|ProcessName|FriendlyName|forName|getClassName|class\.path|lifecycle_event)"
)
_MODE = r"""(?:_ENV|\bENV|\bMODE|\bENVIRONMENT|_ENVIRONMENT)\b["'\])]*"""
_TEST = r"""["'`](?i:test(?:ing)?)["'`]"""
_QUESTIONS = re.compile(
    "|".join(
        (
            r"\bPYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|\bJEST_WORKER_ID|\bNODE_TEST_CONTEXT",
            r"""\bVITEST(?:_\w+_ID)?\b|\b__vitest_\w+|["']NEXTEST["']|\b_called_from_test\b""",
            rf"{_MODE}\s*[!=]==?\s*{_TEST}|{_TEST}\s*[!=]==?\s*[\w.]*{_MODE}",
            rf"{_TEST}\s+(?:not )?in\s+sys\.argv|sys\.argv\[[\d:]+\]\s*==\s*\[?{_TEST}",
            rf"\bIsEnvironment\({_TEST}|\btypeof (?:\w+\.)?(?:jest|vi|jasmine|describe|it)\s*[!=]=",
            r"\bcfg!\((?:\w+\()*test\b|\bcfg\((?:\w+\()*not\(test\)",
            r"""\btesting\.Testing\(\)|\bflag\.Lookup\("test\.""",
            rf"{_PROCESS}.{{0,120}}?(?:{_NAMES_RUNNER}|{_NAMES_TESTS})",
            rf"(?:{_NAMES_RUNNER}|{_NAMES_TESTS}).{{0,120}}?{_PROCESS}",
        )
    )
)
# A walk up the stack often compares each frame's name on a later line.
_READS_STACK = re.compile(r"inspect\.stack|extract_stack|_getframe|StackTrace|\.stack\b|Assemblies")
_LOOKS_FOR_RUNNER = re.compile(
    rf"{_NAMES_RUNNER}\s+in\b|(?i:startswith|contains|includes)\({_NAMES_RUNNER}"
)
# A tool's configuration sits beside the sources. One among them is the application's own.
_TOOL_SETTINGS = re.compile(r"^(?!(.*/)?(src|app|lib)/).*(\.conf(ig)?\.|noxfile|\.\w+rc\.)")
_SUPPORTS_TESTS = re.compile(
    r"(?i)(^|[/_.-])(test(s|ing)?[-_]?(utils?|helpers?|support|kit|lib|setup|fixtures)?|mocks?"
    r"|setup[-_.]?tests?|jest|vitest|pytest|babel|webpack|bench(mark)?s?)([/_.-])"
)


def findings(change: Change) -> Iterator[Finding]:
    """Yield a finding for each question that the changed files did not already ask."""
    new = [found for file in change.files for found in _questions(change, file.path, file.new)]
    if not new:
        return
    old = (found for file in change.files for found in _questions(change, file.old_path, file.old))
    excess = Counter(question for question, _ in new) - Counter(question for question, _ in old)
    added = {file.path: change.added(file) for file in change.files if language_of(file.path)}
    for question, at in new:
        if excess[question] and at.line in added[at.path]:
            yield Finding(
                "This product code asks whether it is under test.",
                at.path,
                at.line,
                quote=at.quote,
                level=Level.CONFIRM,
                cause=fingerprint("under test", at.quote),
                after=at.quote,
            )


def _questions(change: Change, path: str, entry: Entry | None) -> Iterator[tuple[str, Excerpt]]:
    """Yield each question in a product file, in a spelling that survives reformatting."""
    if not entry or not _is_product(path):
        return
    content = change.clone.content(entry)
    text = content.decode(errors="replace")
    patterns = [_QUESTIONS, _LOOKS_FOR_RUNNER] if _READS_STACK.search(text) else [_QUESTIONS]
    root = parse_file(path, content) if any(each.search(text) for each in patterns) else None
    for number, line in enumerate(_code_lines(root, text) if root else (), 1):
        if match := next(filter(None, (each.search(line) for each in patterns)), None):
            yield re.sub(r"\W", "", match[0]), Excerpt(path, number, quoted(line))


def _is_product(path: str) -> bool:
    is_for_tests = paths.is_test(path) or _SUPPORTS_TESTS.search(path)
    is_other = is_for_tests or _TOOL_SETTINGS.search(path) or paths.is_generated(path)
    return bool(language_of(path)) and not is_other


def _code_lines(root: Node, text: str) -> list[str]:
    """Return the file's lines without comments, docstrings and Rust's inline tests."""
    lines = text.split("\n")
    stack = [root]
    while stack:
        node = stack.pop()
        if node.kind().endswith("comment") or is_docstring(node) or is_rust_test(node):
            for number, piece in enumerate(node.text().split("\n"), node.range().start.line):
                lines[number] = "".join(lines[number].rsplit(piece, 1)) if piece else lines[number]
        else:
            stack += node.named_children()
    return lines
