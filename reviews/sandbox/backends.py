"""The sandbox back ends, and the choice of one for a project."""

import sys
from collections.abc import Sequence
from enum import StrEnum

from reviews.errors import Problem
from reviews.sandbox.base import Backend
from reviews.sandbox.bubblewrap import Bubblewrap
from reviews.sandbox.domains import require_domain
from reviews.sandbox.runtime import Runtime


class Sandbox(StrEnum):
    AUTO = "auto"
    BUBBLEWRAP = "bubblewrap"
    SRT = "srt"


BACKENDS: dict[Sandbox, Backend] = {Sandbox.BUBBLEWRAP: Bubblewrap(), Sandbox.SRT: Runtime()}


def choose(wanted: Sandbox = Sandbox.AUTO, domains: Sequence[str] = ()) -> Sandbox:
    """Resolve AUTO to a real back end. Refuse one that cannot enforce the list of domains."""
    for domain in domains:
        require_domain(domain)
    if wanted == Sandbox.AUTO:
        return Sandbox.SRT if domains or sys.platform == "darwin" else Sandbox.BUBBLEWRAP
    if domains and wanted == Sandbox.BUBBLEWRAP:
        raise Problem("bubblewrap cannot keep to a list of domains. Choose auto or srt.")
    return wanted


def unavailable_reasons() -> dict[str, str]:
    """Return, for each back end, why it cannot work on this machine, or "" if it can."""
    return {name.value: backend.unavailable_reason() for name, backend in BACKENDS.items()}
