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
    FlowContext,
    Guard,
    GuardKind,
    binding,
    caught_types,
    children_in_context,
    loop_iterable,
    try_before,
)
from reviews.checks.integrity.matcher_names import Relation
from reviews.checks.integrity.matchers import raises
from reviews.checks.integrity.suite import (
    Case,
    FailCall,
    Function,
    Language,
    SkipCall,
    SkipKind,
    SkipReason,
)
from reviews.checks.integrity.syntax import Excerpt, Node, is_statement, parts, tokens_of
from reviews.checks.integrity.tables import cases_of
from reviews.checks.integrity.tokens import Chain, Tokens, chain, joined
from reviews.checks.integrity.variables import Variables

_CALLS = frozenset(
    {"call", "call_expression", "method_invocation", "invocation_expression", "macro_invocation"}
)
_THROWS = frozenset({"raise_statement", "throw_statement"})
_ASSERTION_ERROR = re.compile(r"\w+ (new )?[\w.]*Assert")
_PLAIN_ERROR = re.compile(r"throw new \w*Error")
_CHECKING_NAME = re.compile(r"_*([aA]ssert|[cC]heck|[vV]erify|[eE]xpect(?!$))(?![a-z])")
# Guava's preconditions are named like checks, but they only guard a step of the test.
_PRECONDITIONS = frozenset({"checkNotNull", "checkArgument", "checkState"})
_SELF_NAMES = ("self", "this", "cls")

FAILS = Claim(Relation.OTHER, (), detail=("fail",))


@dataclass(frozen=True, eq=False)
class Assertion:
    """One claim that a function makes, with its location and the guards around it."""

    claim: Claim
    excerpt: Excerpt
    guards: tuple[Guard, ...] = ()
    repeated: bool = False
    # If the assertion is in a helper, this is its line there, and `excerpt` is the helper's call.
    via: Excerpt | None = None


@dataclass(frozen=True)
class HelperCall:
    """A call to a function that may be a test helper."""

    name: str
    args: tuple[Tokens, ...]
    excerpt: Excerpt
    context: FlowContext
    # The class or module that it is called on, if the helper can only be there.
    owner: str = ""
    # What the call asserts if the helper cannot be found, and if the helper does nothing but fail.
    if_unknown: Sequence[Assertion] = ()
    if_it_fails: Sequence[Assertion] = ()


@dataclass
class Body:
    """What a function's body asserts and calls, why it may be skipped, and its table rows."""

    assertions: list[Assertion] = field(default_factory=list)
    calls: list[HelperCall] = field(default_factory=list)
    skip_reasons: list[SkipReason] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    # The tokens of its assertions other than their subjects, such as failure messages.
    non_subject_tokens: Counter[str] = field(default_factory=Counter)
    # The values that are passed to the code under test through variables.
    input_values: set[str] = field(default_factory=set)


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
        heading = Excerpt.first_line(self._path, function.node)
        self._body.assertions += [Assertion(claim, heading) for claim in function.claims]
        self._body.cases += function.cases
        for table in function.tables:
            self._add_cases(table)
        if function.body and function.body.kind() == "arguments":
            self._add_named_functions(function.body)
        for node, context in _walk(function.body):
            self._visit(node, context)
        return self._body

    def _visit(self, node: Node, context: FlowContext) -> None:
        kind = node.kind()
        if _may_assert(node, kind):
            self._visit_call(node, context)
        elif kind in _THROWS and _throws_failure(node.text(), context):
            self._body.assertions += self._failure_assertions(node, context)
        elif kind in IFS:
            self._mark_as_check(node.field("condition"))
        elif bound := binding(node):
            name, value = bound
            self._variables.set(name, tokens_of(value))
            self._mark_as_check(value if claims.EXPECTED_NAME.search(name) else None)
        elif leaves_early(node, context):
            self._add_skip_reason(SkipKind.EXIT, node, context)
        if table := loop_iterable(node):
            self._add_cases(table)

    def _mark_as_check(self, node: Node | None) -> None:
        """Record that calls inside this node belong to a check, and so take no test inputs."""
        if node:
            self._checking_until = max(self._checking_until, node.range().end.index)

    def _visit_call(self, node: Node, context: FlowContext) -> None:
        tokens = tokens_of(node)
        links = chain(tokens)
        match meaning := self._language.meaning(links, tokens):
            case SkipCall(condition, kind):
                self._add_skip_reason(kind, node, context, condition)
            case FailCall():
                self._body.assertions += self._failure_assertions(node, context)
                self._body.non_subject_tokens.update(tokens)
                self._mark_as_check(node)
            case _:
                if self._language.needs_await.intersection(tokens) and is_statement(node):
                    context = context.under(Guard(GuardKind.UNAWAITED))
                self._note_inputs(node, tokens, links, meaning)
                is_understood = any(claim.relation is not Relation.OTHER for claim in meaning)
                if node.kind() in _CALLS and _may_be_helper(links) and not is_understood:
                    self._add_helper_call(node, context, links, meaning)
                else:
                    self._body.assertions += self._assertions_for(meaning, node, context)

    def _note_inputs(
        self, node: Node, tokens: Tokens, links: Chain, stated: Sequence[Claim]
    ) -> None:
        if stated:
            subject = stated[0].subject
            self._body.non_subject_tokens += Counter(tokens) - Counter(subject)
            self._body.input_values.update(
                self._variables.inputs_among(subject if "(" in subject else ())
            )
        if stated or _is_check_name(links[-1].name):
            self._mark_as_check(node)
        elif node.range().start.index >= self._checking_until:
            arguments = tuple(token for link in links for arg in link.args for token in arg)
            self._body.input_values.update(self._variables.inputs_among(arguments))

    def _assertions_for(
        self, stated: Sequence[Claim], node: Node, context: FlowContext
    ) -> list[Assertion]:
        if not stated:
            return []
        applied = map(self._variables.applied, stated)
        excerpt = Excerpt.of(self._path, node)
        return [Assertion(claim, excerpt, context.guards, context.repeated) for claim in applied]

    def _add_helper_call(
        self, node: Node, context: FlowContext, links: Chain, stated: Sequence[Claim]
    ) -> None:
        name = links[-1].name
        args = tuple(map(self._variables.resolved, links[-1].args))
        if not stated and _is_check_name(name):
            values = [arg for arg in args if claims.is_value(arg)]
            subject = sum((arg for arg in args if arg not in values), ()) or (name,)
            stated = [Claim(Relation.OTHER, subject, sum(values, ()), detail=("helper", name))]
        owner = links[0].name if len(links) > 1 and not _is_check_name(name) else ""
        call = HelperCall(
            name,
            args,
            Excerpt.of(self._path, node),
            context,
            owner="" if owner in _SELF_NAMES else owner,
            if_unknown=self._assertions_for(stated, node, context),
            if_it_fails=self._failure_assertions(node, context),
        )
        self._body.calls.append(call)

    def _add_named_functions(self, arguments: Node) -> None:
        """Record each function that is passed to a test by name as a call, since it will be run."""
        excerpt = Excerpt.of(self._path, arguments)
        names = (part.text() for part in parts(arguments) if part.kind() == "identifier")
        self._body.calls += [HelperCall(name, (), excerpt, FlowContext()) for name in names]

    def _failure_assertions(self, node: Node, context: FlowContext) -> list[Assertion]:
        """Return the assertions that an outright failure stands for.

        `if wrong: fail()` asserts `not wrong`, and `try: act(); fail()` asserts that act() raises.
        """
        if context.branch:
            *guards, innermost = context.guards
            stated = claims.of_condition(innermost.condition, holds=False)
            return self._assertions_for(
                stated, context.branch, FlowContext(tuple(guards), repeated=context.repeated)
            )
        if try_node := context.try_node or try_before(node):
            conditions = tuple(guard for guard in context.guards if guard.condition)
            outside = FlowContext(conditions, repeated=context.repeated)
            return self._assertions_for([raises(caught_types(try_node))], node, outside)
        # A failure in an error handler adds nothing, since the error would fail the test anyway.
        return [] if context.in_handler else self._assertions_for([FAILS], node, context)

    def _add_skip_reason(
        self, kind: SkipKind, node: Node, context: FlowContext, condition: Tokens = ()
    ) -> None:
        terms = [guard.condition for guard in context.guards]
        if context.in_handler:
            terms.append(("an error",))
        terms += [context.subtest, condition]
        excerpt = Excerpt.of(self._path, context.branch or node)
        self._body.skip_reasons.append(SkipReason(kind, excerpt, joined("&&", filter(None, terms))))

    def _add_cases(self, table: Node) -> None:
        tokens = self._variables.resolved(tokens_of(table))
        self._body.cases += cases_of(tokens, Excerpt.of(self._path, table))


def _walk(root: Node | None) -> Iterator[tuple[Node, FlowContext]]:
    stack = [(root, FlowContext())] if root else []
    while stack:
        node, context = stack.pop()
        if not node.is_leaf():
            yield node, context
            stack += reversed(children_in_context(node, context))


def _may_assert(node: Node, kind: str) -> bool:
    if kind in _CALLS:
        after = node.next()
        return after is None or after.kind() not in (".", "optional_chain")
    # `expect(done).to.be.true` asserts without a final call.
    return kind == "assert_statement" or (kind == "member_expression" and is_statement(node))


def _throws_failure(statement: str, context: FlowContext) -> bool:
    """Whether a throw statement is a way of failing the test.

    A plain error counts only inside an `if`. One that is always thrown belongs to a stub.
    """
    return bool(
        _ASSERTION_ERROR.match(statement) or (context.branch and _PLAIN_ERROR.match(statement))
    )


def _is_check_name(name: str) -> bool:
    return bool(_CHECKING_NAME.match(name)) and name not in _PRECONDITIONS


def _may_be_helper(links: Chain) -> bool:
    is_plain = len(links) == 1 or (len(links) == 2 and not links[0].called)
    return is_plain or links[-1].name.startswith("assert")
