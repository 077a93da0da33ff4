"""The files that a patch names."""

import re

from awi_engine.core.patterns import lazy

BEGIN = "*** Begin Patch"
_ENVELOPE = lazy(r"^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.*\S)", re.MULTILINE)
_UNIFIED = lazy(r"^--- (?:a/)?([^\t\r\n]+).*\n\+\+\+ (?:b/)?([^\t\r\n]+)", re.MULTILINE)


def patched_files(patch: str) -> list[str]:
    """Of Codex's patch format or a unified diff. A move names both ends."""
    files = _ENVELOPE.findall(patch) or [file for pair in _UNIFIED.findall(patch) for file in pair]
    return [file for file in dict.fromkeys(files) if file != "/dev/null"]
