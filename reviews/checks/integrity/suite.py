"""What a language's reader hands to the shared comparison."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.syntax import Node, Spot
from reviews.checks.integrity.tokens import Chain, Tokens


class Stop(StrEnum):
    """How a test is kept from running or from failing. Each completes "The test ..."."""

    SKIP = "is now skipped"
    EXPECTED_FAILURE = "is now allowed to fail"
    FOCUS = "is now left out by a focus marker"
    CONDITION = "is now left out"
    UNDISCOVERED = "is no longer discovered"
    COMPILED_OUT = "is now compiled out"
    EXIT = "now leaves early"


@dataclass(frozen=True)
class Brake:
    """One reason why a test does not run, or cannot fail, somewhere."""

    stop: Stop
    spot: Spot
    # Where it applies. Empty means everywhere.
    condition: Tokens = ()


class Role(Enum):
    TEST = auto()
    # Runs around every test in its scope.
    SETUP = auto()
    HELPER = auto()


@dataclass(frozen=True)
class Case:
    """One row of a table that drives a test."""

    tokens: Tokens
    spot: Spot


@dataclass(frozen=True, eq=False)
class Function:
    """A test, or another function in a file of tests."""

    role: Role
    name: str
    # The classes, modules or describe blocks around it.
    scope: tuple[str, ...]
    node: Node
    body: Node | None
    parameters: tuple[str, ...] = ()
    brakes: tuple[Brake, ...] = ()
    # Expressions whose elements it is run with.
    tables: tuple[Node, ...] = ()
    cases: tuple[Case, ...] = ()
    # What its annotations claim, such as an expected exception.
    claims: tuple[Claim, ...] = ()


@dataclass(frozen=True)
class Failure:
    """A call that fails the test outright. What it claims lies in the code around it."""


@dataclass(frozen=True)
class Skip:
    """A call that ends the test without a verdict."""

    condition: Tokens = ()
    stop: Stop = Stop.SKIP


Meaning = Sequence[Claim] | Failure | Skip


@dataclass(frozen=True)
class Language:
    # ast-grep's name for the grammar, by file suffix.
    grammars: Mapping[str, str]
    # Whether a file with this path and text may hold tests or their helpers.
    concerns: Callable[[str, str], bool]
    functions: Callable[[str, Node], Iterable[Function]]
    # What a call or an assert statement means for the test that it is in.
    meaning: Callable[[Chain, Tokens], Meaning]
    # The named values outside any function.
    constants: Callable[[Node], Iterable[Node]] = lambda root: ()
