"""The one store for bulky things, and frozen values kept as JSON."""

import hashlib
import zlib
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from django.db import models

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Value = TypeVar("Value")


class Blob(models.Model):
    """Bundles, logs and rendered diffs. They are here so that any host can reach them."""

    key = models.CharField(max_length=64, primary_key=True)
    project = models.ForeignKey("Project", models.CASCADE, related_name="+")
    packed = models.BinaryField()

    @classmethod
    def put(cls, project_id: int, data: bytes) -> str:
        blob = cls.of(project_id, data)
        Blob.objects.bulk_create([blob], ignore_conflicts=True)
        return blob.key

    @classmethod
    def of(cls, project_id: int, data: bytes) -> "Blob":
        # Projects share nothing, so that each can be removed whole.
        key = hashlib.sha256(b"%d " % project_id + data).hexdigest()
        return Blob(key=key, project_id=project_id, packed=zlib.compress(data, 1))

    @classmethod
    def read(cls, key: str) -> bytes:
        return cls.read_many([key])[key]

    @classmethod
    def read_many(cls, keys: Iterable[str]) -> dict[str, bytes]:
        rows = cls.objects.filter(key__in=keys).values_list("key", "packed")
        return {key: zlib.decompress(packed) for key, packed in rows}


def from_json(kind: type[Value], data: object) -> Value:
    """Return the dataclass from which `dataclasses.asdict` made this JSON."""
    value: Value = _adapter(kind).validate_python(data)  # type: ignore[arg-type]
    return value


@cache
def _adapter(kind: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter  # Every command loads the models; few need this.

    return TypeAdapter(kind)
