"""The JSON that `export` and `verify` print. A bundle's `redaction.json` is a `RedactionValue`."""

from typing import Literal

from typing_extensions import TypedDict

Target = Literal["awi", "otlp", "html", "bundle"]


class MaskCounts(TypedDict):
    """Distinct values."""

    credentials: int
    content: int
    emailAddresses: int
    homeFolders: int
    alreadyMasked: int


class RedactionValue(TypedDict):
    version: Literal[1]
    redaction: Literal["strict", "secrets"]
    masked: MaskCounts


class ExportValue(RedactionValue):
    to: Target
    traces: int
    bytes: int
    sha256: str
    warnings: list[str]


class FileValue(TypedDict):
    path: str
    status: Literal["intact", "changed", "missing", "extra"]


class VerifyValue(TypedDict):
    version: Literal[1]
    intact: bool
    manifestSha256: str
    files: list[FileValue]
