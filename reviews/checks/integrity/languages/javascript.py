"""JavaScript and TypeScript: Jest, Vitest, Mocha, Jasmine, node:test, AVA and Playwright."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviews.checks.integrity import matchers
from reviews.checks.integrity.claims import Claim, of_condition
from reviews.checks.integrity.flow import iterated
from reviews.checks.integrity.suite import (
    Brake,
    Case,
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
    dotted,
    is_string,
    negated,
    unwrapped,
)
from reviews.checks.integrity.vocabulary import Relation
from reviews.formats import paths

_TEST = re.compile(r"[xf]?(it|test|specify)")
_GROUP = re.compile(r"[xf]?(describe|context|suite)")
_HOOK = re.compile(r"(before|after)(Each|All)?")
_DECLARES = re.compile(r"\b[xf]?(it|test|specify|describe|context|suite|before\w*|after\w*)\b")
_NOT_A_DECLARATION = frozenset(
    {"use", "extend", "step", "configure", "setTimeout", "slow", "macro"}
)
_CALLBACKS = ("arrow_function", "function_expression", "generator_function")
_STOPS = {
    "skip": Stop.SKIP, "todo": Stop.SKIP, "fixme": Stop.SKIP, "skipIf": Stop.SKIP, "x": Stop.SKIP,
    "failing": Stop.EXPECTED_FAILURE, "fails": Stop.EXPECTED_FAILURE, "fail": Stop.EXPECTED_FAILURE,
    "only": Stop.FOCUS, "f": Stop.FOCUS,
}  # fmt: skip
_NAMED_AS_TEST = re.compile(r"[._-](test|spec|cy|e2e)\.\w+$|(^|/)test[^/]*$|(^|/)__tests__/")
_HIDDEN_FROM_RUNNER = re.compile(r"(^|/)(_[^_/][^/]*$|(helpers?|fixtures?)/)")
_AVA = {"is": "equal", "not": "notEqual", "assert": "ok", "notOk": "falsy", "ifError": "falsy"}
_AVA_ASSERTION = re.compile(
    r"is|not|assert|true|false|truthy|falsy|ok|like|snapshot"
    r"|(not)?(ok|(deep|strict)*equals?|same|regex|match|throws(async)?|rejects)",
    re.IGNORECASE,
)


class _File:
    def __init__(self, path: str) -> None:
        self._path = path
        # Such as `const onLinux = isLinux ? it : it.skip`.
        self._aliases: dict[str, Node] = {}

    def functions(self, root: Node) -> Iterator[Function]:
        return self._within(root, Scope.of_file(self._path, self._is_collected()))

    def _is_collected(self) -> bool:
        if _NAMED_AS_TEST.search(self._path):
            return True
        in_test_folder = re.search(r"(^|/)(tests?|specs?|e2e)/", self._path)
        return bool(in_test_folder) and not _HIDDEN_FROM_RUNNER.search(self._path)

    def _within(self, node: Node | None, scope: Scope) -> Iterator[Function]:
        children = parts(node)
        scope = scope.braked(*(brake for child in children for brake in self._group_skip(child)))
        for child in children:
            yield from self._node(child, scope)
            scope = scope.braked(*self._exit(child))

    def _node(self, node: Node, scope: Scope) -> Iterator[Function]:
        kind = node.kind()
        if kind == "call_expression" and (callee := self._callee(node)):
            yield from self._declaration(node, callee, scope)
            return
        if kind in ("function_declaration", "variable_declarator"):
            yield from self._definition(node, scope)
        if not _DECLARES.search(node.text()) and not self._aliases:
            return
        if kind == "if_statement":
            for branch, inner in scope.branches(self._path, node):
                yield from self._node(branch, inner)
        else:
            callee_or_loop = node.field("function") or node
            yield from self._within(node, scope.over(iterated(callee_or_loop)))

    def _definition(self, node: Node, scope: Scope) -> Iterator[Function]:
        name, value = field_text(node, "name"), node.field("value") or node
        if value.kind() in (*_CALLBACKS, "function_declaration"):
            if not re.search(r"\b(it|test|describe)[.(]", value.text()):
                yield scope.function(
                    Role.HELPER, name, node, value.field("body"), _parameters(value)
                )
        elif value.kind() in ("ternary_expression", "member_expression", "identifier"):
            if re.search(r"(^|[?:]\s*)x?(it|test|describe)\b", value.text()):
                self._aliases[name] = value

    def _callee(self, call: Node) -> Tokens:
        """What is called, if that declares a test, a group or a hook."""
        function = call.field("function")
        text = function.text() if function else ""
        if text in self._aliases:
            return tokens_of(self._aliases[text])
        if not _DECLARES.match(text) and not (
            text.startswith("(") and "?" in text[:200] and ".skip" in text[:200]
        ):
            return ()
        tokens = unwrapped(tokens_of(function))
        return tokens if _NOT_A_DECLARATION.isdisjoint(tokens[:5]) else ()

    def _declaration(self, call: Node, callee: Tokens, scope: Scope) -> Iterator[Function]:
        args = parts(call.field("arguments"))
        callback = next((arg for arg in args if arg.kind() in _CALLBACKS), None)
        body = callback.field("body") if callback else call.field("arguments")
        names = [
            link.name
            for link in chain(
                callee[callee.index("?") + 1 :]
                if "?" in callee and "each" not in callee
                else callee
            )
        ]
        if any(map(_HOOK.fullmatch, names)):
            yield scope.function(Role.SETUP, names[-1], call, body)
            return
        if (
            not args
            or (not callback and not is_string(tokens_of(args[0])[0]))
            or self._is_group_skip(call)
        ):
            return
        title = tokens_of(args[0])[0].removeprefix('"') if args[0] != callback else "(untitled)"
        spot = Spot.heading(self._path, call)
        scope = scope.braked(*_brakes(callee, args, spot))
        inner = call.field("function")
        rows = inner.field("arguments") if inner and names[-1] in ("each", "for") else None
        scope = scope.over(
            next(iter(parts(rows)), None) if rows and rows.kind() == "arguments" else None
        )
        if any(map(_GROUP.fullmatch, names)):
            yield from self._within(body, scope.inside(title))
        elif _TEST.fullmatch(names[0]):
            scope = scope.braked(*[Brake(Stop.SKIP, spot)] * (len(args) == 1 and not callback))
            yield replace(
                scope.function(Role.TEST, title, call, body), cases=self._template_rows(rows)
            )

    def _template_rows(self, rows: Node | None) -> tuple[Case, ...]:
        if not rows or rows.kind() != "template_string":
            return ()
        start = Spot.of(self._path, rows)
        lines = [" ".join(line.split()) for line in rows.text().splitlines() if "${" in line]
        return tuple(Case((f'"{line}',), replace(start, quote=line)) for line in lines)

    def _is_group_skip(self, call: Node) -> bool:
        """Playwright's `test.skip(condition, reason)`, which declares nothing."""
        args = parts(call.field("arguments"))
        is_titled = (
            bool(args)
            and args[0].kind() in ("string", "template_string", "binary_expression")
            and is_string(tokens_of(args[0])[0])
        )
        has_body = len(args) > 1 and args[-1].kind() in _CALLBACKS
        return (
            field_text(call, "function") in ("test.skip", "test.fixme", "test.fail", "this.skip")
            and not is_titled
            and not has_body
        )

    def _group_skip(self, statement: Node) -> Iterator[Brake]:
        for call in parts(statement) if statement.kind() == "expression_statement" else ():
            if call.kind() == "call_expression" and self._is_group_skip(call):
                link = chain(tokens_of(call))[-1]
                yield Brake(_STOPS[link.name], Spot.of(self._path, call), _when(link))

    def _exit(self, statement: Node) -> Iterator[Brake]:
        is_if = statement.kind() == "if_statement"
        last = field_text(statement, "consequence") if is_if else statement.text()
        if (is_if or statement.kind() == "return_statement") and re.search(
            r"\breturn;?\s*}?$", last
        ):
            condition = unwrapped(tokens_of(statement.field("condition")))
            yield Brake(Stop.CONDITION, Spot.heading(self._path, statement), condition)


def _parameters(function: Node) -> tuple[str, ...]:
    declared = parts(function.field("parameters")) or filter(None, [function.field("parameter")])
    return tuple(tokens_of(parameter)[0] for parameter in declared)


def _when(link: Link) -> Tokens:
    first = next(iter(link.args), ())
    return () if first == ("true",) or (first and is_string(first[0])) else first


def _brakes(callee: Tokens, args: list[Node], spot: Spot) -> Iterator[Brake]:
    if "?" in callee and "each" not in callee:
        condition = callee[: callee.index("?")]
        skips_first = "skip" in callee[len(condition) : len(condition) + 4]
        yield Brake(Stop.SKIP, spot, condition if skips_first else negated(condition))
        return
    first, *modifiers = chain(callee)
    for link in (Link(first.name[0]), *modifiers):
        if link.name in _STOPS:
            yield Brake(_STOPS[link.name], spot, _when(link))
        elif link.name in ("runIf", "if"):
            yield Brake(Stop.SKIP, spot, negated(sum(link.args, ())))
    for option in (pair for arg in args[:2] if arg.kind() == "object" for pair in parts(arg)):
        name, _, *value = (
            (*tokens_of(option), ":", option.text())
            if option.kind() != "pair"
            else tokens_of(option)
        )
        if name in ("skip", "todo", "only", "fails") and value != ["false"]:
            yield Brake(_STOPS[name], spot, _when(Link(name, (tuple(value),))))


def _meaning(links: Chain, tokens: Tokens) -> Meaning:
    first, last = links[0], links[-1]
    name = dotted(links)
    if re.fullmatch(r"((this|t|ctx|context|test|testInfo)\.)?(skip|todo|fixme)|pending", name):
        return Skip(_when(last))
    if name == "test.fail":
        return Skip(_when(last), Stop.EXPECTED_FAILURE)
    if re.fullmatch(r"(assert\.|t\.|expect\.|done\.)?fail", name) or tokens[:4] == (
        "done",
        "(",
        "new",
        "Error",
    ):
        return Failure()
    if name == "t.test" and len(last.args) > 2 and {"skip", "todo"} & set(last.args[1]):
        return Skip(last.args[0])
    if first.name in ("t", "chai") and len(links) > 1 and links[1].name in ("assert", "expect"):
        links = links[1:]
    return _assertion(links)


def _assertion(links: Chain) -> list[Claim]:
    first, last = links[0], links[-1]
    if first.name in ("expect", "expectAsync", "expectTypeOf"):
        start = next((index for index, link in enumerate(links) if link.called), 0)
        if last.name == "assertions":
            return [Claim(Relation.ABOVE, ("assertions",), sum(last.args, ()))]
        return matchers.of_fluent(sum(links[start].args[:1], ()), links[start + 1 :])
    if first.name == "assert" and len(links) == 1:
        return of_condition(sum(last.args[:1], ()), typed=False)
    if first.name == "assert" or (first.name == "t" and _AVA_ASSERTION.fullmatch(last.name)):
        return _called(last)
    for index, link in enumerate(links[1:], 1):
        if link.name == "should" and not link.called:
            return matchers.of_fluent(link.receiver, links[index + 1 :])
    # Cypress and SuperTest
    checks = [link for link in links[1:] if link.name in ("should", "expect") and link.args]
    return [Claim(Relation.OTHER, links[1].receiver, sum(link.args, ())) for link in checks]


def _called(link: Link) -> list[Claim]:
    is_about_errors = re.search("throw|reject", link.name, re.IGNORECASE)
    operands = link.args[:2] if is_about_errors else link.args
    if (
        len(operands) > 1
        and re.search("not|^ifError", link.name, re.IGNORECASE)
        and is_about_errors
    ):
        operands = operands[:1]
    return matchers.of_matcher(_AVA.get(link.name, link.name), operands)


def _constants(root: Node) -> Iterator[Node]:
    for statement in parts(root):
        if statement.kind() in ("lexical_declaration", "variable_declaration"):
            yield from parts(statement)


LANGUAGE = Language(
    grammars={
        **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript"),
        **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
        ".tsx": "tsx",
    },
    concerns=lambda path, text: paths.is_test(path) or bool(_NAMED_AS_TEST.search(path)),
    functions=lambda path, root: _File(path).functions(root),
    meaning=_meaning,
    constants=_constants,
    needs_await=frozenset({"rejects", "resolves", "throwsAsync", "notThrowsAsync"}),
)
