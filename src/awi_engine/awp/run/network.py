"""The HTTP client of a provider or a server."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

import httpx2

from awi_engine.awp.run.failures import FinalFailure


def http_client(url: str, timeout: float | None, headers: dict[str, str] | None = None) -> httpx2.AsyncClient:
    """A redirect would be a destination that no rule has seen. What is bound to this machine takes no proxy."""
    try:
        direct = httpx2.AsyncHTTPTransport() if _is_loopback(urlsplit(url).hostname or "") else None
        return httpx2.AsyncClient(transport=direct, follow_redirects=False, timeout=timeout, headers=headers)
    except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:  # its text may hold a proxy's password
        message = f"no HTTP client can be made ({type(error).__name__}); check SSL_CERT_FILE and the proxy variables"
        raise FinalFailure("networkError", message) from None


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
