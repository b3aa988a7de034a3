"""Which features stand on which, and what each is waiting for. It only reads."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q, QuerySet

from reviews.models import Feature, Project, Remedy, Round, State

_OVER = (State.MERGED, State.CLOSED)
_COLUMNS = """
    pk ident state wanted remedy source run dependencies follows job__step
    current__number current__parents current__maker current__evaluation__awaits_person_only
"""


class Node(NamedTuple):
    """A feature, as little of it as will do: there may be thousands."""

    pk: int
    ident: str
    state: str
    wanted: bool
    remedy: str
    source: str
    run: int | None
    dependencies: list[str]
    follows: list[int]
    step: str | None
    number: int | None
    parents: list[list[int]] | None
    maker: str | None
    awaits_person_only: bool | None

    @property
    def is_over(self) -> bool:
        return self.state in _OVER

    @property
    def is_at_work(self) -> bool:
        return self.state in (State.BUILDING, State.EVALUATING)

    @property
    def can_be_built_on(self) -> bool:
        """It has passed, or only waits for a person, and so other work can be built on it."""
        is_approved = self.state in (State.APPROVED, State.MERGING) or self.remedy == Remedy.MERGE
        return is_approved or (self.state == State.IN_REVIEW and bool(self.awaits_person_only))

    @property
    def has_failed_for_good(self) -> bool:
        by_generator = self.maker in (Round.Maker.MODEL, Round.Maker.COMMAND)
        return self.state == State.IN_REVIEW and by_generator and not self.awaits_person_only


def _nodes(features: QuerySet[Feature]) -> list[Node]:
    return [Node(*row) for row in features.values_list(*_COLUMNS.split())]


def has_dependencies(project: Project) -> bool:
    listed = project.features.filter(source=Feature.Source.PLAN, removed_from_plan=False)
    return listed.exclude(dependencies=[]).exists()


class Stack:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.open = _nodes(project.features.exclude(state__in=_OVER))
        self._by_key = {node.pk: node for node in self.open}
        self._place = {node.pk: place for place, node in enumerate(self.open)}
        idents = {ident for node in self.open for ident in node.dependencies}
        idents -= {node.ident for node in self.open}
        standing = self.open
        # A closed feature's own parents matter too, since they take its place.
        while (
            keys := {pk for n in standing for pk, _ in n.parents or ()} - self._by_key.keys()
        ) or idents:
            over = _nodes(project.features.filter(Q(pk__in=keys) | Q(ident__in=idents)))
            self._by_key |= {node.pk: node for node in over}
            standing, idents = [node for node in over if node.state == State.CLOSED], set()
        self._by_ident = {node.ident: node for node in self._by_key.values()}

    def __getitem__(self, pk: int) -> Node:
        return self._by_key[pk]

    def declared(self, node: Node) -> list[Node]:
        """Of features that depend on each other, the one that is listed first goes first."""
        return [
            each
            for each in self._named_by(node)
            if self._place.get(each.pk, -1) < self._place.get(node.pk, 0)
            or not self._leads_to(each, node)
        ]

    def _named_by(self, node: Node) -> list[Node]:
        return [self._by_ident[ident] for ident in node.dependencies if ident in self._by_ident]

    def _leads_to(self, start: Node, goal: Node) -> bool:
        seen, pending = {start.pk}, [start]
        while pending:
            found = [n for n in self._named_by(pending.pop()) if n.pk not in seen and not n.is_over]
            seen.update(each.pk for each in found)
            pending += found
        return goal.pk in seen

    def needs(self, node: Node) -> list[Node]:
        """The unmerged features that its next round is to be built on."""
        if not node.number:
            before = [self._ones_before[node.pk]] if node.pk in self._ones_before else []
            return [each for each in self.declared(node) if each.state != State.MERGED] + before
        more = [self._by_key[pk] for pk in node.follows if pk in self._place]
        if any(self[pk].state == State.CLOSED for pk, _ in node.parents or ()):
            # It may have been split, and its parts then stand in its place.
            more += (each for each in self.declared(node) if not each.is_over)
        elif node.maker == Round.Maker.BRANCH and not node.awaits_person_only:
            # A branch made elsewhere may fail only for lack of work that is not merged yet.
            more += (each for each in self.declared(node) if each.can_be_built_on)
        return list({each.pk: each for each in (*self._still_beneath(node, node), *more)}.values())

    def build_waits_for(self, node: Node) -> list[Node]:
        return [each for each in self.needs(node) if not each.can_be_built_on]

    def merge_waits_for(self, node: Node) -> list[Node]:
        """A dependency that nobody has begun holds up no work that passes without it."""
        begun = (
            each for each in self.declared(node) if each.number and node not in self.below([each])
        )
        return list({n.pk: n for n in (*self.needs(node), *begun) if not n.is_over}.values())

    def is_stale(self, node: Node) -> bool:
        """What it stands on has changed, and is ready to be stood on again."""
        if node.step or node.state not in (State.IN_REVIEW, State.APPROVED):
            return False
        # From the bottom up, or it would be moved once for each feature beneath it.
        return self._has_shifted(node) and all(
            each.can_be_built_on and not self._has_shifted(each)
            for each in self.below(self.needs(node))
        )

    def _has_shifted(self, node: Node) -> bool:
        parents = node.parents or ()
        landed = {(n.pk, n.number) for pk, _ in parents if (n := self[pk]).state == State.MERGED}
        stands_on = {(pk, number) for pk, number in parents} - landed
        return stands_on != {(each.pk, each.number) for each in self.needs(node)}

    def below(self, nodes: Iterable[Node]) -> list[Node]:
        """These, and all the open features that they stand on, lowest first."""
        found: dict[int, Node] = {}
        last_first = sorted(nodes, key=lambda node: -self._place.get(node.pk, 0))
        pending, seen = [(node, False) for node in last_first], set()
        while pending:
            node, is_due = pending.pop()
            if is_due:
                found[node.pk] = node
            elif node.pk not in seen and not node.is_over:
                seen.add(node.pk)
                pending += [(node, True), *((self[pk], False) for pk, _ in node.parents or ())]
        return list(found.values())

    def _still_beneath(self, top: Node, node: Node) -> Iterator[Node]:
        """A parent that is given up makes way for its own, unless it is declared as needed."""
        for parent in (self[pk] for pk, _ in node.parents or ()):
            is_spared = parent.has_failed_for_good and parent.ident not in top.dependencies
            if parent.state == State.CLOSED or is_spared:
                yield from self._still_beneath(top, parent)
            elif parent.state != State.MERGED:
                yield parent

    @cached_property
    def _ones_before(self) -> dict[int, Node]:
        """In a list with no dependencies, a feature of a run builds on the last that may pass."""
        if has_dependencies(self._project):
            return {}
        before, last = {}, dict[int, Node]()
        for node in self.open:
            if node.run and node.source == Feature.Source.PLAN:
                if node.run in last:
                    before[node.pk] = last[node.run]
                if node.wanted or node.is_at_work or node.can_be_built_on:
                    last[node.run] = node
        return before
