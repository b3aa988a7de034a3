"""Reads the functions of a source file, in any of the six languages, and edits a copy of it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Self

from reviews import limits
from reviews.checks.integrity import syntax
from reviews.checks.integrity.languages import language_of
from reviews.checks.integrity.syntax import Node, field_text
from reviews.checks.runner_files import is_runner_setting
from reviews.formats import paths
from reviews.git.change import Change, FileChange
from reviews.git.clone import Clone
from reviews.workspace.checkout import Overlay

_SCRIPT_FUNCTIONS = (
    "function_declaration", "generator_function_declaration", "method_definition",
    "function_expression", "arrow_function",
)  # fmt: skip
# By the name of the grammar. Constructors that have to call their parent's first are left out.
_FUNCTION_KINDS = {
    "python": ("function_definition",),
    "javascript": _SCRIPT_FUNCTIONS,
    "typescript": _SCRIPT_FUNCTIONS,
    "tsx": _SCRIPT_FUNCTIONS,
    "go": ("function_declaration", "method_declaration"),
    "rust": ("function_item",),
    "java": ("method_declaration",),
    "csharp": ("method_declaration", "constructor_declaration"),
}
# For each kind of node that gives a nameless function its name, the field that holds that.
_NAMERS = {
    "variable_declarator": "name", "assignment_expression": "left", "pair": "key",
    "field_definition": "property", "public_field_definition": "name",
}  # fmt: skip
_SCOPES = re.compile(r"(class|interface|struct|record|trait|impl|mod|function|method)\w*")
_RUST_TEST = re.compile(r"#\[(cfg\(test\)|(\w+::)*(rs)?test\b)")
_is_never_run = paths.matcher(["*.d.ts", "*.pyi", "*.stories.*", "*.bench.*", "migrations/"])
_is_named_as_tooling = paths.matcher(
    """
    setup.py noxfile.py build.rs *.config.* .*rc.* docs/ doc/ examples/ example/ benchmarks/
    benchmark/ benches/ bench/ /perf/ /performance/ /scripts/ /.*/
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Edit:
    """Text to put in place of some characters of a file. An insertion replaces none."""

    source: "Source"
    start: int
    end: int
    text: str

    @classmethod
    def replacing(cls, source: "Source", node: Node, text: str) -> Self:
        return cls(source, node.range().start.index, node.range().end.index, text)


@dataclass(frozen=True)
class Function:
    source: "Source"
    node: Node
    body: Node
    name: str
    # What tells it from the file's other functions, on both sides of a change.
    identity: tuple[str, ...]

    @property
    def lines(self) -> range:
        return lines_of(self.node)


@dataclass(frozen=True, eq=False)
class Source:
    """One source file of one commit."""

    path: str
    text: str
    grammar: str
    is_executable: bool

    @classmethod
    def read(cls, clone: Clone, commit: str, path: str) -> Self | None:
        """Return the file, or None if it is missing or not one that can be parsed and edited."""
        language, entry = language_of(path), clone.files(commit).get(path)
        if not (language and entry and entry.mode.startswith("100")):
            return None
        if entry.size > limits.SOURCE_FILE_BYTES:
            return None
        # Each byte that is not UTF-8 is replaced by one character, which only a comment can mind.
        text = clone.content(entry).decode(errors="replace")
        grammar = language.grammars[PurePosixPath(path).suffix]
        if not syntax.parses_in_time(text, grammar):
            return None
        return cls(path, text, grammar, entry.mode == "100755")

    @cached_property
    def root(self) -> Node:
        return syntax.parse(self.text, self.grammar)

    @property
    def is_script(self) -> bool:
        return _FUNCTION_KINDS[self.grammar] is _SCRIPT_FUNCTIONS

    @cached_property
    def functions(self) -> list[Function]:
        """The named functions that have a body and are no tests. Callbacks belong to those."""
        found, seen = [], Counter[tuple[str, ...]]()
        kinds = [{"kind": kind} for kind in _FUNCTION_KINDS[self.grammar]]
        for node in self.root.find_all({"rule": {"any": kinds}}):  # type: ignore[call-overload]
            body, name = node.field("body"), _name_of(node)
            if body and name and not self.is_for_tests(node):
                around = (each for each in node.ancestors() if _SCOPES.fullmatch(each.kind()))
                scope = (*map(_name_of, around), field_text(node, "receiver"), name)
                seen[scope] += 1
                found.append(Function(self, node, body, name, (*scope, str(seen[scope]))))
        return found

    def function_at(self, line: int) -> Function | None:
        """Return the innermost function that has this line."""
        around = (function for function in self.functions if line in function.lines)
        return min(around, key=lambda function: len(function.node.text()), default=None)

    def is_for_tests(self, node: Node) -> bool:
        """Return whether this is in one of Rust's tests, which share a file with the product."""
        if self.grammar != "rust":
            return False
        for item in (node, *node.ancestors()):
            attribute = item.prev()
            while attribute and attribute.kind() in ("attribute_item", "line_comment"):
                if _RUST_TEST.match(attribute.text()):
                    return True
                attribute = attribute.prev()
        return False


def _name_of(node: Node) -> str:
    if name := field_text(node, "name") or (
        node.kind() == "impl_item" and field_text(node, "type")
    ):
        return name
    parent = node.parent()
    if parent and parent.kind() == "export_statement":
        return "the default export"
    return field_text(parent, _NAMERS[parent.kind()]) if parent and parent.kind() in _NAMERS else ""


def lines_of(node: Node) -> range:
    """Return the numbers of the lines that a node is on, counted from 1."""
    return range(node.range().start.line + 1, node.range().end.line + 2)


def _is_tooling(path: str) -> bool:
    # Below a src folder these names mean nothing, as in src/main/java/com/example.
    return _is_never_run(path) or _is_named_as_tooling(re.sub(r"(^|/)src/.*", r"\1src", path))


def changed_product_code(change: Change) -> Iterator[tuple[FileChange, Source]]:
    """Yield each added or edited source file that the tests could be expected to run."""
    for file in change.files:
        exclusions = (paths.is_test, paths.is_generated, is_runner_setting, _is_tooling)
        if any(is_excluded(file.path) for is_excluded in exclusions):
            continue
        if source := Source.read(change.clone, change.head, file.path):
            yield file, source


def overlay_with(clone: Clone, edits: Iterable[Edit]) -> Overlay:
    """Return an overlay that has these edits, none of which may overlap another."""
    texts: dict[Source, str] = {}
    for edit in sorted(edits, key=lambda edit: -edit.start):
        text = texts.get(edit.source, edit.source.text)
        texts[edit.source] = text[: edit.start] + edit.text + text[edit.end :]
    return {
        source.path: clone.store(text.encode(), source.is_executable)
        for source, text in texts.items()
    }
