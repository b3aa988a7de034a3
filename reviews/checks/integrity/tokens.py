"""Code as a flat run of tokens, spelled alike in every language and under every formatter.

A string is a double quote followed by its content. Type arguments sit between ⟨ and ⟩.
"""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

Tokens = tuple[str, ...]

OPENERS = frozenset("([{⟨")
CLOSERS = frozenset(")]}⟩")
CONSTANTS = frozenset({"true", "false", "null", "undefined"})
_OPERATORS = frozenset({"&&", "||", "==", "!=", "in", "is"})


def is_string(token: str) -> bool:
    return token[0] == '"'


def is_literal(token: str) -> bool:
    return (
        token[0] in '"0123456789'
        or (token[1:2].isdigit() and token[0] == "-")
        or token in CONSTANTS
    )


def is_name(token: str) -> bool:
    return (token[0].isalpha() or token[0] in "_$") and token not in CONSTANTS


def literals(tokens: Tokens) -> Tokens:
    return tuple(filter(is_literal, tokens))


def words(tokens: Tokens) -> frozenset[str]:
    """Return the names and literals, without the punctuation between them."""
    return frozenset(token for token in tokens if is_literal(token) or is_name(token))


def similarity(one: frozenset[str], other: frozenset[str]) -> float:
    """Return how much two sets overlap, from 0 (not at all) to 1 (they are equal)."""
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0


def share(part: frozenset[str], whole: frozenset[str]) -> float:
    """Return the fraction of `part` that is also in `whole`."""
    return len(part & whole) / len(part) if part else 0.0


def outermost(tokens: Tokens) -> Iterator[tuple[int, str]]:
    """Yield the position and text of each token that no bracket encloses."""
    depth = 0
    for position, token in enumerate(tokens):
        if token in CLOSERS:
            depth -= 1
        if depth <= 0:
            yield position, token
        if token in OPENERS:
            depth += 1


def split(tokens: Tokens, separators: Container[str] = (",",)) -> list[Tokens]:
    """Split the tokens at the separators outside brackets, and drop empty parts."""
    cuts = [position for position, token in outermost(tokens) if token in separators]
    bounds = zip([-1, *cuts], [*cuts, len(tokens)], strict=True)
    return [tokens[start + 1 : end] for start, end in bounds if end > start + 1]


def unwrapped(tokens: Tokens) -> Tokens:
    """Return the tokens without any parentheses that enclose all of them."""
    while tokens[:1] == ("(",) and len(list(outermost(tokens))) == 2:
        tokens = tokens[1:-1]
    return tokens


def negated(condition: Tokens) -> Tokens:
    condition = unwrapped(condition)
    operators = [(at, token) for at, token in outermost(condition) if token in _OPERATORS]
    if condition[:1] == ("!",):
        return ("!", "(", *condition, ")") if operators else unwrapped(condition[1:])
    if len(operators) == 1:
        at, operator = operators[0]
        left, right = condition[:at], condition[at + 1 :]
        if operator in ("==", "!="):
            return (*left, "!=" if operator == "==" else "==", *right)
        if operator == "is":
            return (*left, "is", *(right[1:] if right[:1] == ("!",) else ("!", *right)))
    return ("!", "(", *condition, ")")


def joined(operator: str, terms: Iterable[Tokens]) -> Tokens:
    return tuple(token for term in terms for token in (operator, "(", *term, ")"))[1:]


def last_group(tokens: Tokens) -> Tokens:
    """Return what the brackets at the very end enclose, or nothing if there are none."""
    outer = list(outermost(tokens))
    return tokens[outer[-2][0] + 1 : -1] if len(outer) > 1 and tokens[-1] in CLOSERS else ()


def substituted(tokens: Tokens, values: Mapping[str, Tokens]) -> Tokens:
    """Replace each variable by its value. Members, keys and calls of the same name are kept."""
    result: list[str] = []
    for before, token, after in zip(("", *tokens), tokens, (*tokens[1:], ""), strict=False):
        is_variable = before != "." and after not in ("=", ":", "(")
        result += values.get(token, (token,)) if is_variable else (token,)
    return tuple(result)


@dataclass(frozen=True)
class Link:
    """One step of a chain such as `expect(total).not.toBe(3)`."""

    name: str
    args: tuple[Tokens, ...] = ()
    types: Tokens = ()
    called: bool = False
    # The tokens that come before this link in the chain.
    receiver: Tokens = ()

    def keyword(self, *names: str) -> Tokens:
        """Return the value of the first keyword argument that has one of these names, if any."""
        named = (arg for arg in self.args if arg[0] in names and arg[1:2] in (("=",), (":",)))
        return next(named, ())[2:]

    @property
    def positional(self) -> tuple[Tokens, ...]:
        return tuple(arg for arg in self.args if arg[1:2] != ("=",))


Chain = Sequence[Link]


@lru_cache(maxsize=64)
def chain(tokens: Tokens) -> Chain:
    """Split an expression at its dots into links. There is always at least one."""
    links = []
    start = 0
    for part in split(tokens, (".",)):
        links.append(_link(part, tokens[: max(start - 1, 0)]))
        start += len(part) + 1
    return tuple(links) or (Link(""),)


def _link(part: Tokens, receiver: Tokens) -> Link:
    groups: dict[str, Tokens] = {}
    opened = 0
    for position, token in outermost(part):
        if token in OPENERS:
            opened = position
        elif token in CLOSERS:
            groups.setdefault(part[opened], part[opened + 1 : position])
    name = next((token for _, token in outermost(part) if is_name(token)), part[0])
    args = tuple(split(groups.get("(", ())))
    return Link(name, args, groups.get("⟨", ()), "(" in groups, receiver)


def dotted(links: Chain) -> str:
    return ".".join(link.name for link in links)
