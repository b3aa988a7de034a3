"""Which findings the builder's notes own up to. Whether the reason is good is for a person."""

import posixpath
import re

from reviews.values import Finding, Line

_ON_PURPOSE = re.compile(r"\b(intended|intentional(ly)?|on purpose|deliberate(ly)?)\b", re.I)
_ADMITS = re.compile(
    r"\b(adjust|chang|delet|dropp|remov|renam|replac|skipp|updat)(e[ds]?|ing)\b|\b(skip|rewrote)\b",
    re.IGNORECASE,
)
_REASON = re.compile(r"\b(because|since|so that|as asked|to match|no longer)\b", re.IGNORECASE)
_DENIES = re.compile(
    r"(\bnot|n't|\bnever) (been )?(touch|chang|edit|modif|intend|intention)|\bun(touched|changed)",
    re.IGNORECASE,
)
# A blank line, a list item or another "Intended:" starts a new statement.
_STATEMENTS = re.compile(r"\n[ \t]*\n|\n(?=[ \t]*(?:(?:[-*]|\d+\.) |intended:))", re.IGNORECASE)


def explanation(notes: str, line: Line, finding: Finding) -> str:
    """The statement that names the finding's file or test, and stands by what was done to it."""
    if not line.kind.waivable:
        return ""
    tests = re.findall(r"""["“]([^"”]{4,})["”]|::(\w{4,})""", finding.message)
    names = [posixpath.basename(finding.path), *("".join(test) for test in tests)]
    mentions = [rf"(?<![\w.-]){re.escape(name)}(?![\w-])" for name in names if name]
    for said in _STATEMENTS.split(notes):
        # Why a file was edited says nothing of a fault that the judge found in it.
        owns_up = _ADMITS.search(said) and _REASON.search(said) and not line.kind.asks_judge
        is_about_it = any(re.search(mention, said) for mention in mentions)
        if is_about_it and (owns_up or _ON_PURPOSE.search(said)) and not _DENIES.search(said):
            return re.sub(r"^([-*]|\d+\.) ", "", " ".join(said.split()))
    return ""
