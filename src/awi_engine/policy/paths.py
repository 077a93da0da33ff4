"""Whether a path that a call touched is one that a policy names. Nothing here looks at a file system."""

import posixpath
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from unicodedata import normalize

from awi_engine.effects.footprint import Touch
from awi_engine.effects.words import ANY_DEPTH, HOLE, is_literal, join_path, may_be

_UNKNOWN_ROOT = "/\6" * 8  # deep enough for a path to climb out of
_HOME = re.compile(r"^(?:/[A-Za-z]:)?/(?:home|[Uu]sers)/[^/]+|^/root(?=/|$)")
_WORKTREE = re.compile(r"/\.(?:ana|claude)/worktrees/[^/]+(?=/|$)")
_FILE_NAME = re.compile(r"[^/.]\.(?!d$)[A-Za-z]\w{0,9}$|(?:^|/)(?:Makefile|Dockerfile|README|LICENSE)$")
_WILD = re.compile(r"[\0\1\2*?\[\]]")


class Places:
    """Paths as one run saw them."""

    def __init__(self, cwd: str | None) -> None:
        self.root = _tidy(join_path("/", cwd)) if cwd else _UNKNOWN_ROOT
        self.on_windows = self.root[2:3] == ":"

    def locate(self, path: str, cwd: str | None) -> str:
        """From the top, from `~`, or from an expansion."""
        if self.on_windows:
            path = path.replace("\\", "/")
        path = join_path(join_path(self.root, cwd or ""), path)
        if HOLE in path and ".." in (after := path[path.index(HOLE) :].split("/")):
            path = "/".join([HOLE, *after[len(after) - after[::-1].index("..") :]])
        if path.partition("/")[0] == "~" and (home := _HOME.match(self.root)):
            path = home[0] + path[1:]
        return _tidy(path)

    def forbids(self, pattern: str, touch: Touch, path: str) -> bool | None:
        """A pattern matches at any depth, unless it starts with `/`, `./`, `../` or `~`. None: it may."""
        anchored = _is_anchored(pattern)
        wanted, parts = self._aligned(pattern, path, anchored)
        if _covers(wanted, parts, _is):
            return touch.sure or None
        if HOLE in path or (touch.tree and not _FILE_NAME.search(path)):
            known = parts[: next((at for at, part in enumerate(parts) if HOLE in part), None)]
            return None if _leads_to(wanted, known) else False
        if ANY_DEPTH in parts and (pattern.endswith("/") or "." not in wanted[-1] or anchored):
            return None if _leads_to(wanted, parts[: parts.index(ANY_DEPTH)]) else False
        same = _may_expand_to if touch.sure else _may_be
        if not is_literal(path) and _covers(wanted, [part for part in parts if part != ANY_DEPTH], same):
            return None
        return None if anchored and self._may_be_inside(pattern, path) else False

    def allows(self, pattern: str, touch: Touch, path: str) -> bool | None:
        """A pattern matches from the run's working directory; a bare glob such as `*.md` at any depth in it."""
        if "/" not in pattern and _WILD.search(pattern):
            pattern = "**/" + pattern
        wanted, parts = self._aligned(pattern, path, anchored=True)
        if _covers(wanted, parts, _is):
            return True
        if not touch.tree and len(parts) < len(wanted) and parts == wanted[: len(parts)]:
            return True  # only a folder on the way to what is allowed, as `mkdir` makes
        if not is_literal(path):
            known = parts[: next((at for at, part in enumerate(parts) if HOLE in part or part == ANY_DEPTH), None)]
            return None if _leads_to(wanted, known) else False
        return None if self._may_be_inside(pattern, path) else False

    def excepts(self, pattern: str, path: str) -> bool:
        """Whether all that a path can stand for is surely under a pattern, which is read as `forbids` reads it."""
        return HOLE not in path and _covers(*self._aligned(pattern, path, _is_anchored(pattern)), _is)

    def holds(self, path: str) -> bool:
        """Whether it lies beneath the run's working directory."""
        return HOLE not in path and path.startswith(self.root.rstrip("/") + "/")

    def _aligned(self, pattern: str, path: str, anchored: bool) -> tuple[list[str], list[str]]:
        root = self.root
        if self.on_windows:  # where letter case tells no files apart
            root, pattern, path = root.lower(), pattern.lower(), path.lower()
        if not anchored:
            inside = path == root or path.startswith(root + "/")
            return ["**", *_parts(pattern)], _parts(path.removeprefix(root) if inside else path)
        # The working directory is no pattern, whatever characters its name has.
        literal_root = re.sub(r"[*?[]", r"[\g<0>]", root)
        pattern = _tidy(join_path(literal_root, pattern))
        if pattern.startswith("~") or path.startswith("~"):
            pattern, path = _HOME.sub("~", pattern), _HOME.sub("~", path)
        return _parts(pattern), _parts(path)

    def _may_be_inside(self, pattern: str, path: str) -> bool:
        """With no working directory recorded, an absolute and a relative path may name one file."""
        if self.root != _UNKNOWN_ROOT:
            return False
        if path.startswith(_UNKNOWN_ROOT):
            return pattern.startswith(("/", "~"))
        return not pattern.startswith(("/", "~")) and _covers(["**", *_parts(pattern)], _parts(path), _is)


def _tidy(path: str) -> str:
    """An agent's worktree stands for the project that it is a copy of."""
    return _WORKTREE.sub("", posixpath.normpath(re.sub("^/+", "/", normalize("NFC", path)))) or "/"


def _is_anchored(pattern: str) -> bool:
    return pattern.partition("/")[0] in ("", ".", "..", "~") or pattern[1:3] == ":/"


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".")]


def _is(wanted: str, part: str) -> bool:
    return wanted == part or fnmatchcase(part, wanted)


@lru_cache(maxsize=4096)
def _may_be(wanted: str, part: str) -> bool:
    if is_literal(part):
        return _is(wanted, part)
    if not _WILD.search(wanted):
        return may_be(part, wanted)
    # Two globs share a name only if their fixed starts agree, and their fixed ends.
    ours, theirs = _WILD.split(wanted), _WILD.split(part)
    starts = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    return starts and (ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1]))


def _may_expand_to(wanted: str, part: str) -> bool:
    """In a shell, only a glob that starts with a dot finds hidden files."""
    return _may_be(wanted, part) and (part.startswith(".") or not wanted.startswith("."))


def _progress(wanted: Sequence[str], parts: Sequence[str], same: Callable[[str, str], bool]) -> set[int]:
    """How much of a pattern the parts can have used up. Once all of it is, what follows lies beneath a match."""
    end = len(wanted)
    places = {0}
    for part in (*parts, None):
        for at in range(end):
            if at in places and wanted[at] == "**":
                places.add(at + 1)
        if part is None or end in places:
            break
        places = {at + (wanted[at] != "**") for at in places if wanted[at] == "**" or same(wanted[at], part)}
    return places


def _covers(wanted: Sequence[str], parts: Sequence[str], same: Callable[[str, str], bool]) -> bool:
    return len(wanted) in _progress(wanted, parts, same)


def _leads_to(wanted: Sequence[str], folder: Sequence[str]) -> bool:
    """Whether something beneath `folder` can match."""
    return bool(_progress(wanted, folder, _may_be))
