"""An input's bytes, decompressed and in UTF-8."""

import codecs
import io
import json
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, cast

from awi_engine.core.errors import NotATraceError
from awi_engine.sources.inputs import Input, shown, unreadable

_BUFFER = 2**16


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
    try:
        with ExitStack() as stack:
            if source.data is not None:
                raw: BinaryIO = io.BytesIO(source.data)
            elif stat.S_IFMT(os.stat(source.path).st_mode) in (stat.S_IFREG, stat.S_IFDIR):
                raw = stack.enter_context(open(source.path, "rb", buffering=0))
            else:
                raise NotATraceError(f"{shown(source.path)}: is not a regular file.")
            file = stream = _buffered(raw)
            if not stream.peek(1).startswith(b"{"):
                from awi_engine.sources.compression import inflated

                if content := inflated(stream, source.path, source.size()):
                    stream = _buffered(content)
            encoding = json.detect_encoding(stream.peek(4)[:4]) if text else "utf-8"
            if encoding == "utf-8-sig":
                stream.read(len(codecs.BOM_UTF8))
            elif encoding != "utf-8":
                stream = _buffered(_Recoded(stream, encoding))
            yield stream, stream is file and source.data is None
    except OSError as error:
        raise unreadable(source.path, error) from None


def long_line(file: BinaryIO, limit: int) -> bytes:
    """`readline` for a line that may be a whole document, which that would gather in pieces and so hold twice."""
    start, size, end = file.tell(), 0, 0
    while not end and size < limit and (piece := file.read(_BUFFER)):
        size += (end := piece.find(b"\n") + 1) or len(piece)
    file.seek(start)
    return file.read(min(size, limit))


def _buffered(raw: object) -> io.BufferedReader:
    return io.BufferedReader(cast(io.RawIOBase, raw), _BUFFER)
