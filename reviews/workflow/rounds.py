"""Freezing a candidate as a round, whoever made it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from reviews import limits
from reviews.errors import Problem
from reviews.git.clone import Clone
from reviews.models import Blob, Feature, Round, Step
from reviews.values import ToolCall, clipped, storable
from reviews.workflow import jobs


@dataclass(frozen=True)
class Candidate:
    base: str
    head: str
    bundle: bytes
    tool_calls: Sequence[ToolCall] = ()

    @classmethod
    def pack(cls, clone: Clone, base: str, head: str) -> "Candidate":
        bundle = clone.bundle(base, head)
        if len(bundle) > limits.ROUND_BYTES:
            raise Problem(f"The change is larger than {limits.ROUND_BYTES // limits.MB} MB.")
        return cls(base, head, bundle)


def add(
    feature: Feature,
    candidate: Candidate,
    maker: Round.Maker,
    maker_name: str,
    notes: str,
    unfinished: str = "",
) -> Round:
    """Store the commits. The caller decides whether this becomes the current round."""
    round = Round.objects.create(
        feature=feature,
        number=feature.next_round_number,
        base=candidate.base,
        head=candidate.head,
        bundle_key=Blob.put(feature.project_id, candidate.bundle),
        notes=clipped(storable(notes), limits.TEXT_CHARS),
        tool_calls=[asdict(call) for call in candidate.tool_calls],
        maker=maker,
        maker_name=maker_name,
        unfinished=storable(unfinished),
    )
    jobs.enqueue(Step.RENDER, feature.project, feature, round_id=round.pk)
    return round
