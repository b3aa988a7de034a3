"""Reads C# tests: xUnit, NUnit and MSTest, with FluentAssertions, Shouldly and Moq."""

import re
from collections.abc import Iterator
from dataclasses import replace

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
    dotted,
    is_string,
    last_group,
    negated,
)
from reviews.formats import paths

_TEST = re.compile(r"\w*(Fact|Theory|TestMethod)|Test|TestCase(Source)?|Property")
_PLAIN_TEST = re.compile(r"Fact|Theory|(Data)?TestMethod|Test\w*|Property|Skippable\w+")
_ROW = re.compile(r"InlineData|TestCase|DataRow")
_SETUP = re.compile(r"(OneTime)?(SetUp|TearDown)|(Test|Class)(Initialize|Cleanup)")
_CONDITIONAL = re.compile(r"Platform|OSCondition|Skip(?!pable)|ActiveIssue|Conditional")
# Words that show that a project's own attribute skips the test, as in [WindowsOnlyFact].
_SKIP_HINT = re.compile(r"Only|Skip|Ignore|Windows|Linux|Unix|Mac|Flaky|Manual")
_SHOULDLY = re.compile(r"Should(Not)?(All|Be|Have|Contain|Throw|Start|End|Match|Satisfy)")
_MOCK_CHECK = re.compile(r"Verify|Received|DidNotReceive|MustHaveHappened")
_TYPES = ("class_declaration", "record_declaration", "struct_declaration")
_HOLDS_TESTS = re.compile(r"\[(\w*(Fact|Theory|TestMethod)|Test|TestCase)[\](,]")


def _members(path: str, node: Node | None, scope: Scope) -> Iterator[Function]:
    providers = DataProviders(path, parts(node))
    scope = scope.defining(_constants(node))
    for member in parts(node):
        kind = member.kind()
        if kind == "method_declaration":
            yield _method(path, member, scope, providers)
        elif kind == "constructor_declaration":
            yield scope.function(Role.SETUP, "constructor", member, member.field("body"))
        elif kind in _TYPES:
            yield from _members(path, member.field("body"), _class_scope(path, member, scope))
        elif kind == "namespace_declaration":
            yield from _members(path, member.field("body"), scope)
        elif kind == "preproc_if":
            yield from _conditional(path, member, scope)


def _conditional(path: str, node: Node, scope: Scope) -> Iterator[Function]:
    condition, excerpt = tokens_of(node.field("condition")), Excerpt.first_line(path, node)
    skipped_when = () if condition == ("false",) else negated(condition)
    yield from _members(
        path,
        node,
        scope.with_skip_reasons(SkipReason(SkipKind.COMPILED_OUT, excerpt, skipped_when)),
    )
    if otherwise := node.field("alternative"):
        read = _members if otherwise.kind() == "preproc_else" else _conditional
        yield from read(
            path,
            otherwise,
            scope.with_skip_reasons(SkipReason(SkipKind.COMPILED_OUT, excerpt, condition)),
        )


def _attributes(node: Node) -> Iterator[tuple[Link, Node]]:
    for group in parts(node):
        for attribute in parts(group) if group.kind() == "attribute_list" else ():
            link = chain(tokens_of(attribute))[-1]
            yield replace(link, name=link.name.removesuffix("Attribute")), attribute


def _modifiers(node: Node) -> set[str]:
    return {part.text() for part in parts(node) if part.kind() == "modifier"}


def _class_scope(path: str, node: Node, scope: Scope) -> Scope:
    attributes = list(_attributes(node))
    scope = scope.with_skip_reasons(
        *(
            reason
            for link, attribute in attributes
            for reason in _skip_reasons(link, Excerpt.of(path, attribute))
        )
    )
    marks, modifiers = {link.name for link, _ in attributes}, _modifiers(node)
    is_unmarked = "[TestMethod" in node.text() and "TestClass" not in marks
    if is_unmarked or "abstract" in modifiers or modifiers.isdisjoint({"public", "partial"}):
        name = Excerpt.of(path, node.field("name") or node)
        scope = scope.uncollected(name, "class", name.quote)
    return scope.inside(field_text(node, "name"))


def _method(path: str, node: Node, scope: Scope, providers: DataProviders) -> Function:
    attributes = [(link, Excerpt.of(path, attribute)) for link, attribute in _attributes(node)]
    names = [link.name for link, _ in attributes]
    role = Role.of(any(map(_TEST.fullmatch, names)), is_setup=any(map(_SETUP.fullmatch, names)))
    scope = scope.with_skip_reasons(
        *(reason for link, excerpt in attributes for reason in _skip_reasons(link, excerpt))
    )
    if "public" not in _modifiers(node) and {"Test", "TestMethod"}.intersection(names):
        scope = scope.uncollected(Excerpt.of(path, node.field("name") or node), "method")
    parameters = (field_text(parameter, "name") for parameter in parts(node.field("parameters")))
    function = scope.function(role, field_text(node, "name"), node, node.field("body"), parameters)
    cases = [Case(_row(link), excerpt) for link, excerpt in attributes if _ROW.fullmatch(link.name)]
    errors = [sum(link.args, ()) for link, _ in attributes if link.name == "ExpectedException"]
    for link, _ in attributes:
        if link.name in ("MemberData", "TestCaseSource", "DynamicData") and link.args:
            name = last_group(link.args[0]) or link.args[0]
            cases += providers.cases(name[-1].removeprefix('"'))
    claims, overrides = tuple(map(matchers.raises, errors)), "override" in _modifiers(node)
    return replace(function, cases=tuple(cases), claims=claims, overrides=overrides)


def _row(link: Link) -> Tokens:
    return sum(link.positional, ()) + link.keyword("ExpectedResult")


def _skip_reasons(attribute: Link, excerpt: Excerpt) -> Iterator[SkipReason]:
    is_skipped = attribute.keyword("Skip", "Ignore", "Explicit") not in ((), ("null",), ("false",))
    if attribute.name in ("Ignore", "Explicit"):
        yield SkipReason(SkipKind.SKIP, excerpt)
    elif is_skipped:
        row = _row(attribute) if _ROW.fullmatch(attribute.name) else ()
        yield SkipReason(SkipKind.SKIP, excerpt, row or attribute.keyword("SkipWhen", "SkipUnless"))
    elif _CONDITIONAL.match(attribute.name) or _is_conditional_test(attribute.name):
        yield SkipReason(SkipKind.SKIP, excerpt, (attribute.name, *sum(attribute.args[:1], ())))
    elif attribute.name in ("Trait", "Category", "TestCategory") and attribute.args:
        yield SkipReason.tag(attribute.args[-1][-1].removeprefix('"'), excerpt)


def _is_conditional_test(name: str) -> bool:
    return bool(
        _TEST.fullmatch(name) and _SKIP_HINT.search(name) and not _PLAIN_TEST.fullmatch(name)
    )


def _meaning(links: Chain, tokens: Tokens) -> Meaning:
    name, last = dotted(links), links[-1]
    first = sum(last.args[:1], ())
    if name in ("Assert.Skip", "Assert.Ignore", "Assert.Inconclusive", "Assert.Pass"):
        return SkipCall()
    if name in ("Skip.If", "Assert.SkipWhen"):
        return SkipCall(() if first == ("true",) else first)
    if name in ("Skip.IfNot", "Assert.SkipUnless", "Assume.That"):
        return SkipCall(negated(first))
    if name == "Assert.Fail" or (name == "Assert.True" and first == ("false",)):
        return FailCall()
    if links[0].name.endswith("Assert") and len(links) > 1:
        return _classic(links[1]) + _fluent(links)
    if links[0].name == "Should" and len(links) > 1:
        return _errors(links[1]) + _fluent(links)
    return _fluent(links)


def _errors(call: Link) -> list[Claim]:
    if "Not" in call.name:
        return [replace(matchers.raises(()), negated=True)]
    # `Assert.Throws<T>("name", act)` also says which parameter is at fault.
    first = sum(call.args[:1], ())
    is_described = bool(first) and (first[0] == "typeof" or is_string(first[0]))
    return [matchers.raises(call.types + first if is_described else call.types)]


def _classic(call: Link) -> list[Claim]:
    if "Throw" in call.name or call.name == "Catch":
        return _errors(call)
    if call.name == "That" and len(call.args) > 1 and call.args[1][0][0].isupper():
        return matchers.of_fluent(call.args[0], chain(call.args[1])[1:])
    if call.name == "That":
        return of_condition(sum(call.args[:1], ()))
    if call.name.startswith("Is") and call.types:
        return matchers.of_matcher(call.name, [*call.args[:1], call.types])
    return [] if call.name == "Multiple" else matchers.expected_first(call.name, call.args)


def _fluent(links: Chain) -> list[Claim]:
    for index, link in enumerate(links[1:], 1):
        if link.name == "Should":
            return matchers.of_fluent(link.receiver, links[index + 1 :])
        if link.called and (_SHOULDLY.match(link.name) or link.name == "WithInnerException"):
            return matchers.of_fluent(link.receiver, links[index:])
        if link.called and _MOCK_CHECK.match(link.name):
            rest = tuple(
                token
                for later_link in links[index:]
                for token in (later_link.name, *sum(later_link.args, ()))
            )
            return [Claim(Relation.OTHER, link.receiver, rest)]
    return []


def _constants(block: Node | None) -> Iterator[Node]:
    for declaration in parts(block):
        is_field = declaration.kind() == "field_declaration"
        if is_field and _modifiers(declaration) & {"const", "readonly"}:
            yield from parts(parts(declaration)[-1])


LANGUAGE = Language(
    grammars={".cs": "csharp"},
    may_hold_tests=lambda path, text: paths.is_test(path) or bool(_HOLDS_TESTS.search(text)),
    functions=lambda path, root: _members(path, root, Scope()),
    meaning=_meaning,
    needs_await=frozenset({"ThrowsAsync", "ThrowAsync", "ThrowsAnyAsync", "ShouldThrowAsync"}),
)
