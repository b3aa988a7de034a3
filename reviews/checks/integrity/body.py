"""Walks one function and notes what it asserts, calls and skips, and under which conditions."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from reviews.checks.integrity import claims
from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.flow import (
    Guard,
    Hazard,
    Place,
    attempt_before,
    binding,
    caught,
    iterated,
    leaves_early,
    places_within,
)
from reviews.checks.integrity.matchers import raises
from reviews.checks.integrity.suite import Brake, Case, Failure, Function, Language, Skip, Stop
from reviews.checks.integrity.syntax import Node, Spot, parts, spelled, tokens_of
from reviews.checks.integrity.tokens import (
    Chain,
    Link,
    Tokens,
    chain,
    last_group,
    split,
)
from reviews.checks.integrity.variables import Variables
from reviews.checks.integrity.vocabulary import Relation

_CALLS = frozenset(
    {"call", "call_expression", "method_invocation", "invocation_expression", "macro_invocation"}
)
_ASSERTS = frozenset({"assert_statement"})
_THROWS = frozenset({"raise_statement", "throw_statement"})
_CHECKING_NAME = re.compile(
    r"_*(assert|check|verify|expect(?!$)|ensure|validate|must)(?![a-z])", re.I
)


FAILS = Claim(Relation.OTHER, (), detail=("fail",))


@dataclass(frozen=True, eq=False)
class Assertion:
    claim: Claim
    spot: Spot
    guards: tuple[Guard, ...] = ()
    # Where it is written, if that is in a helper.
    via: Spot | None = None


@dataclass(frozen=True)
class Use:
    """A call of what may be a helper."""

    name: str
    args: tuple[Tokens, ...]
    spot: Spot
    guards: tuple[Guard, ...]
    # What it asserts if the helper cannot be found, and if all that the helper does is fail.
    if_unknown: list[Assertion]
    if_it_fails: list[Assertion]


@dataclass
class Body:
    assertions: list[Assertion] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    brakes: list[Brake] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    # The tokens of its assertions that are not their subjects.
    remarks: Counter[str] = field(default_factory=Counter)


class BodyReader:
    def __init__(self, language: Language, path: str, constants: Mapping[str, Tokens]) -> None:
        self._language = language
        self._path = path
        self._variables = Variables(constants)
        self._body = Body()

    def read(self, function: Function) -> Body:
        self._variables.forget(*function.parameters)
        heading = Spot.of(self._path, function.node)
        self._body.assertions += [Assertion(claim, heading) for claim in function.claims]
        self._body.cases += function.cases
        for table in function.tables:
            self._table(table)
        if function.body and function.body.kind() == "arguments":
            self._macros(function.body)
        for node, place in _walk(function.body):
            self._visit(node, place)
        return self._body

    def _visit(self, node: Node, place: Place) -> None:
        kind = node.kind()
        if kind in _ASSERTS or (kind in _CALLS and not _is_continued(node)) or _is_bare_chain(node):
            self._call(node, place)
        elif kind in _THROWS and re.match(
            r"\w+ (new )?[\w.]*Assert|throw new \w*Error"
            if place.branch
            else r"\w+ (new )?[\w.]*Assert",
            node.text(),
        ):
            self._body.assertions += self._failure(node, place)
        elif bound := binding(node):
            self._variables.set(bound[0], tokens_of(bound[1]))
        elif leaves_early(node, place):
            self._brake(Stop.EXIT, node, place)
        if table := iterated(node):
            self._table(table)

    def _call(self, node: Node, place: Place) -> None:
        tokens = tokens_of(node)
        links = chain(tokens)
        match meaning := self._language.meaning(links, tokens):
            case Skip(condition, stop):
                self._brake(stop, node, place, condition)
            case Failure():
                self._body.assertions += self._failure(node, place)
                self._body.remarks.update(tokens)
            case _:
                if self._language.needs_await.intersection(tokens) and _is_discarded(node):
                    place = place.under(Guard(Hazard.UNAWAITED))
                if meaning:
                    self._body.remarks += Counter(tokens) - Counter(meaning[0].subject)
                if node.kind() in _CALLS and _may_be_helper(links):
                    self._use(node, place, links[-1], meaning)
                elif meaning:
                    self._body.assertions += self._asserting(meaning, node, place.guards)

    def _asserting(
        self, made: Sequence[Claim], node: Node, guards: tuple[Guard, ...]
    ) -> list[Assertion]:
        spot = Spot.of(self._path, node)
        return [Assertion(self._variables.applied(claim), spot, guards) for claim in made]

    def _use(self, node: Node, place: Place, call: Link, made: Sequence[Claim]) -> None:
        args = tuple(map(self._variables.resolved, call.args))
        if not made and _CHECKING_NAME.match(call.name):
            values = [arg for arg in args if claims.is_value(arg)]
            subject = sum((arg for arg in args if arg not in values), ())
            made = [Claim(Relation.OTHER, subject, sum(values, ()), detail=("helper", call.name))]
        unknown, failing = self._asserting(made, node, place.guards), self._failure(node, place)
        spot = Spot.of(self._path, node)
        self._body.uses.append(Use(call.name, args, spot, place.guards, unknown, failing))

    def _macros(self, arguments: Node) -> None:
        """A test that is given a function by name runs that function."""
        spot = Spot.of(self._path, arguments)
        names = (part.text() for part in parts(arguments) if part.kind() == "identifier")
        self._body.uses += [Use(name, (), spot, (), [], []) for name in names]

    def _failure(self, node: Node, place: Place) -> list[Assertion]:
        """`if wrong: fail()` asserts the opposite, and `try: act(); fail()` that act() raises."""
        if place.branch:
            *guards, innermost = place.guards
            made = claims.of_condition(innermost.condition, holds=False)
            return self._asserting(made, place.branch, tuple(guards))
        if attempt := place.attempt or attempt_before(node):
            conditions = tuple(guard for guard in place.guards if guard.condition)
            return self._asserting([raises(caught(attempt))], node, conditions)
        # In a handler it adds nothing, since the error would fail the test by itself.
        return [] if place.handling else self._asserting([FAILS], node, place.guards)

    def _brake(self, stop: Stop, node: Node, place: Place, condition: Tokens = ()) -> None:
        terms = [guard.condition for guard in place.guards if guard.condition]
        terms += filter(None, [("an error",) * place.handling, place.subtest, condition])
        joined = sum((("&&", "(", *term, ")") for term in terms), ())[1:]
        self._body.brakes.append(Brake(stop, Spot.of(self._path, place.branch or node), joined))

    def _table(self, table: Node) -> None:
        tokens = self._variables.resolved(tokens_of(table))
        if claims.is_value(tokens):
            line = Spot.of(self._path, table).line
            rows = split(last_group(tokens))
            self._body.cases += [Case(row, Spot(self._path, line, spelled(row))) for row in rows]


def _walk(root: Node | None) -> Iterator[tuple[Node, Place]]:
    stack = [(root, Place())] if root else []
    while stack:
        node, place = stack.pop()
        yield node, place
        stack += reversed(places_within(node, place))


def _is_continued(call: Node) -> bool:
    after = call.next()
    return after is not None and after.kind() in (".", "optional_chain")


def _is_bare_chain(node: Node) -> bool:
    """As in `expect(done).to.be.true`, which asserts without a final call."""
    return node.kind() == "member_expression" and _is_discarded(node)


def _is_discarded(node: Node) -> bool:
    parent = node.parent()
    return parent is not None and parent.kind() == "expression_statement"


def _may_be_helper(links: Chain) -> bool:
    if len(links) == 2 and not links[0].called:
        return links[0].name in ("self", "this", "cls") or bool(_CHECKING_NAME.match(links[1].name))
    return len(links) == 1
