"""Which features are built on which, and what each is waiting for. This module only reads."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q, QuerySet

from reviews.models import Feature, Job, Project, Round, State, Step, states

_GENERATORS = (Round.Maker.MODEL, Round.Maker.COMMAND)
_COLUMNS = """
    pk ident state queued_by_person source run dependencies follows job__step job__status
    current__number current__parents current__maker current__evaluation__awaits_person_only
"""


class Node(NamedTuple):
    """The few fields of a feature that scheduling needs. A project may have thousands."""

    pk: int
    ident: str
    state: str
    queued_by_person: bool
    source: str
    run: int | None
    dependencies: list[str]
    follows: list[int]
    step: str | None
    job_status: str | None
    # The rest are of its current round, and are None if it has none.
    number: int | None
    parents: list[list[int]] | None
    maker: str | None
    awaits_person_only: bool | None

    @property
    def state_label(self) -> str:
        return State(self.state).label

    @property
    def is_over(self) -> bool:
        return self.state in states.OVER

    @property
    def is_at_work(self) -> bool:
        return self.state in states.AT_WORK

    @property
    def is_merged(self) -> bool:
        return self.state in states.ON_TARGET

    @property
    def is_queued(self) -> bool:
        return self.state in states.IN_QUEUE

    @property
    def occupies_generator(self) -> bool:
        """Whether it counts towards the number of features that the project builds at once."""
        is_generated = self.step == Step.BUILD or self.maker in _GENERATORS
        return self.is_at_work and is_generated and self.job_status != Job.Status.PAUSED

    @property
    def can_be_built_on(self) -> bool:
        """Whether it has passed, or only waits for a person."""
        is_approved = self.state in (*states.LANDING, State.MERGE_FAILED)
        return is_approved or (self.state == State.IN_REVIEW and bool(self.awaits_person_only))

    @property
    def has_failed_for_good(self) -> bool:
        by_generator = self.maker in _GENERATORS
        return self.state == State.IN_REVIEW and by_generator and not self.awaits_person_only


def _nodes(features: QuerySet[Feature]) -> list[Node]:
    return [Node(*row) for row in features.values_list(*_COLUMNS.split())]


def has_dependencies(project: Project) -> bool:
    listed = project.features.filter(source=Feature.Source.PLAN, removed_from_plan=False)
    return listed.exclude(dependencies=[]).exists()


class Stack:
    """A project's open features, and those that they depend on, read in a few queries."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.open = _nodes(project.features.filter(state__in=states.OPEN))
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
        """Return its dependencies. To break a cycle, one that is later in the plan is ignored."""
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
        """Return the unmerged features that its next round is to be built on."""
        if not node.number:
            before = [self._predecessors[node.pk]] if node.pk in self._predecessors else []
            return [each for each in self.declared(node) if not each.is_merged] + before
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

    def queue_waits_for(self, node: Node) -> list[Node]:
        """Return the features that keep a queued feature from being started.

        One that has a round can go on from that. A person who queues one has decided to do without
        any dependency that was closed.
        """
        awaited = [] if node.number else self.build_waits_for(node)
        return [each for each in awaited if not (node.queued_by_person and each.is_over)]

    def merge_waits_for(self, node: Node) -> list[Node]:
        """Return the features that must be merged before it.

        A dependency that has no round yet is left out, since the work passes without it.
        """
        begun = (
            each for each in self.declared(node) if each.number and node not in self.below([each])
        )
        return list({n.pk: n for n in (*self.needs(node), *begun) if not n.is_over}.values())

    def needs_new_base(self, node: Node) -> bool:
        """Whether the features beneath it have changed, and are ready to be built on again."""
        if node.state not in (State.IN_REVIEW, State.APPROVED):
            return False
        # Moves go from the bottom up, or it would be moved once for each feature beneath it.
        return self._has_outdated_parents(node) and all(
            each.can_be_built_on and not self._has_outdated_parents(each)
            for each in self.below(self.needs(node))
        )

    def _has_outdated_parents(self, node: Node) -> bool:
        parents = node.parents or ()
        landed = {(n.pk, n.number) for pk, _ in parents if (n := self[pk]).is_merged}
        stands_on = {(pk, number) for pk, number in parents} - landed
        return stands_on != {(each.pk, each.number) for each in self.needs(node)}

    def below(self, nodes: Iterable[Node]) -> list[Node]:
        """Return these and all the open features that they are built on, lowest first."""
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
        """Yield the unmerged parents of `node`.

        A parent that is closed is replaced by its own parents. So is one that has failed for good,
        unless `top` names it as a dependency.
        """
        for parent in (self[pk] for pk, _ in node.parents or ()):
            is_spared = parent.has_failed_for_good and parent.ident not in top.dependencies
            if parent.state == State.CLOSED or is_spared:
                yield from self._still_beneath(top, parent)
            elif not parent.is_merged:
                yield parent

    @cached_property
    def _predecessors(self) -> dict[int, Node]:
        """For each feature of a run, the last one before it that may still pass.

        Only a plan that names no dependencies at all is built as such a chain.
        """
        if has_dependencies(self._project):
            return {}
        before, last = {}, dict[int, Node]()
        for node in self.open:
            if node.run and node.source == Feature.Source.PLAN:
                if node.run in last:
                    before[node.pk] = last[node.run]
                if node.is_queued or node.is_at_work or node.can_be_built_on:
                    last[node.run] = node
        return before
