"""Telling another service that something needs a person."""

import hmac
import json
import re
from html import escape
from textwrap import shorten

from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.wording import changes_to_confirm
from reviews.models import Draft, Feature, Job, Project, Run, State
from reviews.values import storable
from reviews.workflow.jobs import queue
from reviews.workflow.jobs.arguments import NotifyJob
from reviews.workflow.jobs.lease import Lease, Waiting
from reviews.workflow.people import links

SIGNATURE = "X-Harnessweb-Signature"
_WHY_CHARS = 500


def about_feature(feature: Feature, why: str = "") -> None:
    round = feature.current
    verdict = round.evaluation.verdict if round and round.evaluation else ""
    is_ready = feature.state == State.IN_REVIEW
    event = "in_review" if is_ready else "needs_attention"
    to_confirm = round.evaluation.to_confirm if round and round.evaluation else 0
    outcome = changes_to_confirm(to_confirm) if to_confirm else verdict
    what = f"is ready for review: {outcome}" if is_ready else "needs attention"
    facts: dict[str, object] = {
        "key": feature.pk,
        "id": feature.ident,
        "state": feature.public_state,
    }
    facts |= {"round": round and round.number, "verdict": verdict or None, "to_confirm": to_confirm}
    _announce(feature, event, feature.text.headline, what, why or feature.reason, feature=facts)


def about_run(run: Run) -> None:
    _announce(run, "run_paused", str(run), "is paused", run.reason, run={"key": run.pk})


def about_draft(draft: Draft, fault: str = "") -> None:
    if fault:
        _announce(draft, "plan_failed", "A plan", "needs attention", fault)
    else:
        _announce(draft, "plan_ready", "A plan", "waits for approval", draft.goal)


def _announce(
    thing: Feature | Run | Draft, event: str, name: str, what: str, why: str, **more: object
) -> None:
    """Queue a delivery, in the transaction of the change that it tells of."""
    project = Project.objects.get(pk=thing.project_id)
    if not project.webhook_url:
        return
    # Only the first sentence is sent. Later ones may quote output, which may hold secrets.
    opening = re.split(r"(?<=\.)\s|\n", why, maxsplit=1)[0]
    url, why = links.link(thing), shorten(opening, _WHY_CHARS, placeholder="…")
    # Slack reads these three signs as markup, by which a candidate could mention everybody.
    name, told = (escape(text, quote=False) for text in (name, f"{what}. {why}".strip()))
    text = storable(f"{project}: <{url}|{name}> {told}")
    body = {"text": text, "event": event, "project": project.name, "url": url, "reason": why}
    queue.enqueue(NotifyJob(body | more), project)


def notify(lease: Lease, arguments: NotifyJob) -> None:
    body = arguments.body
    job, now = lease.job, timezone.now()
    if job.project.webhook_url:
        content = json.dumps({**body, "delivery": job.pk, "sent_at": now.isoformat()}).encode()
        if fault := _post(job, content):
            age = (now - job.created_at).total_seconds()
            if age > limits.WEBHOOK_PATIENCE_SECONDS:
                raise Problem(fault)
            raise Waiting(fault, max(age, limits.WEBHOOK_SECONDS))
    with lease.finish("It was delivered."):
        pass


def _post(job: Job, content: bytes) -> str:
    """Deliver once. Return why that failed if another try may work, or else an empty string.

    No message holds the URL, because for Slack the URL is the credential.
    """
    import httpx2  # Slow to import, and only a worker needs it.

    url, secret = job.project.webhook_url, job.project.webhook_secret
    headers = {"Content-Type": "application/json"}
    if secret:
        headers[SIGNATURE] = f"sha256={hmac.new(secret.encode(), content, 'sha256').hexdigest()}"
    try:
        with httpx2.stream(
            "POST", url, content=content, headers=headers, timeout=limits.WEBHOOK_SECONDS
        ) as answer:
            status = answer.status_code
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return f"The webhook could not be reached ({type(error).__name__})."
    if status in (408, 429) or status >= 500:
        return f"The webhook answered {status}."
    if status >= 300:
        raise Problem(f"The webhook answered {status}.")
    return ""
