"""Finds the builder's explanation of a finding in its notes. A person decides if it is good."""

import posixpath
import re

from reviews.formats import paths
from reviews.values import Finding, Level, Line

_ON_PURPOSE = re.compile(r"\b(intended|intentional(ly)?|on purpose|deliberate(ly)?)\b", re.I)
_INTENDED_IN_FILE = re.compile(r"\bintended: (\S+\.\w+): \S.*", re.I | re.S)
_ADMITS_EDIT = re.compile(
    r"\b(adjust|chang|delet|dropp|remov|renam|replac|skipp|updat)(e[ds]?|ing)\b|\b(skip|rewrote)\b",
    re.IGNORECASE,
)
_GIVES_REASON = re.compile(
    r"\b(because|since|so that|as asked|to match|no longer)\b", re.IGNORECASE
)
_DENIES = re.compile(
    r"(\bnot|n't|\bnever) (been )?(touch|chang|edit|modif|intend|intention)|\bun(touched|changed)",
    re.IGNORECASE,
)
# A blank line, a list item or another "Intended:" starts a new statement.
_STATEMENT_BREAK = re.compile(
    r"\n[ \t]*\n|\n(?=[ \t]*(?:(?:[-*]|\d+\.) |intended:))", re.IGNORECASE
)


def explanation(notes: str, line: Line, finding: Finding) -> str:
    """Return the statement in the notes that explains the finding, or an empty string.

    It must name the finding's file or test, and either call the edit intended or give its reason.
    A change of behaviour may instead be explained by naming the product's file.
    """
    if not line.kind.waivable:
        return ""
    tests = re.findall(r"""["“]([^"”]{4,})["”]|::(\w{4,})""", finding.message)
    names = [posixpath.basename(finding.path), *("".join(test) for test in tests)]
    mentions = [rf"(?<![\w.-]){re.escape(name)}(?![\w-])" for name in names if name]
    statements = _STATEMENT_BREAK.split(notes)
    for statement in statements:
        # A reason for editing a file does not explain a fault that the judge found in that file.
        explains_edit = (
            _ADMITS_EDIT.search(statement)
            and _GIVES_REASON.search(statement)
            and not line.kind.asks_judge
        )
        is_about_it = any(re.search(mention, statement) for mention in mentions)
        is_defended = explains_edit or _ON_PURPOSE.search(statement)
        if is_about_it and is_defended and not _DENIES.search(statement):
            return re.sub(r"^([-*]|\d+\.) ", "", " ".join(statement.split()))
    if finding.level is Level.CONFIRM and finding.is_about_behaviour:
        for found in filter(None, map(_INTENDED_IN_FILE.search, statements)):
            if not paths.is_test(found[1]):
                return " ".join(found[0].split())
    return ""
