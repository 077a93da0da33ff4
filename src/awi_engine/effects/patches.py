"""The files that a patch names."""

import re

BEGIN = "*** Begin Patch"
_ENVELOPE = re.compile(r"^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.*\S)", re.MULTILINE)
_UNIFIED = re.compile(r"^--- (?:a/)?([^\t\r\n]+).*\n\+\+\+ (?:b/)?([^\t\r\n]+)", re.MULTILINE)


def patched_files(patch: str) -> list[str]:
    """Of Codex's patch format or a unified diff. A move names both ends."""
    files = _ENVELOPE.findall(patch) or [file for pair in _UNIFIED.findall(patch) for file in pair]
    return [file for file in dict.fromkeys(files) if file != "/dev/null"]
