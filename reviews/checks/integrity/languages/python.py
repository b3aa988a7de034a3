"""Python: pytest and unittest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from reviews.checks.integrity import claims
from reviews.checks.integrity.claims import Claim, Relation
from reviews.checks.integrity.flow import binding, negated
from reviews.checks.integrity.suite import (
    Brake,
    Failure,
    Function,
    Language,
    Meaning,
    Role,
    Skip,
    Stop,
)
from reviews.checks.integrity.syntax import Node, Spot, field_text, parts, tokens_of
from reviews.checks.integrity.tokens import Chain, Link, Tokens, chain, is_string, split
from reviews.formats import paths

_COLLECTED = re.compile(r"(^|/)(test\w*|\w+_test)\.py$")
_SETUP = re.compile(r"(async)?(set_?up|tear_?down)_?(class|module|method|function)?", re.I)
_MARKER = re.compile(r"skip|xfail|expectedFailure|importorskip", re.IGNORECASE)
_TRUTH = {
    "assertTrue": "ok",
    "assert_": "ok",
    "assert_true": "ok",
    "assertFalse": "falsy",
    "assert_false": "falsy",
}


@dataclass(frozen=True)
class _Scope:
    names: tuple[str, ...] = ()
    brakes: tuple[Brake, ...] = ()
    tables: tuple[Node, ...] = ()

    def braked(self, *brakes: Brake) -> "_Scope":
        return replace(self, brakes=self.brakes + brakes)


class _Module:
    def __init__(self, path: str, root: Node) -> None:
        self._path = path
        self._root = root
        self._aliases = dict(filter(None, map(binding, _assignments(root))))
        self._bases: dict[str, str] = {}

    def functions(self) -> Iterator[Function]:
        scope = _Scope()
        if not _COLLECTED.search(self._path):
            # A project may collect more than the default names, so these are still protected.
            where = Spot(self._path, 1, self._path)
            scope = scope.braked(Brake(Stop.UNDISCOVERED, where, ("default", "file", "names")))
        return self._block(self._root, scope)

    def _block(self, block: Node | None, scope: _Scope) -> Iterator[Function]:
        statements = parts(block)
        scope = scope.braked(*(brake for node in statements for brake in self._switches(node)))
        found = [function for node in statements for function in self._statement(node, scope)]
        # A later definition of a name replaces the earlier one.
        last = {(one.scope, one.name, _conditions(one)): one for one in found}
        for one in found:
            if (later := last[one.scope, one.name, _conditions(one)]) is not one:
                hidden = Brake(Stop.UNDISCOVERED, self._heading(later.node))
                one = replace(one, brakes=(*one.brakes, hidden))
            yield one

    def _statement(self, node: Node, scope: _Scope) -> Iterator[Function]:
        match node.kind():
            case "function_definition" | "class_definition":
                yield from self._definition(node, [], scope)
            case "decorated_definition":
                *decorators, definition = parts(node)
                yield from self._definition(definition, [parts(d)[0] for d in decorators], scope)
            case "if_statement" | "elif_clause":
                condition = tokens_of(node.field("condition"))
                spot = self._heading(node)
                unless = scope.braked(Brake(Stop.CONDITION, spot, negated(condition)))
                yield from self._block(node.field("consequence"), unless)
                for other in node.field_children("alternative"):
                    yield from self._statement(
                        other, scope.braked(Brake(Stop.CONDITION, spot, condition))
                    )
            case "else_clause" | "try_statement" | "with_statement":
                yield from self._block(node.field("body"), scope)

    def _definition(self, node: Node, decorators: list[Node], scope: _Scope) -> Iterator[Function]:
        name = field_text(node, "name")
        scope = scope.braked(*(brake for one in decorators for brake in self._marks(one)))
        scope = replace(scope, tables=scope.tables + tuple(filter(None, map(_table, decorators))))
        if node.kind() == "class_definition":
            inner = replace(scope, names=(*scope.names, name))
            yield from self._block(node.field("body"), inner.braked(*self._uncollected(node)))
            return
        marks = " ".join(decorator.text() for decorator in decorators)
        role = Role.TEST if name.startswith("test") and "fixture" not in marks else Role.HELPER
        if _SETUP.fullmatch(name) or "autouse=True" in marks:
            role = Role.SETUP
        names = (tokens_of(parameter)[0] for parameter in parts(node.field("parameters")))
        parameters = tuple(name for name in names if name not in ("self", "cls"))
        brakes = scope.brakes if role is Role.TEST else ()
        body = node.field("body")
        yield Function(role, name, scope.names, node, body, parameters, brakes, scope.tables)

    def _uncollected(self, node: Node) -> Iterator[Brake]:
        name, bases = field_text(node, "name"), field_text(node, "superclasses").strip("() ")
        has_bases = bases not in ("", "object")
        has_constructor = any(
            field_text(part, "name") == "__init__" for part in parts(node.field("body"))
        )
        is_inherited = (
            re.search(rf"class \w+\([^)]*\b{name}\b", self._root.text())
            if not name.startswith("Test") and not has_bases
            else None
        )
        if not has_bases and not is_inherited and (has_constructor or not name.startswith("Test")):
            yield Brake(Stop.UNDISCOVERED, self._heading(node), ("default", "class", "names"))

    def _switches(self, node: Node, condition: Tokens = ()) -> Iterator[Brake]:
        """Statements that switch off the whole module or class."""
        if node.kind() in ("if_statement", "try_statement"):
            condition = tokens_of(node.field("condition")) or ("an", "error")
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

    def _heading(self, node: Node) -> Spot:
        return replace(Spot.of(self._path, node), quote=node.text().partition("\n")[0].strip())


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


def _assignments(root: Node) -> Iterator[Node]:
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
        return claims.of_matcher("contains", operands[1::-1], "not" in call.name.lower())
    return claims.of_matcher(_TRUTH.get(call.name, call.name), operands)


LANGUAGE = Language(
    grammars={".py": "python"},
    concerns=lambda path, text: (
        paths.is_test(path) or bool(re.search(r"(?m)^class .*TestCase\):", text))
    ),
    functions=lambda path, root: _Module(path, root).functions(),
    meaning=_meaning,
    constants=_assignments,
)
