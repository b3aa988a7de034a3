"""Chooses a few small bugs to put into the changed lines of product code, one at a time.

A bug that the tests miss is only worth showing if a test ought to catch it. So lines that log, word
an error, or only make something quicker are left alone.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from reviews.checks.integrity.syntax import Node, field_text, parts, quoted
from reviews.checks.probes.sources import Edit, Source, changed_product_code, lines_of
from reviews.git.change import Change
from reviews.values import Covered, Finding, Level

_MOST_IN_A_FUNCTION = 2
_COMPARISONS = {
    "<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "===": "!==", "!==": "===",
    "in": "not in", "not in": "in", "is": "is not", "is not": "is",
}  # fmt: skip
_LOGIC = {"&&": "||", "||": "&&", "and": "or", "or": "and"}
_ARITHMETIC = {"+": "-", "-": "+", "*": "+", "+=": "-=", "-=": "+="}
_BOOLEANS = {"true": "false", "false": "true", "True": "False", "False": "True"}
_OPERATIONS = re.compile(r"(binary|comparison|boolean|augmented|compound)_\w+")
_CONDITIONALS = (
    "if_statement",
    "if_expression",
    "elif_clause",
    "conditional_expression",
    "ternary_expression",
)
# A test need not notice a bug in a statement or a condition that has one of these.
_NOT_WORTH_TESTING = re.compile(
    r"""(?xi)
    \b(_?log(ger|ging)?|console|debug|warnings?|metrics|trac(e|er|ing))\b\s*[.!(]
    | \b(e?print(ln|f)?|sleep|set_?timeout|with_capacity|reserve|deprecat\w*)\b!?\s*\(
    | TYPE_CHECKING | __name__ | version_info | sys\.platform | process\.platform
    | pragma:\ no\ cover
    | ^(raise|throw|assert|panic|import|from|use)\b | cache | stacklevel
    """
)
_END_COMMENT = re.compile(r"(\s#|(?<=[{};])\s+//)[^\"']*$")
_DISPLAY_FUNCTIONS = re.compile(r"__repr__|__hash__|[tT]oString|[hH]ash(Code)?|GetHashCode|fmt")


@dataclass(frozen=True)
class Mutant:
    edit: Edit
    line: int
    # What was done, as words that follow "With".
    description: str
    # Mutants of a lower rank are likelier to point at a test that is missing.
    rank: int
    function: tuple[str, ...]

    def finding(self) -> Finding:
        text, start, end = self.edit.source.text, self.edit.start, self.edit.end
        front, back = text[text.rfind("\n", 0, start) + 1 : start], text[end:].partition("\n")[0]
        before, after = (
            quoted(front + text[start:end] + back),
            quoted(front + self.edit.text + back),
        )
        message = f"With {self.description}, every test still passes."
        return Finding(
            message, self.edit.source.path, self.line, quote=f"{before} → {after or 'nothing'}",
            level=Level.NOTE, before=before, after=after,
        )  # fmt: skip


def choose(change: Change, coverage: dict[str, Covered], most: int) -> list[Mutant]:
    """Return at most one mutant for a line, spread over the changed functions, best first.

    A line that a coverage report says no test runs gets none, since the report has said it all.
    """
    best: dict[tuple[str, int], Mutant] = {}
    for file, source in changed_product_code(change):
        missed = coverage[file.path].missed if file.path in coverage else ()
        moved = set(map(_bare, change.removed(file).values()))
        added = change.added(file)
        lines = {at for at, text in added.items() if _bare(text) not in moved}
        for mutant in sorted(_mutants_in(source, lines.difference(missed)), key=lambda m: m.rank):
            best.setdefault((file.path, mutant.line), mutant)
    turns, ordered = Counter[tuple[str, ...]](), []
    for mutant in sorted(best.values(), key=lambda mutant: mutant.rank):
        turns[mutant.function] += 1
        ordered.append((turns[mutant.function], mutant))
    # With few changed functions, each gets more than its share.
    share = max(_MOST_IN_A_FUNCTION, most // max(len(turns), 1))
    in_turn = sorted((pair for pair in ordered if pair[0] <= share), key=lambda pair: pair[0])
    return [mutant for _, mutant in in_turn[:most]]


def _bare(line: str) -> str:
    """Return a line without its white space, and without a comment at its end."""
    return "".join(_END_COMMENT.sub("", line).split())


def _mutants_in(source: Source, lines: set[int]) -> Iterator[Mutant]:
    pending = [source.root]
    while pending:
        node = pending.pop()
        if lines.isdisjoint(lines_of(node)) or _is_left_alone(node):
            continue
        pending += node.children()
        for target, text, description, rank in _mutations_of(source, node):
            line = lines_of(target)[0]
            function = source.function_at(line)
            is_display = function and _DISPLAY_FUNCTIONS.fullmatch(function.name)
            if line in lines and not is_display and not source.is_for_tests(node):
                owner = (source.path, *(function.identity if function else ()))
                yield Mutant(Edit.replacing(source, target, text), line, description, rank, owner)


def _is_left_alone(node: Node) -> bool:
    kind = node.kind()
    if re.search(r"comment|decorator|annotation|attribute_(item|list)|^type$|^type_|string", kind):
        return True
    if kind in _CONDITIONALS:
        consequence = parts(node.field("consequence"))
        only_logs = consequence and all(_is_only_for_show(each) for each in consequence)
        return bool(only_logs or _NOT_WORTH_TESTING.search(field_text(node, "condition")))
    is_simple_statement = kind.endswith("_statement") and not node.field("body")
    return is_simple_statement and _is_about_nothing(node)


def _is_about_nothing(statement: Node) -> bool:
    """Return whether a statement's first line marks it as one that no test need be about."""
    return bool(_NOT_WORTH_TESTING.search(statement.text().partition("\n")[0]))


def _is_only_for_show(statement: Node) -> bool:
    return _is_about_nothing(statement) and not re.match(r"raise|throw|panic", statement.text())


def _mutations_of(source: Source, node: Node) -> Iterator[tuple[Node, str, str, int]]:
    """Yield what to replace, the new text, a description and a rank, for each mutation here."""
    kind = node.kind()
    if _OPERATIONS.fullmatch(kind):
        yield from _other_operators(node)
    if kind in _CONDITIONALS and (condition := node.field("condition")):
        if not re.search(r"^\(?let\b|:=| instanceof \w+ \w| is \w+ \w|\bout ", condition.text()):
            yield condition, _never(source, condition.text()), "this condition never true", 1
    elif node.text() in _BOOLEANS and node.is_named_leaf() and _is_returned(node):
        other = _BOOLEANS[node.text()]
        yield node, other, f"`{other}` here", 2
    elif kind == "expression_statement" and _has_an_effect(node):
        nothing = "pass" if source.grammar == "python" else "{}"
        yield node, nothing, "this statement removed", 3


def _other_operators(node: Node) -> Iterator[tuple[Node, str, str, int]]:
    operator = node.field("operator") or node.field("operators")
    sign = " ".join(operator.text().split()) if operator else ""
    has_text = bool(re.search(r"""["'`]""", node.text()))
    if operator and sign in _COMPARISONS:
        yield (
            operator,
            _COMPARISONS[sign],
            f"`{_COMPARISONS[sign]}` here",
            0 if sign[0] in "<>" else 2,
        )
    elif operator and sign in _LOGIC:
        yield operator, _LOGIC[sign], f"`{_LOGIC[sign]}` here", 2
    elif operator and sign in _ARITHMETIC and not has_text:
        yield operator, _ARITHMETIC[sign], f"`{_ARITHMETIC[sign]}` here", 1


def _never(source: Source, condition: str) -> str:
    """Return a condition that is false. It still names its variables, as a compiler may demand."""
    if source.grammar == "python":
        return f"False and ({condition})"
    never = f"false && ({condition})"
    return f"({never})" if condition.startswith("(") else never


def _is_returned(node: Node) -> bool:
    parent = node.parent()
    return parent is not None and parent.kind() in (
        "return_statement",
        "return_expression",
        "expression_list",
    )


def _has_an_effect(statement: Node) -> bool:
    """Return whether a statement calls something or sets a field, and declares nothing."""
    inner = next(iter(parts(statement)), None)
    if inner is None or len(lines_of(statement)) > 1 or "super" in inner.text():
        return False
    if re.search(r"call|invocation|await", inner.kind()):
        return True
    return "assignment" in inner.kind() and bool(re.search(r"[.\[]", field_text(inner, "left")))
