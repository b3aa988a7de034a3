import pytest


@pytest.fixture
def client(client, harness):
    """Signed in as the owner."""
    client.force_login(harness.user)
    return client
