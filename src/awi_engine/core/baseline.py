"""The faults that a team knows of, and that no longer fail its gate. `baseline_file.py` reads and writes them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Digest = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}$")]


class KnownFinding(Struct, frozen=True, order=True, forbid_unknown_fields=True):
    """It covers the same finding at this severity or below."""

    rule: str
    severity: Literal["low", "medium", "high"]
    digest: Digest


class KnownVerdict(Struct, frozen=True, order=True, forbid_unknown_fields=True, omit_defaults=True):
    """One call that breaks a policy's rule, or one thing that leaves it unverifiable."""

    rule: str
    verdict: Literal["violated", "unverifiable"]
    digest: Digest
    spent: Annotated[int, Meta(ge=0, le=2**53)] | Annotated[float, Meta(ge=0, le=2**53)] = 0  # of an overrun budget


class Baseline(Struct, frozen=True):
    path: str
    findings: dict[str, KnownFinding] = {}  # both by digest
    verdicts: dict[str, KnownVerdict] = {}
    # While it is being written anew, everything is known that would fail a gate, or a strict one.
    updating: Literal["gate", "strict"] | None = None
