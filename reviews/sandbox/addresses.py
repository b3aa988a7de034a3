"""The addresses that candidate code must not reach: this machine's own, and link-local ones."""

import socket
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address

# Clouds whose metadata service is not at a link-local address: AWS over IPv6, Google over IPv6,
# Alibaba, Azure and Oracle.
_METADATA = (
    "fd00:ec2::254", "fd20:ce::254", "100.100.100.200", "168.63.129.16", "192.0.0.192",
)  # fmt: skip
# On Linux, a connection to any address in the first reaches this machine.
_THIS_NETWORK, _NAT64 = ip_network("0.0.0.0/8"), ip_network("64:ff9b::/96")


def is_own(address: Address) -> bool:
    """Return whether one of this machine's interfaces has an address. Nothing is sent."""
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    try:
        with socket.socket(family, socket.SOCK_DGRAM) as trial:
            trial.bind((str(address), 0))
    except OSError:
        return False
    return True


def is_forbidden(text: str, is_own: Callable[[Address], bool] = is_own) -> bool:
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv6Address):  # These forms stand for an IPv4 address.
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return (
        address.is_loopback
        or address.is_link_local
        or address.is_unspecified
        or address.is_multicast
        or address in _THIS_NETWORK
        or str(address) in _METADATA
        or is_own(address)
    )


def resolve(host: str) -> list[str]:
    """Return a host's addresses, or none if this machine cannot look it up."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(str(place[4][0]) for place in found))


def names_forbidden(host: str, found: list[str]) -> bool:
    """Return whether a host, which resolves to these addresses, must not be reached."""
    is_local_name = f".{host.lower().rstrip('.')}".endswith(".localhost")
    return is_local_name or any(map(is_forbidden, found))
