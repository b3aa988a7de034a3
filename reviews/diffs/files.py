"""What a page needs to know about a changed file. It is stored as JSON, so keep it flat."""

import posixpath
from dataclasses import dataclass

from reviews.values import fingerprint

_IMAGES = {
    **{f".{kind}": f"image/{kind}" for kind in ("png", "gif", "jpeg", "webp", "avif", "bmp")},
    ".jpg": "image/jpeg",
    ".ico": "image/x-icon",
    ".svg": "image/svg+xml",
}


def key_of(path: str) -> str:
    """Return a short key that stands for a path in links and forms, whatever its characters."""
    return fingerprint(path)[:10]


def image_type(path: str) -> str:
    return _IMAGES.get(posixpath.splitext(path)[1].lower(), "")


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def text_lines(content: bytes) -> list[str]:
    """Split content into lines. A byte that is not UTF-8 becomes a surrogate, to be marked."""
    text = content.decode(errors="surrogateescape")
    return text.removesuffix("\n").split("\n") if text else []


@dataclass(frozen=True)
class ShownFile:
    key: str
    action: str
    old_path: str
    path: str
    # A hash of all that its rendering depends on, apart from `moves`.
    inputs: str
    # A hash of the file's new content and mode. The file stays marked as viewed until this changes.
    digest: str
    is_test: bool
    is_generated: bool
    # A note on what the rows cannot show, such as a change of mode or why there are no rows.
    remark: str = ""
    is_too_large: bool = False
    # Whether it gains bidirectional control characters, which can make code look unlike what runs.
    turns_text: bool = False
    added: int = 0
    removed: int = 0
    # A hash of the moves that start or end in it, or "" if there are none.
    moves: str = ""
    # Whether its diff leaves out unchanged lines.
    has_gaps: bool = False
    # Whether it is Markdown that can be seen rendered.
    can_be_rendered: bool = False
    # Its size on a page: the number of rows, with long ones counting as several.
    weight: int = 0
    # Keys in the store: the rows, the rows with white space ignored, and the content of each side.
    rows: str = ""
    loose_rows: str = ""
    old_content: str = ""
    new_content: str = ""
