"""The types in which each language's reader describes tests to the shared comparison."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto

from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.flow import binding
from reviews.checks.integrity.syntax import Excerpt, Node, tokens_of
from reviews.checks.integrity.tokens import Chain, Tokens, negated, unwrapped


class SkipKind(StrEnum):
    """How a test is kept from running or from failing. Each value completes "The test ..."."""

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
class SkipReason:
    """One reason why a test does not run or cannot fail, everywhere or under a condition."""

    kind: SkipKind
    excerpt: Excerpt
    # The condition under which the reason applies. Empty means everywhere.
    condition: Tokens = ()
    # For an undiscovered test, the class that the runner does not pick up by itself.
    holder: str = ""

    @property
    def disables_everywhere(self) -> bool:
        """Whether this switches the test off everywhere."""
        return not self.condition and self.kind not in (SkipKind.FOCUS, SkipKind.INVERTED)

    @classmethod
    def tag(cls, name: str, excerpt: Excerpt) -> "SkipReason":
        """Return the reason for a tag, which counts only if the configuration filters it out."""
        return cls(SkipKind.TAGGED, excerpt, (f'"{name}',))


class Role(Enum):
    TEST = auto()
    # A set-up or tear-down function, which runs around every test in its scope.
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
    excerpt: Excerpt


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
    skip_reasons: tuple[SkipReason, ...] = ()
    # The expressions whose elements the test is run with, one at a time.
    tables: tuple[Node, ...] = ()
    # The named values that the function can see.
    constants: ChainMap[str, Node] = field(default_factory=ChainMap)
    cases: tuple[Case, ...] = ()
    # What its annotations claim, such as an expected exception.
    claims: tuple[Claim, ...] = ()
    # Whether it takes the place of an inherited method.
    overrides: bool = False


@dataclass(frozen=True)
class Scope:
    """What a function inherits from the file, classes and blocks around it."""

    names: tuple[str, ...] = ()
    skip_reasons: tuple[SkipReason, ...] = ()
    tables: tuple[Node, ...] = ()
    constants: ChainMap[str, Node] = field(default_factory=ChainMap)

    @classmethod
    def of_file(cls, path: str, is_collected: bool, holder: str = "") -> "Scope":
        return cls() if is_collected else cls().uncollected(Excerpt(path, 1, path), "file", holder)

    def uncollected(self, excerpt: Excerpt, what: str, holder: str = "") -> "Scope":
        """Return the scope marked as one that the runner does not discover by default.

        The mark has a condition, so that these tests are still compared: a project may collect more
        than the default names.
        """
        return self.with_skip_reasons(
            SkipReason(SkipKind.UNDISCOVERED, excerpt, (f"default {what} names",), holder)
        )

    def inside(self, name: str) -> "Scope":
        return replace(self, names=(*self.names, name))

    def with_skip_reasons(self, *skip_reasons: SkipReason) -> "Scope":
        return (
            replace(self, skip_reasons=self.skip_reasons + skip_reasons) if skip_reasons else self
        )

    def defining(self, declarations: Iterable[Node]) -> "Scope":
        """Return the scope with the constants that these declarations define."""
        defined = dict(filter(None, map(binding, declarations)))
        return replace(self, constants=self.constants.new_child(defined)) if defined else self

    def over(self, table: Node | None) -> "Scope":
        return replace(self, tables=(*self.tables, table)) if table else self

    def branches(self, path: str, choice: Node) -> Iterator[tuple[Node, "Scope"]]:
        """Yield each branch of an `if`, in a scope that is skipped when the other is taken."""
        condition = unwrapped(tokens_of(choice.field("condition")))
        excerpt = Excerpt.first_line(path, choice)
        for name, when in (("consequence", negated(condition)), ("alternative", condition)):
            for branch in choice.field_children(name):
                yield branch, self.with_skip_reasons(SkipReason(SkipKind.CONDITION, excerpt, when))

    def function(
        self, role: Role, name: str, node: Node, body: Node | None, parameters: Iterable[str] = ()
    ) -> Function:
        """Build a function in this scope. Only a test inherits the skip reasons and tables."""
        skip_reasons, tables = (self.skip_reasons, self.tables) if role is Role.TEST else ((), ())
        return Function(
            role,
            name,
            self.names,
            node,
            body,
            tuple(parameters),
            skip_reasons,
            tables,
            self.constants,
        )


@dataclass(frozen=True)
class FailCall:
    """A call that fails the test outright. What it claims depends on the code around it."""


@dataclass(frozen=True)
class SkipCall:
    """A call that ends the test without a verdict."""

    condition: Tokens = ()
    kind: SkipKind = SkipKind.SKIP


Meaning = Sequence[Claim] | FailCall | SkipCall


@dataclass(frozen=True)
class Language:
    """What the shared comparison needs in order to read tests in one language."""

    # ast-grep's name for the grammar, by file suffix.
    grammars: Mapping[str, str]
    # Whether a file with this path and text may hold tests or their helpers.
    may_hold_tests: Callable[[str, str], bool]
    functions: Callable[[str, Node], Iterable[Function]]
    # What a call or an assert statement means for the test that it is in.
    meaning: Callable[[Chain, Tokens], Meaning]
    # Matchers that cannot fail the test unless their result is awaited.
    needs_await: frozenset[str] = frozenset()
    # Rewrites source text that would be misread, before parsing. It must keep the line numbers.
    preprocess: Callable[[str], str] = str
