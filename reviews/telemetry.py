"""Spans of work. Each is a line in the log and, where an endpoint is set, an OpenTelemetry span.

They carry names and numbers only: never code, a prompt or a reply.
"""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

logger = logging.getLogger(__name__)

Facts = dict[str, str | int | float]
_within: ContextVar[Facts] = ContextVar("within")


def facts_now() -> Facts:
    """Of all the spans that the caller is in."""
    return _within.get({})


@contextmanager
def span(name: str, facts: Facts) -> Iterator[Facts]:
    """Add what is learned on the way to the facts that it gives back."""
    tracer, began = _tracer(), time.monotonic()
    outer = _within.set(facts_now() | facts)
    quietly = {"record_exception": False, "set_status_on_exception": False}
    with tracer.start_as_current_span(name, **quietly) if tracer else nullcontext() as traced:  # type: ignore[arg-type]
        try:
            yield facts
        except Exception as error:
            facts["error.type"] = type(error).__name__
            raise
        finally:
            logger.info(
                name, extra={"facts": facts | {"seconds": round(time.monotonic() - began, 3)}}
            )
            _within.reset(outer)
            if traced:
                from opentelemetry.trace import StatusCode

                traced.set_attributes(facts)
                traced.set_status(StatusCode.ERROR if "error.type" in facts else StatusCode.UNSET)


@cache
def _tracer() -> "Tracer | None":
    if not any(
        map(os.getenv, ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"))
    ):
        return None
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        logger.warning("An OpenTelemetry endpoint is set, but harnessweb[otel] is not installed")
        return None
    service = os.environ.get("OTEL_SERVICE_NAME", "harnessweb")
    provider = TracerProvider(resource=Resource.create({"service.name": service}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider.get_tracer("harnessweb")
