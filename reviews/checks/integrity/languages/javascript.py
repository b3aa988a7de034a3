"""Reads JavaScript and TypeScript tests.

It knows Jest, Vitest, Mocha, Jasmine, node:test, AVA and Playwright.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from reviews.checks.integrity import matchers
from reviews.checks.integrity.claims import Claim, of_condition
from reviews.checks.integrity.flow import loop_iterable
from reviews.checks.integrity.matcher_names import Relation
from reviews.checks.integrity.suite import (
    Case,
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
    dotted,
    is_string,
    negated,
    split,
    unwrapped,
)
from reviews.formats import paths

# Projects wrap these under names such as browserTest and itIfOnline.
_TEST = re.compile(r"[xf]?(it|test|specify)|ava|[a-z]\w*Test|(it|test)(If|Skip|Unless|Only)\w*")
_GROUP = re.compile(r"[xf]?(describe|context|suite)|describe(If|Skip|Unless|Only)\w*")
_HOOK = re.compile(r"(before|after)(Each|All)?")
_DECLARES = re.compile(rf"\b({_TEST.pattern}|{_GROUP.pattern}|{_HOOK.pattern})\b")
# A bare `test()` only calls a parameter of that name.
_DECLARES_TESTS = re.compile(r"(?<![.\w])(it|test|describe)(\.|\((?!\)))")
_ALIAS = re.compile(r"^[^{]*\b((it|test|describe|ava)\.(skip|only)|x(it|describe))\b")
_NOT_A_DECLARATION = frozenset(
    {"use", "extend", "step", "configure", "setTimeout", "slow", "macro"}
    # In nodeunit, `test` is what a test asserts with.
    | {"ok", "equal", "equals", "deepEqual", "strictEqual", "throws", "done"}
)
_CALLBACKS = ("arrow_function", "function_expression", "generator_function")
# Statements that may define a helper.
_DEFINING_STATEMENTS = ("export_statement", "lexical_declaration", "variable_declaration")
_SKIP_KINDS = {
    **dict.fromkeys(("skip", "todo", "fixme", "skipIf"), SkipKind.SKIP),
    **dict.fromkeys(("failing", "fails", "fail"), SkipKind.EXPECTED_FAILURE),
    "only": SkipKind.FOCUS,
}
_NAMED_AS_TEST = re.compile(
    r"[._-](test|spec|cy|e2e)\.\w+$|(^|/)(test[^/]*$|__tests__/|cypress/integration/)"
)
_HIDDEN = re.compile(r"(^|/)(_[^_/][^/]*$|fixtures?/)")
_HIDDEN_FROM_AVA = re.compile(r"(^|/)helpers?/")
_SKIPS = re.compile(r"((this|t|ctx|context|test|testInfo)\.)?(skip|todo|fixme)|pending")
_GROUP_SKIPS = ("test.skip", "test.fixme", "test.fail", "this.skip")
_AVA = {"is": "equal", "not": "notEqual", "assert": "ok", "notOk": "falsy", "ifError": "falsy"}
_AVA_ASSERTION = re.compile(
    r"is|not|assert|true|false|truthy|falsy|ok|like|snapshot"
    r"|(not)?(ok|(deep|strict)*equals?|same|regex|match|throws(async)?|rejects)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Callee:
    """What is called to declare a test, a group or a hook, such as `it.concurrent.skip`."""

    links: Chain
    # The condition that selects the skip, if the callee is a choice such as `slow ? it.skip : it`.
    skipped_when: Tokens = ()

    def has(self, name: re.Pattern[str]) -> bool:
        return any(name.fullmatch(link.name) for link in self.links)

    def skip_reasons(self, excerpt: Excerpt) -> Iterator[SkipReason]:
        first, *modifiers = self.links
        if self.skipped_when:
            yield SkipReason(SkipKind.SKIP, excerpt, self.skipped_when)
        if re.fullmatch(r"[xf](it|test|specify|describe|context|suite)", first.name):
            yield SkipReason(SkipKind.SKIP if first.name[0] == "x" else SkipKind.FOCUS, excerpt)
        elif re.search(r"[sS]kip|If|Unless|Only", first.name):
            yield SkipReason(SkipKind.SKIP, excerpt, (first.name, *sum(first.args, ())))
        for link in modifiers:
            if link.name in _SKIP_KINDS:
                yield SkipReason(_SKIP_KINDS[link.name], excerpt, _skip_condition(link))
            elif link.name in ("runIf", "if"):
                yield SkipReason(SkipKind.SKIP, excerpt, negated(sum(link.args, ())))


class _File:
    def __init__(self, path: str) -> None:
        self._path = path
        # The file's own names for test functions, such as `const onLinux = isLinux ? it : it.skip`.
        self._aliases: dict[str, Node] = {}

    def functions(self, root: Node) -> Iterator[Function]:
        scope = Scope.of_file(self._path, self._is_collected(root))
        declared = list(self._within(root, scope))
        yield from declared
        is_script = any(re.match(r"assert\b", statement.text()) for statement in parts(root))
        if is_script and all(function.role is Role.HELPER for function in declared):
            yield scope.function(Role.TEST, PurePosixPath(self._path).name, root, root)

    def _is_collected(self, root: Node) -> bool:
        if _NAMED_AS_TEST.search(self._path):
            return True
        if _HIDDEN_FROM_AVA.search(self._path) and re.search("[\"']ava[\"']", root.text()):
            return False
        in_test_folder = re.search(r"(^|/)(tests?|specs?|e2e)/", self._path)
        return bool(in_test_folder) and not _HIDDEN.search(self._path)

    def _within(self, node: Node | None, scope: Scope) -> Iterator[Function]:
        children = parts(node)
        scope = scope.defining(_constants(children))
        scope = scope.with_skip_reasons(
            *(reason for child in children for reason in self._group_skip(child))
        )
        for child in children:
            yield from self._node(child, scope)
            scope = scope.with_skip_reasons(*self._exit(child))

    def _node(self, node: Node, scope: Scope) -> Iterator[Function]:
        kind = node.kind()
        if kind == "call_expression" and (callee := self._callee(node)):
            yield from self._declaration(node, callee, scope)
            return
        if kind in ("function_declaration", "variable_declarator"):
            yield from self._definition(node, scope)
        if (
            kind not in _DEFINING_STATEMENTS
            and not _DECLARES.search(node.text())
            and not self._aliases
        ):
            return
        if kind in ("if_statement", "ternary_expression"):
            for branch, inner in scope.branches(self._path, node):
                yield from self._node(branch, inner)
        elif field_text(node, "operator") in ("&&", "||"):
            left = tokens_of(node.field("left"))
            skipped_when = negated(left) if field_text(node, "operator") == "&&" else left
            reason = SkipReason(
                SkipKind.CONDITION, Excerpt.first_line(self._path, node), skipped_when
            )
            yield from self._within(node, scope.with_skip_reasons(reason))
        else:
            callee_or_loop = node.field("function") or node
            yield from self._within(node, scope.over(loop_iterable(callee_or_loop)))

    def _definition(self, node: Node, scope: Scope) -> Iterator[Function]:
        name, value = field_text(node, "name"), node.field("value") or node
        if field_text(value, "function").endswith(".macro"):
            value = next(iter(parts(value.field("arguments"))), value)
        kind, body = value.kind(), value.field("body")
        if kind in (*_CALLBACKS, "function_declaration"):
            if not _DECLARES_TESTS.search(value.text()):
                yield scope.function(Role.HELPER, name, node, body, _parameters(value))
        elif kind in ("ternary_expression", "member_expression") and _ALIAS.search(value.text()):
            self._aliases[name] = value

    def _callee(self, call: Node) -> _Callee | None:
        """Return the callee if the call declares a test, a group or a hook, or else None."""
        function = call.field("function")
        name = function.text() if function else ""
        function = self._aliases.get(name, function)
        if not function or not (_DECLARES.match(name) or _ALIAS.search(function.text()[:200])):
            return None
        tokens = unwrapped(tokens_of(function))
        condition, *choices = split(tokens, ("?", ":"))
        if len(choices) != 2:
            links = chain(tokens)
            is_declaration = _NOT_A_DECLARATION.isdisjoint(link.name for link in links)
            return _Callee(links) if is_declaration else None
        first, second = map(chain, choices)
        if first[-1].name == "skip" or first[0].name.startswith("x"):
            return _Callee(second, condition)
        return _Callee(first, negated(condition))

    def _declaration(self, call: Node, callee: _Callee, scope: Scope) -> Iterator[Function]:
        args = parts(call.field("arguments"))
        callback = next((arg for arg in args if arg.kind() in _CALLBACKS), None)
        body = callback.field("body") if callback else call.field("arguments")
        if callee.has(_HOOK):
            yield scope.function(Role.SETUP, callee.links[-1].name, call, body)
            return
        title = _title(args[0]) if args else ""
        if not (callback or title) or _is_group_skip(call):
            return
        excerpt = Excerpt.first_line(self._path, call)
        rows = _rows(call)
        scope = scope.with_skip_reasons(
            *callee.skip_reasons(excerpt), *_option_skip_reasons(args, excerpt)
        )
        # A project's own wrapper takes its browsers or variants as a list.
        for table in (rows, *(arg for arg in args if arg.kind() == "array")):
            scope = scope.over(table) if table and table.kind() != "template_string" else scope
        if callee.has(_GROUP):
            yield from self._within(body, scope.inside(title))
        elif callee.has(_TEST):
            is_pending = len(args) == 1 and not callback
            scope = (
                scope.with_skip_reasons(SkipReason(SkipKind.SKIP, excerpt)) if is_pending else scope
            )
            test = scope.function(Role.TEST, title or "(untitled)", call, body)
            yield replace(test, cases=self._template_rows(rows))

    def _template_rows(self, rows: Node | None) -> tuple[Case, ...]:
        if not rows or rows.kind() != "template_string":
            return ()
        start = Excerpt.of(self._path, rows)
        lines = [" ".join(line.split()) for line in rows.text().splitlines() if "${" in line]
        return tuple(Case((f'"{line}',), replace(start, quote=line)) for line in lines)

    def _group_skip(self, statement: Node) -> Iterator[SkipReason]:
        for call in parts(statement) if statement.kind() == "expression_statement" else ():
            if call.kind() == "call_expression" and _is_group_skip(call):
                link = chain(tokens_of(call))[-1]
                yield SkipReason(
                    _SKIP_KINDS[link.name], Excerpt.of(self._path, call), _skip_condition(link)
                )

    def _exit(self, statement: Node) -> Iterator[SkipReason]:
        if statement.kind() not in ("if_statement", "return_statement"):
            return
        last = field_text(statement, "consequence") or statement.text()
        if re.search(r"\breturn;?\s*}?$", last):
            condition = unwrapped(tokens_of(statement.field("condition")))
            yield SkipReason(
                SkipKind.CONDITION, Excerpt.first_line(self._path, statement), condition
            )


def _is_group_skip(call: Node) -> bool:
    """Whether the call is Playwright's `test.skip(condition, reason)`, which declares no test."""
    if field_text(call, "function") not in _GROUP_SKIPS:
        return False
    args = parts(call.field("arguments"))
    is_titled = bool(args) and args[0].text().startswith(("'", '"', "`"))
    has_body = len(args) > 1 and args[-1].kind() in _CALLBACKS
    return not is_titled and not has_body


def _parameters(function: Node) -> tuple[str, ...]:
    declared = parts(function.field("parameters")) or filter(None, [function.field("parameter")])
    return tuple(tokens_of(parameter)[0] for parameter in declared)


def _skip_condition(link: Link) -> Tokens:
    first = next(iter(link.args), ())
    return () if first == ("true",) or (first and is_string(first[0])) else first


def _title(argument: Node) -> str:
    if argument.kind() in (*_CALLBACKS, "identifier", "object"):
        is_variable = argument.kind() == "identifier" and len(argument.next_all()) > 1
        return argument.text() if is_variable else ""
    text = argument.text()
    return " ".join((text[1:-1] if argument.kind().endswith("string") else text).split())


def _rows(call: Node) -> Node | None:
    """Return the table in `it.each(table)(...)`, or None."""
    inner = call.field("function")
    if not inner or not field_text(inner, "function").endswith((".each", ".for")):
        return None
    rows = inner.field("arguments")
    return rows if rows and rows.kind() == "template_string" else next(iter(parts(rows)), None)


def _option_skip_reasons(args: list[Node], excerpt: Excerpt) -> Iterator[SkipReason]:
    """Yield the skip reasons in an options object, as in `test("title", { skip: true }, ...)`."""
    for option in (part for arg in args[:2] if arg.kind() == "object" for part in parts(arg)):
        name = field_text(option, "key") or option.text()
        value = tokens_of(option.field("value") or option)
        if name in ("skip", "todo", "only", "fails") and value != ("false",):
            yield SkipReason(_SKIP_KINDS[name], excerpt, _skip_condition(Link(name, (value,))))


def _meaning(links: Chain, tokens: Tokens) -> Meaning:
    first, last = links[0], links[-1]
    name = dotted(links)
    if _SKIPS.fullmatch(name):
        return SkipCall(_skip_condition(last))
    if name == "test.fail":
        return SkipCall(_skip_condition(last), SkipKind.EXPECTED_FAILURE)
    is_done_with_error = tokens[:4] == ("done", "(", "new", "Error")
    if is_done_with_error or re.fullmatch(r"((assert|t|expect|done)\.)?fail", name):
        return FailCall()
    if name == "t.test" and len(last.args) > 2 and {"skip", "todo"} & set(last.args[1]):
        return SkipCall(last.args[0])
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
        return of_condition(sum(last.args[:1], ()), strict=False)
    if first.name == "assert" or (first.name == "t" and _AVA_ASSERTION.fullmatch(last.name)):
        return _called(last)
    for index, link in enumerate(links[1:], 1):
        if link.name == "should" and not link.called:
            return matchers.of_fluent(link.receiver, links[index + 1 :])
    # Cypress and SuperTest chain their checks onto the call under test.
    checks = [link for link in links[1:] if link.name in ("should", "expect") and link.args]
    return [Claim(Relation.OTHER, links[1].receiver, sum(link.args, ())) for link in checks]


def _called(link: Link) -> list[Claim]:
    is_about_errors = re.search("throw|reject", link.name, re.IGNORECASE)
    operands = link.args
    if is_about_errors:
        # Any further argument is a failure message.
        operands = operands[:1] if "not" in link.name.lower() else operands[:2]
    return matchers.of_matcher(_AVA.get(link.name, link.name), operands)


def _constants(statements: list[Node]) -> Iterator[Node]:
    for statement in statements:
        if statement.kind() in ("lexical_declaration", "variable_declaration"):
            yield from parts(statement)


LANGUAGE = Language(
    grammars={
        **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript"),
        **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
        ".tsx": "tsx",
    },
    may_hold_tests=lambda path, text: paths.is_test(path) or bool(_NAMED_AS_TEST.search(path)),
    functions=lambda path, root: _File(path).functions(root),
    meaning=_meaning,
    needs_await=frozenset(
        {"rejects", "resolves", "throwsAsync", "notThrowsAsync"}
        | {"toBeHidden", "toContainText", "toHaveText", "toHaveCount", "toHaveURL", "toHaveTitle"}
    ),
    # `it["skip"]` is `it.skip`.
    preprocess=lambda text: re.sub(r"""\b(it|test|describe)\[["'](\w+)["']\]""", r"\1.\2", text),
)
