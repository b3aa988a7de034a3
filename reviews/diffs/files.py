"""What a page needs to know of a changed file. It is stored as JSON, so keep it flat."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from reviews.values import fingerprint

_IMAGES = {
    **{f".{kind}": f"image/{kind}" for kind in ("png", "gif", "jpeg", "webp", "avif", "bmp")},
    ".jpg": "image/jpeg",
    ".ico": "image/x-icon",
    ".svg": "image/svg+xml",
}


def key_of(path: str) -> str:
    """Stands for a path in links and forms, where any character may be at home."""
    return fingerprint(path)[:10]


def image_type(path: str) -> str:
    return _IMAGES.get(PurePosixPath(path).suffix.lower(), "")


@dataclass(frozen=True)
class ShownFile:
    key: str
    action: str
    old_path: str
    path: str
    # A hash of all that its rendering depends on.
    inputs: str
    # A hash of what the file has become. A viewed mark holds while this stays the same.
    digest: str
    is_test: bool
    is_generated: bool
    # What the rows cannot show: a change of mode, or why there are none.
    remark: str = ""
    is_too_large: bool = False
    # It gains characters that reorder text, and so could make code read other than it runs.
    turns_text: bool = False
    added: int = 0
    removed: int = 0
    # Its rows, with long ones counting as several.
    weight: int = 0
    # Keys in the store: the rows, the rows with white space ignored, and the content of each side.
    rows: str = ""
    loose_rows: str = ""
    old_content: str = ""
    new_content: str = ""
