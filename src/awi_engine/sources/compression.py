"""Compressed input: which kinds are opened, and how far one may swell."""

import io
import re
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.limits import INFLATED_BYTES, INFLATED_LINE_BREAKS, INFLATED_LINES, INFLATED_VALUES
from awi_engine.sources.inputs import shown

_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # a frame, or a skippable one
_BZIP2 = re.compile(rb"BZh[1-9]1AY&SY")
_LARGEST_WINDOW = 2**31  # zstd --long=31
_ALL_BUT_VALUE_STARTS = bytes(set(range(256)) - set(b",[{"))


def inflated(stream: io.BufferedReader, path: str, size: int) -> io.RawIOBase | None:
    """What a compressed stream of `size` bytes holds. None if it is not compressed."""
    head = stream.peek(10)
    damaged: tuple[type[Exception], ...] = (EOFError, zlib.error, OSError)
    content: io.BufferedIOBase | io.RawIOBase
    if head.startswith(b"\x1f\x8b"):
        import gzip

        content = gzip.GzipFile(fileobj=stream)
    elif _ZSTD.match(head):
        import zstandard

        content, damaged = _Zstd(stream), (*damaged, zstandard.ZstdError)
    elif head.startswith(b"\xfd7zXZ\0"):
        import lzma

        content, damaged = lzma.LZMAFile(stream), (*damaged, lzma.LZMAError)  # noqa: SIM115
    elif _BZIP2.match(head):
        import bz2

        content = bz2.BZ2File(stream)
    elif head.startswith(b"PK\x03\x04"):
        from awi_engine.sources.bundle import bundled_trace

        content = io.BytesIO(bundled_trace(stream, path))
    else:
        return None
    return _Bounded(content, damaged, path, size)


def count_values(text: bytes) -> int:
    """At least as many as parsing would make, at a small part of its cost."""
    return len(text.translate(None, _ALL_BUT_VALUE_STARTS))


class _Bounded(io.RawIOBase):
    """A refusal comes while the bytes go by, before they are kept or parsed."""

    def __init__(
        self, content: io.BufferedIOBase | io.RawIOBase, damaged: tuple[type[Exception], ...], path: str, size: int
    ) -> None:
        self._content, self._damaged, self._path, self._size = content, damaged, path, size
        self._bytes = self._values = self._line_feeds = self._bare_returns = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        try:
            data = self._content.read(len(buffer)) or b""
        except self._damaged:
            raise AwiError(f"{shown(self._path)}: the compressed data is damaged or cut short.") from None
        self._bytes += len(data)
        self._values += count_values(data)
        if self._bytes > (most := INFLATED_BYTES.for_size(self._size)):
            raise swollen(self._path, f"{most >> 20:,} MiB")
        if self._values > (most := INFLATED_VALUES.for_size(self._size)):
            raise swollen(self._path, f"{most:,} JSON values")
        self._count_lines(data)
        buffer[: len(data)] = data
        return len(data)

    def _count_lines(self, data: bytes) -> None:
        """Those that a cursor takes for one: the lines of an indented value, and those that end in a bare return."""
        self._line_feeds += data.count(b"\n")
        if b"\r" in data:
            self._bare_returns += data.count(b"\r") - data.count(b"\r\n") - data.count(b"\r\0\n")
        if self._line_feeds > (most := INFLATED_LINE_BREAKS.for_size(self._size)):
            raise swollen(self._path, f"{most:,} lines")
        if self._bare_returns > (most := INFLATED_LINES.for_size(self._size)):
            raise swollen(self._path, f"{most:,} lines")


def swollen(path: str, limit: str) -> LimitError:
    return LimitError(
        f"{shown(path)}: holds more than the limit of {limit} for compressed data of its size. "
        "If you trust it, decompress it first."
    )


class _Zstd(io.RawIOBase):
    """zstandard's own stream reader ends without a word when a frame is cut short."""

    def __init__(self, stream: BinaryIO) -> None:
        self._chunks = self._decompress(stream)
        self._left = memoryview(b"")

    @staticmethod
    def _decompress(stream: BinaryIO) -> Iterator[bytes]:
        import zstandard

        frame, rest = None, b""
        while data := rest or stream.read(2048):  # a small bite, as it can swell 30,000 times
            frame = frame or zstandard.ZstdDecompressor(max_window_size=_LARGEST_WINDOW).decompressobj()
            yield frame.decompress(data)
            frame, rest = (None, frame.unused_data) if frame.eof else (frame, b"")
        if frame:
            raise EOFError

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self._left = self._left or memoryview(next(filter(None, self._chunks), b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size
