"""Digests of manifests, and of the values that a log stands in for."""

import hashlib
import re
from typing import Any

from awi_engine.awp.diagnostics import Path, Problem
from awi_engine.awp.manifest.model import Manifest
from awi_engine.formats.logs.awp_chain import canonical

ALGORITHMS = ("sha256", "sha384", "sha512")
_PINNED = re.compile(r"@(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})\Z")
_OUTSIDE = ("integrity", "signature", "provenance")


def digest_of_bytes(data: bytes, algorithm: str = "sha256") -> str:
    return f"{algorithm}:{hashlib.new(algorithm, data).hexdigest()}"


def digest_of(value: Any) -> str:
    return digest_of_bytes(canonical(value))


def covered(manifest: Manifest) -> bytes:
    """What a manifest's digest is taken over."""
    metadata = {key: value for key, value in manifest.value["metadata"].items() if key not in _OUTSIDE}
    return canonical(manifest.value | {"metadata": metadata})


def mismatch(declared: str, data: bytes, path: Path) -> Problem | None:
    algorithm = declared.partition(":")[0]
    if algorithm not in ALGORITHMS:
        return Problem("digest.unsupported-algorithm", path, f"a digest by {algorithm} cannot be verified", "9.1")
    if (actual := digest_of_bytes(data, algorithm)) != declared:
        return Problem("digest.mismatch", path, f"the content has another digest, {actual}", "9.1")
    return None


def own_mismatch(manifest: Manifest) -> Problem | None:
    integrity = manifest.metadata.integrity
    return mismatch(integrity.digest, covered(manifest), ("metadata", "integrity", "digest")) if integrity else None


def image_digest(image: str) -> str | None:
    return found[1] if (found := _PINNED.search(image)) else None
