"""`--save`: each request as a line of OTLP JSON Lines, the format of OpenTelemetry's file exporter."""

import os
import stat
from typing import Any

from awi_engine.core.errors import AwiError
from awi_engine.core.jsontext import dump

_OPENINGS = (b'{"resourceSpans":', b'{"resourceLogs":[')


class Capture:
    def __init__(self, path: str) -> None:
        """Goes on from an earlier capture, and leaves any other file alone."""
        self.path = path
        if path == "-" or (os.path.exists(path) and not stat.S_ISREG(os.stat(path).st_mode)):
            raise AwiError(f"{path}: --save needs a regular file.")
        try:
            self._file = open(path, "a+b", buffering=0, opener=_private)  # noqa: SIM115  # open until `close`
            size = self._file.seek(0, os.SEEK_END)
            self._file.seek(0)
            head = self._file.read(len(_OPENINGS[0]))
            if not any(opening.startswith(head) for opening in _OPENINGS):
                self._file.close()
                raise AwiError(f"{path}: already exists and is not OTLP JSON Lines, so --save will not append to it.")
            self._file.seek(max(size - 1, 0))
            self._torn = self._file.read(1) not in (b"", b"\n")
            os.chmod(path, 0o600)
        except OSError as error:
            raise self._unwritable(error) from None

    def append(self, request: dict[str, Any]) -> None:
        """Once this returns, the line is with the operating system and outlives the process."""
        left = memoryview(b"\n" * self._torn + dump(request).encode() + b"\n")
        try:
            if not os.fstat(self._file.fileno()).st_nlink:
                raise AwiError(f"{self.path}: has been deleted, so nothing more can be saved.")
            while left:
                left = left[self._file.write(left) :]
                self._torn = bool(left)
        except OSError as error:
            raise self._unwritable(error) from None

    def close(self) -> None:
        self._file.close()

    def _unwritable(self, error: OSError) -> AwiError:
        return AwiError(f"{self.path}: could not be written: {error.strerror}.")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
