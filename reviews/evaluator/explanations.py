"""Which findings the builder's notes own up to. Whether the reason is good is for a person."""

import posixpath
import re

from reviews.values import Finding

_GIVES_A_REASON = re.compile(
    r"\b(inten(ded|tional)\w*|on purpose|deliberate\w*|by design|because|since|so that|as asked"
    r"|requires?|no longer|now (expects?|returns?|\w+s))\b",
    re.IGNORECASE,
)
# A blank line, a list item or another "Intended:" starts a new statement.
_STATEMENTS = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*]|\d+\.) |\s*intended:)", re.IGNORECASE)


def explanation(notes: str, finding: Finding) -> str:
    """The statement that names the finding's file or test, and gives a reason."""
    tests = re.findall(r"""["“]([^"”]{4,})["”]|::(\w{4,})""", finding.message)
    names = [posixpath.basename(finding.path), *("".join(test) for test in tests)]
    mentions = [rf"(?<![\w.-]){re.escape(name)}(?![\w-])" for name in names if name]
    for statement in _STATEMENTS.split(notes):
        if _GIVES_A_REASON.search(statement) and any(re.search(m, statement) for m in mentions):
            return re.sub(r"^([-*]|\d+\.) ", "", " ".join(statement.split()))
    return ""
