"""An input's bytes, decompressed and in UTF-8."""

import codecs
import io
import json
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, cast

from awi_engine.core.errors import AwiError, NotATraceError
from awi_engine.sources.inputs import Input, shown, unreadable

_BUFFER = 2**18


class _Recoded(io.RawIOBase):
    def __init__(self, stream: BinaryIO, encoding: str) -> None:
        self._text = io.TextIOWrapper(stream, encoding, errors="replace", newline="")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._text.read(len(buffer) // 4 or 1).encode()
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def opened(source: Input, *, text: bool = True) -> Iterator[tuple[BinaryIO, bool]]:
    """The stream, and whether its positions are those of the file on disk."""
    damaged: tuple[type[Exception], ...] = (EOFError, zlib.error)
    try:
        with ExitStack() as stack:
            if source.data is not None:
                raw: BinaryIO = io.BytesIO(source.data)
            elif stat.S_IFMT(os.stat(source.path).st_mode) in (stat.S_IFREG, stat.S_IFDIR):
                raw = stack.enter_context(open(source.path, "rb", buffering=0))
            else:
                raise NotATraceError(f"{shown(source.path)}: is not a regular file.")
            file = stream = _buffered(raw)
            if stream.peek(4).startswith(b"\x1f\x8b"):
                import gzip

                damaged += (gzip.BadGzipFile,)
                stream = _buffered(gzip.GzipFile(fileobj=stream))
            elif stream.peek(4).startswith(b"\x28\xb5\x2f\xfd"):
                import zstandard

                damaged += (zstandard.ZstdError,)
                stream = _buffered(_Zstd(stream))
            elif stream.peek(4).startswith(b"PK\x03\x04"):
                from awi_engine.sources.bundle import bundled_trace

                stream = _buffered(io.BytesIO(bundled_trace(stream, source.path)))
            encoding = json.detect_encoding(stream.peek(4)[:4]) if text else "utf-8"
            if encoding == "utf-8-sig":
                stream.read(len(codecs.BOM_UTF8))
            elif encoding != "utf-8":
                stream = _buffered(_Recoded(stream, encoding))
            yield stream, stream is file and source.data is None
    except damaged:
        raise AwiError(f"{shown(source.path)}: the compressed data is damaged or cut short.") from None
    except OSError as error:
        raise unreadable(source.path, error) from None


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
            frame = frame or zstandard.ZstdDecompressor().decompressobj()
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


def _buffered(raw: object) -> io.BufferedReader:
    return io.BufferedReader(cast(io.RawIOBase, raw), _BUFFER)
