import pytest

from reviews.diffs.render import render


@pytest.fixture
def diff(repo):
    """Renders a change to one file. None stands for a side on which it does not exist."""

    def render_one(before, after, name="notes.txt"):
        (rendered,) = render(repo.change({} if before is None else {name: before}, {name: after}))
        return rendered

    return render_one
