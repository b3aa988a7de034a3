"""Lists the tests on one side of a change, with what each asserts itself or through helpers."""

import re
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from reviews.checks.integrity.body import FAILS, Assertion, Body, BodyReader, HelperCall
from reviews.checks.integrity.suite import Function, Language, Role, SkipKind
from reviews.checks.integrity.syntax import Excerpt, Node, tokens_of
from reviews.checks.integrity.tokens import Tokens, last_group, split, words

_HELPER_DEPTH = 3
_MAX_ASSERTIONS = 2_000


class SourceFile:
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
    source: SourceFile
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
    def is_disabled(self) -> bool:
        """Whether the function is switched off everywhere."""
        return any(reason.disables_everywhere for reason in self.body.skip_reasons)

    @property
    def does_nothing(self) -> bool:
        """Whether the function calls nothing and asserts nothing."""
        return "(" not in self.tokens and not self.body.assertions

    @property
    def excerpt(self) -> Excerpt:
        return replace(Excerpt.of(self.path, self.function.node), quote=self.name)

    def belongs_to(self, owner: str) -> bool:
        return owner in (*self.function.scope[-1:], PurePosixPath(self.path).stem)

    def helpers(self) -> set["Unit"]:
        """Return the functions that this one calls, directly or through others."""
        found: set[Unit] = set()
        waiting = [self]
        while waiting:
            caller = waiting.pop()
            called = (self.inventory.helper(call, caller) for call in caller.own_body.calls)
            fresh = set(filter(None, called)) - found
            found |= fresh
            waiting += fresh
        return found

    def has_same_code(self, other: "Unit") -> bool:
        """Whether both have the same code and skip reasons, so that no closer look is needed."""
        mine, theirs = (
            [(reason.kind, reason.condition) for reason in unit.function.skip_reasons]
            for unit in (self, other)
        )
        return mine == theirs and self.text == other.text

    @cached_property
    def inputs(self) -> Counter[str]:
        """The names and values in the function, other than what it expects or says on failure."""
        expected = Counter(
            token for assertion in self.body.assertions for token in assertion.claim.requirement
        )
        mentioned = Counter(token for token in self.tokens if token in self.words)
        return (mentioned - (expected | self.own_body.non_subject_tokens)) | Counter(
            self.own_body.input_values & self.words
        )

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
        rows = (token for case in self.own_body.cases for token in case.tokens)
        return (*tokens_of(self.function.body), *rows)

    @cached_property
    def words(self) -> frozenset[str]:
        """The names and literals in the function, by which similar functions are found."""
        asserted = (token for assertion in self.body.assertions for token in assertion.claim.tokens)
        helpers = [
            helper for call in self.own_body.calls if (helper := self.inventory.helper(call, self))
        ]
        # A test that is little more than a call takes on the words of the helpers that it calls.
        is_thin = sum(not call.owner for call in self.own_body.calls) < 3
        borrowed = (words(helper.tokens) for helper in helpers if is_thin)
        return words((*self.tokens, *asserted, *self.own_body.input_values)).union(*borrowed)

    @cached_property
    def own_body(self) -> Body:
        """The function's body as written, without what its helpers do."""
        values = {name: tokens_of(node) for name, node in self._constants.items()}
        return BodyReader(self.source.language, self.path, values).read(self.function)

    @cached_property
    def body(self) -> Body:
        """The function's body, with each call of a helper replaced by what the helper does."""
        body = self._inline_helpers((self,))
        return replace(body, skip_reasons=[*self.function.skip_reasons, *body.skip_reasons])

    def _inline_helpers(self, callers: tuple["Unit", ...]) -> Body:
        body = Body(
            list(self.own_body.assertions),
            [],
            list(self.own_body.skip_reasons),
            self.own_body.cases,
        )
        for call in self.own_body.calls:
            helper = self.inventory.helper(call, self)
            has_room = len(callers) <= _HELPER_DEPTH and len(body.assertions) < _MAX_ASSERTIONS
            inner = Body()
            if helper and helper not in callers and has_room:
                inner = helper._inline_helpers((*callers, helper))
                body.skip_reasons += [
                    reason for reason in inner.skip_reasons if reason.kind is not SkipKind.EXIT
                ]
            if [(assertion.claim, assertion.guards) for assertion in inner.assertions] == [
                (FAILS, ())
            ]:
                body.assertions += call.if_it_fails
            elif helper and inner.assertions:
                body.assertions += _called_with(call, helper.function, inner.assertions)
            else:
                body.assertions += call.if_unknown
        return body


def _named_in(text: str, known: ChainMap[str, Node]) -> dict[str, Node]:
    names = set(re.findall(r"\w+", text)) if known else set()
    return {name: known[name] for name in sorted(names) if name in known}


def _called_with(
    call: HelperCall, helper: Function, assertions: list[Assertion]
) -> Iterator[Assertion]:
    """Yield a helper's assertions, with the call's arguments in place of its parameters."""
    values = dict(zip(helper.parameters, call.args, strict=False))
    values |= {arg[0]: arg[2:] for arg in call.args if arg[1:2] == ("=",)}
    if "{" in values:
        # The parameter is destructured, so the keys of its argument are the names.
        fields = split(last_group(values.pop("{")))
        values |= {field[0]: field[2:] for field in fields if field[1:2] == (":",)}
    for assertion in assertions:
        # A helper's own branches are judged when the helper is compared with its old self.
        claim = assertion.claim.with_values(values, {})
        yield Assertion(
            claim, call.excerpt, call.context.guards, call.context.repeated, via=assertion.excerpt
        )


class Inventory:
    """All the functions in the files that were parsed on one side of a change."""

    def __init__(self, sources: Iterable[SourceFile]) -> None:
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

    def same_named(self, unit: Unit) -> list[Unit]:
        """Return the other functions with the same name, file and scope."""
        named = self._helpers[unit.path, unit.name]
        return [
            other
            for other in named
            if other is not unit and other.function.scope == unit.function.scope
        ]

    def helper(self, call: HelperCall, caller: Unit) -> Unit | None:
        """Return the function that a call most likely refers to, or None.

        It prefers the caller's file, then the right number of parameters, then the caller's scope.
        """
        named = self._helpers.get((caller.path, call.name)) or self._helpers.get(
            ("", call.name), []
        )
        candidates = [unit for unit in named[:20] if not call.owner or unit.belongs_to(call.owner)]

        def distance(unit: Unit) -> tuple[bool, bool]:
            has_other_arity = len(unit.function.parameters) != len(call.args)
            return has_other_arity, unit.function.scope != caller.function.scope

        return min(candidates, key=distance, default=None)
