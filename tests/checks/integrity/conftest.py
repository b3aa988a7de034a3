import pytest

from reviews.checks.base import Subject
from reviews.checks.integrity import CHECK


@pytest.fixture
def check(repo):
    """The result for a change from one set of files to another."""
    return lambda before, after: CHECK.run(Subject(repo.change(before, after)))


@pytest.fixture
def told(check):
    """All the messages about a change from one set of files to another."""
    return lambda before, after: " ".join(one.message for one in check(before, after).findings)


@pytest.fixture
def edited(told):
    """What is told about a file after one piece of its text is replaced."""

    def messages(path, text, old, new):
        assert old in text
        return told({path: text}, {path: text.replace(old, new, 1)})

    return messages
