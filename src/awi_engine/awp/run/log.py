"""The audit log of one execution, and its record. Each event is in the file before anything else happens."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from ulid import ULID

from awi_engine.awp.diagnostics import Diagnostic, Exit, Location, Refusal
from awi_engine.awp.manifest.digest import digest_of
from awi_engine.awp.manifest.model import Audit, Step
from awi_engine.awp.run.vault import Vault
from awi_engine.core.jsontext import dump
from awi_engine.privacy.redact import Redactor
from awi_engine.privacy.sanitize import escape_json

Event = dict[str, Any]
Actor = dict[str, str]
RUNTIME: Actor = {"type": "runtime", "id": "awi-tui"}


class LogError(Refusal):
    """Nothing may happen that cannot be logged."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(Exit.UNABLE, [Diagnostic("error", "x-awi-tui.unwritable", message, source=Location(path))])


def timestamp(moment: datetime | None = None) -> str:
    return (moment or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def line_of(value: Any) -> str:
    return escape_json(dump(value)) + "\n"


class Log:
    def __init__(self, path: str | None, audit: Audit, vault: Vault, listener: Callable[[Event], None]) -> None:
        self.execution_id = f"awp-exec-{ULID()}"
        self.path = path or f"./{self.execution_id}.events.jsonl"
        self.record_path = self.path.removesuffix(".jsonl").removesuffix(".events") + ".record.json"
        self.full = audit.payload == "full"
        self._chained = audit.integrity.mode != "none"
        self._vault, self._listener = vault, listener
        self._previous = ""
        self._broken: LogError | None = None
        self._events = _created(self.path)
        try:
            self._record = _created(self.record_path)
        except LogError:
            os.close(self._events)
            os.unlink(self.path)
            raise

    def close(self) -> None:
        os.close(self._events)
        os.close(self._record)

    def content(self, value: Any) -> Any:
        """What an event may hold of a prompt, an argument or a result."""
        value = self._vault.value(value)
        return Redactor().value(value) if self.full else {"digest": digest_of(value)}

    def emit(self, kind: str, step: Step | None, data: Event, actor: Actor = RUNTIME, **envelope: Any) -> str:
        """Returns the event's id."""
        event: Event = {"id": str(ULID()), "type": kind, "time": timestamp(), "executionId": self.execution_id}
        event |= ({"stepId": step.id} if step else {}) | {"actor": actor, **envelope, "data": data}
        if self._chained:
            event["integrity"] = {"prev": self._previous}
            self._previous = event["integrity"]["hash"] = digest_of(event)
        with self._writing(self.path):
            _write(self._events, line_of(event))
        self._listener(event)
        return str(event["id"])

    def sync(self) -> None:
        """Before an action, so that even a power cut leaves the request for it."""
        with self._writing(self.path):
            os.fsync(self._events)

    def write_record(self, record: Event) -> None:
        with self._writing(self.record_path):
            os.ftruncate(self._record, 0)
            _write(self._record, escape_json(dump(record, indent=True)) + "\n")

    @contextmanager
    def _writing(self, path: str) -> Iterator[None]:
        if self._broken:  # an event after a torn one would hide that the log ends there
            raise self._broken
        try:
            yield
        except OSError as error:
            self._broken = LogError(path, f"the run was stopped, as the file cannot be written: {error.strerror}")
            raise self._broken from None


def _created(path: str) -> int:
    try:
        return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
    except FileExistsError:
        raise LogError(path, "the file exists, and a run never overwrites") from None
    except OSError as error:
        raise LogError(path, f"the file cannot be created: {error.strerror}") from None


def _write(descriptor: int, text: str) -> None:
    data = memoryview(text.encode())
    while data:
        data = data[os.write(descriptor, data) :]
