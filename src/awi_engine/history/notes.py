"""What users write on runs. Each note is a file of its own, so two commands at once lose nothing."""

import os
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from awi_engine.core.errors import AwiError
from awi_engine.core.jsontext import dump
from awi_engine.core.model import Operation, Trace
from awi_engine.core.storage import data_folder, digest, write_private
from awi_engine.core.times import format_time

VERSION = 1


class _Stored(Struct, rename="camel"):
    version: int
    text: str = ""
    time: str = ""
    operation_id: str | None = None  # as recorded
    call_id: str | None = None


class Note(Struct):
    text: str  # as typed: sanitize it before it is shown
    time: str
    operation: int | None  # its index; None for a note on the whole run, or on an operation that is gone
    path: Path


def notes_of(trace: Trace) -> list[Note]:
    """Oldest first."""
    stored = {path: _read(path) for path in sorted(_folder(trace).glob("*.json"))}
    return [Note(note.text, note.time, _place(note, trace.operations), path) for path, note in stored.items()]


def add_note(trace: Trace, text: str, operation: int | None = None) -> Note:
    if not (text := text.strip().encode(errors="replace").decode()):
        raise AwiError("A note needs some text.")
    now = time.time_ns()
    note = _Stored(VERSION, text, format_time(now - now % 10**6))
    if operation is not None:
        note.operation_id, note.call_id = _ids(trace.operations[operation])
    path = _folder(trace) / f"{now:020d}-{os.urandom(4).hex()}.json"
    try:
        write_private(path, (dump(note, indent=True) + "\n").encode(), durable=True)
    except OSError as error:
        raise AwiError(f"{path.parent}: the note could not be saved: {error.strerror}.") from None
    return Note(text, note.time, operation, path)


def remove_note(note: Note) -> None:
    try:
        note.path.unlink(missing_ok=True)
    except OSError as error:
        raise AwiError(f"{note.path}: the note could not be removed: {error.strerror}.") from None


def _folder(trace: Trace) -> Path:
    return data_folder() / "notes" / digest(trace.id)


def _ids(operation: Operation) -> tuple[str, str | None]:
    own, call = (each and each.encode(errors="replace").decode() for each in (operation.id, operation.call_id))
    return own or "", call


def _read(path: Path) -> _Stored:
    from awi_engine.sources.peek import document

    try:
        note = msgspec.convert(document(str(path)), _Stored)
    except (msgspec.ValidationError, UnicodeError):
        raise AwiError(f"{path}: is not a note that can be read. Mend it, or move it away.") from None
    if note.version > VERSION:
        raise AwiError(f"{path}: was written by a later awi-tui. Upgrade to read it.")
    return note


def _place(note: _Stored, operations: list[Operation]) -> int | None:
    """A transcript's operations are numbered by us, and a call's own id outlasts a change in that."""
    if note.operation_id is None:
        return None
    alike = [index for index, each in enumerate(operations) if note.call_id and each.call_id == note.call_id]
    if len(alike) == 1:
        return alike[0]
    return next(
        (index for index in alike or range(len(operations)) if _ids(operations[index])[0] == note.operation_id), None
    )
