"""Which rollouts of a folder descend from which. Each folder is looked through once, not once for every parent."""

import os
import time
from functools import lru_cache

from awi_engine.core.times import MILLISECOND
from awi_engine.formats.agents.codex.lines import item_of, parent_of
from awi_engine.formats.fields import dig, mapping, text
from awi_engine.sources.peek import peek

_CLOCK_TICK = 20 * MILLISECOND  # a folder can change again within one, and keep its time


class _Folder:
    def __init__(self, path: str) -> None:
        self.by_id: dict[str, list[str]] = {}
        self.by_parent: dict[str, list[str]] = {}
        self._path = path
        self._changed: int | None = None
        self._listed: set[str] = set()
        self._headless: dict[str, int] = {}  # files with no first line yet, and their sizes

    def update(self) -> None:
        changed = os.stat(self._path).st_mtime_ns
        if changed != self._changed:
            self._changed = None if 0 <= time.time_ns() - changed < _CLOCK_TICK else changed
            files = {os.path.join(self._path, name) for name in os.listdir(self._path) if ".jsonl" in name}
            self._headless |= dict.fromkeys(files - self._listed, -1)
            self._listed |= files
        for file, before in list(self._headless.items()):
            if (size := os.path.getsize(file) if os.path.isfile(file) else 0) != before:
                self._read(file, size)

    def _read(self, file: str, size: int) -> None:
        if (first := next(peek(file), None)) is None:
            self._headless[file] = size
            return
        self._headless.pop(file, None)
        header = item_of(mapping(first))
        for key, files in ((text(dig(header, "id")), self.by_id), (parent_of(header), self.by_parent)):
            if key:
                files.setdefault(key, []).append(file)


_folder = lru_cache(maxsize=256)(_Folder)


def children_in(path: str, parent: str | None, spawned: set[str]) -> list[str]:
    """The rollouts that name `parent` as theirs, or whose id is one of `spawned`."""
    folder = _folder(path)
    try:
        folder.update()
    except OSError:
        return []
    named = [file for child in spawned for file in folder.by_id.get(child, ())]
    return list(filter(os.path.isfile, named + folder.by_parent.get(parent or "", [])))
