"""The JSON that `export` and `verify` print. A bundle's `redaction.json` is a `RedactionValue`."""

from typing import Literal

from awi_engine.core.result import Result

Target = Literal["awi", "otlp", "html", "markdown", "bundle"]


class MaskCounts(Result):
    """Distinct values."""

    credentials: int
    content: int
    email_addresses: int
    home_folders: int
    already_masked: int


class RedactionValue(Result):
    version: Literal[1]
    redaction: Literal["strict", "secrets"]
    masked: MaskCounts


class ExportValue(RedactionValue):
    to: Target
    traces: int
    bytes: int
    sha256: str
    warnings: list[str]


class FileValue(Result):
    path: str
    status: Literal["intact", "changed", "missing", "extra"]


class VerifyValue(Result):
    version: Literal[1]
    intact: bool
    manifest_sha256: str
    files: list[FileValue]
