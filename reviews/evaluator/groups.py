"""Gathers the findings that have one cause, so that each cause is shown and decided once."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from reviews.evaluator.explanations import explanation
from reviews.values import JUDGE_VIEW, Finding, Level, Line


@dataclass(frozen=True)
class Group:
    """The findings with one cause, on any of the rubric's lines."""

    id: str
    members: tuple[tuple[Line, Finding], ...]

    @property
    def level(self) -> Level:
        return Level.worst(finding.level for _, finding in self.members)

    @cached_property
    def findings(self) -> list[Finding]:
        """What was found, without the judge's view of it."""
        found = [finding for _, finding in self.members]
        return [finding for finding in found if finding.topic != JUDGE_VIEW] or found

    @cached_property
    def lead(self) -> Finding:
        """The finding that stands for all: the most serious, with the shortest before and after."""
        level = Level.worst(finding.level for finding in self.findings)

        def length(finding: Finding) -> tuple[bool, int]:
            size = len(finding.before + finding.after)
            return not size, size

        return min((finding for finding in self.findings if finding.level is level), key=length)

    @property
    def judge_view(self) -> str:
        views = (finding.message for _, finding in self.members if finding.topic == JUDGE_VIEW)
        return next(views, "")

    @property
    def is_waivable(self) -> bool:
        return all(line.kind.waivable for line, _ in self.members)

    def is_named_in(self, ids: Collection[str]) -> bool:
        """Return whether these ids include the group's own, or the fingerprint of a member."""
        return self.id in ids or any(finding.fingerprint in ids for _, finding in self.members)

    def explanation_in(self, notes: str) -> str:
        """Return what the builder's notes say in defence of any of the findings."""
        statements = (explanation(notes, line, finding) for line, finding in self.members)
        return next(filter(None, statements), "")


def grouped(findings: Iterable[tuple[Line, Finding]]) -> list[Group]:
    """Return the groups, the most serious first, and otherwise in the order of their findings."""
    members: dict[str, list[tuple[Line, Finding]]] = {}
    for line, finding in findings:
        members.setdefault(finding.group, []).append((line, finding))
    groups = (Group(group, tuple(pairs)) for group, pairs in members.items())
    return sorted(groups, key=lambda group: list(Level).index(group.level))
