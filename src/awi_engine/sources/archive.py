"""The JSON members of a zip that is no bundle of ours: Inspect AI's `.eval`."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.jsontext import parse
from awi_engine.core.limits import INFLATED_BYTES, INFLATED_VALUES, MAX_DOCUMENT_BYTES
from awi_engine.sources.compression import count_values, swollen
from awi_engine.sources.inputs import Input, shown

_HEADERS = ("header.json", "_journal/start.json")  # the first is written only when the evaluation is over
_ZSTANDARD = 93  # which zipfile reads only from Python 3.14
_LOCAL_HEADER = struct.Struct("<26xHH")
_DAMAGED = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError, OverflowError, OSError)


def is_evaluation(file: BinaryIO) -> bool:
    try:
        return _HEADERS[1] in zipfile.ZipFile(file).namelist() or _has_samples(file)
    except _DAMAGED:
        return False


def _has_samples(file: BinaryIO) -> bool:
    names = zipfile.ZipFile(file).namelist()
    return _HEADERS[0] in names and any(name.startswith("samples/") for name in names)


def evaluation(file: BinaryIO, source: Input) -> Iterator[Any]:
    """Its header and then its samples, with None for a member that cannot be read."""
    path, size = source.path, source.size()
    bytes_left, values_left = INFLATED_BYTES.for_size(size), INFLATED_VALUES.for_size(size)
    try:
        archive = zipfile.ZipFile(file)
    except _DAMAGED:
        raise AwiError(f"{shown(path)}: the zip archive is damaged or cut short.") from None
    members = {member.filename: member for member in archive.infolist()}  # a sample that was retried comes twice
    header = [name for name in _HEADERS if name in members][:1]
    for name in header + [name for name in members if name.startswith("samples/") and name.endswith(".json")]:
        if members[name].file_size > MAX_DOCUMENT_BYTES:
            raise LimitError(f"{shown(path)}: a file in it is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB.")
        if (bytes_left := bytes_left - members[name].file_size) < 0:
            raise swollen(path, f"{INFLATED_BYTES.for_size(size) >> 20:,} MiB")
        try:
            text = _unpacked(archive, file, members[name])
        except _DAMAGED:
            text = b""
        if (values_left := values_left - count_values(text)) < 0:
            raise swollen(path, f"{INFLATED_VALUES.for_size(size):,} JSON values")
        try:
            yield parse(text)
        except LimitError as error:
            raise LimitError(f"{shown(path)}: {error}.") from None
        except ValueError:
            yield None


def _unpacked(archive: zipfile.ZipFile, file: BinaryIO, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)
    if member.compress_type != _ZSTANDARD or member.compress_size > MAX_DOCUMENT_BYTES:
        raise ValueError
    import zstandard

    file.seek(member.header_offset)
    file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
    frames = zstandard.ZstdDecompressor().stream_reader(file.read(member.compress_size), read_across_frames=True)
    try:
        data = frames.read(member.file_size + 1)
    except zstandard.ZstdError:
        raise ValueError from None
    if zlib.crc32(data) != member.CRC:
        raise ValueError
    return data
