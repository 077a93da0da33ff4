"""An evidence bundle: a zip whose manifest gives the size and SHA-256 of every other file in it."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import msgspec
from msgspec import Struct

from awi_engine.core.errors import AwiError, LimitError, NotATraceError
from awi_engine.core.limits import MAX_DOCUMENT_BYTES
from awi_engine.sources.inputs import TRACE_NAME, shown

FORMAT, VERSION = "awi-bundle", 1
MANIFEST, TRACE = "manifest.json", "trace.json"
_LARGEST_MANIFEST = 2**20
# zipfile inflates the others without bound, whatever size the archive declares.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError, OSError)


class Listed(Struct, frozen=True):
    path: str
    size: int
    sha256: str


class Heading(Struct):
    """What every version of the manifest has."""

    format: str
    version: int


class Manifest(Heading):
    generator: str
    files: list[Listed]


def listed(path: str, data: bytes) -> Listed:
    return Listed(path, len(data), hashlib.sha256(data).hexdigest())


class Bundle:
    """Nothing is unpacked to disk, so a name inside it is only ever a name."""

    def __init__(self, archive: zipfile.ZipFile, path: str) -> None:
        self.archive, self.name = archive, shown(path)
        if MANIFEST not in archive.namelist():
            error = AwiError if any(map(TRACE_NAME.search, archive.namelist())) else NotATraceError
            raise error(f"{self.name}: is a zip archive with no {MANIFEST}, so no bundle. Unzip it first.")
        text = self._bytes(MANIFEST) if archive.getinfo(MANIFEST).file_size <= _LARGEST_MANIFEST else None
        try:
            heading = msgspec.json.decode(text or b"", type=Heading)
            if heading.format == FORMAT and heading.version > VERSION:
                raise AwiError(f"{self.name}: was made by a newer awi-tui. Upgrade to open it.")
            self.manifest = msgspec.json.decode(text or b"", type=Manifest)
        except (msgspec.DecodeError, ValueError, RecursionError):
            heading = None
        if heading is None or heading.format != FORMAT or TRACE not in (file.path for file in self.manifest.files):
            error = AwiError if TRACE in archive.namelist() else NotATraceError
            raise error(f"{self.name}: its {MANIFEST} is damaged, or is not that of a bundle.")
        self.digest = listed(MANIFEST, text or b"").sha256

    def read(self, file: Listed) -> bytes | None:
        """None unless it is there, and as the manifest says."""
        try:
            size = self.archive.getinfo(file.path).file_size
        except KeyError:
            return None
        if size == file.size > MAX_DOCUMENT_BYTES:
            raise LimitError(f"{self.name}: a file in it is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB.")
        data = self._bytes(file.path) if size == file.size else None
        return data if data is not None and listed(file.path, data) == file else None

    def _bytes(self, path: str) -> bytes | None:
        member = self.archive.getinfo(path)
        if member.compress_type not in _METHODS or member.flag_bits & 1:
            raise AwiError(f"{self.name}: is encrypted, or compressed with a method other than deflate.")
        try:
            with self.archive.open(member) as stream:
                return stream.read(member.file_size + 1)
        except _DAMAGED:
            return None


@contextmanager
def opened_bundle(file: BinaryIO, path: str) -> Iterator[Bundle]:
    try:
        archive = zipfile.ZipFile(file)
    except _DAMAGED:
        raise AwiError(f"{shown(path)}: is not a zip archive, or is one that is damaged or cut short.") from None
    with archive:
        yield Bundle(archive, path)


def bundled_trace(file: BinaryIO, path: str) -> bytes:
    with opened_bundle(file, path) as bundle:
        data = bundle.read(next(each for each in bundle.manifest.files if each.path == TRACE))
    if data is None:
        raise AwiError(f"{shown(path)}: its {TRACE} is changed or missing. To read it all the same, unzip the bundle.")
    return data
