"""Reads the meaning of a matcher from its name: `toBeGreaterThan` is `assert_greater`."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache


class Relation(Enum):
    """How a claim relates its subject to the expected value."""

    EQUALS = auto()
    NEAR = auto()
    CONTAINS = auto()
    ABOVE = auto()
    BELOW = auto()
    IS_A = auto()
    TRUTHY = auto()
    RAISES = auto()
    # One of several alternatives holds.
    EITHER = auto()
    # A matcher or helper whose meaning is not known.
    OTHER = auto()


_FILLER = re.compile(
    "assert|should|must|to|be|is|are|has|have|been|with|than|that|of|debug|as|it|does|deep"
    "|strict|strictly|not"
)
_RELATIONS = {
    Relation.EQUALS: r"|(array|list|dict|set|tuple|sequence|multiline|iterable|json)?"
    r"(eq|eql|equals?|same|identical|equivalent)(values|instance|reference)?"
    r"|matchinlinesnapshot|containsexactly(elementsin)?",
    Relation.NEAR: r"almostequals?|close|within|indelta|inepsilon|approximately",
    Relation.CONTAINS: r"(error)?(contains?|includes?|match(es)?|regexp?|like|(start|end)s?(with)?"
    r"|prefix|suffix|subset)(string|object|equal|key|matches|match|atleast|text)?",
    Relation.ABOVE: r"(greater|above|gt|atleast|least)(orequal|equal|e)?",
    Relation.BELOW: r"(less|below|lt|atmost|most)(orequal|equal|e)?",
    Relation.IS_A: r"instance|isinstance|instanceof|type|assignable(from)?",
    Relation.RAISES: r"(raises?|throws?|rejects?|rejected|panics|warns)"
    r"(error|async|regexp?|any|exception|exactly)*",
}


@dataclass(frozen=True)
class Matcher:
    """What a matcher's name says about the claim that it makes."""

    # The matcher's name in lower case, without filler words such as "to" and "be".
    core: str
    negated: bool
    relation: Relation
    # Whether the tolerance is a number of decimal places, so that a larger one is stricter.
    counts_digits: bool = False

    @staticmethod
    @lru_cache(maxsize=4096)
    def named(name: str) -> "Matcher":
        words = name_words(name)
        core = "".join(word for word in words if not _FILLER.fullmatch(word))
        if core == "ne":
            return Matcher("eq", True, Relation.EQUALS)
        known = (relation for relation, names in _RELATIONS.items() if re.fullmatch(names, core))
        counts_digits = core == "almostequal" or name == "toBeCloseTo"
        return Matcher(core, "not" in words, next(known, Relation.OTHER), counts_digits)

    @property
    def is_inclusive(self) -> bool:
        return self.core.endswith(("equal", "least", "most", "te"))

    @property
    def is_variadic(self) -> bool:
        """Whether every argument is an expected value. Other matchers take a message after one."""
        return self.core == "containsexactly"


def name_words(name: str) -> list[str]:
    """Split a name in camel case or snake case into lower-case words."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]
