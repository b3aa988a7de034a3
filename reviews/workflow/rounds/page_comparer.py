"""Opens the same pages in a round's app and in its base's, and finds what looks different."""

from collections.abc import Sequence
from dataclasses import asdict

from django.utils import timezone

from reviews import limits
from reviews.diffs.screens import ComparedPage, Visit, paths_to_open
from reviews.models import Blob, PageComparison
from reviews.text import storable
from reviews.values import stable_key
from reviews.workflow.rounds.app_visitor import AppVisitor
from reviews.workspace.app import NotStarted
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.opening import is_blank

_LOG_CHARS = 2_000
# A base's screenshots are looked for in this many of its latest comparisons.
_COMPARISONS_SEARCHED = 5


class PageComparer:
    """Fills in a comparison. Nothing is written before `save`."""

    def __init__(self, comparison: PageComparison, config: WorkspaceConfig) -> None:
        self._comparison, self._round, self._clone = comparison, comparison.round, config.clone
        self._visitor = AppVisitor(config, self._store)
        self._new_pngs: dict[str, bytes] = {}
        self._before: dict[str, Visit] = {}
        self._after: dict[str, Visit] = {}
        # The date is part of the key, since many pages show it.
        comparison.base_key = stable_key(
            str(self._round.feature.project.key),
            self._clone.tree(self._round.base),
            config.recipe,
            config.values_handed_in(),
            timezone.now().date().isoformat(),
        )

    def reuse_base(self) -> None:
        """Take over what other comparisons have seen of the same base. The newest visit counts."""
        others = PageComparison.objects.filter(base_key=self._comparison.base_key).order_by("-pk")
        for other in others[:_COMPARISONS_SEARCHED]:
            for page in other.pages:
                if page.before and not page.before.fault:
                    self._before.setdefault(page.path, page.before)

    def compare(self, named: Sequence[str]) -> None:
        """Compare the named pages, and those that either side's named pages link to."""
        try:
            with self._visitor:
                paths = self._visit_all(named)
        except NotStarted as error:
            self._note_fault("This round's app does not start.", error)
            return
        pages = (
            ComparedPage.of(path, self._before.get(path), self._after[path], self._read)
            for path in paths
        )
        self._comparison.frozen_pages = list(map(asdict, pages))

    def save(self) -> None:
        for png in self._new_pngs.values():
            Blob.put(self._round.feature.project_id, png)
        self._comparison.save()

    def _visit_all(self, named: Sequence[str]) -> list[str]:
        """Visit the pages on both sides, and return their paths.

        The order starts the round's app only once. The base's is not started for reused pages.
        """
        first = named[: limits.COMPARED_PAGES]
        self._visit_base(first)
        self._visit_round(first)
        wanted = paths_to_open(named, _links(self._before, first), _links(self._after, first))
        paths = wanted[: limits.COMPARED_PAGES]
        self._comparison.left_out = len(wanted) - len(paths)
        self._visit_round(paths)
        self._visit_base(paths)
        return paths

    def _visit_round(self, paths: Sequence[str]) -> None:
        for path in paths:
            if path not in self._after:
                self._after[path] = self._visitor.visit(self._round.head, path)

    def _visit_base(self, paths: Sequence[str]) -> None:
        if self._comparison.fault:
            return
        if is_blank(self._clone, self._round.base):
            self._comparison.fault = "The base has no app yet."
            return
        try:
            for path in paths:
                if path not in self._before:
                    self._before[path] = self._visitor.visit(self._round.base, path)
        except NotStarted as error:
            self._note_fault("The base's app does not start.", error)

    def _note_fault(self, sentence: str, error: NotStarted) -> None:
        """Add a sentence to the comparison's fault, which may already have one about the base."""
        comparison = self._comparison
        comparison.fault = storable(f"{comparison.fault} {sentence} {error.reason}".strip())
        comparison.log = storable(error.log[-_LOG_CHARS:])

    def _store(self, png: bytes) -> str:
        key = Blob.of(self._round.feature.project_id, png).key
        self._new_pngs[key] = png
        return key

    def _read(self, key: str) -> bytes:
        return self._new_pngs.get(key) or Blob.read(key)


def _links(visits: dict[str, Visit], paths: Sequence[str]) -> list[str]:
    return [link for path in paths if path in visits for link in visits[path].links]
