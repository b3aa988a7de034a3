import pytest

from tests.support.repo import Repo


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "repo")
    yield repo
    repo.close()
