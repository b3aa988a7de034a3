"""What belongs to the install as a whole, and to each of its machines."""

from datetime import timedelta

from django.db import models
from django.db.models.functions import Now

from reviews import limits
from reviews.agents import providers
from reviews.models.prepared import prepared


class SharedValue(models.Model):
    """Something that every process has to agree on."""

    name = models.CharField(max_length=50, primary_key=True)
    value = models.TextField()


class Worker(models.Model):
    """A worker's heartbeat. Celery's own ping gets no reply through SQLite."""

    name = models.CharField(max_length=300, primary_key=True)
    machine = models.CharField(max_length=200, blank=True)
    queues = models.JSONField(default=list)
    # The model providers that this worker can reach.
    providers = models.JSONField(default=list)
    # Why it takes no job, as words that follow "It".
    trouble = models.TextField(blank=True)
    seen_at = models.DateTimeField()

    @classmethod
    def alive(cls) -> "list[Worker]":
        return _heard_from_lately()

    @classmethod
    def providers_alive(cls) -> list[str]:
        return [name for worker in cls.alive() for name in worker.providers]

    @classmethod
    def can_ask(cls, model: str) -> bool:
        """Return whether this process or any live worker can call the model."""
        return not providers.unavailable_reason(
            model, [*providers.available(), *cls.providers_alive()]
        )


@prepared
def _heard_from_lately() -> models.QuerySet[Worker]:
    lately = Now() - timedelta(seconds=limits.WORKER_SILENCE_SECONDS)
    return Worker.objects.filter(seen_at__gt=lately).order_by("machine", "name")


class Disk(models.Model):
    """What one machine's data folder held when it was last tidied, in bytes."""

    machine = models.CharField(max_length=200, primary_key=True)
    clones = models.BigIntegerField(default=0)
    packages = models.BigIntegerField(default=0)
    workspaces = models.BigIntegerField(default=0)
    free = models.BigIntegerField(default=0)
    measured_at = models.DateTimeField(auto_now=True)
