"""Freezing a candidate as a round, whoever made it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from django.contrib.auth.models import User
from django.db.models import Max

from reviews import limits
from reviews.git import bundles
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Blob, Feature, Reviewed, Round
from reviews.text import clipped, storable
from reviews.values import ToolCall
from reviews.workflow.rounds import builder_threads, render, thread_places

_MADE = {
    Round.Maker.MODEL: "had {name} build round {number}",
    Round.Maker.COMMAND: "had the generator command build round {number}",
    Round.Maker.BRANCH: "submitted {name} as round {number}",
    Round.Maker.DROP: "{name}, which made round {number}",
    Round.Maker.SUGGESTION: "{name}, which made round {number}",
    Round.Maker.MOVE: "made round {number}, {name}",
}


@dataclass(frozen=True)
class Candidate:
    base: str
    head: str
    bundle: bundles.Bundle
    # The files that it changes, under their old names too.
    paths: Sequence[str] | None
    parents: Sequence[Sequence[int]] = ()
    tool_calls: Sequence[ToolCall] = ()

    @classmethod
    def pack(
        cls,
        clone: Clone,
        feature: Feature | None,
        base: str,
        head: str,
        tip: str,
        parents: Sequence[Sequence[int]],
    ) -> "Candidate":
        """Bundle a change with the unmerged commits beneath it, so that any clone can open it.

        It leaves out what is stored with a round of this feature, or of one that it is built on.
        """
        features = [*([feature.pk] if feature else []), *(pk for pk, _ in parents)]
        rounds = Round.objects.filter(feature__in=features).exclude(objects_key="").order_by("pk")
        keys = dict(rounds.values_list("bundle_key", "objects_key"))
        listings = Blob.read_many(keys.values())
        earlier = {bundle: listings[key].decode().split() for bundle, key in keys.items()}
        bundle = bundles.make(clone, clone.merge_base(base, tip), head, earlier)
        paths = {path for file in Change(clone, base, head).files for path in file.paths}
        return cls(base, head, bundle, sorted(map(storable, paths)), parents)


def add_round(
    feature: Feature,
    candidate: Candidate,
    maker: Round.Maker,
    maker_name: str,
    notes: str,
    author: User | None = None,
    co_authors: Iterable[User] = (),
    **more: object,
) -> Round:
    """Store a round and return it. `more` fills its other fields. A transition makes it current."""
    round = Round.objects.create(
        feature=feature,
        number=feature.next_round_number,
        earlier=feature.current.number if feature.current else 0,
        base=candidate.base,
        head=candidate.head,
        parents=candidate.parents,
        paths=candidate.paths,
        bundle_key=Blob.put(feature.project_id, candidate.bundle.data),
        objects_key=Blob.put(feature.project_id, " ".join(candidate.bundle.objects).encode()),
        needed_bundles=candidate.bundle.needs,
        notes=clipped(storable(notes), limits.TEXT_CHARS),
        tool_calls=[asdict(call) for call in candidate.tool_calls],
        maker=maker,
        maker_name=maker_name,
        author=author,
        **more,
    )
    earlier = feature.current.contributors.all() if feature.current else ()
    round.contributors.set(filter(None, [*earlier, author, *co_authors, feature.author]))
    render.diff_of(round)
    # Each reviewer will want to see what has changed since the last round that they reviewed.
    reviewed = Reviewed.objects.filter(round__feature=feature).values("user")
    for since in {row["last"] for row in reviewed.annotate(last=Max("round__number"))}:
        render.diff_of(round, since)
    thread_places.follow_into_later_rounds(feature)
    if maker not in Round.NOT_BUILT:
        builder_threads.take_answers(round)
    return round


def describe(round: Round) -> str:
    """Return the history entry that says how a round was made."""
    return _MADE[Round.Maker(round.maker)].format(number=round.number, name=round.maker_name)
