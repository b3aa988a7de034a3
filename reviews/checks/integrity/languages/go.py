"""Go: the testing package and testify."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviews.checks.integrity import matchers
from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.suite import (
    Brake,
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
from reviews.checks.integrity.tokens import Chain, Tokens, negated
from reviews.checks.integrity.vocabulary import Relation

_TEST = re.compile(r"(Test|Fuzz|Example)(?![a-z])\w*")
_SETUP = re.compile(r"TestMain|(Setup|TearDown)(Test|Suite)")
_PLATFORM = re.compile(
    r"_(linux|windows|darwin|\w+bsd|plan9|js|wasm|amd64|arm64|arm|386)_test\.go$"
)
_TESTER = re.compile(r"t|tb|b|f|tt|t\d|T")
_FAILURES = frozenset({"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"})
_EXPECTED_FIRST = re.compile(r"(Not)?(Equal|Same|Regexp)(Values)?|Exactly|JSONEq|IsType")
_OUTPUT = re.compile(r"(?is)// *(?:unordered )?output:(.*)}")


def _functions(path: str, root: Node) -> Iterator[Function]:
    scope = Scope().braked(*_file_brakes(path, root)).defining(_constants(root))
    declarations = [
        node
        for node in parts(root)
        if node.kind() in ("function_declaration", "method_declaration")
    ]
    for node in declarations:
        if field_text(node, "name") == "TestMain" and not re.search(
            r"\.Run\(|\(m[,)]", "".join(tokens_of(node.field("body")))
        ):
            scope = scope.braked(Brake(Stop.CONDITION, Spot.heading(path, node)))
    for node in declarations:
        name = field_text(node, "name")
        role = (
            Role.SETUP
            if _SETUP.fullmatch(name)
            else Role.TEST
            if _TEST.fullmatch(name)
            else Role.HELPER
        )
        output = _OUTPUT.search(node.text()) if name.startswith("Example") else None
        if name.startswith("Example") and not output:
            role = Role.HELPER
        parameters = (
            name.text()
            for group in parts(node.field("parameters"))
            for name in group.field_children("name")
        )
        if name.startswith("Benchmark"):
            continue
        function = scope.function(role, name, node, node.field("body"), parameters)
        if output:
            printed = '"' + " ".join(output[1].replace("//", " ").split())
            function = replace(function, claims=(Claim(Relation.EQUALS, ("output",), (printed,)),))
        yield function


def _file_brakes(path: str, root: Node) -> Iterator[Brake]:
    whole_file = Spot(path, 1, path)
    if not path.endswith("_test.go") or re.search(r"(^|/)([_.]|testdata/)", path):
        yield Brake(Stop.UNDISCOVERED, whole_file)
    if platform := _PLATFORM.search(path):
        yield Brake(Stop.COMPILED_OUT, whole_file, negated((platform[1],)))
    comments = [
        node for node in root.children() if re.match(r"//(go:| \+)build ", node.text()[:12])
    ]
    # The older spelling is kept beside the newer one, and says the same.
    for comment in comments[:1]:
        tags = comment.text().partition("build ")[2].replace(",", "&&")
        condition = tuple(re.findall(r"[\w.]+|&&|\|\||[!()]", tags))
        yield Brake(
            Stop.COMPILED_OUT,
            Spot.of(path, comment),
            () if condition == ("ignore",) else negated(condition),
        )


def _meaning(links: Chain, tokens: Tokens) -> Meaning:
    if len(links) < 2:
        return Failure() if links[0].name == "panic" else ()
    owner, call = links[-2].name, links[-1]
    if _TESTER.fullmatch(owner) and call.name.startswith("Skip"):
        return Skip()
    if _TESTER.fullmatch(owner) and call.name in _FAILURES and (call.args or "Fail" in call.name):
        return Failure()
    if owner not in ("assert", "require", "Assert", "Require", "suite", "s") or call.name == "New":
        return ()
    name = call.name.removesuffix("f")
    if owner in ("suite", "s") and not re.fullmatch(
        r"(Not?)?(Equal\w*|Error\w*|Nil|True|False|Contains|Len|Empty)", name
    ):
        return ()
    operands = (
        call.args[1:]
        if call.args
        and _TESTER.fullmatch(
            call.args[0][0] if len(call.args[0]) == 1 else "".join(call.args[0][2:3])
        )
        else call.args
    )
    if name in ("Fail", "FailNow"):
        return Failure()
    if name == "Error":
        return matchers.of_matcher("NotNil", operands)
    if _EXPECTED_FIRST.fullmatch(name):
        return matchers.expected_first(name, operands[:2])
    return matchers.of_matcher(name, operands[:1] if "Empty" in name else operands)


def _constants(root: Node) -> Iterator[Node]:
    for declaration in parts(root):
        if declaration.kind() in ("const_declaration", "var_declaration"):
            yield from declaration.find_all(any=[{"kind": "const_spec"}, {"kind": "var_spec"}])


LANGUAGE = Language(
    grammars={".go": "go"},
    concerns=lambda path, text: path.endswith("_test.go"),
    functions=_functions,
    meaning=_meaning,
)
