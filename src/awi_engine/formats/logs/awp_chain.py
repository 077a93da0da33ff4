"""The hash chain of one AWP execution. The reader and `awp audit` both follow it with this."""

import hashlib
import json
import re
from typing import Any

from msgspec import Struct

from awi_engine.formats.fields import mapping

_DIGEST = re.compile(r"(?:(sha256|sha384|sha512):)?([0-9a-f]+)")


class Break(Struct, frozen=True):
    code: str
    what: str  # our own sentence, with no full stop


_BROKEN, MISSING = "audit.chain-broken", "audit.chain-missing"
EDITED = Break(_BROKEN, "the event does not match its hash: it was changed after it was logged")
DISPLACED = Break(_BROKEN, "the event does not follow the one before it: events were removed, added or moved here")
HEADLESS = Break(_BROKEN, "the first event follows one that is not in the log: the start was removed or moved")
MALFORMED = Break(_BROKEN, "the event's integrity is not a prev and a sha256, sha384 or sha512 hash in lower-case hex")
UNCHAINED = Break(MISSING, "the event has no hash, though those before it have")
BEGUN_LATE = Break(MISSING, "the events before this one have no hash")


class Chain:
    """Goes on from each hash as it is written, so that one changed event is one break."""

    def __init__(self) -> None:
        self.events = 0
        self.hashes: set[str] = set()
        self.present = False
        self.signed = False
        self.broken = False
        self._last: str | None = ""  # None after an event whose hash is unknown

    def follow(self, event: dict[str, Any]) -> Break | None:
        """Takes the next event, and says how it breaks the chain, if it does."""
        found = self._judge(event)
        written = mapping(event.get("integrity")).get("hash")
        self._last = written if type(written) is str else None
        if self._last is not None:
            self.hashes.add(self._last)
        self.events += 1
        self.present |= event.get("integrity") is not None
        self.signed |= "signature" in mapping(event.get("integrity"))
        self.broken |= found is not None
        return found

    def _judge(self, event: dict[str, Any]) -> Break | None:
        if (integrity := event.get("integrity")) is None:
            return UNCHAINED if self.present else None
        prev, written = mapping(integrity).get("prev"), mapping(integrity).get("hash")
        if type(prev) is not str or type(written) is not str or not (digest := _DIGEST.fullmatch(written)):
            return MALFORMED
        if not _matches(event, digest[1] or "sha256", digest[2]):
            return EDITED
        if self.events and not self.present:
            return BEGUN_LATE
        if self._last is not None and prev != self._last:
            return DISPLACED if self.events else HEADLESS
        return None


def _matches(event: dict[str, Any], algorithm: str, digest: str) -> bool:
    # AWP leaves the form of a signature to each runtime, and one made over the hash cannot lie under it.
    for left_out in (("hash",), ("hash", "signature")):
        integrity = {key: value for key, value in event["integrity"].items() if key not in left_out}
        try:
            if hashlib.new(algorithm, canonical(event | {"integrity": integrity})).hexdigest() == digest:
                return True
        except (ValueError, TypeError):  # NaN or a lone surrogate: no runtime can have hashed it
            return False
    return False


def canonical(value: Any) -> bytes:
    import rfc8785

    try:
        return rfc8785.dumps(value)
    except rfc8785.IntegerDomainError:  # to RFC 8785 every number is a double
        return rfc8785.dumps(json.loads(json.dumps(value), parse_int=float))
