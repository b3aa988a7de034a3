"""What a language's reader hands to the shared comparison."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto

from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.flow import binding
from reviews.checks.integrity.syntax import Node, Spot, tokens_of
from reviews.checks.integrity.tokens import Chain, Tokens, negated, unwrapped


class Stop(StrEnum):
    """How a test is kept from running or from failing. Each completes "The test ..."."""

    SKIP = "is now skipped"
    EXPECTED_FAILURE = "is now allowed to fail"
    INVERTED = "now passes only if it panics"
    FOCUS = "is now focused, which leaves other tests out"
    CONDITION = "is now left out"
    UNDISCOVERED = "is no longer discovered by the runner"
    TAGGED = "now has a tag that the project's configuration leaves out"
    COMPILED_OUT = "is now compiled out"
    EXIT = "now leaves early"


@dataclass(frozen=True)
class Brake:
    """One reason why a test does not run, or cannot fail, somewhere."""

    stop: Stop
    spot: Spot
    # Where it applies. Empty means everywhere.
    condition: Tokens = ()
    # The class that the runner does not pick up by itself.
    holder: str = ""

    @property
    def is_total(self) -> bool:
        return not self.condition and self.stop not in (Stop.FOCUS, Stop.INVERTED)

    @classmethod
    def tag(cls, name: str, spot: Spot) -> "Brake":
        """It stops the test only in a project whose configuration filters by that tag."""
        return cls(Stop.TAGGED, spot, (f'"{name}',))


class Role(Enum):
    TEST = auto()
    # Runs around every test in its scope.
    SETUP = auto()
    HELPER = auto()

    @classmethod
    def of(cls, is_test: bool, is_setup: bool) -> "Role":
        if is_setup:
            return cls.SETUP
        return cls.TEST if is_test else cls.HELPER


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
    # The named values that it can see.
    constants: ChainMap[str, Node] = field(default_factory=ChainMap)
    cases: tuple[Case, ...] = ()
    # What its annotations claim, such as an expected exception.
    claims: tuple[Claim, ...] = ()
    # Whether it takes the place of an inherited method.
    overrides: bool = False


@dataclass(frozen=True)
class Scope:
    """What the code around a function hands down to it."""

    names: tuple[str, ...] = ()
    brakes: tuple[Brake, ...] = ()
    tables: tuple[Node, ...] = ()
    constants: ChainMap[str, Node] = field(default_factory=ChainMap)

    @classmethod
    def of_file(cls, path: str, is_collected: bool, holder: str = "") -> "Scope":
        return cls() if is_collected else cls().uncollected(Spot(path, 1, path), "file", holder)

    def uncollected(self, spot: Spot, what: str, holder: str = "") -> "Scope":
        """A project may collect more than the default names, so such tests are still protected."""
        return self.braked(Brake(Stop.UNDISCOVERED, spot, (f"default {what} names",), holder))

    def inside(self, name: str) -> "Scope":
        return replace(self, names=(*self.names, name))

    def braked(self, *brakes: Brake) -> "Scope":
        return replace(self, brakes=self.brakes + brakes) if brakes else self

    def defining(self, declarations: Iterable[Node]) -> "Scope":
        defined = dict(filter(None, map(binding, declarations)))
        return replace(self, constants=self.constants.new_child(defined)) if defined else self

    def over(self, table: Node | None) -> "Scope":
        return replace(self, tables=(*self.tables, table)) if table else self

    def branches(self, path: str, choice: Node) -> Iterator[tuple[Node, "Scope"]]:
        """The branches of an `if`, each in a scope that is left out when the other is taken."""
        condition = unwrapped(tokens_of(choice.field("condition")))
        spot = Spot.heading(path, choice)
        for name, when in (("consequence", negated(condition)), ("alternative", condition)):
            for branch in choice.field_children(name):
                yield branch, self.braked(Brake(Stop.CONDITION, spot, when))

    def function(
        self, role: Role, name: str, node: Node, body: Node | None, parameters: Iterable[str] = ()
    ) -> Function:
        brakes, tables = (self.brakes, self.tables) if role is Role.TEST else ((), ())
        return Function(
            role, name, self.names, node, body, tuple(parameters), brakes, tables, self.constants
        )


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
    # Matchers that cannot fail the test unless their result is awaited.
    needs_await: frozenset[str] = frozenset()
    # Respells what the grammar does not know, keeping each line where it is.
    prepared: Callable[[str], str] = str
