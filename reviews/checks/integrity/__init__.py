"""Checks that no existing test is switched off or weakened. See docs/test-integrity.md."""

from reviews.checks.base import Check, CheckInput
from reviews.values import Result


def _run(subject: CheckInput) -> Result:
    # Imported here so that listing the checks does not load a parser.
    from reviews.checks.integrity.review import review

    return review(subject.change)


CHECK = Check("test-integrity", "No existing test is switched off or weakened", 4, _run)
