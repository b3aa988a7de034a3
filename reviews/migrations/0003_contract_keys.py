"""Ties each contract to its feature's text by a hash that no longer depends on a class's name."""

import hashlib
import json
from typing import Any

from django.db import migrations


def _keys(feature: Any) -> tuple[str, str]:
    """Return the hash of a feature's text as it was stored before, and as it is stored now."""
    steps, files = tuple(feature.steps), tuple(feature.files)
    before = (
        f"FeatureText(id={feature.ident!r}, description={feature.description!r}, "
        f"title={feature.title!r}, steps={steps!r}, files={files!r})"
    )
    now = json.dumps([[feature.ident, feature.description, feature.title, steps, files]])
    return _hash(before), _hash(now)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def forwards(apps: Any, _: object) -> None:
    for feature in apps.get_model("reviews.Feature").objects.exclude(contracts=None):
        before, now = _keys(feature)
        feature.contracts.filter(asked=before).update(asked=now)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0002_plain_names")]

    # A restore goes backwards only through an empty database.
    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
