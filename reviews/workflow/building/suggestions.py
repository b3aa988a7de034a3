"""A reviewer applies the edits that people have suggested. The result is a new round."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from django.contrib.auth.models import User
from django.db import transaction

from reviews.diffs import editing
from reviews.errors import Problem
from reviews.formats.messages import suggestion_in
from reviews.git.clone import Clone, Entry
from reviews.models import Feature, Message, Round
from reviews.text import listed, plural
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import ApplySuggestionsJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import accounts, history
from reviews.workflow.rounds import create, evaluate, threads
from reviews.workflow.rounds.thread_places import Follower
from reviews.workflow.state import allowed, transitions
from reviews.workflow.state.table import Action, SystemAction


@transaction.atomic
def request(feature: Feature, number: int, by: User, versions: Collection[str]) -> None:
    """Queue the new round. Each suggestion is named by its message's `version`."""
    feature = transitions.locked(feature.pk)
    round = allowed.current_round(feature, number)
    allowed.require(feature, Action.APPLY_SUGGESTIONS)
    if not versions:
        raise Problem("Choose a suggestion to apply.")
    messages = [_suggesting(feature, version) for version in dict.fromkeys(versions)]
    job = ApplySuggestionsJob(round.pk, by.pk, tuple((each.pk, each.text) for each in messages))
    note = f"asked to apply {_describe(messages)} to round {number}"
    transitions.apply(feature, Action.APPLY_SUGGESTIONS, note, by=by, job=job)


def _suggesting(feature: Feature, version: str) -> Message:
    key = version.partition(".")[0]
    messages = Message.objects.filter(thread__round__feature=feature).select_related("thread")
    message = messages.filter(pk=key).first() if key.isdecimal() and len(key) < 18 else None
    if message and message.version != version:
        raise _was_edited(message)
    if message is None or message.suggestion is None:
        raise Problem(f"{feature} has no suggestion “{version[:50]}”.")
    if message.applied_in and message.applied_in.number in _lineage(feature):
        raise Problem(f"That suggestion is in round {message.applied_in.number} already.")
    return message


def _was_edited(message: Message) -> Problem:
    return Problem(f"The suggestion in {message.thread} has been edited. Read it again first.")


def _lineage(feature: Feature) -> Iterator[int]:
    """Yield the numbers of the current round, and of those that it goes on from."""
    earlier = dict(feature.rounds.values_list("number", "earlier"))
    number = feature.current.number if feature.current else 0
    while number:
        yield number
        number = earlier[number]


def _describe(messages: Sequence[Message]) -> str:
    names = listed([str(message.thread) for message in messages], last="and")
    return f"the {'suggestion' if len(messages) == 1 else 'suggestions'} in {names}"


def apply(lease: Lease, arguments: ApplySuggestionsJob) -> None:
    round, by = Round.objects.get(pk=arguments.round_id), User.objects.get(pk=arguments.user_id)
    texts = dict(arguments.suggestions)
    messages = list(Message.objects.filter(pk__in=texts).select_related("thread__round", "author"))
    suggesters = list(dict.fromkeys(message.author for message in messages if message.author))
    what = f"applied {_describe(messages)} to round {round.number}"
    with clones.open_clone(lease.job.project) as clone:
        clones.restore(clone, round)
        tree = _tree(clone, round, {message: texts[message.pk] for message in messages})
        if tree in (clone.tree(round.head), clone.tree(round.base)):
            outcome = (
                "change nothing" if tree == clone.tree(round.head) else "undo the whole change"
            )
            raise Problem(f"That would {outcome}.")
        credits = "\n".join(f"Co-authored-by: {accounts.in_git(each)}" for each in suggesters)
        subject = f"Apply {plural(len(messages), 'suggestion')} from the review"
        text = f"{subject}\n\n{history.name_of(by)} {what}.\n\n{credits}"
        # The round's author stays, since a squashed merge is credited to the head's author.
        head = clone.commit(tree, [round.head], text, clone.author(round.head))
        candidate = create.Candidate.pack(
            clone, round.feature, round.base, head, clones.tip(lease, clone), round.parents
        )
    with lease.finish():
        if feature := transitions.feature_of(lease.job):
            lease.require_not_stopped()
            for message in messages:
                message.refresh_from_db(fields=["text"])
                if message.text != texts[message.pk]:
                    raise _was_edited(message)
            made = create.add_round(
                feature, candidate, Round.Maker.SUGGESTION, what, round.notes, author=by,
                co_authors=suggesters, **round.source,
            )  # fmt: skip
            for message in messages:
                message.applied_in = made
                message.save(update_fields=["applied_in"])
                threads.resolve(message.thread, by)
            note, job = create.describe(made), evaluate.job_for(made)
            transitions.apply(feature, SystemAction.ADD_ROUND, note, by=by, round=made, job=job)


def _tree(clone: Clone, round: Round, texts: dict[Message, str]) -> str:
    """Return the round's tree with the suggestions in these texts, each on its thread's lines."""
    follower, by_path = Follower(clone), defaultdict(list)
    for message, text in texts.items():
        place, lines = follower.place_of(message.thread, round), suggestion_in(text)
        if place.has_changed or place.lines is None or lines is None:
            raise Problem(f"The lines of {message.thread} have changed since it was written.")
        by_path[place.path].append(editing.Replacement(place.lines, lines))
    entries: dict[bytes, Entry | None] = {}
    for path, replacements in by_path.items():
        entry = clone.files(round.head).get(path)
        if entry is None or not entry.mode.startswith("100"):
            raise Problem(f"{path} is not an ordinary file.")
        stored = clone.store(editing.with_replacements(path, clone.content(entry), replacements))
        entries[path.encode()] = Entry(entry.mode, stored.blob, stored.size)
    return clone.with_entries(round.head, entries)
