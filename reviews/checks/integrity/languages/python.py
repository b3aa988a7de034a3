"""Reads Python tests: pytest and unittest."""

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
from reviews.checks.integrity.tokens import (
    Chain,
    Link,
    Tokens,
    chain,
    is_string,
    joined,
    negated,
    split,
)
from reviews.checks.integrity.vocabulary import Relation
from reviews.formats import paths

_COLLECTED = re.compile(r"(^|/)(test\w*|\w+_test)\.py$")
_BASES = re.compile(r"class \w+\(([^)]*)")
_SETUP = re.compile(r"(async)?(set_?up|tear_?down)_?(class|module|method|function)?", re.I)
_MARKER = re.compile(r"skip|xfail|expectedFailure|importorskip", re.IGNORECASE)
# Markers that a project defines in another module, as in `@requires_network`.
_PROJECT_MARKER = re.compile(r"(requires?|needs?|only)_\w+|\w+_only")
_UNBINDS = re.compile(r"del (test\w*)$|(test\w*)(?: = None|\.__test__ = False)$")
_NO_TAGS = ("parametrize", "usefixtures", "filterwarnings")
_RAISES = re.compile(r"(assert_?)?(raises|warns)(_?regexp?|_?message)?|deprecated_call", re.I)
_CALL_COUNTS = {
    "assert_called": ("!=", "0"),
    "assert_called_once": ("==", "1"),
    "assert_not_called": ("==", "0"),
}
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
        scope = Scope.of_file(self._path, bool(_COLLECTED.search(self._path)))
        return self._block(self._root, scope)

    def _block(self, block: Node | None, scope: Scope) -> Iterator[Function]:
        statements = parts(block)
        scope = scope.defining(_assignments(block))
        scope = scope.braked(*(brake for node in statements for brake in self._switches(node)))
        found = [function for node in statements for function in self._statement(node, scope)]
        # A later definition of a name replaces the earlier one.
        last = {(one.scope, one.name, _conditions(one)): one for one in found}
        unbound = {m[1] or m[2]: node for node in statements if (m := _UNBINDS.match(node.text()))}
        for one in found:
            later = last[one.scope, one.name, _conditions(one)]
            cause = unbound.get(one.name) if later is one else later.node
            if cause:
                hidden = Brake(Stop.UNDISCOVERED, Spot.heading(self._path, cause))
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
                scope = scope.uncollected(Spot.heading(self._path, node), "class", name)
            yield from self._block(node.field("body"), scope.inside(name))
            return
        fixtures = [one.text() for one in decorators if re.match(r"[\w.]*fixture\b", one.text())]
        role = Role.of(
            is_test=name.startswith("test") and not fixtures,
            is_setup=bool(_SETUP.fullmatch(name)) or "autouse=True" in "".join(fixtures),
        )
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
        """Yield the skip reasons of a statement that applies to its whole module or class."""
        if node.kind() in ("if_statement", "try_statement"):
            condition = tokens_of(node.field("condition")) or ("an error",)
            blocks = [part for part in parts(node) if part.kind() == "block"]
            blocks += [parts(part)[-1] for part in parts(node) if part.kind().endswith("clause")]
            for inner in (inner for block in blocks for inner in parts(block)):
                yield from self._switches(inner, condition)
        elif node.kind() in ("expression_statement", "raise_statement") and parts(node):
            name, value = binding(parts(node)[0]) or ("", parts(node)[0])
            if name == "__test__" and value.text() == "False":
                yield Brake(Stop.UNDISCOVERED, Spot.of(self._path, node), condition)
            elif name == "pytestmark":
                marks = parts(value) if value.kind() in ("list", "tuple") else [value]
                for brake in (brake for mark in marks for brake in self._marks(mark)):
                    terms = filter(None, (condition, brake.condition))
                    yield replace(brake, condition=joined("&&", terms)) if condition else brake
            elif _MARKER.search(field_text(value, "function")) and (
                skip := _skip(chain(tokens_of(value)))
            ):
                yield Brake(skip.stop, Spot.of(self._path, node), condition or skip.condition)

    def _marks(self, decorator: Node) -> Iterator[Brake]:
        source = self._aliases.get(decorator.text(), decorator)
        callee = field_text(source, "function") or source.text()
        name, spot = callee.rpartition(".")[2], Spot.of(self._path, decorator)
        if name == "parametrize" and tokens_of(_table(source)) in (("[", "]"), ("(", ")")):
            yield Brake(Stop.SKIP, spot)
        elif name == "parametrize":
            yield from self._row_marks(source)
        elif _MARKER.search(name):
            stop = Stop.SKIP if "skip" in name.lower() else Stop.EXPECTED_FAILURE
            yield Brake(stop, spot, _condition(chain(tokens_of(source))[-1]))
        elif _PROJECT_MARKER.fullmatch(name):
            yield Brake(Stop.SKIP, spot, (name,))
        elif "mark." in callee and name not in _NO_TAGS:
            yield Brake.tag(name, spot)

    def _row_marks(self, table: Node) -> Iterator[Brake]:
        for call in table.find_all(kind="call", regex=r"(?s)^(pytest\.)?param\(.*marks"):
            link = chain(tokens_of(call))[-1]
            names = (token for token in link.keyword("marks") if not is_string(token))
            marks = (self._aliases[one].text() if one in self._aliases else one for one in names)
            if any(map(_MARKER.search, marks)):
                yield Brake(Stop.SKIP, Spot.of(self._path, call), sum(link.positional, ()))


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
    if name.endswith("parametrize"):
        position = 1
    elif name.endswith(".expand"):
        position = 0
    else:
        return None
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
    if _RAISES.fullmatch(last.name):
        takes_text = re.search("regex|message", last.name, re.IGNORECASE)
        says = sum(last.args[1:2], ()) if takes_text else last.keyword("match")
        return [Claim(Relation.RAISES, (), sum(last.positional[:1], ()), detail=says)]
    return _skip(links) or (_assertion(last) if last.name.startswith("assert") else ())


def _assertion(call: Link) -> list[Claim]:
    if call.name in _CALL_COUNTS:
        return claims.of_condition((*call.receiver, ".", "call_count", *_CALL_COUNTS[call.name]))
    if re.match(r"assert_(not_|any_|has_)?(call|await)", call.name):
        relation = Relation.EQUALS if call.name.endswith("with") else Relation.OTHER
        arguments = sum(call.args, ()) or ("(", ")")
        return [Claim(relation, call.receiver, arguments, detail=(call.name,))]
    operands = [arg for arg in call.args if arg[:2] != ("msg", "=")]
    if re.fullmatch(r"assert_?(not_?)?in", call.name, re.IGNORECASE):
        return of_matcher("contains", operands[1::-1], "not" in call.name.lower())
    if call.name == "assertEqual" and operands[1:] in ([("true",)], [("false",)]):
        return claims.of_condition(operands[0], operands[1] == ("true",), typed=False)
    return of_matcher(_TRUTH.get(call.name, call.name), operands)


LANGUAGE = Language(
    grammars={".py": "python"},
    concerns=lambda path, text: (
        paths.is_test(path) or bool(re.search(r"(?m)^class .*TestCase\):", text))
    ),
    functions=lambda path, root: _Module(path, root).functions(),
    meaning=_meaning,
)
