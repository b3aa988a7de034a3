"""The builder's side of the threads: what it is told of them, and the answers in its notes."""

from django.utils import timezone

from reviews.agents.discussions import Answer, Discussion, answer_to
from reviews.models import Feature, Message, Round, Thread, ThreadPlace
from reviews.values import Side
from reviews.workflow.people import history, webhooks
from reviews.workflow.rounds import threads


def open_threads(feature: Feature, round: Round | None, kind: Thread.Kind) -> list[Discussion]:
    """Return the open flags or comments, each with the place that its lines have in that round."""
    found = Thread.objects.on(feature).open().filter(kind=kind).prefetch_related("messages__author")
    places = {place.thread_id: place for place in ThreadPlace.objects.filter(round=round)}

    def described(thread: Thread) -> Discussion:
        place = places.get(thread.pk, thread).place
        if thread.side == Side.OLD:
            place += " as it was before your change"
        return Discussion(
            thread.number, place, thread.text, subject_of(thread), said_in(thread)[1:]
        )

    return list(map(described, found))


def subject_of(thread: Thread) -> str:
    """Return the finding or the lines that a thread is about, for a model to read."""
    return f"The evaluator found: {thread.finding}" if thread.finding else thread.quote


def said_in(thread: Thread) -> list[str]:
    """Return each message after its speaker's name, for a model to read."""
    return [f"{_name(each)}: {each.text}" for each in thread.messages.all() if each.text]


def _name(message: Message) -> str:
    if message.speaker == Message.Speaker.PERSON:
        person = history.name_of(message.author)
        return f"A program with the token of {person}" if message.token else person
    if message.speaker == Message.Speaker.HOST:
        return message.thread.author_name
    return "The builder" if message.speaker == Message.Speaker.BUILDER else "The judge, a model"


def take_answers(round: Round) -> None:
    """Add each answer in a new round's notes to its thread.

    The builder can resolve and reopen a comment. Only a person can resolve a flag, or an agent
    could clear what stands in the way of its own work.
    """
    for thread in Thread.objects.on(round.feature).select_related("round"):
        answer = answer_to(thread.number, round.notes)
        if answer is None or _was_taken_before(thread, answer, round):
            continue
        message = thread.messages.create(
            speaker=Message.Speaker.BUILDER, round=round, text=answer.text
        )
        threads.announce_reply(message, f"The builder of round {round.number}")
        is_resolving = answer.change == "resolved"
        if answer.change and not thread.is_flag and is_resolving == (thread.closed_at is None):
            thread.closed_by, thread.closed_at = None, timezone.now() if is_resolving else None
            thread.save(update_fields=["closed_by", "closed_at"])
            history.record(round.feature, None, f"noted that the builder {answer.change} {thread}")
            webhooks.about_resolution(thread, None, is_resolved=is_resolving)


def _was_taken_before(thread: Thread, answer: Answer, round: Round) -> bool:
    """Tell an answer that the notes have kept, as a branch's do, from one that is given again."""
    same = thread.messages.filter(speaker=Message.Speaker.BUILDER, text=answer.text).last()
    if same is None or same.round is None:
        return False
    if not round.is_submitted:
        return same.round.notes == round.notes
    earlier = answer_to(thread.number, same.round.notes)
    return earlier is not None and earlier.position >= answer.position
