from pathlib import Path

import pytest


@pytest.fixture
def sample():
    return lambda name: (Path(__file__).parents[1] / "samples" / name).read_bytes()
