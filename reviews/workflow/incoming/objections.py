"""A review on the code host that asks for changes stands in the way of a merge here, as a flag."""

from collections.abc import Sequence

from django.utils import timezone

from reviews import limits
from reviews.forges.values import Remark
from reviews.models import Feature, Message, Thread
from reviews.text import clipped
from reviews.workflow.people import history, webhooks
from reviews.workflow.rounds import threads
from reviews.workflow.state import allowed, transitions
from reviews.workflow.state.table import Action


def take_in(feature: Feature, remarks: Sequence[Remark]) -> None:
    """Raise a flag for each new objection, and resolve those whose objection is taken back.

    A flag needs a round, so a feature that has none yet gets its flags once it has one.
    """
    if feature.current is None or allowed.why_not(feature, Action.FLAG):
        return
    standing = {remark.id: remark for remark in remarks if remark.stands}
    known = Thread.objects.on(feature).filter(author=None)
    for flag in known.open().exclude(host_review_id__in=standing):
        Thread.objects.filter(pk=flag.pk).update(closed_at=timezone.now())
        history.record(
            feature, None, f"resolved {flag}, since {flag.host_author} no longer objects"
        )
        transitions.report_to_host(feature)
    for key in sorted(standing.keys() - set(known.values_list("host_review_id", flat=True))):
        review = standing[key]
        flag = Thread.objects.create(
            round=feature.current, number=threads.next_number(feature), host_review_id=key,
            host_author=review.author,
        )  # fmt: skip
        text = _text_of(review, remarks)
        webhooks.about_message(flag.messages.create(speaker=Message.Speaker.HOST, text=text))
        note = f"found that {review.author} asks for changes on the code host, and raised {flag}"
        threads.note_objection(feature, None, note, text)


def _text_of(review: Remark, remarks: Sequence[Remark]) -> str:
    on_lines = (f"`{each.place}`: {each.text}" for each in remarks if each.review_id == review.id)
    text = "\n\n".join(filter(None, [review.text, *on_lines]))
    return clipped(text or "They gave no reason.", limits.TEXT_CHARS)
