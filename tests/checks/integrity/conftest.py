import pytest

from reviews.checks.base import CheckInput
from reviews.checks.integrity import CHECK


@pytest.fixture
def check(repo):
    """A function that checks a change from one set of files to another, and returns the result."""
    return lambda before, after: CHECK.run(CheckInput(repo.change(before, after)))


@pytest.fixture
def messages_for(check):
    """A function that checks a change, and returns its findings' messages as one string."""
    return lambda before, after: " ".join(
        finding.message for finding in check(before, after).findings
    )


@pytest.fixture
def messages_for_edit(messages_for):
    """A function that replaces one piece of a file's text, and returns the findings' messages."""

    def messages(path, text, old, new):
        assert old in text
        return messages_for({path: text}, {path: text.replace(old, new, 1)})

    return messages
