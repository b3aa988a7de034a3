"""Notes new tests that prove nothing. A test that may check something is left alone."""

import re
from collections.abc import Iterator
from contextlib import suppress

from reviews.checks.integrity import made_up_modules
from reviews.checks.integrity.body import Assertion
from reviews.checks.integrity.definitions import Definitions
from reviews.checks.integrity.flow import GuardKind
from reviews.checks.integrity.inventory import Inventory, Unit
from reviews.checks.integrity.matcher_names import Relation, name_words
from reviews.checks.integrity.mocks import mocked_subject
from reviews.checks.integrity.pairing import pair
from reviews.checks.integrity.parsed_change import ParsedChange
from reviews.checks.integrity.suite import Role
from reviews.checks.integrity.syntax import tokens_of
from reviews.checks.integrity.tokens import Tokens, is_name
from reviews.formats import paths
from reviews.git.change import Change
from reviews.values import Finding, Level

# A name with one of these words may check something in a way that the readers do not know.
_CHECKING_WORD = re.compile(
    r"(assert|expect|verif|check|validat|ensure|approv|snapshot|throw|raise|fail|compar|regress)\w*"
    r"|should|must|match(es)?|equals?|eq|golden|panics?|fatalf?|errorf|unwrap|received|rejects?"
    r"|benchmark|wait|cy|doctest|testmod|satisfies|done|plan|eventually|consistently"
)
# Type-level assertions, and Testing Library's queries, which throw if they find nothing.
_SILENT_CHECK = re.compile(
    r"@ts-expect-error|\bsatisfies\b|type: ignore\[|reveal_type|\b(var|let|const) _\w*:? [^=\s]"
    r"|\b(get|find)(All)?By[A-Z]|\bt\.\w+\((?<!Parallel\()(?<!Log\()(?<!Logf\()(?<!Run\()"
)
# In Go a helper can fail the test if it is given `t`. In Rust `?` can, and so can a macro.
_HANDS_OVER = {
    ".go": re.compile(r"[(,{]\s*(t|tb|\w+\.T\(\))\s*[,)}]|: t\b|testing\.[FM]\b"),
    ".rs": re.compile(r"\?|\b(?!(?:vec|e?println|format|dbg|todo)!)\w+!\s*[(\[{]|::<"),
}
# Such a test says that running without an error is all that it is about.
_SMOKE_TEST = re.compile(
    r"\b(not?|t|never|without|doesnt) (\w+ )?(raise|throw|crash|panic|fail|error|exception|hang"
    r"|deadlock|leak|block|warn|op)|\b(smoke|compiles?|imports?|importable|noop|race|fuzz)\b"
)
_ABOUT_EQUALITY = frozenset({"eq", "equal", "equals", "equality", "reflexive", "itself", "same"})


def findings(change: Change) -> list[Finding]:
    """Return a note for each hollow new test, and for each new mock of a made-up module."""
    found = list(made_up_modules.findings(change))
    definitions = Definitions(change.clone, change.head)
    # The test-integrity check reports code that is nested too deeply to be read.
    with suppress(RecursionError):
        for test in _new_tests(change):
            if flaw := _flaw(test, definitions):
                message, at = f'The new test "{test.name}" {flaw}.', test.excerpt
                found.append(Finding(message, at.path, at.line, quote=at.quote, level=Level.NOTE))
    return found


def _new_tests(change: Change) -> Iterator[Unit]:
    parsed = ParsedChange(change)
    old, new = Inventory(parsed.old), Inventory(parsed.new)
    moved = {file.old_path: file.path for file in change.files}
    existing = set(pair(old.units, new.units, moved).values())
    unread = {finding.path for finding in parsed.unread}
    for unit in new.units:
        is_sample = re.search(r"(^|/)_*(fixtures|testdata|resources)_*/", unit.path)
        is_new = unit.is_test and unit not in existing and unit.path not in unread
        if is_new and not is_sample and not unit.is_disabled:
            yield unit


def _flaw(test: Unit, definitions: Definitions) -> str:
    """Return what completes "The new test ...", or nothing if the test may check something."""
    assertions = test.body.assertions
    if not assertions:
        is_fine = _may_check(test) or _calls_checking_helper(test, definitions)
        return "" if is_fine else "asserts nothing"
    if name := mocked_subject(test):
        return f'mocks "{name}", and then asserts only on what that mock does'
    live = [assertion for assertion in assertions if not _is_caught(assertion, test)]
    if not live:
        return "cannot fail: the failure of every assertion is caught"
    if all(_is_vacuous(each, test) for each in live) and not _calls_checking_helper(
        test, definitions
    ):
        return "cannot fail: it only compares constants, or a value with itself"
    return ""


def _may_check(test: Unit) -> bool:
    """Whether a test without a known assertion shows any sign of checking something."""
    function = test.function
    if _SMOKE_TEST.search(" ".join(name_words(test.name))) or ".test-d." in test.path:
        return True
    # A test that is given as a named function may be defined anywhere.
    if not function.body or function.body.kind() == "arguments":
        return True
    parent = function.node.parent()
    whole = parent if parent and parent.kind() == "decorated_definition" else function.node
    teardowns = [
        unit
        for unit in test.inventory.units
        if unit.function.role is Role.SETUP and unit.path == test.path and unit.body.assertions
    ]
    texts = [whole.text(), *(helper.text for helper in test.helpers())]
    signs = [_SILENT_CHECK, *(sign for end, sign in _HANDS_OVER.items() if test.path.endswith(end))]
    return (
        bool(teardowns)
        or _has_checking_name(tuple(token for token in tokens_of(whole) if token != test.name))
        or any(_has_checking_name(helper.tokens) for helper in test.helpers())
        or any(sign.search(text) for sign in signs for text in texts)
    )


def _has_checking_name(tokens: Tokens) -> bool:
    names = set(filter(is_name, tokens)) - {"expected"}
    return any(_CHECKING_WORD.fullmatch(word) for name in names for word in name_words(name))


def _calls_checking_helper(test: Unit, definitions: Definitions) -> bool:
    """Whether the test calls a helper that may assert, in a file that the change does not touch."""
    for caller in (test, *test.helpers()):
        for call in caller.own_body.calls:
            if caller.inventory.helper(call, caller):
                continue
            found = definitions.find(call.name, caller.path)
            is_inherited = call.excerpt.quote.startswith(("self.", "this.", "super", "base."))
            if (is_inherited and not found) or call.name in caller.function.parameters:
                return True
            is_helper = found and (paths.is_test(found[0]) or "test" in found[0].lower())
            if found and is_helper and _has_checking_name(tokens_of(found[1])):
                return True
    return False


def _is_caught(assertion: Assertion, test: Unit) -> bool:
    if not any(guard.kind is GuardKind.SWALLOWED for guard in assertion.guards):
        return False
    # In Java a failed assertion is an Error, which `catch (Exception e)` lets through.
    catches_errors = re.search(r"catch\s*\([^)]*(Throwable|Error)", test.text)
    return bool(catches_errors) or not test.path.endswith(".java")


def _is_vacuous(assertion: Assertion, test: Unit) -> bool:
    """Whether the assertion holds whatever the code under test does."""
    claim, quote = assertion.claim, assertion.excerpt.quote
    is_lookup = claim.relation in (Relation.OTHER, Relation.RAISES)
    if is_lookup or not claim.subject or assertion.via or assertion.guards:
        return False
    if claim.relation is Relation.EITHER and not claim.strength:
        return True
    if any(map(is_name, claim.subject + claim.expected)):
        is_itself = claim.relation is Relation.EQUALS and claim.subject == claim.expected
        # Two calls may differ, and so may two variables that were set alike.
        is_repeated = "".join(quote.split()).count("".join(claim.subject)) > 1
        is_meant = "(" in claim.subject or _ABOUT_EQUALITY.intersection(name_words(test.name))
        return is_itself and is_repeated and not claim.negated and not is_meant
    # The values of variables are filled in, though a call may have changed them since.
    assigned = set(re.findall(r"(\w+)\s*(?::[^=\n]*)?=(?!=)", test.text))
    assigned |= test.function.constants.keys()
    if assigned.isdisjoint(re.findall(r"\w+", quote)):
        return True
    return test.tokens.count("(") <= sum(
        each.excerpt.quote.count("(") for each in test.body.assertions
    ) and assigned.isdisjoint(test.function.constants)
