"""Finds what a name stands for, anywhere in the repository on one side of a change."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from reviews import limits
from reviews.checks.integrity import syntax
from reviews.checks.integrity.flow import binding
from reviews.checks.integrity.languages import language_of
from reviews.checks.integrity.syntax import Node, field_text, parts, tokens_of
from reviews.checks.integrity.tokens import Tokens, is_name
from reviews.formats import paths
from reviews.git.clone import Clone

FUNCTIONS = frozenset(
    {"function_definition", "function_declaration", "function_item", "method_declaration"}
    | {"method_definition", "generator_function_declaration", "constructor_declaration"}
)
_DECLARATIONS = FUNCTIONS | {
    "class_declaration",
    "annotation_type_declaration",
    "property_declaration",
    "macro_definition",
}
_LAMBDAS = frozenset({"arrow_function", "function_expression", "lambda", "func_literal"})
# Bounds on the search, which keep a common name from making it slow.
_MAX_FILES = 20
_MAX_DEPTH = 3


def parse_file(path: str, content: bytes) -> Node | None:
    """Parse a source file. Return None if it is too large or too slow, or of an unknown kind."""
    language = language_of(path)
    if not language or len(content) > limits.SOURCE_FILE_BYTES:
        return None
    text = language.preprocess(content.decode("utf-8-sig", errors="replace"))
    try:
        return syntax.parse(text, language.grammars[PurePosixPath(path).suffix])
    except syntax.Unreadable:
        return None


class Definitions:
    """Looks up the constants, functions and classes of one commit by name."""

    def __init__(self, clone: Clone, commit: str) -> None:
        self._clone, self._commit = clone, commit
        self._by_file: dict[str, dict[str, list[Node]]] = {}
        self._files_by_name: dict[str, list[str]] = {}

    def find(self, name: str, path: str) -> tuple[str, Node] | None:
        """Return the file and the definition of a name that is used in the file at `path`.

        A constant's definition is its value. None means that there is none, or more than one.
        """
        found = [(path, node) for node in self.in_file(path).get(name, ())] or [
            (other, node)
            for other in self._files_with(name)
            if language_of(other) is language_of(path)
            for node in self.in_file(other).get(name, ())
        ]
        if len({node.text() for _, node in found}) > 1:
            text = (self._clone.read(self._commit, path) or b"").decode(errors="replace")
            mentioned = set(re.findall(r"[\w-]+", text))
            found = [entry for entry in found if PurePosixPath(entry[0]).stem in mentioned]
        return found[0] if len({node.text() for _, node in found}) == 1 else None

    def expanded(self, tokens: Tokens, path: str, depth: int = _MAX_DEPTH) -> Tokens:
        """Replace each constant, and each call of a one-line function, by what it stands for."""
        result: list[str] = []
        position = 0
        while position < len(tokens):
            token, rest = tokens[position], tokens[position + 1 : position + 3]
            position += 1
            # The `platform` of `sys.platform` is not the project's, but `compat.WINDOWS` is.
            owner = result[-2] if result[-1:] == ["."] and len(result) > 1 else ""
            is_whole = is_name(token) and rest[:1] != (".",)
            found = self.find(token, path) if depth and is_whole else None
            is_called = rest == ("(", ")")
            value = _value(found[1], is_called) if found and _is_in(owner, *found) else ()
            if not found or not value or (rest[:1] == ("(",) and not is_called):
                result.append(token)
                continue
            while result[-1:] == ["."]:
                del result[-2:]
            value = self.expanded(value, found[0], depth - 1)
            result += value if len(value) == 1 else ("(", *value, ")")
            position += 2 if is_called else 0
        return tuple(result)

    def files_naming(self, name: str) -> list[str]:
        """Return the source files in which the name occurs."""
        found = self._clone.files_mentioning(self._commit, [name])
        return [path for path in found if language_of(path) and not paths.is_generated(path)]

    def _files_with(self, name: str) -> list[str]:
        if name not in self._files_by_name:
            defines = re.compile(
                rf"(?m)\b{re.escape(name)} *(:[^=\n]+)?=(?!=)|\w {re.escape(name)} *[({{:<]"
                rf"|(class|interface|macro_rules!) {re.escape(name)}\b".encode()
            )
            self._files_by_name[name] = [
                path
                for path in self.files_naming(name)
                if defines.search(self._clone.read(self._commit, path) or b"")
            ][:_MAX_FILES]
        return self._files_by_name[name]

    def in_file(self, path: str) -> dict[str, list[Node]]:
        """Return what the file defines outside its functions."""
        if path not in self._by_file:
            self._by_file[path] = self.read(path)
        return self._by_file[path]

    def read(self, path: str) -> dict[str, list[Node]]:
        """Do as `in_file` does, but keep nothing. A thousand files' trees take 500 MB."""
        found = defaultdict(list)
        stack = parts(parse_file(path, self._clone.read(self._commit, path) or b""))
        while stack:
            node = stack.pop()
            if bound := binding(node) or _export(node):
                found[bound[0]].append(bound[1])
                continue
            # A constructor has the name of its class, which already stands for it.
            if node.kind() in _DECLARATIONS - {"constructor_declaration"}:
                found[field_text(node, "name")].append(node)
            if node.kind() not in FUNCTIONS and node.kind() not in _LAMBDAS:
                stack += parts(node)
        return found


def _export(node: Node) -> tuple[str, Node] | None:
    """Return the name and value in CommonJS's `exports.name = value`, or None."""
    left = field_text(node, "left") if node.kind() == "assignment_expression" else ""
    match, value = re.fullmatch(r"(?:module\.)?exports\.(\w+)", left), node.field("right")
    return (match[1], value) if match and value else None


def _is_in(owner: str, path: str, definition: Node) -> bool:
    """Whether a definition can be reached through this module, package or class, if any."""
    classes = (field_text(outer, "name") for outer in definition.ancestors())
    file = PurePosixPath(path)
    return owner in ("", "self", "this", file.stem, file.parent.name, *classes)


def _value(definition: Node, is_called: bool) -> Tokens:
    """Return a constant's value or what a function returns. Anything longer gives no tokens."""
    kind = definition.kind()
    if kind == "property_declaration":
        tokens = tokens_of(definition.field("value"))
    elif kind not in _DECLARATIONS and kind not in _LAMBDAS:
        return () if is_called else tokens_of(definition)
    elif is_called and (body := definition.field("body")):
        is_block = body.kind().endswith("block")
        statements = [part for part in parts(body) if not part.text().startswith('"""')]
        if is_block and len(statements) != 1:
            return ()
        tokens = tokens_of(statements[0] if is_block else body)
    else:
        return ()
    tokens = tokens[1:] if tokens[:1] in (("return",), ("=>",)) else tokens
    return () if "return" in tokens else tokens
