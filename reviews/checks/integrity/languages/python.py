"""Reads Python tests: pytest and unittest."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviews.checks.integrity import claims
from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.flow import binding
from reviews.checks.integrity.matcher_names import Relation
from reviews.checks.integrity.matchers import of_matcher
from reviews.checks.integrity.suite import (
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
        scope = scope.with_skip_reasons(
            *(reason for node in statements for reason in self._block_skip_reasons(node))
        )
        found = [function for node in statements for function in self._statement(node, scope)]
        # A later definition of a name replaces the earlier one.
        last = {
            (function.scope, function.name, _conditions(function)): function for function in found
        }
        unbound = {
            match[1] or match[2]: node
            for node in statements
            if (match := _UNBINDS.match(node.text()))
        }
        for function in found:
            later = last[function.scope, function.name, _conditions(function)]
            cause = unbound.get(function.name) if later is function else later.node
            if cause:
                hidden = SkipReason(SkipKind.UNDISCOVERED, Excerpt.first_line(self._path, cause))
                function = replace(function, skip_reasons=(*function.skip_reasons, hidden))
            yield function

    def _statement(self, node: Node, scope: Scope) -> Iterator[Function]:
        match node.kind():
            case "function_definition" | "class_definition":
                yield from self._definition(node, [], scope)
            case "decorated_definition":
                *decorators, definition = parts(node)
                yield from self._definition(
                    definition, [parts(decorator)[0] for decorator in decorators], scope
                )
            case "if_statement" | "elif_clause":
                for branch, inner in scope.branches(self._path, node):
                    yield from self._statement(branch, inner)
            case "block":
                yield from self._block(node, scope)
            case "else_clause" | "try_statement" | "with_statement":
                yield from self._block(node.field("body"), scope)

    def _definition(self, node: Node, decorators: list[Node], scope: Scope) -> Iterator[Function]:
        name = field_text(node, "name")
        scope = scope.with_skip_reasons(
            *(reason for decorator in decorators for reason in self._marks(decorator))
        )
        for decorator in decorators:
            scope = scope.over(_table(decorator))
        if node.kind() == "class_definition":
            if not self._is_collected(node):
                scope = scope.uncollected(Excerpt.first_line(self._path, node), "class", name)
            yield from self._block(node.field("body"), scope.inside(name))
            return
        fixtures = [
            decorator.text()
            for decorator in decorators
            if re.match(r"[\w.]*fixture\b", decorator.text())
        ]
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

    def _block_skip_reasons(self, node: Node, condition: Tokens = ()) -> Iterator[SkipReason]:
        """Yield the skip reasons of a statement that applies to its whole module or class."""
        if node.kind() in ("if_statement", "try_statement"):
            condition = tokens_of(node.field("condition")) or ("an error",)
            blocks = [part for part in parts(node) if part.kind() == "block"]
            blocks += [parts(part)[-1] for part in parts(node) if part.kind().endswith("clause")]
            for inner in (inner for block in blocks for inner in parts(block)):
                yield from self._block_skip_reasons(inner, condition)
        elif node.kind() in ("expression_statement", "raise_statement") and parts(node):
            name, value = binding(parts(node)[0]) or ("", parts(node)[0])
            if name == "__test__" and value.text() == "False":
                yield SkipReason(SkipKind.UNDISCOVERED, Excerpt.of(self._path, node), condition)
            elif name == "pytestmark":
                marks = parts(value) if value.kind() in ("list", "tuple") else [value]
                for reason in (reason for mark in marks for reason in self._marks(mark)):
                    terms = filter(None, (condition, reason.condition))
                    yield replace(reason, condition=joined("&&", terms)) if condition else reason
            elif _MARKER.search(field_text(value, "function")) and (
                skip := _skip(chain(tokens_of(value)))
            ):
                yield SkipReason(
                    skip.kind, Excerpt.of(self._path, node), condition or skip.condition
                )

    def _marks(self, decorator: Node) -> Iterator[SkipReason]:
        source = self._aliases.get(decorator.text(), decorator)
        callee = field_text(source, "function") or source.text()
        name, excerpt = callee.rpartition(".")[2], Excerpt.of(self._path, decorator)
        if name == "parametrize" and tokens_of(_table(source)) in (("[", "]"), ("(", ")")):
            yield SkipReason(SkipKind.SKIP, excerpt)
        elif name == "parametrize":
            yield from self._row_marks(source)
        elif _MARKER.search(name):
            kind = SkipKind.SKIP if "skip" in name.lower() else SkipKind.EXPECTED_FAILURE
            yield SkipReason(kind, excerpt, _condition(chain(tokens_of(source))[-1]))
        elif _PROJECT_MARKER.fullmatch(name):
            yield SkipReason(SkipKind.SKIP, excerpt, (name,))
        elif "mark." in callee and name not in _NO_TAGS:
            yield SkipReason.tag(name, excerpt)

    def _row_marks(self, table: Node) -> Iterator[SkipReason]:
        for call in table.find_all(kind="call", regex=r"(?s)^(pytest\.)?param\(.*marks"):
            link = chain(tokens_of(call))[-1]
            names = (token for token in link.keyword("marks") if not is_string(token))
            marks = (
                self._aliases[name].text() if name in self._aliases else name for name in names
            )
            if any(map(_MARKER.search, marks)):
                yield SkipReason(
                    SkipKind.SKIP, Excerpt.of(self._path, call), sum(link.positional, ())
                )


def _conditions(function: Function) -> tuple[Tokens, ...]:
    return tuple(
        reason.condition for reason in function.skip_reasons if reason.kind is SkipKind.CONDITION
    )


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


def _skip(links: Chain) -> SkipCall | None:
    last = links[-1]
    if last.name == "importorskip":
        return SkipCall(("missing", *sum(last.positional[:1], ())))
    is_pytest = len(links) == 1 or (len(links) == 2 and links[0].name == "pytest")
    if last.name in ("skipTest", "SkipTest") or (last.name == "skip" and is_pytest):
        return SkipCall()
    return SkipCall(kind=SkipKind.EXPECTED_FAILURE) if last.name == "xfail" and is_pytest else None


def _meaning(links: Chain, tokens: Tokens) -> Meaning:
    if tokens[0] == "assert":
        condition = split(tokens[1:])[0]
        if condition in (("false",), ("0",)):
            return FailCall()
        return claims.of_condition(condition, strict=False)
    last = links[-1]
    if last.name == "warns" and last.args == (("null",),):
        return ()
    if last.name == "fail" and links[0].name in ("self", "pytest"):
        return FailCall()
    if _RAISES.fullmatch(last.name):
        takes_text = re.search("regex|message", last.name, re.IGNORECASE)
        message = sum(last.args[1:2], ()) if takes_text else last.keyword("match")
        return [Claim(Relation.RAISES, (), sum(last.positional[:1], ()), detail=message)]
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
        return claims.of_condition(operands[0], operands[1] == ("true",), strict=False)
    return of_matcher(_TRUTH.get(call.name, call.name), operands)


LANGUAGE = Language(
    grammars={".py": "python"},
    may_hold_tests=lambda path, text: (
        paths.is_test(path) or bool(re.search(r"(?m)^class .*TestCase\):", text))
    ),
    functions=lambda path, root: _Module(path, root).functions(),
    meaning=_meaning,
)
