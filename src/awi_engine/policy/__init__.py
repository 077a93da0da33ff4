"""Policies: rules about what a run may do, and a verdict on each. A clean verdict needs full sight."""

import os

from awi_engine.policy.judging import judge
from awi_engine.policy.model import Coverage, Judgement, Policy, PolicyRule, Verdict

__all__ = ["DEFAULT_POLICY", "Coverage", "Judgement", "Policy", "PolicyRule", "Verdict", "judge", "load_policy"]

DEFAULT_POLICY = ".anatrace.yaml"


def load_policy(
    path: str | os.PathLike[str], role: str | None = None, capture_manifest: str | os.PathLike[str] | None = None
) -> Policy:
    """`role` is the one that the run's root agent plays; the manifest lists the delegates that were launched."""
    from awi_engine.policy.file import read_policy  # pydantic and the YAML parser are slow to import
    from awi_engine.policy.manifest import read_manifest

    manifest = None if capture_manifest is None else read_manifest(os.fspath(capture_manifest))
    return read_policy(os.fspath(path), role, manifest)
