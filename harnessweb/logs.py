"""Formats log lines as text or as JSON. Both forms mask keys and passwords."""

import json
import logging
from datetime import UTC, datetime

from reviews.secrecy import scrubbed
from reviews.telemetry import Facts, facts_now


def _facts(record: logging.LogRecord) -> Facts:
    return facts_now() | getattr(record, "facts", {})


class Text(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s%(tail)s")

    def format(self, record: logging.LogRecord) -> str:
        record.tail = "".join(f" {name}={value!r}" for name, value in _facts(record).items())
        return scrubbed(super().format(record))


class Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": scrubbed(record.getMessage()),
            **_facts(record),
        }
        if record.exc_info:
            line["exception"] = scrubbed(self.formatException(record.exc_info))
        return json.dumps(line)
