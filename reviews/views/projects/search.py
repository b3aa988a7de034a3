"""Finding features by their words, by filters and by whose they are, for pages and the API."""

from dataclasses import dataclass, fields
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from reviews.models import Feature, Notification, PublicState, Round, Thread, states
from reviews.values import TO_CONFIRM
from reviews.workflow.state import turns

_SEARCHED_FIELDS = ("title", "ident", "description")


def unread_messages(user: User) -> QuerySet[Notification]:
    """Return the mentions and replies that a person has not read."""
    kinds = (Notification.Kind.MENTION, Notification.Kind.REPLY)
    return user.notifications.filter(read_at=None, kind__in=kinds)


def is_mine(user: User) -> Q:
    """Return a filter for the features where it is a person's turn, or they have news to read."""
    return turns.is_turn_of(user) | Q(pk__in=unread_messages(user).values("feature"))


@dataclass(frozen=True)
class Search:
    """What somebody is looking for. Its fields are the parameters of a list's address."""

    q: str = ""
    project: str = ""
    author: str = ""
    verdict: str = ""
    state: str = ""
    mine: bool = False
    conflict: bool = False
    threads: bool = False

    def __bool__(self) -> bool:
        return self != Search()

    @property
    def covers_all_states(self) -> bool:
        """Whether it also looks among planned, merged and closed work, which the inbox omits."""
        return bool(self.q.strip() or self.state)

    def query_string(self, **pages: int) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        given = {name: "on" if value is True else value for name, value in values.items() if value}
        return urlencode(given | pages)

    def narrow(self, features: QuerySet[Feature], user: User) -> QuerySet[Feature]:
        """Return those of the features that match every word and every filter."""
        conditions = [_has_word(word) for word in dict.fromkeys(self.q.split())]
        if self.project:
            conditions.append(Q(project__name=self.project))
        if self.author:
            conditions.append(
                Q(author__username=self.author.lower()) | Q(pull__author__iexact=self.author)
            )
        if self.verdict:
            conditions.append(_has_verdict(self.verdict))
        if self.state:
            conditions.append(Q(state__in=PublicState(self.state).states))
        if self.mine:
            conditions.append(is_mine(user))
        if self.conflict:
            conditions.append(_has_known_conflicts())
        if self.threads:
            conditions.append(Q(pk__in=Thread.objects.open().values("round__feature")))
        return features.filter(*conditions)


def _has_word(word: str) -> Q:
    # SQLite ignores the case of ASCII letters only, so other words are tried in their usual cases.
    spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}
    lookups = [(f"{field}__icontains", each) for field in _SEARCHED_FIELDS for each in spellings]
    in_branch = Q(*(("branch__icontains", each) for each in spellings), _connector=Q.OR)
    # As a subquery, the round is read only if the feature's own text does not have the word.
    rounds = Round.objects.filter(in_branch, pk=OuterRef("current"))
    return Q(*lookups, Exists(rounds), _connector=Q.OR)


def _has_verdict(verdict: str) -> Q:
    """Match the verdict as a row shows it, where "to confirm" is apart from "incomplete"."""
    if verdict == TO_CONFIRM:
        return Q(current__evaluation__to_confirm__gt=0)
    return Q(current__evaluation__verdict=verdict, current__evaluation__to_confirm=0)


def _has_known_conflicts() -> Q:
    """Match the features whose `known_conflicts` is not empty."""
    is_up_to_date = Q(current__compared_with=F("project__tip"))
    return ~Q(state__in=states.OVER) & is_up_to_date & ~Q(current__conflicts=[])
