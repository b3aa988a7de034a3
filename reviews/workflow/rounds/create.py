"""Freezing a candidate as a round, whoever made it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from django.contrib.auth.models import User
from django.db.models import Max

from reviews import limits
from reviews.errors import Problem
from reviews.git.clone import Clone
from reviews.models import Blob, Feature, Reviewed, Round
from reviews.values import ToolCall, clipped, storable
from reviews.workflow.people import history
from reviews.workflow.rounds import flags, render

_MADE = {
    Round.Maker.MODEL: "had {name} build round {number}",
    Round.Maker.COMMAND: "had the generator command build round {number}",
    Round.Maker.BRANCH: "submitted {name} as round {number}",
    Round.Maker.PERSON: "{name}, which made round {number}",
    Round.Maker.MOVE: "made round {number}, {name}",
}


@dataclass(frozen=True)
class Candidate:
    base: str
    head: str
    bundle: bytes
    parents: Sequence[Sequence[int]] = ()
    tool_calls: Sequence[ToolCall] = ()

    @classmethod
    def pack(
        cls, clone: Clone, base: str, head: str, tip: str, parents: Sequence[Sequence[int]]
    ) -> "Candidate":
        """With the unmerged commits beneath it, so that any clone of the target can open it."""
        bundle = clone.bundle(clone.merge_base(base, tip), head)
        if len(bundle) > limits.ROUND_BYTES:
            raise Problem(f"The change is larger than {limits.ROUND_BYTES // limits.MB} MB.")
        return cls(base, head, bundle, parents)


def add(
    feature: Feature,
    candidate: Candidate,
    maker: Round.Maker,
    maker_name: str,
    notes: str,
    author: User | None = None,
    **more: object,
) -> Round:
    """Store the commits. `more` fills its other fields. The caller makes it the current round."""
    round = Round.objects.create(
        feature=feature,
        number=feature.next_round_number,
        earlier=feature.current.number if feature.current else 0,
        base=candidate.base,
        head=candidate.head,
        parents=candidate.parents,
        bundle_key=Blob.put(feature.project_id, candidate.bundle),
        notes=clipped(storable(notes), limits.TEXT_CHARS),
        tool_calls=[asdict(call) for call in candidate.tool_calls],
        maker=maker,
        maker_name=maker_name,
        author=author,
        **more,
    )
    history.record(feature, author, _MADE[maker].format(number=round.number, name=maker_name))
    render.diff_of(round)
    # These are the rounds from which somebody will ask what has changed.
    reviewed = Reviewed.objects.filter(round__feature=feature).values("user")
    for since in {row["last"] for row in reviewed.annotate(last=Max("round__number"))}:
        render.diff_of(round, since)
    flags.follow_into_later_rounds(feature)
    return round
