"""Stores waivers and confirmations. Each covers a whole group of findings."""

from collections.abc import Collection, Iterable

from django.contrib.auth.models import User

from reviews.errors import Problem
from reviews.evaluator.groups import Group
from reviews.models import Evaluation, Round

_SAME_ROUND = (Evaluation.Purpose.LOOP, Evaluation.Purpose.REVIEW)


def groups_named(round: Round, ids: Collection[str]) -> list[Group]:
    """Return the groups that have these ids, or a finding with one as its fingerprint.

    The round may be in the middle of a new evaluation, so its earlier ones are searched too.
    """
    found: dict[str, Group] = {}
    for evaluation in round.evaluations.filter(purpose__in=_SAME_ROUND).order_by("-pk"):
        for group in evaluation.report().all_groups:
            if group.is_named_in(ids):
                found.setdefault(group.id, group)
        if ids and all(any(group.is_named_in([each]) for group in found.values()) for each in ids):
            return list(found.values())
    raise Problem(f"Round {round.number} has no such finding.")


def store(round: Round, groups: Iterable[Group], by: User, reason: str = "") -> None:
    """Waive each member of the groups. A finding that joins one in a later round is not waived."""
    for line, finding in (member for group in groups for member in group.members):
        round.feature.waivers.get_or_create(
            line_key=line.key,
            fingerprint=finding.fingerprint,
            defaults={"author": by, "reason": reason},
        )


def delete(round: Round, groups: Iterable[Group]) -> None:
    for line, finding in (member for group in groups for member in group.members):
        round.feature.waivers.filter(line_key=line.key, fingerprint=finding.fingerprint).delete()
