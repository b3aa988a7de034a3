import pytest

from tests.support.diffs import rendered


@pytest.fixture
def diff(repo):
    """Renders a change to one file. None stands for a side on which it does not exist."""

    def render_one(before, after, name="notes.txt"):
        (file,) = rendered(repo.change({} if before is None else {name: before}, {name: after}))
        return file

    return render_one
