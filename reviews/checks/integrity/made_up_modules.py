"""Finds new mocks of modules that do not exist, which let code with a made-up import pass."""

import posixpath
import re
import sys
from collections.abc import Iterator
from functools import cached_property

from reviews.checks.integrity.definitions import parse_file
from reviews.checks.integrity.languages import javascript, language_of, python
from reviews.checks.integrity.syntax import Excerpt, Node, parts, tokens_of
from reviews.checks.integrity.tokens import Tokens, is_string
from reviews.formats import paths
from reviews.git.change import Change
from reviews.git.clone import Entry
from reviews.values import Finding, Level

_MAY_MOCK = re.compile(rb"\bmodules\b|\b(jest|vi)\.\w*[mM]ock")
_JS_MOCK = r"^(jest|vi)\.(mock|doMock|unstable_mockModule)\("
_PATCHES_MODULES = (
    r"""^[\w.]*\b(dict|setitem)\(\s*["']?sys\.modules|^sys\.modules\.(update|setdefault)\("""
)
# A module with such a name is meant to be the test's own, as when it tests a plug-in loader.
_OWN_MODULE = re.compile(r"fake|dummy|mock|stub|test|^_|^my_?[a-z]|^(foo|bar|example)", re.I)
_NODE_MODULES = frozenset(
    """
    assert async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns domain events fs http http2 https inspector module net os path
    perf_hooks process punycode querystring readline repl stream string_decoder timers tls tty url
    util v8 vm wasi worker_threads zlib
    """.split()  # noqa: SIM905
)
# Python packages whose name does not contain the name under which they are imported.
_DISTRIBUTIONS = {
    "pil": "pillow", "cv2": "opencv", "sklearn": "scikitlearn", "skimage": "scikitimage",
    "bs4": "beautifulsoup", "fitz": "pymupdf", "mysqldb": "mysqlclient", "gi": "pygobject",
    "win32api": "pywin32", "win32com": "pywin32", "pkgresources": "setuptools",
}  # fmt: skip
_is_other_manifest = paths.matcher(["environment*.y*ml", "*requirements*.in", "*-requirements.txt"])


def findings(change: Change) -> Iterator[Finding]:
    known = _KnownModules(change)
    for file in change.files:
        mocked = _mocked(change, file.path, file.new)
        before = _mocked(change, file.old_path, file.old) if mocked else {}
        for module, node in mocked.items():
            if module not in before and not known.has(module, file.path):
                at = Excerpt.first_line(file.path, node)
                message = (
                    f'This mocks the module "{module}", which is not in the repository, '
                    "the standard library or a manifest."
                )
                yield Finding(message, at.path, at.line, quote=at.quote, level=Level.NOTE)


def _mocked(change: Change, path: str, entry: Entry | None) -> dict[str, Node]:
    """Return the modules that a test file mocks, each with the code that does so."""
    language = language_of(path)
    is_for_tests = paths.is_test(path) or re.search(
        r"(?i)(jest|vitest|tests?)\W?setup|setupTests", path
    )
    if language not in (python.LANGUAGE, javascript.LANGUAGE) or not is_for_tests:
        return {}
    content = change.clone.content(entry)
    root = parse_file(path, content) if _MAY_MOCK.search(content) else None
    if not root:
        return {}
    if language is python.LANGUAGE:
        return {name: node for name, node in _planted(root) if not _OWN_MODULE.search(name)}
    calls = root.find_all(kind="call_expression", regex=_JS_MOCK)
    firsts = ((first, call) for call in calls for first in parts(call.field("arguments"))[:1])
    return {name: call for first, call in firsts if (name := _name(tokens_of(first)))}


def _name(tokens: Tokens) -> str:
    """Return the module in `"name"` or `import("name")`. A computed name gives nothing."""
    tokens = tokens[2:-1] if tokens[:2] == ("import", "(") else tokens
    return tokens[0][1:] if len(tokens) == 1 and is_string(tokens[0]) else ""


def _planted(root: Node) -> Iterator[tuple[str, Node]]:
    """Yield what is put into `sys.modules`, other than the None that makes an import fail."""
    entries = [
        (left.field("subscript"), node.field("right"), node)
        for node in root.find_all(kind="assignment", regex=r"^sys\.modules\[")
        if (left := node.field("left"))
    ]
    for call in root.find_all(kind="call", regex=_PATCHES_MODULES):
        arguments = parts(call.field("arguments"))
        pairs = (pair for each in arguments if each.kind() == "dictionary" for pair in parts(each))
        entries += [(pair.field("key"), pair.field("value"), call) for pair in pairs]
        if re.match(r"[\w.]*set(item|default)\(", call.text()) and len(arguments) > 1:
            entries.append((arguments[-2], arguments[-1], call))
    for key, value, node in entries:
        if (name := _name(tokens_of(key))) and tokens_of(value) != ("null",):
            yield name, node


class _KnownModules:
    def __init__(self, change: Change) -> None:
        self._change = change

    def has(self, module: str, path: str) -> bool:
        """Whether the module that the file at `path` names may exist."""
        if language_of(path) is python.LANGUAGE:
            return self._has_python(module.partition(".")[0])
        if module.startswith("."):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), module))
            is_built = re.search(r"(^|/)(dist|build|generated|node_modules)(/|$)", target)
            return bool(is_built) or target == "." or _without_suffix(target) in self._places
        package = "/".join(module.split("/")[: 2 if module.startswith("@") else 1])
        if package in _NODE_MODULES or ":" in package or package[0] in "#$":
            return True
        # An alias such as `@/lib/db` stands for some folder of the repository.
        tail = _without_suffix(module.partition("/")[2] or module.lstrip("@~"))
        is_local = any(f"/{place}".endswith(f"/{tail}") for place in self._places)
        is_listed = re.search(rf"""["'/\s]{re.escape(package)}["'@:]""", self._manifests)
        return is_local or bool(is_listed) or self._is_imported_on_base(module)

    def _has_python(self, name: str) -> bool:
        plain = name.lower().replace("_", "")
        return (
            name in sys.stdlib_module_names
            or any(posixpath.basename(place) == name for place in self._places)
            or _DISTRIBUTIONS.get(plain, plain) in re.sub(r"[-_.]", "", self._manifests.lower())
            or self._is_imported_on_base(name)
        )

    def _is_imported_on_base(self, module: str) -> bool:
        """Whether the code relied on the module before, as on one that its host provides."""
        name = re.sub(r"[^\w@/-]", ".", module)
        pattern = rf"""(import|from|require)[ ("']+{name}([^[:alnum:]_-]|$)"""
        search = ("grep", "-I", "-q", "-E", "-e", pattern, self._change.base)
        return self._change.clone.git(*search, check=False).status == 0

    @cached_property
    def _places(self) -> set[str]:
        """Every folder, and every file with and without its suffixes."""
        files = self._change.clone.files(self._change.head)
        folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
        return {*files, *folders, *map(_without_suffix, files)}

    @cached_property
    def _manifests(self) -> str:
        clone = self._change.clone
        return "\n".join(
            clone.content(entry).decode(errors="replace")
            for path, entry in clone.files(self._change.head).items()
            if paths.is_manifest(path) or paths.is_lock(path) or _is_other_manifest(path)
        )


def _without_suffix(path: str) -> str:
    return re.sub(r"(\.d)?\.([cm]?[jt]sx?|pyi?|pyx|json|vue|svelte)$", "", path)
