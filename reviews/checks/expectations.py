"""Finds what the tests expect where that is not in a test file, so that it can be put back."""

import ast
import io
import posixpath
import re

from reviews import limits
from reviews.formats import paths
from reviews.git.change import Change, FileChange, is_source
from reviews.git.process import decode
from reviews.workspace.checkout import Overlay

_is_named_as_data = paths.matcher(
    """
    fixtures/ __fixtures__/ __mocks__/ golden/ goldens/ expected/ expectations/ baselines/
    snapshots/ test-data/ test_data/ *.expected *.expected.* *.stdout *.stderr
    """.split()  # noqa: SIM905
)
_PROSE = (".md", ".rst", ".txt")
_FILES_SEARCHED_FOR = 50
_RUST_DOC_TEST = re.compile(r"((?:^[ \t]*///.*\n)+)(?=(?:[ \t]*#\[.*\n)*(.*))", re.MULTILINE)


def golden_files(change: Change, plan_path: str) -> set[str]:
    """Return the edited or deleted files, in any folder, that hold what a test expects."""
    existing = (file for file in change.files if file.old and file.old_path != plan_path)
    edited = [file for file in existing if not paths.is_test(file.old_path)]
    found = {file.old_path for file in edited if _is_named_as_data(file.old_path)}
    others = [file for file in edited if file.old_path not in found and _may_be_data(file.old_path)]
    return found | {
        file.old_path
        for file in others[:_FILES_SEARCHED_FOR]
        if _has_edited_doctest(change, file) or _is_read_by_tests_only(change, file.old_path)
    }


def _may_be_data(path: str) -> bool:
    is_code = is_source(path) and not path.endswith((".html", ".css", ".sql"))
    return not (is_code or paths.is_manifest(path) or paths.is_lock(path))


def _has_edited_doctest(change: Change, file: FileChange) -> bool:
    if not file.path.endswith(_PROSE) or file.size > limits.SOURCE_FILE_BYTES:
        return False
    old, new = (_examples(decode(change.clone.content(side))) for side in (file.old, file.new))
    return not old <= new


def _examples(text: str) -> set[str]:
    """Return each doctest example, from its prompt to the blank line after its output."""
    examples = (re.split(r'\n\s*\n|"""|```', each)[0] for each in text.split(">>>")[1:])
    return {" ".join(example.split()) for example in examples}


def _is_read_by_tests_only(change: Change, path: str) -> bool:
    """Return whether tests name the file or its folder, and product code does not.

    A file that the product reads too is part of the change, and the new code may need its new text.
    """
    folder, name = posixpath.split(path)
    own_folder = posixpath.basename(folder)
    by_folder = [f"{sign}{own_folder}{end}" for sign in "\"'/" for end in "\"'/"] if folder else []
    for texts, whole_words in (([name], True), (by_folder, False)):
        found = change.clone.files_mentioning(change.base, texts, whole_words)
        if users := list(filter(is_source, found)):
            return all(map(paths.is_test, users))
    return False


def with_old_inline_tests(change: Change) -> Overlay:
    """Return the changed source files that hold tests, each with the base's version of those.

    These are Python's doctests, and Rust's test modules and documentation tests.
    """
    overlay = {}
    for file in change.files:
        put_back = _PUT_BACK.get(posixpath.splitext(file.path)[1])
        is_readable = file.old and file.new and file.size <= limits.SOURCE_FILE_BYTES
        if put_back and is_readable and not paths.is_test(file.path):
            old, new = (decode(change.clone.content(side)) for side in (file.old, file.new))
            if (mixed := put_back(old, new)) != new:
                overlay[file.path] = change.clone.store(mixed.encode())
    return overlay


def _old_docstrings(old: str, new: str) -> str:
    if ">>>" not in old:
        return new
    try:
        before, after = _first_statements(old), _first_statements(new)
    except (SyntaxError, ValueError, RecursionError):
        return new
    lines = io.StringIO(new).readlines()
    # The last comes first, so that the line numbers of the others still hold.
    for name, statement in sorted(after.items(), key=lambda pair: -pair[1].lineno):
        was = _docstring(old, before[name]) if name in before else ""
        now = _docstring(new, statement)
        if _examples(was) <= _examples(now):
            continue
        start = min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ())))
        rest = "".join(lines[start - 1 :])
        indent = rest[: statement.col_offset]
        if now:
            lines[start - 1 :] = [rest.replace(now, was, 1)]
        elif not indent.strip():
            lines[start - 1 :] = [f"{indent}{was}\n{rest}"]
    return "".join(lines)


def _docstring(text: str, statement: ast.stmt) -> str:
    """Return the source of a statement that is only a constant, or else an empty string."""
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return (is_constant and ast.get_source_segment(text, statement)) or ""


def _first_statements(text: str) -> dict[str, ast.stmt]:
    """Return the first statement of the module and each class and function, by qualified name."""
    found = {}
    pending: list[tuple[str, ast.AST]] = [("", ast.parse(text))]
    for name, node in pending:
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            name = f"{name}.{getattr(node, 'name', '')}"
            if node.body:
                found[name] = node.body[0]
        inner = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.stmt))
        pending += ((name, child) for child in inner)
    return found


def _old_rust_tests(old: str, new: str) -> str:
    for read in (_rust_test_items, _rust_doc_tests):
        before, after = read(old), read(new)
        for name, text in before.items():
            if name in after and text.split() != after[name].split():
                new = new.replace(after[name], text, 1)
    return new


def _rust_test_items(text: str) -> dict[str, str]:
    """Return the source of each top-level module or function that only tests compile, by name."""
    from reviews.checks.integrity import syntax  # This loads a parser.

    found, is_for_tests = {}, False
    for item in syntax.parts(syntax.parse(text, "rust")) if "test" in text else ():
        if item.kind() == "attribute_item":
            is_for_tests |= bool(re.fullmatch(r"#\[(cfg\(test\)|(\w+::)*test)\]", item.text()))
            continue
        if is_for_tests and item.kind() in ("mod_item", "function_item"):
            found[syntax.field_text(item, "name")] = item.text()
        is_for_tests = False
    return found


def _rust_doc_tests(text: str) -> dict[str, str]:
    """Return each documentation comment that has an example, by the start of the item below."""
    return {
        item.partition("(")[0].strip(): comment
        for comment, item in _RUST_DOC_TEST.findall(text)
        if "```" in comment
    }


_PUT_BACK = {".py": _old_docstrings, ".rs": _old_rust_tests}
