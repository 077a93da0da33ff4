"""Files, folders and pipes as a source that is read once."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from threading import Event

from msgspec.structs import replace

from awi_engine.core.errors import AwiError
from awi_engine.core.model import Trace
from awi_engine.core.wording import compact
from awi_engine.loading.run import Options
from awi_engine.loading.survey import inputs_of, survey
from awi_engine.sources.inputs import STDIN, Input, RunFile, shown
from awi_tui.feed.child import Child
from awi_tui.feed.loaded import LoadedTrace, TraceLoader
from awi_tui.feed.reading import Reading
from awi_tui.feed.source import RunRef, Source, Update

_LIGHT_BYTES = 2**20  # parsed in a few milliseconds
_SWELLING = 20  # what compression usually hides
_PACKED = (b"\x1f\x8b", b"\x28\xb5", b"PK")  # how gzip, zstd and zip files start
_FEW_FILES = 8


class Files(Source):
    def __init__(
        self, paths: list[str], options: Options, loader: TraceLoader, *, jobs: int | None = None, pipe: int = 0
    ) -> None:
        """`pipe` is the descriptor that "-" stands for."""
        self.paths, self.options, self.loader = paths, options, loader
        self._jobs, self._pipe = jobs, pipe
        self._children: list[Child[Update]] = []
        self._started: Iterator[Update] | None = None

    def start(self) -> None:
        if len(self.paths) <= _FEW_FILES and STDIN not in self.paths and all(map(os.path.isfile, self.paths)):
            with suppress(AwiError):  # it comes again, where it can be shown
                self._started = self._read_all()

    def updates(self, stop: Event) -> Iterator[Update]:
        yield from self._started or self._read_all()

    def _read_all(self) -> Iterator[Update]:
        inputs = inputs_of([path for path in self.paths if path != STDIN], self.options)
        if STDIN in self.paths:
            inputs.append(Input("<stdin>", data=b"".join(iter(lambda: os.read(self._pipe, 2**20), b""))))
        many = len(inputs) > _FEW_FILES and all(source.data is None for source in inputs)
        return self._read(Reading(inputs, self.options, self.loader, many, self._jobs))

    def fetch(self, run: RunRef) -> LoadedTrace:
        inputs = [Input(path, runs=frozenset([path.run] if isinstance(path, RunFile) else ())) for path in run.paths]
        *earlier, priced = self._read(Reading(inputs, self.options, self.loader))
        traces = [loaded for update in earlier for loaded in update.traces]
        for loaded, summary in zip(traces, priced.summaries, strict=True):
            if run.trace_id in (None, summary.trace_id):
                return replace(loaded, summary=summary)
        raise AwiError(f"{shown(run.paths[0])}: has changed, and no longer holds this trace.")

    def read(self, paths: list[str]) -> list[Trace]:
        return survey(paths, lambda trace: trace, self.options).results

    def followed(self) -> Source:
        from awi_tui.feed.followed import Followed

        return Followed(self.paths, self.options, self.loader)

    def close(self) -> None:
        for child in self._children:
            child.close()

    def _read(self, reading: Reading) -> Iterator[Update]:
        if not reading.list_only and sum(map(_weight, reading.inputs)) <= _LIGHT_BYTES:
            return reading.updates()
        self._children.append(child := Child(reading))
        size = sum(map(_size, reading.inputs))
        return chain([Update(status=f"reading {compact(size)}B")], child.updates())


def _size(source: Input) -> int:
    with suppress(OSError):
        return os.path.getsize(source.path) if source.data is None else len(source.data)
    return 0


def _weight(source: Input) -> int:
    head = (source.data or b"")[:2]
    if source.data is None and os.path.isfile(source.path):
        with suppress(OSError), open(source.path, "rb") as file:
            head = file.read(2)
    return _size(source) * (_SWELLING if head in _PACKED else 1)
