import pytest

from tests.faults.site import Site
from tests.faults.soak import Soak

LEASE_SECONDS = 4


@pytest.mark.slow
def test_one_fault_of_each_kind_on_two_machines(tmp_path):
    with Site(tmp_path, tmp_path / "homes", True, LEASE_SECONDS) as site:
        soak = Soak(site, features=3, seed=1, lease_seconds=LEASE_SECONDS)
        figures = soak.run(len(soak.kinds), pause=1)

    assert (figures.flags, len(figures.faults), figures.landings_hit) == (3, 9, 1)
