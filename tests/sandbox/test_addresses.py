"""The rule is tested as a function. Nothing here connects to any of these addresses."""

import pytest

from reviews.sandbox.addresses import is_forbidden, names_forbidden
from reviews.sandbox.egress import bypasses_proxy


def is_own(address):
    return str(address) == "192.168.1.20"


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1", "127.9.9.9", "::1", "0.0.0.0", "0.1.2.3", "::", "169.254.169.254",
        "fe80::1%eth0", "::ffff:127.0.0.1", "::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe",
        "2002:7f00:1::", "fd00:ec2::254", "100.100.100.200", "224.0.0.1", "192.168.1.20",
    ],
)  # fmt: skip
def test_this_machine_and_link_local_addresses_are_forbidden(address):
    assert is_forbidden(address, is_own)


@pytest.mark.parametrize("address", ["203.0.113.7", "2001:db8::1", "10.1.2.3", "192.168.1.21"])
def test_other_machines_are_not(address):
    assert not is_forbidden(address, is_own)


def test_a_name_is_forbidden_if_it_is_local_or_any_of_its_addresses_is():
    assert names_forbidden("App.Localhost.", [])
    assert names_forbidden("both.example", ["127.0.0.1", "203.0.113.7"])
    assert not names_forbidden("known-only-to-a-proxy.example", [])


@pytest.mark.parametrize("entry", ["*", "nexus.corp:8443", "*.corp", ".corp", "10.0.0.0/8"])
def test_no_proxy_is_read_in_its_usual_forms(entry):
    host = "10.1.2.3" if "/" in entry else "nexus.corp"
    assert bypasses_proxy(host, 8443, entry)
    assert not bypasses_proxy(host, 8443, "nexus.corp:80, 10.2.0.0/16")
