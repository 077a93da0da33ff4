"""The entries of a log or record: JSON Lines, a JSON document, or YAML documents."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from awi_engine.awp.audit.shapes import Diagnostic, Severity, Source
from awi_engine.core.errors import AwiError
from awi_engine.sources.cursor import Cursor
from awi_engine.sources.inputs import Input, shown
from awi_engine.sources.streams import opened

ENVELOPE, ORDER = "audit.envelope-invalid", "audit.order"
CONTENT, RECORD = "audit.content-in-metadata-payload", "audit.record-mismatch"


class Place(Struct, frozen=True, gc=False):
    file: str
    number: int | None = None  # what a diagnostic's path says
    line: int | None = None

    def diagnostic(self, code: str, message: str, severity: Severity = "error") -> Diagnostic:
        source = Source(file=shown(self.file))
        if self.line is not None:
            source["line"] = self.line
        path = "" if self.number is None else f"/{self.number}"
        return Diagnostic(severity=severity, code=code, message=message, path=path, source=source)


def entries(source: Input, faults: list[Diagnostic]) -> Iterator[tuple[Any, Place]]:
    """Lines that cannot be trusted are added to `faults`. Raises `AwiError` if the file cannot be read at all."""
    path, cursor = source.path, Cursor(source)
    found = False
    for record in cursor.records():
        if record is None or not (found or type(record.value) in (dict, list)):
            continue
        found, line = True, record.origin.line
        if type(record.value) is list and line == 1:
            yield from ((member, Place(path, number)) for number, member in enumerate(record.value, 1))
        else:
            yield record.value, Place(path, line, line)
    if not found and cursor.head().lstrip().startswith((b"{", b"[")):
        raise cursor.failure or AwiError(f"{shown(path)}: is not valid JSON.")
    if not found:
        yield from _yaml_entries(source)
        return
    for line in sorted({damage.origin.line for damage in cursor.damage}):
        faults.append(Place(path, line, line).diagnostic(ENVELOPE, "the line is not valid JSON in UTF-8"))
    for line in _lines_with_repeated_keys(source):
        faults.append(Place(path, line, line).diagnostic(ENVELOPE, "a key is repeated, and only its last value counts"))


def _lines_with_repeated_keys(source: Input) -> list[int]:
    """The hash covers only the value that the parser keeps, while a person or another parser may read the other."""
    repeated: dict[int, None] = {}

    def note(pairs: list[tuple[str, Any]]) -> None:
        if len(dict(pairs)) < len(pairs):
            repeated[number] = None

    decode = json.JSONDecoder(object_pairs_hook=note).decode
    with opened(source) as (stream, _):
        for number, line in enumerate(stream, 1):  # noqa: B007  # `note` reads it
            try:
                decode(line.decode())
            except (ValueError, RecursionError):
                continue
    return list(repeated)


def _yaml_entries(source: Input) -> list[tuple[Any, Place]]:
    from awi_engine.core import yamltext

    name = shown(source.path)
    with opened(source) as (stream, _):
        documents = list(yamltext.documents(stream.read(), lenient=True))
    if error := next((each.error for each in documents if each.error), None):
        limit = f": {error.problem}" if error.fault is yamltext.Fault.LIMIT else ""  # other problems may quote the file
        raise AwiError(f"{name}: is neither JSON nor valid YAML (line {error.position.line}){limit}.")
    documents = [each for each in documents if each.value is not None]
    if documents and not any(type(each.value) is dict for each in documents):
        raise AwiError(f"{name}: holds no JSON or YAML object.")
    return [(each.value, Place(source.path, number, each.position().line)) for number, each in enumerate(documents, 1)]
