"""Whether a host is one that a policy names."""

import re
from fnmatch import fnmatchcase
from ipaddress import ip_address, ip_network

from awi_engine.effects.footprint import host_of
from awi_engine.effects.words import HOLE

EXTERNAL = "external"
NETWORK = re.compile(r"(?:[\d.]+|[\da-fA-F]*:[\da-fA-F:]*)/\d+")


def host_matches(pattern: str, host: str) -> bool | None:
    """None if it cannot be told. A name covers its subdomains."""
    if pattern.lower() == EXTERNAL:
        return not _is_local(host)
    if host == HOLE:
        return True if pattern == "*" else None
    if NETWORK.fullmatch(pattern):
        try:
            return ip_address(host) in ip_network(pattern, strict=False)
        except ValueError:
            return False
    name = host_of(pattern).lstrip(".")
    return fnmatchcase(host, name) or host.endswith("." + name)


def _is_local(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
