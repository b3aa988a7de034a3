"""A person's own address for notifications, and the jobs that deliver to it."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.messaging import sending, services
from reviews.messaging.sending import Letter
from reviews.messaging.services import SERVICES, Service
from reviews.models import Notification, NotificationAddress, Project, SharedValue
from reviews.workflow.jobs import queue
from reviews.workflow.jobs.arguments import DeliverJob
from reviews.workflow.jobs.lease import Lease, Waiting
from reviews.workflow.people import links, team

_ALLOWED_SERVICES = "notification-services"


def allowed_services() -> list[Service]:
    """Return the services that the owners allow. There are none until they choose some."""
    stored = SharedValue.objects.filter(name=_ALLOWED_SERVICES).first()
    keys = stored.value.split() if stored else []
    return [service for service in SERVICES if service.key in keys]


def allow_services(keys: Collection[str]) -> None:
    SharedValue(name=_ALLOWED_SERVICES, value=" ".join(keys)).save()


def address_of(user: User) -> NotificationAddress | None:
    return NotificationAddress.objects.filter(user=user).select_related("last_delivery").first()


def save(user: User, url: str, kinds: list[str]) -> None:
    """Store a person's address, and the kinds that they want there. No URL keeps the old one."""
    if url:
        services.require_usable(url, allowed_services())
        fields = {"url": url, "kinds": kinds, "last_delivery": None}
        NotificationAddress.objects.update_or_create(user=user, defaults=fields)
    elif not NotificationAddress.objects.filter(user=user).update(kinds=kinds):
        raise Problem("Give an address.")


def remove(user: User) -> None:
    NotificationAddress.objects.filter(user=user).delete()


def forward(notification: Notification, *, with_words: bool) -> None:
    """Queue a delivery of a notification, if its person wants that kind at their address."""
    address, feature = address_of(notification.user), notification.feature
    if not (address and notification.kind in address.kinds):
        return
    quotation = [f"“{notification.words}”"] if with_words and notification.words else []
    title, lines = f"{feature.project}: {feature.text.headline}", (notification.text, *quotation)
    job = DeliverJob(address.pk, title, lines, links.link(notification))
    _enqueue(job, feature.project)


@transaction.atomic
def send_test(user: User) -> None:
    if (address := address_of(user)) is None:
        raise Problem("Save an address first.")
    services.require_allowed(address.url, allowed_services())
    if address.last_delivery and address.last_delivery.is_active:
        raise Problem("A message is on its way. Wait for that first.")
    # Every job belongs to a project. One that is tied to no machine comes first.
    project = team.projects_of(user).reached().order_by("machine", "pk").first()
    if project is None:
        raise Problem("You can send a test once you have a role in a project.")
    lines = (f"Notifications for {user} will arrive here.",)
    link = links.address() + reverse("notifications")
    _enqueue(DeliverJob(address.pk, "A test from harnessweb", lines, link, is_test=True), project)


def _enqueue(arguments: DeliverJob, project: Project) -> None:
    job = queue.enqueue(arguments, project)
    NotificationAddress.objects.filter(pk=arguments.address_id).update(last_delivery=job)


def deliver(lease: Lease, arguments: DeliverJob) -> None:
    """Send a message, unless the address, the role or the service has been taken away since."""
    job = lease.job
    address = NotificationAddress.objects.filter(pk=arguments.address_id).first()
    if address is None or team.role_in(job.project.name, address.user) is None:
        raise Problem("It was not sent, because the address or the person's role was removed.")
    letter = Letter(arguments.title, arguments.lines, arguments.link)
    try:
        sending.send(letter, address.url, allowed_services())
    except sending.Unavailable as fault:
        age = (timezone.now() - job.created_at).total_seconds()
        if arguments.is_test or age > limits.DELIVERY_PATIENCE_SECONDS:
            raise
        raise Waiting(str(fault), max(age, limits.DELIVERY_RETRY_SECONDS)) from None
    with lease.finish("It was delivered."):
        pass
