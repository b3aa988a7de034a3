"""Walks one function and notes what it asserts, calls and skips, and under which conditions."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from reviews.checks.integrity import claims
from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.exits import leaves_early
from reviews.checks.integrity.flow import (
    IFS,
    Guard,
    Hazard,
    Place,
    attempt_before,
    binding,
    caught,
    iterated,
    places_within,
)
from reviews.checks.integrity.matchers import raises
from reviews.checks.integrity.suite import Brake, Case, Failure, Function, Language, Skip, Stop
from reviews.checks.integrity.syntax import Node, Spot, is_statement, parts, tokens_of
from reviews.checks.integrity.tables import cases_of
from reviews.checks.integrity.tokens import Chain, Tokens, chain, joined
from reviews.checks.integrity.variables import Variables
from reviews.checks.integrity.vocabulary import Relation

_CALLS = frozenset(
    {"call", "call_expression", "method_invocation", "invocation_expression", "macro_invocation"}
)
_THROWS = frozenset({"raise_statement", "throw_statement"})
_ASSERTION_ERROR = re.compile(r"\w+ (new )?[\w.]*Assert")
_PLAIN_ERROR = re.compile(r"throw new \w*Error")
_CHECKING_NAME = re.compile(r"_*([aA]ssert|[cC]heck|[vV]erify|[eE]xpect(?!$))(?![a-z])")
# Guava's preconditions are named like checks, but they only guard a step of the test.
_PRECONDITIONS = frozenset({"checkNotNull", "checkArgument", "checkState"})
_SELVES = ("self", "this", "cls")

FAILS = Claim(Relation.OTHER, (), detail=("fail",))


@dataclass(frozen=True, eq=False)
class Assertion:
    """One claim that a function makes, with its location and the guards around it."""

    claim: Claim
    spot: Spot
    guards: tuple[Guard, ...] = ()
    repeated: bool = False
    # If the assertion is in a helper, this is its line there, and `excerpt` is the helper's call.
    via: Spot | None = None


@dataclass(frozen=True)
class Use:
    """A call to a function that may be a test helper."""

    name: str
    args: tuple[Tokens, ...]
    spot: Spot
    place: Place
    # The class or module that it is called on, if the helper can only be there.
    owner: str = ""
    # What the call asserts if the helper cannot be found, and if the helper does nothing but fail.
    if_unknown: Sequence[Assertion] = ()
    if_it_fails: Sequence[Assertion] = ()


@dataclass
class Body:
    """What a function's body asserts and calls, why it may be skipped, and its table rows."""

    assertions: list[Assertion] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    brakes: list[Brake] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    # The tokens of its assertions other than their subjects, such as failure messages.
    remarks: Counter[str] = field(default_factory=Counter)
    # The values that are passed to the code under test through variables.
    fed: set[str] = field(default_factory=set)


class BodyReader:
    """Reads one function into a Body. Each function needs a reader of its own."""

    def __init__(self, language: Language, path: str, constants: Mapping[str, Tokens]) -> None:
        self._language = language
        self._path = path
        self._variables = Variables(constants)
        self._body = Body()
        # Calls up to this offset compute what is expected, so their arguments are no inputs.
        self._checking_until = 0

    def read(self, function: Function) -> Body:
        self._variables.forget(*function.parameters)
        heading = Spot.heading(self._path, function.node)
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
        if _may_assert(node, kind):
            self._call(node, place)
        elif kind in _THROWS and _throws_failure(node.text(), place):
            self._body.assertions += self._failure(node, place)
        elif kind in IFS:
            self._checking(node.field("condition"))
        elif bound := binding(node):
            name, value = bound
            self._variables.set(name, tokens_of(value))
            self._checking(value if claims.EXPECTED_NAME.search(name) else None)
        elif leaves_early(node, place):
            self._brake(Stop.EXIT, node, place)
        if table := iterated(node):
            self._table(table)

    def _checking(self, node: Node | None) -> None:
        """Record that calls inside this node belong to a check, and so take no test inputs."""
        if node:
            self._checking_until = max(self._checking_until, node.range().end.index)

    def _call(self, node: Node, place: Place) -> None:
        tokens = tokens_of(node)
        links = chain(tokens)
        match meaning := self._language.meaning(links, tokens):
            case Skip(condition, stop):
                self._brake(stop, node, place, condition)
            case Failure():
                self._body.assertions += self._failure(node, place)
                self._body.remarks.update(tokens)
                self._checking(node)
            case _:
                if self._language.needs_await.intersection(tokens) and is_statement(node):
                    place = place.under(Guard(Hazard.UNAWAITED))
                self._note_inputs(node, tokens, links, meaning)
                is_understood = any(claim.relation is not Relation.OTHER for claim in meaning)
                if node.kind() in _CALLS and _may_be_helper(links) and not is_understood:
                    self._use(node, place, links, meaning)
                else:
                    self._body.assertions += self._asserting(meaning, node, place)

    def _note_inputs(self, node: Node, tokens: Tokens, links: Chain, made: Sequence[Claim]) -> None:
        if made:
            subject = made[0].subject
            self._body.remarks += Counter(tokens) - Counter(subject)
            self._body.fed.update(self._variables.inputs_among(subject if "(" in subject else ()))
        if made or _is_checking(links[-1].name):
            self._checking(node)
        elif node.range().start.index >= self._checking_until:
            arguments = tuple(token for link in links for arg in link.args for token in arg)
            self._body.fed.update(self._variables.inputs_among(arguments))

    def _asserting(self, made: Sequence[Claim], node: Node, place: Place) -> list[Assertion]:
        if not made:
            return []
        applied = map(self._variables.applied, made)
        spot = Spot.of(self._path, node)
        return [Assertion(claim, spot, place.guards, place.repeated) for claim in applied]

    def _use(self, node: Node, place: Place, links: Chain, made: Sequence[Claim]) -> None:
        name = links[-1].name
        args = tuple(map(self._variables.resolved, links[-1].args))
        if not made and _is_checking(name):
            values = [arg for arg in args if claims.is_value(arg)]
            subject = sum((arg for arg in args if arg not in values), ()) or (name,)
            made = [Claim(Relation.OTHER, subject, sum(values, ()), detail=("helper", name))]
        owner = links[0].name if len(links) > 1 and not _is_checking(name) else ""
        use = Use(
            name,
            args,
            Spot.of(self._path, node),
            place,
            owner="" if owner in _SELVES else owner,
            if_unknown=self._asserting(made, node, place),
            if_it_fails=self._failure(node, place),
        )
        self._body.uses.append(use)

    def _macros(self, arguments: Node) -> None:
        """Record each function that is passed to a test by name as a call, since it will be run."""
        spot = Spot.of(self._path, arguments)
        names = (part.text() for part in parts(arguments) if part.kind() == "identifier")
        self._body.uses += [Use(name, (), spot, Place()) for name in names]

    def _failure(self, node: Node, place: Place) -> list[Assertion]:
        """Return the assertions that an outright failure stands for.

        `if wrong: fail()` asserts `not wrong`, and `try: act(); fail()` asserts that act() raises.
        """
        if place.branch:
            *guards, innermost = place.guards
            made = claims.of_condition(innermost.condition, holds=False)
            return self._asserting(
                made, place.branch, Place(tuple(guards), repeated=place.repeated)
            )
        if attempt := place.attempt or attempt_before(node):
            conditions = tuple(guard for guard in place.guards if guard.condition)
            outside = Place(conditions, repeated=place.repeated)
            return self._asserting([raises(caught(attempt))], node, outside)
        # A failure in an error handler adds nothing, since the error would fail the test anyway.
        return [] if place.handling else self._asserting([FAILS], node, place)

    def _brake(self, stop: Stop, node: Node, place: Place, condition: Tokens = ()) -> None:
        terms = [guard.condition for guard in place.guards]
        if place.handling:
            terms.append(("an error",))
        terms += [place.subtest, condition]
        spot = Spot.of(self._path, place.branch or node)
        self._body.brakes.append(Brake(stop, spot, joined("&&", filter(None, terms))))

    def _table(self, table: Node) -> None:
        tokens = self._variables.resolved(tokens_of(table))
        self._body.cases += cases_of(tokens, Spot.of(self._path, table))


def _walk(root: Node | None) -> Iterator[tuple[Node, Place]]:
    stack = [(root, Place())] if root else []
    while stack:
        node, place = stack.pop()
        if not node.is_leaf():
            yield node, place
            stack += reversed(places_within(node, place))


def _may_assert(node: Node, kind: str) -> bool:
    if kind in _CALLS:
        after = node.next()
        return after is None or after.kind() not in (".", "optional_chain")
    # `expect(done).to.be.true` asserts without a final call.
    return kind == "assert_statement" or (kind == "member_expression" and is_statement(node))


def _throws_failure(statement: str, place: Place) -> bool:
    """Whether a throw statement is a way of failing the test.

    A plain error counts only inside an `if`. One that is always thrown belongs to a stub.
    """
    return bool(
        _ASSERTION_ERROR.match(statement) or (place.branch and _PLAIN_ERROR.match(statement))
    )


def _is_checking(name: str) -> bool:
    return bool(_CHECKING_NAME.match(name)) and name not in _PRECONDITIONS


def _may_be_helper(links: Chain) -> bool:
    is_plain = len(links) == 1 or (len(links) == 2 and not links[0].called)
    return is_plain or links[-1].name.startswith("assert")
