"""What people do in threads: start one, reply, edit, resolve and reopen.

A flag stands in the way of a merge until a person resolves it. A comment blocks nothing.
"""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from reviews import limits
from reviews.errors import NotAllowed, Problem
from reviews.formats.messages import mentions_in, suggestions_in, without_suggestion
from reviews.models import Approval, Feature, Message, Notification, Round, State, Thread
from reviews.workflow.people import history, notifications, team, webhooks
from reviews.workflow.people.history import clean_text
from reviews.workflow.rounds import thread_places
from reviews.workflow.rounds.thread_places import Selection
from reviews.workflow.state import allowed, transitions
from reviews.workflow.state.table import Action


@transaction.atomic
def flag(round: Round, by: User, text: str, selection: Selection | None = None) -> Thread:
    """Raise a flag on any round. It stops a merge, since whoever asked for that had not seen it."""
    feature = transitions.locked(round.feature_id)
    thread = store(round, by, text, selection)
    words = without_suggestion(thread.text)
    note_objection(feature, by, f"raised {thread} on round {round.number}", words)
    return thread


@transaction.atomic
def comment(round: Round, by: User, text: str, selection: Selection | None = None) -> Thread:
    thread = store(round, by, text, selection, Thread.Kind.COMMENT)
    words = without_suggestion(thread.text)
    history.record(round.feature, by, f"wrote {thread} on round {round.number}", words)
    return thread


def store(
    round: Round,
    by: User,
    text: str,
    selection: Selection | None = None,
    kind: Thread.Kind = Thread.Kind.FLAG,
) -> Thread:
    """Save a new thread. The caller writes the history, as it may be part of another decision."""
    thread = Thread(round=round, kind=kind, author=by, number=next_number(round.feature))
    if thread.number > limits.THREADS_A_FEATURE:
        raise Problem(f"A feature can have at most {limits.THREADS_A_FEATURE} threads.")
    thread_places.place(thread, selection or Selection())
    thread.save()
    message = _write(Message(thread=thread, author=by, token=history.token_of(by)), by, text)
    webhooks.about_message(message)
    thread_places.follow_into_later_rounds(round.feature)
    return thread


def next_number(feature: Feature) -> int:
    return int(Thread.objects.on(feature).aggregate(last=Max("number", default=0))["last"]) + 1


@transaction.atomic
def reply(thread: Thread, by: User, text: str) -> Message:
    """Add a message. It changes nothing else, so a thread that is resolved stays so."""
    if thread.messages.count() >= limits.MESSAGES_A_THREAD:
        raise Problem(f"A thread can have {limits.MESSAGES_A_THREAD} messages. Start another.")
    message = _write(Message(thread=thread, author=by, token=history.token_of(by)), by, text)
    history.record(
        thread.round.feature, by, f"replied to {thread}", without_suggestion(message.text)
    )
    announce_reply(message, _speaker(by), by, except_for=message.mentions)
    return message


@transaction.atomic
def edit(message: Message, by: User, text: str) -> None:
    """Change one's own message. Rewording an open flag counts as raising it anew."""
    feature = transitions.locked(message.thread.round.feature_id)
    message = Message.objects.select_related("thread__round").get(pk=message.pk)
    thread, before, token = message.thread, message.text, history.token_of(by)
    # An agent with a person's token must not put words into that person's mouth.
    if message.author != by or token not in ("", message.token):
        raise NotAllowed("A message can be edited only by whoever wrote it.")
    if message.applied_in:
        raise Problem(
            f"Its suggestion is part of round {message.applied_in.number}. Reply instead."
        )
    if clean_text(text) == before:
        return
    message.edited_at = timezone.now()
    _write(message, by, text)
    if thread.is_flag and not thread.closed_at and message == thread.messages.first():
        Thread.objects.filter(pk=thread.pk).update(raised_again_at=message.edited_at)
        note_objection(feature, by, f"edited {thread}, which had said", before)
    else:
        history.record(feature, by, f"edited a message in {thread}, which had said", before)


def _write(message: Message, by: User, text: str) -> Message:
    """Save a person's text in a message, and tell those whom it did not mention before."""
    thread, feature = message.thread, message.thread.round.feature
    message.text = clean_text(text)
    _require_usable_suggestion(message)
    mentioned = list(
        team.people_of(feature.project_id).filter(username__in=mentions_in(message.text))
    )
    newly = [person for person in mentioned if person.username not in message.mentions]
    message.mentions = [person.username for person in mentioned]
    message.save()
    notifications.send(
        newly, Notification.Kind.MENTION, feature, f"{_speaker(by)} mentioned you in {thread}.",
        by=by, words=without_suggestion(message.text), thread=thread,
    )  # fmt: skip
    return message


def _require_usable_suggestion(message: Message) -> None:
    count = len(suggestions_in(message.text))
    if count > 1:
        raise Problem("A message can hold one suggestion. Put the other in a reply.")
    if count and not message.thread.takes_suggestions:
        raise Problem("A suggestion replaces lines of the new code. Select some of those first.")


def _speaker(by: User) -> str:
    token = history.token_of(by)
    return history.name_of(by) + (f", with the token “{token}”," if token else "")


def announce_reply(
    message: Message, speaker: str, by: User | None = None, except_for: Collection[str] = ()
) -> None:
    """Tell everybody who has written in the thread, apart from those with these user names."""
    webhooks.about_message(message)
    thread = message.thread
    writers = User.objects.filter(pk__in=thread.messages.values("author"))
    notifications.send(
        writers.exclude(username__in=except_for), Notification.Kind.REPLY, thread.round.feature,
        f"{speaker} replied to {thread}.", by=by, words=without_suggestion(message.text),
        thread=thread,
    )  # fmt: skip


@transaction.atomic
def resolve(thread: Thread, by: User) -> None:
    if Thread.objects.filter(pk=thread.pk).open().update(closed_by=by, closed_at=timezone.now()):
        history.record(thread.round.feature, by, f"resolved {thread}")
        webhooks.about_resolution(thread, by, is_resolved=True)
        transitions.report_to_host(thread.round.feature)


@transaction.atomic
def reopen(thread: Thread, by: User) -> None:
    resolved = Thread.objects.filter(pk=thread.pk).exclude(closed_at=None)
    if not resolved.update(closed_by=None, closed_at=None, raised_again_at=timezone.now()):
        return
    feature = transitions.locked(thread.round.feature_id)
    if thread.is_flag:
        note_objection(feature, by, f"reopened {thread}")
    else:
        history.record(feature, by, f"reopened {thread}")
    webhooks.about_resolution(thread, by, is_resolved=False)


def note_objection(feature: Feature, by: User | None, note: str, words: str = "") -> None:
    """Record that a flag is newly open, which stops any merge that can still be stopped."""
    allowed.require(feature, Action.FLAG)
    approval = Approval.pending_on(feature)
    if approval and approval.is_moving_branch:
        note += ", while the merge was landing"
        transitions.apply(
            feature, Action.FLAG, note, by=by, words=words, to=State.MERGING, keeps_approval=True
        )
    else:
        transitions.apply(feature, Action.FLAG, note, by=by, words=words)
