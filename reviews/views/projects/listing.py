"""Features as the inbox and the project page list them: searched, in groups, a page at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.db.models import Case, Count, QuerySet, When

from reviews import limits
from reviews.forms.base import error_text
from reviews.forms.search import SearchForm
from reviews.models import Feature, PublicState, State
from reviews.views.common.access import Request
from reviews.views.common.own_features import PLAN_ORDER, unread_messages
from reviews.views.projects.rows import features_for_rows, rows_of
from reviews.views.projects.search import Search
from reviews.views.projects.shown_rows import ShownRow

_NEWEST_FIRST = (PublicState.MERGED, PublicState.CLOSED)
_PUBLIC = {state.value: state.public for state in State}


def states_in_order(features: QuerySet[Feature]) -> dict[int, str]:
    """Return each feature's state by its key.

    Merged and closed features come first, the newest at the top. The rest are in the plan's order.
    """
    finished = [state for public in _NEWEST_FIRST for state in public.states]
    finished_at = Case(When(state__in=finished, then="changed_at"))
    return dict(
        features.order_by(finished_at.desc(nulls_last=True), *PLAN_ORDER).values_list("pk", "state")
    )


@dataclass(frozen=True)
class Group:
    # Its parameter in the address: ?merged=2 is the second page of that group.
    name: str
    label: str
    # The keys of the features on the page that is shown.
    page: "Page[int]"


@dataclass(frozen=True)
class ShownGroup:
    group: Group
    rows: list[ShownRow]
    # The address of each link to another page of the group, by its label.
    links: dict[str, str]


class Listing:
    """The features that match a request's search. A view adds the groups that it wants to show.

    The inbox passes the names of its projects, for which a project's own page has no filter.
    """

    def __init__(
        self, request: Request, features: QuerySet[Feature], projects: Sequence[str] = ()
    ) -> None:
        self._request, self._is_inbox = request, bool(projects)
        self.form = SearchForm(request.GET, features, list(projects))
        self.error = error_text(self.form)
        self.search = Search(**self.form.cleaned_data)
        self.found = features.none() if self.error else self.search.narrow(features, request.user)
        self.groups: list[Group] = []

    def add(self, name: str, label: str, keys: Sequence[int]) -> None:
        """Add a group of the features with these keys, unless there are none."""
        self._add(name, label, Paginator(keys, limits.FEATURES_LISTED))

    def add_by_state(self, state_of: dict[int, str], wanted: Iterable[PublicState]) -> None:
        """Add a group for each of these states, from what `states_in_order` has returned."""
        keys = defaultdict(list)
        for key, state in state_of.items():
            keys[_PUBLIC[state]].append(key)
        for public in wanted:
            self.add(public.value, public.label, keys[public])

    def add_all(self) -> None:
        """Add a group for each state that some of the features that were found are in."""
        if self.search.q:  # Looking for a word reads every feature, so it is done only once.
            self.add_by_state(states_in_order(self.found), PublicState)
            return
        counts = Counter(dict(self.found.order_by().values_list("state").annotate(Count("pk"))))
        for public in PublicState:
            if present := [state for state in public.states if counts[state]]:
                members = self.found.filter(state__in=present)
                if public in _NEWEST_FIRST:
                    members = members.order_by("-changed_at", "-pk")
                pages = Paginator(members.values_list("pk", flat=True), limits.FEATURES_LISTED)
                pages.count = sum(counts[state] for state in present)
                self._add(public.value, public.label, pages)

    def _add(self, name: str, label: str, pages: "Paginator[int]") -> None:
        if pages.count:
            self.groups.append(Group(name, label, pages.get_page(self._request.GET.get(name))))

    @property
    def count(self) -> int:
        return sum(group.page.paginator.count for group in self.groups)

    @property
    def poll_seconds(self) -> int:
        """How long its page waits between updates. A long list costs more to draw."""
        return 2 if self.count <= limits.FEATURES_LISTED else 10

    @property
    def url(self) -> str:
        """The address of the list, with its search, and each group at the page that it is on."""
        if self.error:  # The refusal stays until the search is changed.
            given = {name: self.form.data.get(name, "") for name in self.form.fields}
            return f"{self._request.path}?{urlencode(given)}"
        return self._url_with({})

    def _url_with(self, pages: dict[str, int]) -> str:
        numbers = {group.name: group.page.number for group in self.groups} | pages
        turned = {name: number for name, number in numbers.items() if number > 1}
        return f"{self._request.path}?{self.search.query_string(**turned)}"

    @cached_property
    def shown(self) -> list[ShownGroup]:
        features = features_for_rows([key for group in self.groups for key in group.page])
        unread = unread_messages(self._request.user)
        rows = {
            row.feature.pk: ShownRow.of(
                row, self._request.user, unread.get(row.feature.pk), is_in_inbox=self._is_inbox
            )
            for row in rows_of(features)
        }
        return [
            # A feature may have been deleted since its key was read.
            ShownGroup(group, [rows[k] for k in group.page if k in rows], dict(self._links(group)))
            for group in self.groups
        ]

    def _links(self, group: Group) -> Iterator[tuple[str, str]]:
        number, last = group.page.number, group.page.paginator.num_pages
        for label, target in (("Previous", number - 1), ("Next", number + 1), ("Last", last)):
            if 1 <= target <= last and target != number:
                yield label, f"{self._url_with({group.name: target})}#{group.name}"
