"""Python: pytest and unittest."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviews.checks.integrity import claims
from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.flow import binding
from reviews.checks.integrity.matchers import of_matcher
from reviews.checks.integrity.suite import (
    Brake,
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
from reviews.checks.integrity.tokens import Chain, Link, Tokens, chain, is_string, negated, split
from reviews.checks.integrity.vocabulary import Relation
from reviews.formats import paths

_COLLECTED = re.compile(r"(^|/)(test\w*|\w+_test)\.py$")
_BASES = re.compile(r"class \w+\(([^)]*)")
_SETUP = re.compile(r"(async)?(set_?up|tear_?down)_?(class|module|method|function)?", re.I)
_MARKER = re.compile(r"skip|xfail|expectedFailure|importorskip", re.IGNORECASE)
_TRUTH = {
    "assertTrue": "ok",
    "assert_": "ok",
    "assert_true": "ok",
    "assertFalse": "falsy",
    "assert_false": "falsy",
}


class _Module:
    def __init__(self, path: str, root: Node) -> None:
        self._path = path
        self._root = root
        self._aliases = dict(filter(None, map(binding, _assignments(root))))
        self._inherited = set(re.findall(r"\w+", " ".join(_BASES.findall(root.text()))))

    def functions(self) -> Iterator[Function]:
        return self._block(
            self._root, Scope.of_file(self._path, bool(_COLLECTED.search(self._path)))
        )

    def _block(self, block: Node | None, scope: Scope) -> Iterator[Function]:
        statements = parts(block)
        scope = scope.defining(_assignments(block))
        scope = scope.braked(*(brake for node in statements for brake in self._switches(node)))
        found = [function for node in statements for function in self._statement(node, scope)]
        # A later definition of a name replaces the earlier one.
        last = {(one.scope, one.name, _conditions(one)): one for one in found}
        for one in found:
            if (later := last[one.scope, one.name, _conditions(one)]) is not one:
                hidden = Brake(Stop.UNDISCOVERED, Spot.heading(self._path, later.node))
                one = replace(one, brakes=(*one.brakes, hidden))
            yield one

    def _statement(self, node: Node, scope: Scope) -> Iterator[Function]:
        match node.kind():
            case "function_definition" | "class_definition":
                yield from self._definition(node, [], scope)
            case "decorated_definition":
                *decorators, definition = parts(node)
                yield from self._definition(definition, [parts(d)[0] for d in decorators], scope)
            case "if_statement" | "elif_clause":
                for branch, inner in scope.branches(self._path, node):
                    yield from self._statement(branch, inner)
            case "block":
                yield from self._block(node, scope)
            case "else_clause" | "try_statement" | "with_statement":
                yield from self._block(node.field("body"), scope)

    def _definition(self, node: Node, decorators: list[Node], scope: Scope) -> Iterator[Function]:
        name = field_text(node, "name")
        scope = scope.braked(*(brake for one in decorators for brake in self._marks(one)))
        for decorator in decorators:
            scope = scope.over(_table(decorator))
        if node.kind() == "class_definition":
            if not self._is_collected(node):
                scope = scope.uncollected(Spot.heading(self._path, node), "class")
            yield from self._block(node.field("body"), scope.inside(name))
            return
        marks = " ".join(decorator.text() for decorator in decorators)
        role = Role.TEST if name.startswith("test") and "fixture" not in marks else Role.HELPER
        if _SETUP.fullmatch(name) or "autouse=True" in marks:
            role = Role.SETUP
        names = (tokens_of(parameter)[0] for parameter in parts(node.field("parameters")))
        parameters = tuple(name for name in names if name not in ("self", "cls"))
        yield scope.function(role, name, node, node.field("body"), parameters)

    def _is_collected(self, node: Node) -> bool:
        name, bases = field_text(node, "name"), field_text(node, "superclasses").strip("() ")
        if bases not in ("", "object") or name in self._inherited:
            return True
        members = (field_text(member, "name") for member in parts(node.field("body")))
        return name.startswith("Test") and "__init__" not in members

    def _switches(self, node: Node, condition: Tokens = ()) -> Iterator[Brake]:
        """Statements that switch off the whole module or class."""
        if node.kind() in ("if_statement", "try_statement"):
            condition = tokens_of(node.field("condition")) or ("an error",)
            blocks = [
                part if part.kind() == "block" else parts(part)[-1]
                for part in parts(node)
                if part.kind() == "block" or part.kind().endswith("clause")
            ]
            for inner in (inner for block in blocks for inner in parts(block)):
                yield from self._switches(inner, condition)
        elif node.kind() in ("expression_statement", "raise_statement") and parts(node):
            name, value = binding(parts(node)[0]) or ("", parts(node)[0])
            if name == "__test__" and value.text() == "False":
                yield Brake(Stop.UNDISCOVERED, Spot.of(self._path, node), condition)
            elif name == "pytestmark":
                marks = parts(value) if value.kind() in ("list", "tuple") else [value]
                yield from (brake for mark in marks for brake in self._marks(mark))
            elif (
                value.kind() == "call"
                and _MARKER.search(field_text(value, "function"))
                and (skip := _skip(chain(tokens_of(value))))
            ):
                yield Brake(skip.stop, Spot.of(self._path, node), condition or skip.condition)

    def _marks(self, decorator: Node) -> Iterator[Brake]:
        source = self._aliases.get(decorator.text(), decorator)
        if not _MARKER.search(source.text()):
            return
        mark, spot = chain(tokens_of(source))[-1], Spot.of(self._path, decorator)
        if mark.name == "parametrize":
            for call in source.find_all(pattern="pytest.param($$$)"):
                link = chain(tokens_of(call))[-1]
                if _MARKER.search(" ".join(t for t in link.keyword("marks") if not is_string(t))):
                    yield Brake(Stop.SKIP, Spot.of(self._path, call), sum(link.positional, ()))
        elif _MARKER.search(mark.name):
            stop = Stop.SKIP if "skip" in mark.name.lower() else Stop.EXPECTED_FAILURE
            yield Brake(stop, spot, _condition(mark))


def _conditions(function: Function) -> tuple[Tokens, ...]:
    return tuple(brake.condition for brake in function.brakes if brake.stop is Stop.CONDITION)


def _condition(mark: Link) -> Tokens:
    first = mark.keyword("condition") or next(iter(mark.positional), ())
    if mark.name in ("skip", "expectedFailure") or first == ("true",):
        return ()
    if mark.name == "skipUnless":
        return negated(first)
    return first if mark.name.lower() in ("skipif", "xfail") else (mark.name, *first)


def _table(decorator: Node) -> Node | None:
    name, args = field_text(decorator, "function"), parts(decorator.field("arguments"))
    position = 1 if name.endswith("parametrize") else 0 if name.endswith(".expand") else len(args)
    return (args[position].field("value") or args[position]) if position < len(args) else None


def _assignments(root: Node | None) -> Iterator[Node]:
    for statement in parts(root):
        if statement.kind() == "expression_statement":
            yield from parts(statement)


def _skip(links: Chain) -> Skip | None:
    last = links[-1]
    if last.name == "importorskip":
        return Skip(("missing", *sum(last.positional[:1], ())))
    is_pytest = len(links) == 1 or (len(links) == 2 and links[0].name == "pytest")
    if last.name in ("skipTest", "SkipTest") or (last.name == "skip" and is_pytest):
        return Skip()
    return Skip(stop=Stop.EXPECTED_FAILURE) if last.name == "xfail" and is_pytest else None


def _meaning(links: Chain, tokens: Tokens) -> Meaning:
    if tokens[0] == "assert":
        condition = split(tokens[1:])[0]
        if condition in (("false",), ("0",)):
            return Failure()
        return claims.of_condition(condition, typed=False)
    last = links[-1]
    if last.name == "warns" and last.args == (("null",),):
        return ()
    if last.name == "fail" and links[0].name in ("self", "pytest"):
        return Failure()
    if re.fullmatch(
        r"(assert_?)?(raises|warns)(_?regexp?|message)?|deprecated_call", last.name, re.I
    ):
        says = last.keyword("match") or (
            sum(last.args[1:2], ()) if re.search("regex|message", last.name, re.I) else ()
        )
        return [Claim(Relation.RAISES, (), sum(last.positional[:1], ()), detail=says)]
    return _skip(links) or (_assertion(last) if last.name.startswith("assert") else ())


def _assertion(call: Link) -> list[Claim]:
    if re.match(r"assert_(not_|any_|has_)?(call|await)", call.name):
        arguments = sum(call.args, ())
        exact = call.name.endswith("with")
        return [
            Claim(
                Relation.EQUALS if exact else Relation.OTHER,
                call.receiver,
                arguments or ("(", ")"),
                detail=(call.name,),
            )
        ]
    operands = [arg for arg in call.args if arg[:2] != ("msg", "=")]
    if re.fullmatch(r"assert_?(not_?)?in", call.name, re.IGNORECASE):
        return of_matcher("contains", operands[1::-1], "not" in call.name.lower())
    return of_matcher(_TRUTH.get(call.name, call.name), operands)


LANGUAGE = Language(
    grammars={".py": "python"},
    concerns=lambda path, text: (
        paths.is_test(path) or bool(re.search(r"(?m)^class .*TestCase\):", text))
    ),
    functions=lambda path, root: _Module(path, root).functions(),
    meaning=_meaning,
)
