"""What a person types to go with a decision."""

from reviews import limits
from reviews.errors import Problem
from reviews.values import storable


def said(text: str) -> str:
    if not text.strip():
        raise Problem("This needs a few words.")
    if len(text) > limits.TEXT_CHARS:
        raise Problem(f"That is longer than {limits.TEXT_CHARS:,} characters.")
    return storable(text).strip().replace("\r\n", "\n")
