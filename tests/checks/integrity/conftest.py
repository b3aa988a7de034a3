import pytest

from reviews.checks.base import Subject
from reviews.checks.integrity import CHECK


@pytest.fixture
def check(repo):
    """The result for a change from one set of files to another."""
    return lambda before, after: CHECK.run(Subject(repo.change(before, after)))


@pytest.fixture
def edited(check):
    """What is said about a file after one piece of its text is replaced."""

    def messages(path, text, old, new):
        assert old in text
        result = check({path: text}, {path: text.replace(old, new, 1)})
        return " ".join(finding.message for finding in result.findings)

    return messages
