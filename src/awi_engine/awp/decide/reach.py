"""What a command can reach: the intersection of the permissions above it."""

import posixpath
from collections.abc import Iterable

from msgspec import Struct

from awi_engine.awp.manifest.model import Permissions

WORKSPACE = "/workspace"


class Reach(Struct, frozen=True):
    hosts: frozenset[str] | None  # None: any
    paths: dict[str, bool]  # whether each can be written; a folder comes before what is in it


def reach_of(applying: list[Permissions]) -> Reach:
    closed = [
        frozenset(each.network.allow_hosts) for each in applying if each.network and each.network.egress == "deny"
    ]
    limits = [
        (_absolute([*(files.read or ()), *(files.write or ())]), _absolute(files.write or ()))
        for files in (each.filesystem for each in applying)
        if files and (files.read is not None or files.write is not None)
    ]
    paths = {WORKSPACE: True}
    if limits:
        paths = {
            path: all(_covered(path, writable) for _, writable in limits)
            for path in sorted({path for readable, _ in limits for path in readable})
            if all(_covered(path, readable) for readable, _ in limits)
        }
    return Reach(frozenset.intersection(*closed) if closed else None, paths)


def absolute(path: str) -> str:
    """A relative path starts from the workspace."""
    return "/" + posixpath.normpath(posixpath.join(WORKSPACE, path)).lstrip("/")


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def _absolute(paths: Iterable[str]) -> list[str]:
    return [absolute(path) for path in paths]


def _covered(path: str, folders: list[str]) -> bool:
    return any(within(path, folder) for folder in folders)
