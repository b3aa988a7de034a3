"""Reads Go tests: the testing package and testify."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviews.checks.integrity import matchers
from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.matcher_names import Relation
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
from reviews.checks.integrity.tokens import Chain, Tokens, chain, negated

_DECLARATIONS = ("function_declaration", "method_declaration")
_TEST = re.compile(r"(Test|Fuzz)(?![a-z])\w*")
_SETUP = re.compile(r"TestMain|(Setup|TearDown)(Test|Suite)")
_PLATFORM = re.compile(
    r"_(linux|windows|darwin|\w+bsd|plan9|js|wasm|amd64|arm64|arm|386)_test\.go$"
)
_TEST_HANDLE = re.compile(r"t|tb|b|f|tt|t\d|T")
_FAILURES = frozenset({"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"})
_EXPECTED_FIRST = re.compile(r"(Not)?(Equal|Same|Regexp)(Values)?|Exactly|JSONEq|IsType")
_SUITE_ASSERTION = re.compile(r"(Not?)?(Equal\w*|Error\w*|Nil|True|False|Contains|Len|Empty)")
_OUTPUT = re.compile(r"(?is)// *(?:unordered )?output:(.*)}")


def _functions(path: str, root: Node) -> Iterator[Function]:
    declarations = [node for node in parts(root) if node.kind() in _DECLARATIONS]
    scope = Scope().with_skip_reasons(*_file_skip_reasons(path, root)).defining(_constants(root))
    for main in filter(_is_main_without_run, declarations):
        scope = scope.with_skip_reasons(
            SkipReason(SkipKind.CONDITION, Excerpt.first_line(path, main))
        )
    for node in declarations:
        if not field_text(node, "name").startswith("Benchmark"):
            yield _function(node, scope)


def _is_main_without_run(node: Node) -> bool:
    """Whether this is a TestMain that neither runs the tests nor passes `m` to another function."""
    if field_text(node, "name") != "TestMain":
        return False
    return not re.search(r"\.Run\(|\(m[,)]", "".join(tokens_of(node.field("body"))))


def _function(node: Node, scope: Scope) -> Function:
    name = field_text(node, "name")
    # An example runs only if it says what it prints.
    output = _OUTPUT.search(node.text()) if name.startswith("Example") else None
    role = Role.of(
        is_test=bool(output or _TEST.fullmatch(name)), is_setup=bool(_SETUP.fullmatch(name))
    )
    groups = parts(node.field("parameters"))
    parameters = (
        parameter.text() for group in groups for parameter in group.field_children("name")
    )
    function = scope.function(role, name, node, node.field("body"), parameters)
    if not output:
        return function
    printed = '"' + " ".join(output[1].replace("//", " ").split())
    return replace(function, claims=(Claim(Relation.EQUALS, ("output",), (printed,)),))


def _file_skip_reasons(path: str, root: Node) -> Iterator[SkipReason]:
    whole_file = Excerpt(path, 1, path)
    if not path.endswith("_test.go") or re.search(r"(^|/)([_.]|testdata/)", path):
        yield SkipReason(SkipKind.UNDISCOVERED, whole_file)
    if platform := _PLATFORM.search(path):
        yield SkipReason(SkipKind.COMPILED_OUT, whole_file, negated((platform[1],)))
    # Only the first constraint is read: a `+build` line beside `go:build` says the same.
    constraints = (node for node in root.children() if re.match(r"//(go:| \+)build ", node.text()))
    if constraint := next(constraints, None):
        needed = _tags(constraint.text())
        skipped_when = () if needed == ("ignore",) else negated(needed)
        yield SkipReason(SkipKind.COMPILED_OUT, Excerpt.of(path, constraint), skipped_when)


def _tags(constraint: str) -> Tokens:
    spelling, _, tags = constraint.partition("build ")
    if "+" in spelling:
        tags = "||".join(tags.split()).replace(",", "&&")
    return tuple(re.findall(r"[\w.]+|&&|\|\||[!()]", tags))


def _meaning(links: Chain, tokens: Tokens) -> Meaning:
    if len(links) < 2:
        return FailCall() if links[0].name == "panic" else ()
    owner, call = links[-2].name, links[-1]
    if _TEST_HANDLE.fullmatch(owner) and call.name.startswith("Skip"):
        return SkipCall()
    if (
        _TEST_HANDLE.fullmatch(owner)
        and call.name in _FAILURES
        and (call.args or "Fail" in call.name)
    ):
        return FailCall()
    name = call.name.removesuffix("f")
    is_testify = owner.lower() in ("assert", "require") and name != "New"
    if is_testify or (owner in ("suite", "s") and _SUITE_ASSERTION.fullmatch(name)):
        return _testify(
            name, call.args[1:] if call.args and _is_test_handle(call.args[0]) else call.args
        )
    return ()


def _is_test_handle(argument: Tokens) -> bool:
    """Whether the argument is the test's handle: `t`, or a suite's `s.T()`."""
    links = chain(argument)
    return (
        bool(_TEST_HANDLE.fullmatch(argument[0])) if len(argument) == 1 else links[-1].name == "T"
    )


def _testify(name: str, operands: tuple[Tokens, ...]) -> Meaning:
    if name in ("Fail", "FailNow"):
        return FailCall()
    if name == "Error":
        return matchers.of_matcher("NotNil", operands)
    if _EXPECTED_FIRST.fullmatch(name):
        return matchers.expected_first(name, operands[:2])
    return matchers.of_matcher(name, operands)


def _constants(root: Node) -> Iterator[Node]:
    for declaration in parts(root):
        if declaration.kind() in ("const_declaration", "var_declaration"):
            yield from declaration.find_all(any=[{"kind": "const_spec"}, {"kind": "var_spec"}])


LANGUAGE = Language(
    grammars={".go": "go"},
    may_hold_tests=lambda path, text: path.endswith("_test.go"),
    functions=_functions,
    meaning=_meaning,
)
