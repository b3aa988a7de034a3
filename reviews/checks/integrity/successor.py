"""A function that may have taken over the checks of an old test."""

from dataclasses import dataclass

from reviews.checks.integrity.body import Assertion
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.suite import Case


@dataclass(frozen=True)
class Successor:
    """A function on the new side, with the assertions and cases that it did not have before."""

    unit: Unit
    assertions: list[Assertion]
    cases: list[Case]
