"""Makes the keys by which reports name lines."""

import re
from collections.abc import Sequence


def free_key(text: str, taken: Sequence[str], fallback: str = "line") -> str:
    """Make a short, readable key from the text that is not among those taken."""
    stem = "-".join(re.findall(r"[a-z0-9]+", text.lower())[:5])[:50] or fallback
    keys = (stem if n == 1 else f"{stem}-{n}" for n in range(1, len(taken) + 2))
    return next(key for key in keys if key not in taken)
