"""Gives stored findings their levels, and each project the new default lines."""

from typing import Any

from django.db import migrations

_NEW_LINES = {
    "test-probes": "The tests can still fail, and they reach the changed code",
    "secrets": "No secret is added",
    "test-strength": "The tests would notice a bug in the changed lines",
}


def _set_levels(apps: Any, schema_editor: Any) -> None:
    findings = apps.get_model("reviews", "LineFinding").objects
    findings.filter(result__status="pending").update(level="confirm")
    findings.filter(result__status="pass").update(level="note")


def _line(check: str, taken: set[str]) -> dict[str, Any]:
    key = check
    while key in taken:
        key += "-2"
    return {
        "key": key, "text": _NEW_LINES[check], "kind": "check", "check": check, "command": "",
        "weight": 1, "threshold": 3, "options": {}, "paths": [], "enabled": True, "default": True,
        "approved": True,
    }  # fmt: skip


def _add_lines(apps: Any, schema_editor: Any) -> None:
    for project in apps.get_model("reviews", "Project").objects.all():
        live = project.rubrics.exclude(version=None).order_by("version").last()
        if live is None:
            continue
        checks, keys = ({line.get(name) for line in live.frozen_lines} for name in ("check", "key"))
        added = [_line(check, keys) for check in _NEW_LINES if check not in checks]
        if not added:
            continue
        project.rubrics.create(
            version=live.version + 1,
            based_on=live.version,
            summary=f"added the new default lines {', '.join(line['key'] for line in added)}",
            frozen_lines=[*live.frozen_lines, *added],
            instructions=live.instructions,
            judge_model=live.judge_model,
        )


class Migration(migrations.Migration):
    dependencies = [("reviews", "0009_finding_levels")]

    operations = [
        migrations.RunPython(_set_levels, migrations.RunPython.noop),
        migrations.RunPython(_add_lines, migrations.RunPython.noop),
    ]
