"""Whether a host is one that a policy names."""

from fnmatch import fnmatchcase
from ipaddress import ip_address

from awi_engine.effects.footprint import host_of
from awi_engine.effects.words import HOLE

EXTERNAL = "external"


def host_matches(pattern: str, host: str) -> bool | None:
    """None if it cannot be told. A name covers its subdomains."""
    if pattern.lower() == EXTERNAL:
        return not _is_local(host)
    if host == HOLE:
        return True if pattern == "*" else None
    name = host_of(pattern).lstrip(".")
    return fnmatchcase(host, name) or host.endswith("." + name)


def _is_local(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
