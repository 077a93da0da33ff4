"""The paths in a run's calls, as its owner would name them."""

import posixpath

from awi_engine.effects.words import HOLE, ONE, STAR, join_path

_UNKNOWN = str.maketrans({HOLE: "…", STAR: "*", ONE: "?"})


class RunFolder:
    def __init__(self, cwd: str | None) -> None:
        self._root = posixpath.normpath(join_path("/", cwd)) if cwd else ""
        self._as_written = cwd.rstrip("/\\") if cwd else ""
        self._on_windows = self._root[2:3] == ":"

    def relative(self, path: str, cwd: str | None = None) -> str:
        """From the run's folder if it lies in that, and else in full. `cwd` is the call's own folder."""
        if self._on_windows:
            path = path.replace("\\", "/")
        full = posixpath.normpath(join_path(join_path(self._root, cwd or ""), path.replace(HOLE * 2, HOLE)))
        inside = self._root.rstrip("/") + "/"
        fold = str.lower if self._on_windows else str
        if self._root and fold(full + "/").startswith(fold(inside)):
            full = full[len(inside) :] or "."
        return (full[1:] if full[2:3] == ":" and full[0] == "/" else full).translate(_UNKNOWN)

    def shortened(self, text: str) -> str:
        """Text in which paths are written from the run's folder."""
        folder = self._as_written
        return text.replace(f"{folder}/", "").replace(f"{folder}\\", "") if folder else text
