"""Finds a test that mocks the very function whose result it asserts on."""

import re
from collections.abc import Iterator

from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.syntax import tokens_of
from reviews.checks.integrity.tokens import Tokens, is_name

# These match tokens that are joined by spaces, in which a string has no closing quote.
_OWNER, _NAME = r"(?P<owner>\w+)", r"(?P<name>\w+)"
_ARGUMENTS = r"\((?:[^()]|\([^()]*\))*\)"
_STUBS = [
    re.compile(pattern)
    for pattern in (
        # unittest.mock, pytest and Sinon.
        rf'\b(?:patch|setattr) \( "(?:\w+\.)*{_OWNER}\.{_NAME} ',
        rf'\b(?:patch \. object|setattr|stub) \( (?:\w+ \. )*{_OWNER} , "{_NAME} ',
        rf"\b{_OWNER} \. {_NAME} = (?:(?:\w+ \. )?\w*Mock|(?:jest|vi) \. fn|sinon \. stub) \(",
        rf"\b{_OWNER} \. {_NAME} \. return_value =",
        # Jest and Vitest.
        rf'\bspyOn \( {_OWNER} , "{_NAME} \) \. (?:mock(?:Return|Resolved|Impl)|and \. return)',
        rf"(?<![.] )\b(?:{_OWNER} \. )?{_NAME} (?:\) )?\. mock(?:Return|Resolved|Impl)",
        # Mockito, Moq and NSubstitute.
        rf"\b(?:when|given) \( {_OWNER} \. {_NAME} {_ARGUMENTS} \) \. (?:then|will)Return",
        rf"\bdoReturn {_ARGUMENTS} \. when \( {_OWNER} \) \. {_NAME}",
        rf"\b{_OWNER} \. Setup \( \w+ => \w+ \. {_NAME}",
        rf"\b{_OWNER} \. {_NAME} {_ARGUMENTS} \. Returns \(",
        # testify, gomock and mockall.
        rf'\b{_OWNER} \. On \( "{_NAME}',
        rf"\b{_OWNER} \. EXPECT \( \) \. {_NAME}",
        rf"\b{_OWNER} \. expect_{_NAME}",
    )
]
_ABOUT_CALLS = re.compile(r"call|verify|received", re.IGNORECASE)


def mocked_subject(test: Unit) -> str:
    """Return the name of the mocked function, if all that the test asserts on is its mock."""
    parent = test.function.node.parent()
    is_decorated = parent and parent.kind() == "decorated_definition"
    code = " ".join(tokens_of(parent if is_decorated else test.function.body))
    claims = [assertion.claim for assertion in test.body.assertions]
    results = [claim for claim in claims if not _ABOUT_CALLS.search(" ".join(claim.tokens))]
    if not results or " wraps = " in code:
        return ""
    for owner, name in _stubs(code):
        receiver = rf"(\w+ \. )*{owner} ({_ARGUMENTS} )?(\. Object )?\. " if owner else ""
        call = re.compile(rf"{receiver}{name} \(")
        if all(any(map(call.match, _sources(claim.subject, code))) for claim in results):
            return name
    return ""


def _stubs(code: str) -> Iterator[tuple[str, str]]:
    for stub in _STUBS:
        yield from ((match["owner"] or "", match["name"]) for match in stub.finditer(code))


def _sources(subject: Tokens, code: str) -> Iterator[str]:
    """Yield the subject, and the subject with its first variable replaced by what it was set to."""
    yield " ".join(subject)
    if subject and is_name(subject[0]):
        for match in re.finditer(rf"(?<![.] )\b{re.escape(subject[0])} (, \w+ )?:?= ", code):
            value = code[match.end() :]
            yield value
            if made := re.match(rf"(?:new )?(\w+ {_ARGUMENTS})", value):
                yield " ".join((made[1], *subject[1:]))
