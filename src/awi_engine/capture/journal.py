"""The file of a run: one write for each row, so that a killed process leaves all that came before."""

import os
from contextlib import suppress
from typing import Any, BinaryIO

from awi_engine.core.jsontext import dump

SWITCH = "AWI_CAPTURE"
_OFF = ("0", "off", "false", "no")


def report(problem: str, error: BaseException) -> None:
    import logging

    why = error.strerror if isinstance(error, OSError) else type(error).__name__  # its text may hold a recorded value
    logging.getLogger("awi_engine.capture").warning("awi-tui capture: %s: %s.", problem, why)


class Journal:
    def __init__(self, path: str | os.PathLike[str] | None, run_id: str) -> None:
        self._file: BinaryIO | None = None
        if path is None or os.environ.get(SWITCH, "").strip().lower() in _OFF:
            return
        try:
            name = os.path.expanduser(path)
            if os.path.isdir(name) or name.endswith(("/", os.sep)):
                name = os.path.join(name, f"{run_id}.jsonl")
            if folder := os.path.dirname(name):
                os.makedirs(folder, exist_ok=True)
            self._file = open(name, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        except (OSError, TypeError, ValueError) as error:
            report(f"{path} cannot be written, so the run is not recorded", error)

    @property
    def is_open(self) -> bool:
        return self._file is not None

    def write(self, row: dict[str, Any]) -> None:
        if (file := self._file) is not None:
            line = f"{dump(row)}\n".encode()
            while line:
                line = line[file.write(line) :]

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            with suppress(OSError):
                file.close()
