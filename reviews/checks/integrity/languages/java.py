"""Java: JUnit 3 to 5 and TestNG, with AssertJ, Truth, Hamcrest and Mockito."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviews.checks.integrity import matchers
from reviews.checks.integrity.claims import Claim, of_condition
from reviews.checks.integrity.suite import (
    Brake,
    Case,
    Failure,
    Function,
    Language,
    Meaning,
    Role,
    Scope,
    Skip,
    Stop,
)
from reviews.checks.integrity.syntax import Node, Spot, field_text, parts, tokens_of
from reviews.checks.integrity.tables import Providers
from reviews.checks.integrity.tokens import (
    Chain,
    Link,
    Tokens,
    chain,
    is_string,
    literals,
    negated,
    split,
)
from reviews.checks.integrity.vocabulary import Relation
from reviews.formats import paths

_TEST = re.compile(r"(Parameterized|Repeated)?Test|TestFactory|TestTemplate|Theory|Property")
_SETUP = re.compile(r"(Before|After)(Each|All|Class|Method)?|setUp|tearDown")
_CONDITIONAL = re.compile(r"(Disabled|Enabled)\w+|\w+Incompatible|Suppress")
_COLLECTED = re.compile(r"(^|/)(Test\w*|\w*(Test|Tests|TestCase|IT))\.java$")
_HOLDS_TESTS = re.compile(r"(?m)^\s*@(Parameterized)?Test\b|^[\w ]*class \w+ extends \w*TestCase\b")

Annotations = list[tuple[Link, Spot]]


def _classes(path: str, block: Node | None, scope: Scope) -> Iterator[Function]:
    for node in parts(block):
        if node.kind() == "class_declaration" and not _is_fixture(node):
            inner = _class_scope(path, node, scope).defining(_constants(node.field("body")))
            members = parts(node.field("body"))
            providers = Providers(path, members)
            for member in members:
                if member.kind() == "method_declaration":
                    yield _method(path, member, inner, providers, bool(node.field("superclass")))
            yield from _classes(path, node.field("body"), inner)


def _is_fixture(node: Node) -> bool:
    """JUnit 4 runs a static nested class only if a test or an enclosing runner asks it to."""
    *outer, root = node.ancestors()
    if not outer or "static" not in _keywords(node):
        return False
    has_runner = any("RunWith" in modifier.text() for modifier in _modifiers(outer[1]))
    return not has_runner and "junit.jupiter" not in root.text()


def _modifiers(node: Node) -> list[Node]:
    return next((part.children() for part in parts(node) if part.kind() == "modifiers"), [])


def _keywords(node: Node) -> set[str]:
    return {modifier.kind() for modifier in _modifiers(node)}


def _annotations(path: str, node: Node) -> Annotations:
    written = (one for one in _modifiers(node) if one.kind().endswith("annotation"))
    return [(chain(tokens_of(one)[1:])[-1], Spot.of(path, one)) for one in written]


def _class_scope(path: str, node: Node, scope: Scope) -> Scope:
    annotations = _annotations(path, node)
    is_inner = scope.names and "static" not in _keywords(node)
    is_nested = any(link.name == "Nested" for link, _ in annotations)
    if "abstract" in _keywords(node) or (is_inner and not is_nested):
        scope = scope.uncollected(Spot.of(path, node.field("name") or node), "class")
    return scope.inside(field_text(node, "name")).braked(*_brakes(annotations))


def _method(path: str, node: Node, scope: Scope, providers: Providers, inherits: bool) -> Function:
    name, annotations = field_text(node, "name"), _annotations(path, node)
    marks = [link.name for link, _ in annotations]
    parameters = [field_text(one, "name") for one in parts(node.field("parameters"))]
    is_junit3 = (
        inherits and name.startswith("test") and "public" in _keywords(node) and not parameters
    )
    is_test = (is_junit3 or any(map(_TEST.fullmatch, marks))) and not _keywords(node) & {
        "private",
        "static",
    }
    role = (
        Role.TEST
        if is_test
        else Role.SETUP
        if any(map(_SETUP.fullmatch, [name, *marks]))
        else Role.HELPER
    )
    function = scope.braked(*_brakes(annotations)).function(
        role, name, node, node.field("body"), parameters
    )
    errors = (
        link.keyword("expected", "expectedExceptions")
        for link, _ in annotations
        if link.name == "Test"
    )
    return replace(
        function,
        cases=tuple(_cases(annotations, providers)),
        claims=tuple(map(matchers.raises, filter(None, errors))),
    )


def _cases(annotations: Annotations, providers: Providers) -> Iterator[Case]:
    for link, spot in annotations:
        if link.name == "MethodSource":
            for name in literals(sum(link.args, ())):
                yield from providers.cases(name[1:])
        elif link.name in ("ValueSource", "CsvSource"):
            rows = (
                row
                for value in literals(sum(link.args, ()))
                for row in value.strip('"\n').split("\n")
            )
            yield from (
                Case(tuple(f'"{cell.strip()}' for cell in row.split(",")), replace(spot, quote=row))
                for row in rows
            )


def _brakes(annotations: Annotations) -> Iterator[Brake]:
    for link, spot in annotations:
        if link.name in ("Ignore", "Disabled") or link.keyword("enabled") == ("false",):
            yield Brake(Stop.SKIP, spot)
        elif _CONDITIONAL.fullmatch(link.name):
            # On the others, the only text is a reason.
            args = [arg for arg in link.args if arg[0] != "disabledReason" and "abled" in link.name]
            yield Brake(Stop.SKIP, spot, (link.name, *sum(args, ())))


def _meaning(links: Chain, tokens: Tokens) -> Meaning:
    if tokens[0] == "assert":
        return of_condition(split(tokens[1:], (":",))[0])
    start = next((index for index, link in enumerate(links) if link.called), 0)
    call, rest = links[start], links[start + 1 :]
    if call.name == "fail":
        return Failure()
    if call.name.startswith("assum") or call.name == "abort":
        return _assumption(call)
    if call.name in ("expect", "expectMessage") and start and not rest:
        return [matchers.raises(sum(call.args, ()))]
    if call.name == "verify" and rest:
        called = (rest[-1].name, *sum(rest[-1].args, ()), *sum(call.args[1:], ()))
        return [Claim(Relation.OTHER, sum(call.args[:1], ()), called)]
    if not call.name.startswith("assert") or call.name == "assertAll":
        return ()
    return _fluent(call, rest) if rest else _classic(call)


def _assumption(call: Link) -> Skip:
    condition = sum(_without_message(call.args, 1), ())
    if call.name == "abort" or (call.name, condition) in (
        ("assumeTrue", ("false",)),
        ("assumeFalse", ("true",)),
    ):
        return Skip()
    return Skip(condition if call.name == "assumeFalse" else negated(condition))


def _fluent(call: Link, rest: Chain) -> list[Claim]:
    if re.search("Throw|Exception", call.name):
        described = (arg for link in (call, *rest) for arg in link.args if "->" not in arg)
        return [matchers.raises(sum(described, ()))]
    if rest[0].name == "that":
        call, rest = rest[0], rest[1:]
    return matchers.of_fluent(sum(call.args[:1], ()), rest)


def _classic(call: Link) -> list[Claim]:
    if call.name.startswith("assertThrows"):
        return [matchers.raises(next((arg for arg in call.args if arg[-1] == "class"), ()))]
    if call.name == "assertThat":
        return _hamcrest(*call.args[-2:]) if len(call.args) > 1 else []
    if re.fullmatch(r"assert(True|False|(Not)?Null)", call.name):
        return matchers.of_matcher(call.name, _without_message(call.args, 1))
    if re.fullmatch(r"assert(Not)?((Array|Iterable)?Equals|Same|InstanceOf)", call.name):
        return matchers.expected_first(call.name, _without_message(call.args, 2))
    return []


def _without_message(args: tuple[Tokens, ...], needed: int) -> tuple[Tokens, ...]:
    """JUnit 4 takes the message first, and JUnit 5 last."""
    if len(args) <= needed:
        return args
    if (
        is_string(args[-1][0]) and not (is_string(args[0][0]) and is_string(args[1][0]))
    ) or "->" in args[-1]:
        return args[:-1]
    return args[1:] if is_string(args[0][0]) or not args[-1][0][0].isdigit() else args


def _hamcrest(subject: Tokens, matcher: Tokens) -> list[Claim]:
    link, is_negated = chain(matcher)[-1], False
    while link.name in ("is", "not") and link.args:
        is_negated ^= link.name == "not"
        inner = chain(link.args[0])[-1]
        link = (
            inner
            if inner.called and not inner.receiver and link.args[0][0] != "new"
            else Link("equalTo", link.args)
        )
    return matchers.of_matcher(link.name.removesuffix("Value"), [subject, *link.args], is_negated)


def _constants(block: Node | None) -> Iterator[Node]:
    for declaration in parts(block):
        if declaration.kind() == "field_declaration" and "final" in _keywords(declaration):
            yield from declaration.field_children("declarator")


LANGUAGE = Language(
    grammars={".java": "java"},
    concerns=lambda path, text: paths.is_test(path) or bool(_HOLDS_TESTS.search(text)),
    functions=lambda path, root: _classes(
        path, root, Scope.of_file(path, bool(_COLLECTED.search(path)))
    ),
    meaning=_meaning,
)
