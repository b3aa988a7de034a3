"""Prepares an image file so that a model can be shown it."""

from io import BytesIO
from pathlib import PurePosixPath

from reviews import limits
from reviews.errors import Problem

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".gif": "GIF", ".webp": "WEBP"}


def is_image(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _FORMATS


def as_png(content: bytes) -> bytes:
    """Return an image as a PNG within the service's limits. Past them, it rejects the call."""
    from PIL import Image

    try:
        with Image.open(BytesIO(content), formats=list(_FORMATS.values())) as original:
            if original.width * original.height > limits.IMAGE_PIXELS_READ:
                raise Problem(f"The image is too large, at {original.width} by {original.height}.")
            image = original.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise Problem("That is not a PNG, JPEG, GIF or WebP image that can be read.") from None
    image.thumbnail((limits.IMAGE_PIXELS, limits.IMAGE_PIXELS))
    image.save(png := BytesIO(), "PNG")
    if png.tell() > limits.MB:  # A photograph takes far less room with 256 colours.
        image.quantize().save(png := BytesIO(), "PNG")
    return png.getvalue()
