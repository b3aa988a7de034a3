"""Finding features by their words, by filters and by whose they are, for pages and the API."""

from dataclasses import dataclass, fields
from typing import Any
from unicodedata import normalize
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.db.models import F, Func, Q, QuerySet
from django.db.models.lookups import IContains

from reviews.models import Feature, IncomingPull, PublicState, Round, Thread, states
from reviews.values import TO_CONFIRM
from reviews.views.common.own_features import own_features

_SEARCHED_FIELDS = ("title", "ident", "description")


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
            conditions.append(_has_author(self.author))
        if self.verdict:
            conditions.append(_has_verdict(self.verdict))
        if self.state:
            conditions.append(Q(state__in=PublicState(self.state).states))
        if self.mine:
            conditions.append(Q(pk__in=list(own_features(user))))
        if self.conflict:
            conditions.append(_has_known_conflicts())
        if self.threads:
            conditions.append(Q(pk__in=Thread.objects.open().values("round__feature")))
        return features.filter(*conditions)


def _has_word(word: str) -> Q:
    rounds = Round.objects.filter(_contains("branch", word))
    in_text = (_contains(field, word) for field in _SEARCHED_FIELDS)
    return Q(*in_text, Q(current__in=rounds.values("pk")), _connector=Q.OR)


def _contains(field: str, word: str) -> Q:
    """Match the rows in which a field has a word, in any case."""
    if word.isascii():
        # A Turkish database would turn the word's "i" into a capital that is not ASCII.
        return Q(IContains(_WithAsciiCase(field), word.upper()))
    # SQLite ignores the case of ASCII letters only, so other words are tried in their usual cases.
    cases = {word, word.lower(), word.upper(), word.capitalize()}
    # An accent can be part of its letter, or follow it as a character of its own.
    spellings = cases | {normalize(form, each) for form in ("NFC", "NFD") for each in cases}
    return Q(*((f"{field}__icontains", each) for each in spellings), _connector=Q.OR)


class _WithAsciiCase(Func):
    """A text in which only ASCII letters have a case. PostgreSQL searches it twice as fast."""

    template = "%(expressions)s"

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template='(%(expressions)s COLLATE "C")')


def _has_author(name: str) -> Q:
    """Match an account, or a name on the code host. With joins, every feature would be read."""
    accounts = User.objects.filter(username=name.lower())
    return Q(author__in=accounts) | Q(pull__in=IncomingPull.objects.filter(author__iexact=name))


def _has_verdict(verdict: str) -> Q:
    """Match the verdict as a row shows it, where "to confirm" is apart from "incomplete"."""
    if verdict == TO_CONFIRM:
        return Q(current__evaluation__to_confirm__gt=0)
    return Q(current__evaluation__verdict=verdict, current__evaluation__to_confirm=0)


def _has_known_conflicts() -> Q:
    """Match the features whose `known_conflicts` is not empty."""
    is_up_to_date = Q(current__compared_with=F("project__tip"))
    return ~Q(state__in=states.OVER) & is_up_to_date & ~Q(current__conflicts=[])
