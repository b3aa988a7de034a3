"""Finds the product code that a change removes, to tell which tests went with their code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property
from pathlib import PurePosixPath

from reviews.checks.integrity.definitions import FUNCTIONS, parse_file
from reviews.checks.integrity.flow import binding
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.languages import is_code
from reviews.checks.integrity.matcher_names import name_words
from reviews.checks.integrity.suite import Role
from reviews.checks.integrity.syntax import (
    Node,
    field_text,
    is_docstring,
    is_rust_test,
    parts,
    tokens_of,
)
from reviews.checks.integrity.tokens import Tokens, chain, is_name, is_string
from reviews.formats import paths
from reviews.git.change import Change

_TYPE = re.compile(
    r"(abstract_)?(class|struct|enum|interface|record|trait|type_alias)_(definition|declaration|item)"
    r"|type_(spec|item)|macro_definition"
)
_MEMBERS = frozenset(
    {"field_declaration", "property_declaration", "property_signature", "public_field_definition"}
    | {"enum_variant", "enum_constant", "enum_member_declaration", "method_signature"}
)
_LAMBDAS = frozenset({"arrow_function", "function_expression"})
_TEXTS = re.compile(r"string_(content|fragment)|\w*string_literal_content")
# Members of these are the options that a function reads and the fields that an object has.
_HOLDERS = frozenset({"self", "this", "exports", "options", "opts", "opt", "config", "settings"})
# A test of an error or a warning goes with the code that raised it.
_ERROR = re.compile(r"[A-Z]\w+(Error|Exception|Warning)")
_PACKAGE_FILES = frozenset({"__init__", "index", "mod"})
_MIN_MESSAGE_CHARS = 8


class Part(IntEnum):
    """The kinds of code that can be removed. A larger part, which comes first, is the cause."""

    MODULE = auto()
    TYPE = auto()
    FUNCTION = auto()
    VALUE = auto()
    OPTION = auto()
    TEXT = auto()


@dataclass(frozen=True, order=True)
class Removed:
    """One piece of product code. Its owner is the function, class or module that held it."""

    part: Part
    name: str
    owner: str = ""


@dataclass
class _Product:
    """What the changed product files hold on one side."""

    declared: list[Removed] = field(default_factory=list)
    texts: set[str] = field(default_factory=set)
    # The code of each function, by which one that was only renamed is recognised.
    bodies: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, list[Tokens]] = field(default_factory=lambda: defaultdict(list))

    def add(self, path: str, root: Node | None) -> None:
        stack = [(node, _module_name(path), False) for node in parts(root)]
        while stack:
            node, owner, is_local = stack.pop()
            kind = node.kind()
            if is_rust_test(node) or is_docstring(node) or kind.startswith("import"):
                continue
            if _TEXTS.fullmatch(kind):
                self.texts.add(node.text().strip())
            elif name := _function_name(node):
                self._add_function(name, node, owner, is_local)
            elif _TYPE.fullmatch(kind) and (name := field_text(node, "name")):
                self.declared.append(Removed(Part.TYPE, name, _module_name(path)))
                owner = name
            elif kind == "identifier" and _ERROR.fullmatch(node.text()):
                self.declared.append(Removed(Part.VALUE, node.text(), owner))
            elif name := _option_name(node):
                self.declared.append(Removed(Part.OPTION, name))
            elif not is_local and (name := _value_name(node)):
                self.declared.append(Removed(Part.VALUE, name, owner))
            is_local = is_local or kind in FUNCTIONS or kind in _LAMBDAS
            stack += [(child, owner, is_local) for child in parts(node)]

    def _add_function(self, name: str, node: Node, owner: str, is_local: bool) -> None:
        if is_local:
            return
        name = owner if name in ("__init__", "constructor") else name
        if name != owner or node.kind() not in FUNCTIONS or not _is_in_type(node):
            self.declared.append(Removed(Part.FUNCTION, name, owner))
        self.bodies[name] = "".join(field_text(node, "body").split())
        listed = (_parameter_name(parameter) for parameter in parts(node.field("parameters")))
        names = tuple(each for each in listed if each not in ("self", "cls", ""))
        self.parameters[name].append(names)
        self.declared += [Removed(Part.OPTION, parameter, name) for parameter in names]


class RemovedCode:
    """Answers which of the removed product code a test, an assertion or a row was about."""

    def __init__(self, change: Change) -> None:
        self._change = change

    def tested_by(self, test: Unit) -> set[Removed]:
        """Return the removed code that the test uses, itself or through its set-up."""
        scope = test.function.scope
        setups = (
            unit
            for unit in test.inventory.units
            if unit.function.role is Role.SETUP
            and unit.path == test.path
            and unit.function.scope == scope[: len(unit.function.scope)]
        )
        asserted = (token for each in test.body.assertions for token in each.claim.tokens)
        found = self.used_in((*test.tokens, *asserted), test)
        around = {*test.words, *(word for unit in setups for word in unit.words), *scope}
        found |= {each for each in self._modules if each.name in around - _variables(test)}
        subjects = {_subject(name) for name in (_module_name(test.path), *scope)}
        found |= {each for each in self._modules if _subject(each.name) in subjects}
        types = (each for each in self._names if each.part is Part.TYPE)
        found |= {each for each in types if each.name in around or _subject(each.name) in subjects}
        return self._with_owners(found)

    def used_in(self, tokens: Tokens, test: Unit) -> set[Removed]:
        """Return the removed code that these tokens of a test use."""
        padded = ("(", *tokens, ")")
        triples = list(zip(padded, tokens, padded[2:], strict=False))
        strings = {token[1:] for token in tokens if is_string(token)}
        members = {token for before, token, _ in triples if before == "."}
        keys = {
            token
            for before, token, after in triples
            if before in ("(", ",", "{") and after in ("=", ":")
        }
        names = members | (set(filter(is_name, tokens)) - _variables(test))
        found = set(self._texts_among(strings)) | set(self._surplus_arguments(tokens))
        for each in self._names:
            if each.part is not Part.OPTION:
                is_used = each.name in names | keys and self._can_mean(each, test)
            elif each.owner:
                is_used = each.name in keys and each.owner in test.words
            else:
                is_used = each.name in members | keys | strings and each.name not in self._remaining
            if is_used:
                found.add(each)
        return self._with_owners(found)

    def _with_owners(self, found: set[Removed]) -> set[Removed]:
        """Add the deleted modules that held the code, so that all their tests share one cause."""
        owners = {each.owner for each in found}
        return found | {module for module in self._modules if module.name in owners}

    def _can_mean(self, removed: Removed, test: Unit) -> bool:
        """Whether the test means this declaration, and not one of the same name that remains."""
        if removed.name not in self._remaining:
            return True
        context = " ".join((test.path, *test.function.scope, *test.words))
        return bool(re.search(rf"(?<![a-z]){re.escape(removed.owner)}(?![a-z])", context))

    def _texts_among(self, strings: set[str]) -> Iterator[Removed]:
        remaining = "\0".join(self._sides[1].texts)
        for text in self._texts:
            for string in strings:
                shorter, longer = sorted((string, text), key=len)
                is_quoted = len(shorter) >= _MIN_MESSAGE_CHARS and shorter in longer
                if string == text or (is_quoted and shorter not in remaining):
                    yield Removed(Part.TEXT, text)

    def _surplus_arguments(self, tokens: Tokens) -> Iterator[Removed]:
        """Yield the removed parameters that a call fills by position."""
        old, new = (side.parameters for side in self._sides)
        for position, name in enumerate(tokens):
            if name in old and name in new:
                was, now = max(old[name], key=len), max(new[name], key=len)
                if len(now) < len(was) and len(chain(tokens[position:])[0].positional) > len(now):
                    yield from (Removed(Part.OPTION, each, name) for each in was if each not in now)

    @cached_property
    def _sides(self) -> tuple[_Product, _Product]:
        old, new = _Product(), _Product()
        for file in self._change.files:
            for side, path, entry in ((old, file.old_path, file.old), (new, file.path, file.new)):
                if entry and is_code(path) and not paths.is_test(path):
                    side.add(path, parse_file(path, self._change.clone.content(entry)))
        return old, new

    @cached_property
    def _remaining(self) -> set[str]:
        return {each.name for each in self._sides[1].declared}

    @cached_property
    def _names(self) -> set[Removed]:
        """The declarations that are gone, and were neither moved nor renamed."""
        old, new = self._sides
        before, after = (Counter(each.name for each in side.declared) for side in (old, new))
        new_bodies = {body for name, body in new.bodies.items() if name not in old.bodies} - {""}
        return {
            each
            for each in set(old.declared) - set(new.declared)
            if after[each.name] < before[each.name] and old.bodies.get(each.name) not in new_bodies
        }

    @cached_property
    def _texts(self) -> set[str]:
        old, new = self._sides
        return {text for text in old.texts - new.texts if re.search(r"[^\W\d]{2}|^-\w$", text)}

    @cached_property
    def _modules(self) -> set[Removed]:
        """The deleted product files, without those whose code only moved to other files."""
        added = {_module_name(file.path) for file in self._change.files if not file.old}
        deleted = {
            _module_name(file.old_path)
            for file in self._change.files
            if not file.new and is_code(file.old_path) and not paths.is_test(file.old_path)
        }
        holders = {each.owner for each in self._sides[0].declared}
        moved = holders - {each.owner for each in self._names}
        return {Removed(Part.MODULE, name) for name in deleted - added - moved}


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    return (file.parent.name or file.stem) if file.stem in _PACKAGE_FILES else file.stem


def _subject(name: str) -> str:
    """Return what a test file or class is named after: `cart` for `test_cart` and `CartTests`."""
    kept = (word for word in name_words(name) if word not in ("test", "tests", "spec", "case"))
    return "".join(kept) or name


def _variables(test: Unit) -> set[str]:
    """Return the names that the test sets itself, which say nothing about the product."""
    padded = ("", *test.tokens, "")
    triples = zip(padded, test.tokens, padded[2:], strict=False)
    return {name for before, name, after in triples if after in ("=", ":=") and before != "."}


def _is_in_type(node: Node) -> bool:
    return any(_TYPE.fullmatch(outer.kind()) for outer in node.ancestors())


def _function_name(node: Node) -> str:
    if node.kind() in FUNCTIONS:
        return field_text(node, "name")
    parent = node.parent() if node.kind() in _LAMBDAS else None
    names = (field_text(parent, name) for name in ("name", "left", "key")) if parent else ()
    return next(filter(None, names), "").rpartition(".")[2]


def _parameter_name(parameter: Node) -> str:
    name = parameter.field("name") or parameter.field("pattern") or parameter
    return next(filter(is_name, tokens_of(name)), "")


def _option_name(node: Node) -> str:
    if node.kind() in ("attribute", "member_expression"):
        holder, _, name = node.text().partition(".")
        is_set = (after := node.next()) and after.kind() == "="
        return name if (holder in _HOLDERS or is_set) and name.isidentifier() else ""
    if node.kind() == "export_specifier":
        return field_text(node, "alias") or field_text(node, "name")
    if node.kind() == "pair" and (key := field_text(node, "key")).isidentifier():
        return key
    return node.text() if node.kind() == "shorthand_property_identifier_pattern" else ""


def _value_name(node: Node) -> str:
    if node.kind() in _MEMBERS or node.kind() == "variable_declarator":
        is_import = field_text(node, "value").startswith("require(")
        return "" if is_import else field_text(node, "name")
    bound = binding(node)
    return bound[0] if bound else ""
