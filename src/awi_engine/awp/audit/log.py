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
    from ruamel.yaml import YAML
    from ruamel.yaml.composer import Composer
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    name = shown(source.path)

    class WithoutAliases(Composer):
        def return_alias(self, a: Any) -> Any:  # a few lines of them can stand for gigabytes
            raise AwiError(f"{name}: has a YAML alias. Write the value out in full.")

    class TimesAsText(SafeConstructor):
        pass

    TimesAsText.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer, yaml.Constructor = WithoutAliases, TimesAsText
    try:
        with opened(source) as (stream, _):
            documents = [
                (value, node.start_mark.line + 1)
                for node in yaml.compose_all(stream)
                if (value := yaml.constructor.construct_document(node)) is not None
            ]
    except (YAMLError, ValueError, TypeError, AssertionError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise AwiError(f"{name}: is neither JSON nor valid YAML{f' (line {mark.line + 1})' if mark else ''}.") from None
    if documents and not any(type(value) is dict for value, _ in documents):
        raise AwiError(f"{name}: holds no JSON or YAML object.")
    return [(value, Place(source.path, number, line)) for number, (value, line) in enumerate(documents, 1)]
