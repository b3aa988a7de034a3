from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connection, transaction

from reviews.models.prepared import counted, prepared

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def people():
    return [User.objects.create(username=name, is_active=name != "cy") for name in ("ann", "cy")]


@prepared
def named(name):
    return User.objects.filter(username=name)


def test_the_query_is_written_once_and_asked_every_time(people):
    times_written = []

    @prepared
    def count_after(name, key):
        times_written.append(1)
        return counted(User.objects.filter(pk__gte=key, username__gt=name, is_active=True))

    assert count_after("a", 0) == [1]
    User.objects.create(username="bob")
    assert count_after("a", 0) == [2]
    assert count_after("b", 0) == [1]
    assert count_after("a", people[1].pk) == [1]
    assert len(times_written) == 1


def test_each_value_of_a_boolean_has_its_own_query():
    @prepared
    def names(only_active: bool):
        users = User.objects.filter(is_active=True) if only_active else User.objects.all()
        return users.order_by("username").values_list("username", flat=True)

    assert names(True) == ["ann"]
    assert names(False) == ["ann", "cy"]
    assert names(0) == names(None) == ["ann", "cy"]


def test_one_query_serves_lists_of_any_length(people):
    @prepared
    def names(keys: list[int]):
        return User.objects.filter(pk__in=keys).order_by("pk").values_list("username", flat=True)

    ann, cy = (person.pk for person in people)

    assert names([cy]) == ["cy"]
    assert names([]) == []
    assert names([cy, ann, cy, *range(cy + 1, cy + 70_000)]) == ["ann", "cy"]


def test_callers_share_no_objects():
    named("ann")[0].first_name = "Changed"

    assert named("ann")[0].first_name == ""


@pytest.mark.parametrize("name", ["' OR ''='", "%s", "%", "a_n"])
def test_a_text_stays_text(name):
    user = User.objects.create(username=name)

    assert named(name) == [user]


def test_a_number_that_no_column_can_hold_matches_nothing():
    assert prepared(lambda key: User.objects.filter(pk=key))(10**30) == []


def test_each_thread_asks_through_its_own_connection():
    def ask():
        try:
            return named("bob")
        finally:
            connection.close()

    with transaction.atomic(), ThreadPoolExecutor() as pool:
        uncommitted = User.objects.create(username="bob")
        assert named("bob") == [uncommitted]
        assert pool.submit(ask).result() == []
