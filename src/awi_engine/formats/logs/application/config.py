"""Which keys of a log line mean what, and which events are which kind. AgentInspect's files are valid here."""

import json
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from awi_engine.core.errors import AwiError
from awi_engine.formats.fields import mapping, text
from awi_engine.sources.inputs import shown, unreadable

Kind = Literal[
    "RUN", "AGENT", "LLM", "TOOL", "CHAIN", "RETRIEVER", "DECISION", "RESULT", "ERROR", "LOGIC", "LOG", "OUTCOME"
]
Key = Annotated[str, Meta(min_length=1)]
_LARGEST = 2**20


class Mapping(Struct, frozen=True, rename="camel"):
    kind: Kind | None = None
    name: str | None = None
    status: Literal["running", "ok", "error"] | None = None
    starts_run: bool = False
    ends_run: bool = False
    starts_step: bool = False
    ends_step: bool = False


class Redaction(Struct, frozen=True):
    key: Key
    strategy: Literal["full", "prefix", "hash"] = "full"
    keep: Annotated[int, Meta(ge=0)] = 8


class LogConfig(Struct, frozen=True, rename="camel"):
    run_id_keys: Annotated[tuple[Key, ...], Meta(min_length=1)] = (
        "runId",
        "traceId",
        "requestId",
        "decisionId",
        "jobId",
    )
    event_key: Key = "event"
    timestamp_key: Key = "timestamp"
    message_key: Key = "message"
    level_key: Key = "level"
    id_key: Key | None = None
    parent_id_key: Key | None = None
    status_key: Key | None = None
    duration_key: Key = "durationMs"
    tool_key: Key | None = None
    arguments_key: Key | None = None
    result_key: Key | None = None
    mappings: dict[str, Mapping] = {}
    redact: tuple[Key | Redaction, ...] = ()

    def event_of(self, line: Any) -> str | None:
        return text(mapping(line).get(self.event_key))

    def run_of(self, line: dict[str, Any]) -> str | None:
        return next(filter(None, (id_text(line.get(key)) for key in self.run_id_keys)), None)

    def mapping_of(self, event: str) -> Mapping:
        """That of the exact name, or else of the pattern with most literal characters."""
        if event in self.mappings:
            return self.mappings[event]
        literal = {ord("["): "[[]", ord("?"): "[?]"}
        matching = [pattern for pattern in self.mappings if fnmatchcase(event, pattern.translate(literal))]
        return self.mappings[max(matching, key=lambda each: len(each.replace("*", "")))] if matching else Mapping()


def id_text(value: Any) -> str | None:
    return str(value) if type(value) is int else text(value)


def read_log_config(path: str) -> LogConfig:
    try:
        with open(path, "rb") as file:
            data = file.read(_LARGEST + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    try:
        if len(data) > _LARGEST:
            raise ValueError(f"it is larger than the limit of {_LARGEST >> 20} MiB")
        written = json.loads(data)
        config = msgspec.convert(written, LogConfig)
        _refuse_typos(written, LogConfig)
        for each in written.get("mappings", {}).values():
            _refuse_typos(each, Mapping)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise AwiError(f"{shown(path)}: is not a valid log configuration in JSON: {error}.") from None
    return config


def _refuse_typos(written: dict[str, Any], shape: type[Struct]) -> None:
    """Other unknown keys are let be, as AgentInspect has settings that mean nothing here."""
    known = [field.encode_name for field in msgspec.structs.fields(shape)]
    for key in written:
        if key not in known and (meant := get_close_matches(key, known, 1, 0.8)):
            raise ValueError(f"`{key}` is no key, but `{meant[0]}` is")
