"""A feature's threads, as the page of one round shows them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from django.contrib.auth.models import User
from django.db.models import QuerySet

from reviews.evidence import FollowUp
from reviews.models import Job, Message, Round, Thread, ThreadPlace
from reviews.models.prepared import prepared
from reviews.views.review.findings import Findings

_GIST_CHARS = 150


@dataclass(frozen=True)
class ShownThread:
    thread: Thread
    messages: list[Message]
    # Where it stands in the round that is shown. It is None if that is not known, or if the thread
    # was resolved before the round was made.
    place: Thread | ThreadPlace | None
    # Whether a builder has made a round since, without answering it.
    was_ignored: bool
    # Whether the judge finds the flag fixed in the round that is shown.
    follow_up: FollowUp | None
    # The number of the round that is shown.
    round_number: int

    @property
    def is_in_diff(self) -> bool:
        return bool(self.place and self.place.path)

    @property
    def cache_key(self) -> str:
        """A text that differs whenever anything that is shown of the thread does."""
        thread, people = self.thread, [self.thread.closed_by, *(m.author for m in self.messages)]
        said = [
            (m.pk, m.text, m.edited_at, m.applied_in_id, m.job and m.job.status)
            for m in self.messages
        ]
        names = [person and (person.pk, person.get_full_name()) for person in people]
        place = self.place and self.place.place
        return repr(
            (
                thread.created_at,
                thread.closed_at,
                place,
                said,
                names,
                self.was_ignored,
                self.follow_up,
            )
        )

    @property
    def gist(self) -> str:
        """The start of its first message, for a line that stands for the whole thread."""
        return self.messages[0].text.partition("```")[0][:_GIST_CHARS] or "A suggested edit"

    @property
    def has_changed(self) -> bool:
        return isinstance(self.place, ThreadPlace) and self.place.has_changed

    @property
    def takes_suggestions(self) -> bool:
        """Whether its lines are in the round that is shown, as they were."""
        return self.thread.takes_suggestions and bool(self.place) and not self.has_changed

    @property
    def suggestions(self) -> list[Message]:
        """Its messages whose suggestion could be applied to the round that is shown."""
        return [
            message
            for message in (self.messages if self.takes_suggestions else ())
            if message.suggestion is not None
            and not (message.applied_in and message.applied_in.number <= self.round_number)
        ]


@dataclass
class ThreadList:
    round: Round
    rounds: list[Round]
    findings: Findings | None

    @cached_property
    def all(self) -> list[ShownThread]:
        threads = _threads_on(self.round.feature_id)
        if not threads:
            return []
        messages = _messages_on(self.round.feature_id, threads[-1].pk)
        self._attach(threads, messages)
        places = {place.thread_id: place for place in _places_in(self.round.pk)}
        said = defaultdict(list)
        for message in messages:
            said[message.thread_id].append(message)
        return [self._shown(thread, said[thread.pk], places.get(thread.pk)) for thread in threads]

    def _attach(self, threads: list[Thread], messages: list[Message]) -> None:
        """Give the rows their related objects. Joins would build each of those many times over."""
        rounds = {each.pk: each for each in self.rounds}
        by_key = {thread.pk: thread for thread in threads}
        keys = {*(m.author_id for m in messages), *(thread.closed_by_id for thread in threads)}
        people = User.objects.in_bulk(keys - {None})
        jobs = Job.objects.in_bulk({message.job_id for message in messages} - {None})
        for thread in threads:
            thread.round = rounds.get(thread.round_id) or thread.round
            thread.closed_by = people.get(thread.closed_by_id)
        for message in messages:
            message.thread, message.job = by_key[message.thread_id], jobs.get(message.job_id)
            message.author = people.get(message.author_id)

    def _shown(
        self, thread: Thread, messages: list[Message], followed: ThreadPlace | None
    ) -> ShownThread:
        thread.text, thread.author = messages[0].text, messages[0].author
        place: Thread | ThreadPlace | None = None
        if thread.round_id == self.round.pk:
            place = thread
        elif thread.closed_at is None or thread.closed_at > self.round.created_at:
            place = followed
        built = (each.number for each in self.rounds if each.maker not in Round.NOT_BUILT)
        was_ignored = (
            thread.is_flag
            and any(thread.round.number < number <= self.round.number for number in built)
            and not any(
                each.speaker == Message.Speaker.BUILDER or each.token for each in messages[1:]
            )
        )
        follow_up = self.findings.follow_up_of(thread.number) if self.findings else None
        return ShownThread(thread, messages, place, was_ignored, follow_up, self.round.number)

    @cached_property
    def open(self) -> list[ShownThread]:
        return [shown for shown in self.all if shown.thread.closed_at is None]

    @cached_property
    def open_flags(self) -> list[Thread]:
        return [shown.thread for shown in self.open if shown.thread.is_flag]

    @property
    def has_flag_outside_diff(self) -> bool:
        """Whether something stands in the way of a merge that the diff does not show."""
        return any(shown.thread.is_flag and not shown.thread.path for shown in self.open)

    @cached_property
    def suggestions(self) -> list[Message]:
        """The suggestions that could be applied to the round."""
        return [message for shown in self.open for message in shown.suggestions]

    @property
    def is_judge_answering(self) -> bool:
        jobs = (message.job for shown in self.all for message in shown.messages)
        return any(job and job.is_active for job in jobs)


@prepared
def _threads_on(feature_id: int) -> QuerySet[Thread]:
    return Thread.objects.filter(round__feature=feature_id)


@prepared
def _messages_on(feature_id: int, last_thread_id: int) -> QuerySet[Message]:
    """Return a feature's messages, apart from those of threads that were started a moment ago."""
    return Message.objects.filter(thread__round__feature=feature_id, thread__lte=last_thread_id)


@prepared
def _places_in(round_id: int) -> QuerySet[ThreadPlace]:
    return ThreadPlace.objects.filter(round=round_id)
