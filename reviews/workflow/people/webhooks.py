"""Telling another service that something needs a person, or what people have done."""

import hmac
import json
import re
from html import escape
from textwrap import shorten
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.wording import changes_to_confirm
from reviews.messaging.sending import may_work_later
from reviews.messaging.services import without_mentions
from reviews.models import (
    Approval,
    Draft,
    Feature,
    Job,
    Message,
    Project,
    Run,
    State,
    Thread,
    WebhookEvent,
)
from reviews.text import storable
from reviews.workflow.jobs import queue
from reviews.workflow.jobs.arguments import NotifyJob
from reviews.workflow.jobs.lease import Lease, Waiting
from reviews.workflow.people import history, links

SIGNATURE = "X-Harnessweb-Signature"
_WHY_CHARS = 500
_THREAD_VERBS = {
    WebhookEvent.THREAD_STARTED: "started",
    WebhookEvent.THREAD_REPLIED: "replied to",
    WebhookEvent.THREAD_RESOLVED: "resolved",
    WebhookEvent.THREAD_REOPENED: "reopened",
}


def about_feature(feature: Feature, why: str = "") -> None:
    facts = _facts_of(feature)
    is_ready = feature.state == State.IN_REVIEW
    event = "in_review" if is_ready else "needs_attention"
    to_confirm = facts["to_confirm"]
    outcome = changes_to_confirm(to_confirm) if to_confirm else facts["verdict"] or ""
    what = f"is ready for review: {outcome}" if is_ready else "needs attention"
    _announce(feature, event, feature.text.headline, what, why or feature.reason, feature=facts)


def _facts_of(feature: Feature) -> dict[str, Any]:
    round = feature.current
    evaluation = round.evaluation if round else None
    return {
        "key": feature.pk,
        "id": feature.ident,
        "state": feature.public_state,
        "round": round and round.number,
        "verdict": (evaluation.verdict or None) if evaluation else None,
        "to_confirm": evaluation.to_confirm if evaluation else 0,
    }


def about_run(run: Run) -> None:
    _announce(run, "run_paused", str(run), "is paused", run.reason, run={"key": run.pk})


def about_draft(draft: Draft, fault: str = "") -> None:
    if fault:
        _announce(draft, "plan_failed", "A plan", "needs attention", fault)
    else:
        _announce(draft, "plan_ready", "A plan", "waits for approval", draft.goal)


def about_request_for_changes(feature: Feature, by: User, message: str) -> None:
    what = f"was sent back by {history.name_of(by)}"
    said = {"speaker": Message.Speaker.PERSON, "text": storable(message).strip()}
    _announce_if_chosen(WebhookEvent.CHANGES_REQUESTED, feature, what, by, message=said)


def about_merge(feature: Feature) -> None:
    """Announce a merge. One that was made by hand has no approval, so no author and no commit."""
    approval, branch = Approval.landed_on(feature), feature.project.branch
    by, commit = (approval.author, approval.commit) if approval else (None, None)
    merge = {"branch": branch, "commit": commit}
    _announce_if_chosen(WebhookEvent.MERGED, feature, f"was merged into {branch}", by, merge=merge)


def about_message(message: Message) -> None:
    """Announce a new message, which starts its thread or replies to it."""
    thread, is_by_person = message.thread, message.speaker == Message.Speaker.PERSON
    is_first = message == thread.messages.first()
    event = WebhookEvent.THREAD_STARTED if is_first else WebhookEvent.THREAD_REPLIED
    # A builder's or a judge's text may quote what a command printed, which may hold secrets.
    said = {"speaker": message.speaker, "text": message.text if is_by_person else None}
    _about_thread(event, thread, message.author, message.speaker, message=said)


def about_resolution(thread: Thread, by: User | None, *, is_resolved: bool) -> None:
    """Announce that a thread was resolved or reopened, by a person or else by the builder."""
    event = WebhookEvent.THREAD_RESOLVED if is_resolved else WebhookEvent.THREAD_REOPENED
    _about_thread(event, thread, by, Message.Speaker.BUILDER)


def _about_thread(
    event: WebhookEvent, thread: Thread, by: User | None, speaker: str, **more: object
) -> None:
    """Announce a change to a thread. `speaker` says who made it if no person did."""
    who = history.name_of(by) if by else f"the {speaker}"
    what = f"has news: {who} {_THREAD_VERBS[event]} {thread}"
    facts = {"number": thread.number, "kind": thread.kind, "round": thread.round.number}
    place = {"path": thread.path, "line": thread.line}
    _announce_if_chosen(event, thread.round.feature, what, by, thread, thread=facts | place, **more)


def _announce_if_chosen(
    event: WebhookEvent,
    feature: Feature,
    what: str,
    by: User | None,
    page: Thread | None = None,
    /,
    **more: object,
) -> None:
    """Announce an event if the project has chosen it. It links to `page`, or to the feature."""
    if event not in feature.project.webhook_events:
        return
    feature = Feature.objects.get(pk=feature.pk)  # The caller's copy may have an older state.
    name, what = without_mentions(feature.text.headline), without_mentions(what)
    more |= {"by": by and by.username, "feature": _facts_of(feature)}
    _announce(feature, event, name, what, "", page, **more)


def _announce(
    thing: Feature | Run | Draft,
    event: str,
    name: str,
    what: str,
    why: str,
    page: Thread | None = None,
    /,
    **more: object,
) -> None:
    """Queue a delivery, in the transaction of the change that it tells of."""
    project = Project.objects.get(pk=thing.project_id)
    if not project.webhook_url:
        return
    # Only the first sentence is sent. Later ones may quote output, which may hold secrets.
    opening = re.split(r"(?<=\.)\s|\n", why, maxsplit=1)[0]
    url, why = links.link(page or thing), shorten(opening, _WHY_CHARS, placeholder="…")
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
    if may_work_later(status):
        return f"The webhook answered {status}."
    if status >= 300:
        raise Problem(f"The webhook answered {status}.")
    return ""
