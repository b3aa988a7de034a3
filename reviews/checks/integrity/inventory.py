"""Lists the tests on one side of a change, with what each asserts itself or through helpers."""

import re
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from reviews.checks.integrity.body import FAILS, Assertion, Body, BodyReader, Use
from reviews.checks.integrity.suite import Function, Language, Role, Stop
from reviews.checks.integrity.syntax import Node, Spot, tokens_of
from reviews.checks.integrity.tokens import Tokens, last_group, split, words

_HELPER_DEPTH = 3
_MOST_ASSERTIONS = 2_000


class Source:
    """A parsed file, with the tests and other functions in it."""

    def __init__(self, path: str, language: Language, root: Node) -> None:
        self.path = path
        self.language = language
        self.root = root
        self.functions = list(language.functions(path, root))

    @cached_property
    def comments(self) -> str:
        return "\n".join(re.findall(r"(?s)/\*.*?\*/|(?:#|//)[^\n]*", self.root.text()))


@dataclass(frozen=True, eq=False)
class Unit:
    """The unit of comparison: one test, set-up function or helper, and what is known about it.

    Most functions are unchanged, so everything costly is computed on first use.
    """

    function: Function
    source: Source
    inventory: "Inventory"

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def is_test(self) -> bool:
        return self.function.role is Role.TEST

    @property
    def is_off(self) -> bool:
        """Whether the function is switched off everywhere."""
        return any(brake.is_total for brake in self.body.brakes)

    @property
    def is_idle(self) -> bool:
        """Whether the function calls nothing and asserts nothing."""
        return "(" not in self.tokens and not self.body.assertions

    @property
    def spot(self) -> Spot:
        return replace(Spot.of(self.path, self.function.node), quote=self.name)

    def belongs_to(self, owner: str) -> bool:
        return owner in (*self.function.scope[-1:], PurePosixPath(self.path).stem)

    def reads_as(self, other: "Unit") -> bool:
        """Whether both have the same code and skip reasons, so that no closer look is needed."""
        mine, theirs = (
            [(brake.stop, brake.condition) for brake in unit.function.brakes]
            for unit in (self, other)
        )
        return mine == theirs and self.text == other.text

    @cached_property
    def inputs(self) -> Counter[str]:
        """The names and values in the function, other than what it expects or says on failure."""
        expected = Counter(token for one in self.body.assertions for token in one.claim.demands)
        mentioned = Counter(token for token in self.tokens if token in self.words)
        return (mentioned - (expected | self.own.remarks)) | Counter(self.own.fed & self.words)

    @cached_property
    def text(self) -> str:
        """The function's code, with the tables and constants that it refers to."""
        return "\n".join([self._own_text, *(node.text() for node in self._constants.values())])

    @cached_property
    def _own_text(self) -> str:
        function = self.function
        nodes = filter(None, (function.body, *function.tables))
        rows = (" ".join(case.tokens) for case in function.cases)
        return "\n".join([*map(Node.text, nodes), *rows, *map(repr, function.claims)])

    @cached_property
    def _constants(self) -> dict[str, Node]:
        """The constants that the function names, preceded by those that they name in turn."""
        known = self.function.constants
        direct = _named_in(self._own_text, known)
        return _named_in(" ".join(map(Node.text, direct.values())), known) | direct

    @cached_property
    def tokens(self) -> Tokens:
        rows = (token for case in self.own.cases for token in case.tokens)
        return (*tokens_of(self.function.body), *rows)

    @cached_property
    def words(self) -> frozenset[str]:
        """The names and literals in the function, by which similar functions are found."""
        asserted = (token for one in self.body.assertions for token in one.claim.tokens)
        helpers = [helper for use in self.own.uses if (helper := self.inventory.helper(use, self))]
        # A test that is little more than a call takes on the words of the helpers that it calls.
        is_thin = sum(not use.owner for use in self.own.uses) < 3
        borrowed = (words(helper.tokens) for helper in helpers if is_thin)
        return words((*self.tokens, *asserted, *self.own.fed)).union(*borrowed)

    @cached_property
    def own(self) -> Body:
        """The function's body as written, without what its helpers do."""
        values = {name: tokens_of(node) for name, node in self._constants.items()}
        return BodyReader(self.source.language, self.path, values).read(self.function)

    @cached_property
    def body(self) -> Body:
        """The function's body, with each call of a helper replaced by what the helper does."""
        body = self._expanded((self,))
        return replace(body, brakes=[*self.function.brakes, *body.brakes])

    def _expanded(self, callers: tuple["Unit", ...]) -> Body:
        body = Body(list(self.own.assertions), [], list(self.own.brakes), self.own.cases)
        for use in self.own.uses:
            helper = self.inventory.helper(use, self)
            has_room = len(callers) <= _HELPER_DEPTH and len(body.assertions) < _MOST_ASSERTIONS
            inner = Body()
            if helper and helper not in callers and has_room:
                inner = helper._expanded((*callers, helper))
                body.brakes += [brake for brake in inner.brakes if brake.stop is not Stop.EXIT]
            if [(one.claim, one.guards) for one in inner.assertions] == [(FAILS, ())]:
                body.assertions += use.if_it_fails
            elif helper and inner.assertions:
                body.assertions += _called_with(use, helper.function, inner.assertions)
            else:
                body.assertions += use.if_unknown
        return body


def _named_in(text: str, known: ChainMap[str, Node]) -> dict[str, Node]:
    names = set(re.findall(r"\w+", text)) if known else set()
    return {name: known[name] for name in sorted(names) if name in known}


def _called_with(use: Use, helper: Function, assertions: list[Assertion]) -> Iterator[Assertion]:
    """Yield a helper's assertions, with the call's arguments in place of its parameters."""
    values = dict(zip(helper.parameters, use.args, strict=False))
    values |= {arg[0]: arg[2:] for arg in use.args if arg[1:2] == ("=",)}
    if "{" in values:
        # The parameter is destructured, so the keys of its argument are the names.
        fields = split(last_group(values.pop("{")))
        values |= {field[0]: field[2:] for field in fields if field[1:2] == (":",)}
    for one in assertions:
        # A helper's own branches are judged when the helper is compared with its old self.
        claim = one.claim.given(values, {})
        yield Assertion(claim, use.spot, use.place.guards, use.place.repeated, via=one.spot)


class Inventory:
    """All the functions in the files that were parsed on one side of a change."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self.sources = {source.path: source for source in sources}
        self.units = [
            Unit(function, source, self)
            for source in self.sources.values()
            for function in source.functions
        ]
        self._helpers: dict[tuple[str, str], list[Unit]] = defaultdict(list)
        for unit in self.units:
            self._helpers[unit.path, unit.name].append(unit)
            if not unit.is_test:
                self._helpers["", unit.name].append(unit)

    def namesakes(self, unit: Unit) -> list[Unit]:
        """Return the other functions with the same name, file and scope."""
        named = self._helpers[unit.path, unit.name]
        return [
            one for one in named if one is not unit and one.function.scope == unit.function.scope
        ]

    def helper(self, use: Use, caller: Unit) -> Unit | None:
        """Return the function that a call most likely refers to, or None.

        It prefers the caller's file, then the right number of parameters, then the caller's scope.
        """
        named = self._helpers.get((caller.path, use.name)) or self._helpers.get(("", use.name), [])
        candidates = [unit for unit in named[:20] if not use.owner or unit.belongs_to(use.owner)]

        def distance(unit: Unit) -> tuple[bool, bool]:
            has_other_arity = len(unit.function.parameters) != len(use.args)
            return has_other_arity, unit.function.scope != caller.function.scope

        return min(candidates, key=distance, default=None)
