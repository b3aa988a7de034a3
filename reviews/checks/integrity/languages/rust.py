"""Reads Rust tests: #[test] and its relatives, and tests that a project's own macros declare."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviews.checks.integrity import matchers, syntax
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
    SkipKind,
    SkipReason,
)
from reviews.checks.integrity.syntax import Excerpt, Node, field_text, parts, tokens_of
from reviews.checks.integrity.tokens import Chain, Link, Tokens, chain, joined, negated
from reviews.formats import paths

_TEST = re.compile(r"test|rstest|test_case|quickcheck|\w+_test")
_HOLDS_TESTS = re.compile(r"#\[[\w:]*test\b|cfg\(.*\btest\b")
_FAILURES = frozenset({"panic", "unreachable"})


def _items(path: str, block: Node | None, scope: Scope, is_for_tests: bool) -> Iterator[Function]:
    attributes: list[tuple[Link, Excerpt]] = []
    scope = scope.defining(parts(block))
    for item in parts(block):
        if item.kind() in ("attribute_item", "inner_attribute_item"):
            attribute = chain(tokens_of(parts(item)[0]))[-1], Excerpt.of(path, item)
            if item.kind() == "attribute_item":
                attributes.append(attribute)
            else:
                scope = scope.with_skip_reasons(*_skip_reasons(*attribute))
            continue
        inner = scope.with_skip_reasons(
            *(reason for marker in attributes for reason in _skip_reasons(*marker))
        )
        name = field_text(item, "name")
        is_gated = any(
            link.name == "cfg" and "test" in sum(link.args, ()) for link, _ in attributes
        )
        in_tests = is_for_tests or is_gated or name in ("test", "tests")
        if item.kind() == "mod_item":
            yield from _items(path, item.field("body"), inner.inside(name), in_tests)
        elif item.kind() == "function_item":
            function = _function(item, attributes, inner)
            if in_tests or function.role is Role.TEST:
                yield function
        elif in_tests and item.kind() == "macro_definition":
            yield from _templates(path, item, inner)
        elif in_tests:
            yield from _declared_by_macro(item, inner)
        attributes = []


def _function(item: Node, attributes: list[tuple[Link, Excerpt]], scope: Scope) -> Function:
    role = Role.TEST if any(_TEST.fullmatch(link.name) for link, _ in attributes) else Role.HELPER
    parameters = (field_text(parameter, "pattern") for parameter in parts(item.field("parameters")))
    name, body = field_text(item, "name"), item.field("body")
    function = scope.function(role, name, item, body, filter(None, parameters))
    marks = [(link.name, sum(link.args, ()), excerpt) for link, excerpt in attributes]
    rows = (Case(args, excerpt) for mark, args, excerpt in marks if mark in ("case", "test_case"))
    panics = (matchers.raises(args) for mark, args, _ in marks if mark == "should_panic")
    return replace(function, cases=tuple(rows), claims=tuple(panics))


def _templates(path: str, macro: Node, scope: Scope) -> Iterator[Function]:
    """Yield the test inside a macro's definition, which stands for all tests declared with it."""
    name = field_text(macro, "name") + "!"
    for rule in parts(macro):
        body = rule.field("right")
        if body and _HOLDS_TESTS.search(body.text()):
            code = _parsed(body, body.text()[1:-1].replace("$", "_"))
            yield from (replace(test, name=name) for test in _items(path, code, scope, False))


def _parsed(tokens: Node, code: str) -> Node:
    """Parse code from inside a macro, which the grammar leaves as bare tokens.

    Blank lines are put in front, so that the line numbers match the file.
    """
    return syntax.parse("\n" * tokens.range().start.line + code, "rust")


def _declared_by_macro(item: Node, scope: Scope) -> Iterator[Function]:
    """Yield the test that a macro call such as `check!(name, ...)` declares.

    The remaining arguments are read as those of a function call.
    """
    macro = parts(item)[0] if item.kind() == "expression_statement" and parts(item) else item
    if macro.kind() != "macro_invocation":
        return
    arguments = parts(macro)[-1]
    name = re.match(r".\s*(\w+)\s*,", arguments.text())
    if not name:
        return
    call = _parsed(arguments, f"fn f() {{ assert_case({arguments.text()[name.end() : -1]}); }}")
    closure = call.find(kind="closure_expression")
    if closure and closure.text().endswith("}"):
        yield scope.function(Role.TEST, name[1], macro, closure.field("body"))
    else:
        yield scope.function(Role.TEST, name[1], macro, call.find(kind="call_expression"))


def _skip_reasons(attribute: Link, excerpt: Excerpt) -> Iterator[SkipReason]:
    if attribute.name == "ignore":
        yield SkipReason(SkipKind.SKIP, excerpt)
    elif attribute.name == "should_panic":
        yield SkipReason(SkipKind.INVERTED, excerpt)
    elif attribute.name == "cfg_attr" and any(arg[0] == "ignore" for arg in attribute.args[1:]):
        yield SkipReason(SkipKind.SKIP, excerpt, _predicate(attribute.args[0]))
    elif attribute.name == "cfg" and (needed := _predicate(sum(attribute.args, ()))):
        is_never = needed in (("any",), ("false",), ("FALSE",), negated(("test",)))
        yield SkipReason(SkipKind.COMPILED_OUT, excerpt, () if is_never else negated(needed))


def _predicate(tokens: Tokens) -> Tokens:
    """Return a cfg predicate as an ordinary condition, without `test`, which holds in all tests."""
    link = chain(tokens)[0]
    if link.name == "not":
        return negated(_predicate(sum(link.args, ())) or ("test",))
    if link.name not in ("all", "any") or not link.args:
        plain = tokens[:1] if link.called else tokens
        return () if plain == ("test",) else plain
    operator = "&&" if link.name == "all" else "||"
    terms = filter(None, map(_predicate, link.args))
    return joined(operator, terms)


def _meaning(links: Chain, tokens: Tokens) -> Meaning:
    last = links[-1]
    is_macro = "!" in tokens[len(last.receiver) : len(last.receiver) + 3]
    if last.name in ("unwrap_err", "expect_err"):
        return [Claim(Relation.OTHER, last.receiver, detail=("is_err",))]
    if last.name == "assert_case":
        return [Claim(Relation.EQUALS, ("case",), ("[", *tokens[2:-1], "]"))]
    if not is_macro:
        return ()
    if last.name in _FAILURES:
        return FailCall()
    if last.name in ("assert", "debug_assert", "prop_assert"):
        return of_condition(sum(last.args[:1], ()))
    if re.match(r"(\w*assert_)?eq|assert_\w*_eq", last.name):
        return matchers.of_matcher("eq", last.args[:2])
    return matchers.of_matcher(last.name, last.args) if "assert" in last.name else ()


LANGUAGE = Language(
    grammars={".rs": "rust"},
    may_hold_tests=lambda path, text: paths.is_test(path) or bool(_HOLDS_TESTS.search(text)),
    functions=lambda path, root: _items(path, root, Scope(), paths.is_test(path)),
    meaning=_meaning,
    # `try` is a keyword in today's Rust.
    preprocess=lambda text: text.replace("try!", "tri!"),
)
