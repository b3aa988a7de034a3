"""Reads Java tests: JUnit 3 to 5 and TestNG, with AssertJ, Truth, Hamcrest and Mockito."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from reviews.checks.integrity import matchers
from reviews.checks.integrity.claims import Claim, of_condition
from reviews.checks.integrity.matcher_names import Relation
from reviews.checks.integrity.suite import (
    Case,
    FailCall,
    Function,
    Language,
    Meaning,
    Role,
    Scope,
    SkipCall,
    SkipKind,
    SkipReason,
)
from reviews.checks.integrity.syntax import Excerpt, Node, field_text, parts, tokens_of
from reviews.checks.integrity.tables import DataProviders
from reviews.checks.integrity.tokens import (
    Chain,
    Link,
    Tokens,
    chain,
    is_string,
    literals,
    negated,
    split,
    words,
)
from reviews.formats import paths

_TEST = re.compile(r"(Parameterized|Repeated)?Test|TestFactory|TestTemplate|Theory|Property")
_SETUP = re.compile(r"(Before|After)(Each|All|Class|Method)?|setUp|tearDown")
_CONDITIONAL = re.compile(r"(Disabled|Enabled)\w+|\w+Incompatible|Suppress(Under\w+)?")
_COLLECTED = re.compile(r"(^|/)(Test\w*|\w*(Test|Tests|TestCase|IT))\.java$")
_IMPORTS_ANNOTATION = re.compile(r"import org\.(junit(\.jupiter\.api)?|testng\.annotations)\.Test;")
_HOLDS_TESTS = re.compile(r"(?m)^\s*(@(Parameterized)?Test\b|public void test[A-Z]\w*\(\))")

Annotations = list[tuple[Link, Excerpt]]


def _functions(path: str, root: Node) -> Iterator[Function]:
    scope = Scope.of_file(path, bool(_COLLECTED.search(path)), PurePosixPath(path).stem)
    return _classes(path, root, scope)


def _classes(path: str, block: Node | None, scope: Scope) -> Iterator[Function]:
    for node in parts(block):
        if node.kind() == "class_declaration" and not _is_fixture(node):
            inner = _class_scope(path, node, scope).defining(_constants(node.field("body")))
            members = parts(node.field("body"))
            providers = DataProviders(path, members)
            is_junit3 = _is_junit3(node)
            for member in members:
                if member.kind() == "method_declaration":
                    yield _method(path, member, inner, providers, is_junit3)
            yield from _classes(path, node.field("body"), inner)


def _is_junit3(node: Node) -> bool:
    """Whether the class's methods are tests by their names, without an annotation."""
    base = field_text(node, "superclass")
    runner = next(
        (modifier.text() for modifier in _modifiers(node) if "RunWith" in modifier.text()), ""
    )
    if not base or (runner and not re.search("AllTests|JUnit38", runner)):
        return False
    *_, root = node.ancestors()
    return base.endswith((" TestCase", ".TestCase")) or not _IMPORTS_ANNOTATION.search(root.text())


def _is_fixture(node: Node) -> bool:
    """Whether this is a static nested class that the runner does not run.

    JUnit 4 runs one only if a suite or an enclosing runner asks it to.
    """
    *outer, root = node.ancestors()
    if not outer or "static" not in _keywords(node):
        return False
    has_runner = any("RunWith" in modifier.text() for modifier in _modifiers(outer[-1]))
    is_in_suite = any(field_text(member, "name") == "suite" for member in parts(outer[0]))
    return not (has_runner or is_in_suite or "junit.jupiter" in root.text())


def _modifiers(node: Node) -> list[Node]:
    return next((part.children() for part in parts(node) if part.kind() == "modifiers"), [])


def _keywords(node: Node) -> set[str]:
    return {modifier.kind() for modifier in _modifiers(node)}


def _annotations(path: str, node: Node) -> Annotations:
    written = (modifier for modifier in _modifiers(node) if modifier.kind().endswith("annotation"))
    return [
        (chain(tokens_of(modifier)[1:])[-1], Excerpt.of(path, modifier)) for modifier in written
    ]


def _class_scope(path: str, node: Node, scope: Scope) -> Scope:
    annotations = _annotations(path, node)
    is_inner = scope.names and "static" not in _keywords(node)
    is_nested = any(link.name == "Nested" for link, _ in annotations)
    if "abstract" in _keywords(node) or (is_inner and not is_nested):
        name = Excerpt.of(path, node.field("name") or node)
        scope = scope.uncollected(name, "class", name.quote)
    return scope.inside(field_text(node, "name")).with_skip_reasons(*_skip_reasons(annotations))


def _method(
    path: str, node: Node, scope: Scope, providers: DataProviders, by_name: bool
) -> Function:
    name, annotations = field_text(node, "name"), _annotations(path, node)
    marks = [link.name for link, _ in annotations]
    parameters = [field_text(parameter, "name") for parameter in parts(node.field("parameters"))]
    keywords = _keywords(node)
    is_named = by_name and name.startswith("test") and "public" in keywords and not parameters
    is_marked = any(map(_TEST.fullmatch, marks)) and keywords.isdisjoint({"private", "static"})
    role = Role.of(is_named or is_marked, is_setup=any(map(_SETUP.fullmatch, [name, *marks])))
    scope = scope.with_skip_reasons(*_skip_reasons(annotations))
    errors = (link.keyword("expected", "expectedExceptions") for link, _ in annotations)
    return replace(
        scope.function(role, name, node, node.field("body"), parameters),
        cases=tuple(_cases(annotations, providers)),
        claims=tuple(map(matchers.raises, filter(None, errors))),
        overrides="Override" in marks,
    )


def _cases(annotations: Annotations, providers: DataProviders) -> Iterator[Case]:
    for link, excerpt in annotations:
        if link.name == "MethodSource":
            for name in literals(sum(link.args, ())):
                yield from providers.cases(name[1:])
        elif link.name in ("ValueSource", "CsvSource"):
            for value in literals(sum(link.args, ())):
                for row in value.strip('"\n').split("\n"):
                    cells = tuple(f'"{cell.strip()}' for cell in row.split(","))
                    yield Case(cells, replace(excerpt, quote=row))


def _skip_reasons(annotations: Annotations) -> Iterator[SkipReason]:
    for link, excerpt in annotations:
        if link.name in ("Ignore", "Disabled") or link.keyword("enabled") == ("false",):
            yield SkipReason(SkipKind.SKIP, excerpt)
        elif _CONDITIONAL.fullmatch(link.name):
            # Only Enabled... and Disabled... take a condition. The others take just a reason.
            args = [arg for arg in link.args if arg[0] != "disabledReason" and "abled" in link.name]
            yield SkipReason(SkipKind.SKIP, excerpt, (link.name, *sum(args, ())))
        elif link.name in ("Tag", "Category"):
            names = sorted(words(sum(link.args, ())) - {"class", "value"})
            yield from (SkipReason.tag(name.removeprefix('"'), excerpt) for name in names)


def _meaning(links: Chain, tokens: Tokens) -> Meaning:
    if tokens[0] == "assert":
        return of_condition(split(tokens[1:], (":",))[0])
    start = next((index for index, link in enumerate(links) if link.called), 0)
    call, rest = links[start], links[start + 1 :]
    if re.fullmatch(r"fail(With\w+)?", call.name) or (rest and rest[-1].name == "fail"):
        return FailCall()
    if call.name.startswith("assum") or call.name == "abort":
        return _assumption(call)
    if call.name in ("expect", "expectMessage") and start and not rest:
        return [matchers.raises(sum(call.args, ()))]
    if re.match(r"test[A-Z]", links[-1].name) and "tester" in "".join(tokens[:2]).lower():
        # As in `new EqualsTester().addEqualityGroup(a, b).testEquals()`.
        tested = tuple(token for link in links for arg in link.args for token in arg)
        return [Claim(Relation.OTHER, tested, detail=("helper", links[-1].name))]
    if call.name == "verify" and rest:
        called = (rest[-1].name, *sum(rest[-1].args, ()), *sum(call.args[1:], ()))
        return [Claim(Relation.OTHER, sum(call.args[:1], ()), called)]
    if call.name in ("assertThrows", "assertThrowsExactly", "expectThrows") and not rest:
        return [matchers.raises(next((arg for arg in call.args if arg[-1] == "class"), ()))]
    if not call.name.startswith("assert") or call.name == "assertAll":
        return ()
    return _fluent(call, rest) if rest else _classic(call)


def _assumption(call: Link) -> SkipCall:
    condition = sum(_without_message(call.args, 1), ())
    if call.name == "assumeFalse":
        return SkipCall(() if condition == ("true",) else condition)
    return SkipCall(() if call.name == "abort" or condition == ("false",) else negated(condition))


def _fluent(call: Link, rest: Chain) -> list[Claim]:
    if re.search("Throw|Exception", call.name):
        described = (arg for link in (call, *rest) for arg in link.args if "->" not in arg)
        return [matchers.raises(sum(described, ()))]
    if rest[0].name == "that":
        call, rest = rest[0], rest[1:]
    return matchers.of_fluent(sum(call.args[:1], ()), rest)


def _classic(call: Link) -> list[Claim]:
    if call.name == "assertThat":
        return _hamcrest(call.args[-2], call.args[-1]) if len(call.args) > 1 else []
    if re.fullmatch(r"assert(True|False|(Not)?Null)", call.name):
        return matchers.of_matcher(call.name, _without_message(call.args, 1))
    if re.fullmatch(r"assert(Not)?((Array|Iterable)?Equals|Same|InstanceOf)", call.name):
        return matchers.expected_first(call.name, _without_message(call.args, 2))
    return []


def _without_message(args: tuple[Tokens, ...], needed: int) -> tuple[Tokens, ...]:
    """Return the arguments without the message, which JUnit 4 takes first and JUnit 5 last."""
    if len(args) <= needed:
        return args
    first, second, last = (is_string(arg[0]) for arg in (args[0], args[1], args[-1]))
    if (last and not (first and second)) or "->" in args[-1]:
        return args[:-1]
    return args if not first and matchers.is_tolerance(args[-1]) else args[1:]


def _hamcrest(subject: Tokens, matcher: Tokens, is_negated: bool = False) -> list[Claim]:
    links = chain(matcher)
    link = links[-1]
    if not link.called or matcher[0] == "new" or not _is_matcher(links):
        return matchers.of_matcher("equalTo", [subject, matcher], is_negated)
    if link.name in ("is", "not", "allOf", "and", "matches") and link.args:
        is_negated ^= link.name == "not"
        inner = (arg for part in links for arg in part.args)
        return [claim for arg in inner for claim in _hamcrest(subject, arg, is_negated)]
    return matchers.of_matcher(link.name.removesuffix("Value"), [subject, *link.args], is_negated)


def _is_matcher(links: Chain) -> bool:
    """Whether the call is a Hamcrest matcher and not a computed value. `is(...)` takes either."""
    return len(links) == 1 or links[-1].name in ("and", "or") or "Match" in links[0].name


def _constants(block: Node | None) -> Iterator[Node]:
    for declaration in parts(block):
        if declaration.kind() == "field_declaration" and "final" in _keywords(declaration):
            yield from declaration.field_children("declarator")


LANGUAGE = Language(
    grammars={".java": "java"},
    may_hold_tests=lambda path, text: paths.is_test(path) or bool(_HOLDS_TESTS.search(text)),
    functions=_functions,
    meaning=_meaning,
)
