"""Walks one function and notes what it asserts, calls and skips, and under which conditions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from reviews.checks.integrity import claims
from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.flow import (
    Guard,
    Hazard,
    Place,
    binding,
    caught,
    iterated,
    leaves_early,
    places_within,
)
from reviews.checks.integrity.suite import Brake, Case, Failure, Function, Language, Skip, Stop
from reviews.checks.integrity.syntax import Node, Spot, quoted, tokens_of
from reviews.checks.integrity.tokens import (
    Chain,
    Tokens,
    chain,
    is_string,
    last_group,
    split,
    substituted,
)
from reviews.checks.integrity.vocabulary import Relation

_CALLS = frozenset(
    {"call", "call_expression", "method_invocation", "invocation_expression", "macro_invocation"}
)
_ASSERTS = frozenset({"assert_statement"})
_THROWS = frozenset({"raise_statement", "throw_statement"})
_CHECKING_NAME = re.compile(
    r"_*(assert|check|verify|expect(?!$)|ensure|validate|must)(?![a-z])", re.I
)
_EXPECTED_NAME = re.compile(r"expect|want", re.IGNORECASE)
_LONGEST_VALUE = 2_000


@dataclass(frozen=True)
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
    # What it is taken to assert if the helper cannot be found.
    presumed: tuple[Claim, ...]


@dataclass
class Body:
    assertions: list[Assertion] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    brakes: list[Brake] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)


class BodyReader:
    def __init__(self, language: Language, path: str, constants: Mapping[str, Tokens]) -> None:
        self._language = language
        self._path = path
        self._values = dict(constants)
        self._body = Body()

    def read(self, function: Function) -> Body:
        for name in function.parameters:
            self._values.pop(name, None)
        heading = Spot.of(self._path, function.node)
        self._body.assertions += [Assertion(claim, heading) for claim in function.claims]
        self._body.cases += function.cases
        for table in function.tables:
            self._table(table)
        for node, place in _walk(function.body):
            self._visit(node, place)
        return self._body

    def _visit(self, node: Node, place: Place) -> None:
        kind = node.kind()
        if kind in _ASSERTS or (kind in _CALLS and not _is_continued(node)) or _is_bare_chain(node):
            self._call(node, place)
        elif kind in _THROWS and place.branch and not place.nested:
            self._failure(node, place)
        elif bound := binding(node):
            self._bind(*bound)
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
                self._failure(node, place)
            case _:
                made = tuple(claim.given(self._values) for claim in meaning)
                spot = Spot.of(self._path, node)
                if self._language.needs_await.intersection(tokens) and _is_discarded(node):
                    place = place.under(Guard(Hazard.UNAWAITED))
                if node.kind() in _CALLS and _may_be_helper(links):
                    self._use(links, made, spot, place)
                else:
                    self._body.assertions += [Assertion(one, spot, place.guards) for one in made]

    def _use(self, links: Chain, made: tuple[Claim, ...], spot: Spot, place: Place) -> None:
        name = links[-1].name
        args = tuple(substituted(arg, self._values) for arg in links[-1].args)
        if not made and _CHECKING_NAME.match(name):
            values = [arg for arg in args if claims.is_value(arg)]
            subject = sum((arg for arg in args if arg not in values), ())
            made = (Claim(Relation.OTHER, subject, sum(values, ()), detail=(name,)),)
        self._body.uses.append(Use(name, args, spot, place.guards, made))

    def _failure(self, node: Node, place: Place) -> None:
        """`if wrong: fail()` asserts the opposite, and `try: act(); fail()` that act() raises."""
        guards, spot = place.guards, Spot.of(self._path, node)
        if place.branch:
            made = claims.of_condition(guards[-1].condition, holds=False)
            guards, spot = guards[:-1], Spot.of(self._path, place.branch)
        elif place.attempt:
            made = [Claim(Relation.RAISES, (), caught(place.attempt))]
            guards = tuple(guard for guard in guards if guard.condition)
        elif place.handling:
            return  # The error would fail the test by itself.
        else:
            made = [Claim(Relation.OTHER, (), detail=("fail",))]
        self._body.assertions += [Assertion(one.given(self._values), spot, guards) for one in made]

    def _brake(self, stop: Stop, node: Node, place: Place, condition: Tokens = ()) -> None:
        terms = [guard.condition for guard in place.guards if guard.condition]
        terms += filter(None, [("an error",) * place.handling, place.subtest, condition])
        joined = sum((("&&", *term) for term in terms), ())[1:]
        self._body.brakes.append(Brake(stop, Spot.of(self._path, place.branch or node), joined))

    def _bind(self, name: str, value: Node) -> None:
        tokens = substituted(tokens_of(value), self._values)
        is_known = claims.is_value(tokens) or _EXPECTED_NAME.search(name)
        # An empty collection or a counter is about to be filled by the code under test.
        is_blank = not split(last_group(tokens)) and len(tokens) > 1 and tokens[-1] in "]}"
        is_initial = tokens in (("0",), ("false",), ("null",), ('"',)) or name in self._values
        if (
            is_known
            and len(tokens) < _LONGEST_VALUE
            and (_EXPECTED_NAME.search(name) or not (is_blank or is_initial))
        ):
            self._values[name] = tokens
        else:
            self._values.pop(name, None)

    def _table(self, table: Node) -> None:
        written = tokens_of(table)
        tokens = self._values.get(written[0], ()) if len(written) == 1 else written
        if claims.is_value(tokens):
            line = Spot.of(self._path, table).line
            rows = split(last_group(tokens))
            self._body.cases += [Case(row, Spot(self._path, line, _spelled(row))) for row in rows]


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


def _spelled(tokens: Tokens) -> str:
    text = " ".join(token + '"' if is_string(token) else token for token in tokens)
    return quoted(re.sub(r"(?<=[(\[{.]) | (?=[)\]},.:])", "", text))
