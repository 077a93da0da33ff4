"""Which keys of a log line mean what, and which events are which kind. AgentInspect's files are valid here."""

import json
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from awi_engine.core.errors import AwiError
from awi_engine.formats.fields import dig, mapping, text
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
        *("runId", "traceId", "requestId", "decisionId", "jobId"),
        *("run_id", "trace_id", "request_id", "job_id"),
    )
    event_key: Key = "event"
    timestamp_key: Key | None = None
    message_key: Key = "message"
    level_key: Key = "level"
    id_key: Key | None = None
    parent_id_key: Key | None = None
    status_key: Key | None = None
    duration_key: Key | None = None
    tool_key: Key | None = None
    arguments_key: Key | None = None
    result_key: Key | None = None
    mappings: dict[str, Mapping] = {}
    redact: tuple[Key | Redaction, ...] = ()

    def event_of(self, line: Any) -> str | None:
        return text(member(mapping(line), self.event_key))

    def run_of(self, line: dict[str, Any]) -> str | None:
        return next(filter(None, (id_text(member(line, key)) for key in self.run_id_keys)), None)

    def time_of(self, line: dict[str, Any]) -> Any:
        """As it is written."""
        return member(line, self.timestamp_key, "timestamp", "time", "ts", "@timestamp", "asctime")

    def mapping_of(self, event: str) -> Mapping:
        """That of the exact name, or else of the pattern with most literal characters."""
        if event in self.mappings:
            return self.mappings[event]
        literal = {ord("["): "[[]", ord("?"): "[?]"}
        matching = [pattern for pattern in self.mappings if fnmatchcase(event, pattern.translate(literal))]
        return self.mappings[max(matching, key=lambda each: len(each.replace("*", "")))] if matching else Mapping()


def member(line: dict[str, Any], configured: str | None, *usual: str) -> Any:
    """Under the key that is configured, which may be a path with dots; or else under the first of the usual ones."""
    if configured:
        return line[configured] if configured in line else dig(line, *configured.split("."))
    return next((line[key] for key in usual if line.get(key) is not None), None)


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
        written = json.loads(data, object_pairs_hook=_once_each)
        _respell(mapping(written))
        config = msgspec.convert(written, LogConfig)
        _refuse_typos(written, LogConfig)
        for each in written.get("mappings", {}).values():
            _refuse_typos(each, Mapping)
        for key, value in written.items():
            _refuse_blanks(value if key == "runIdKeys" else [value] if key.endswith("Key") else [])
        _refuse_blanks(list(config.mappings))
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise AwiError(f"{shown(path)}: is not a valid log configuration in JSON: {error}.") from None
    return config


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"`{key}` is given twice")
        found[key] = value
    return found


def _respell(written: dict[str, Any]) -> None:
    """What is plainly meant: one key for a list of one, and a choice in another letter case."""
    for key in ("runIdKeys", "redact"):
        if type(written.get(key)) is str:
            written[key] = [written[key]]
    for pattern, each in mapping(written.get("mappings")).items():
        if kind := text(dig(each, "kind")):
            each["kind"] = kind.upper()
            if each["kind"] not in get_args(Kind):
                raise ValueError(f"the kind of `{pattern}` is none of {', '.join(get_args(Kind))}")
        if status := text(dig(each, "status")):
            each["status"] = status.lower()


def _refuse_blanks(names: list[Any]) -> None:
    for name in names:
        if type(name) is str and name != name.strip():
            raise ValueError(f"`{name}` begins or ends with a blank, so it would match nothing")


def _refuse_typos(written: dict[str, Any], shape: type[Struct]) -> None:
    """Other unknown keys are let be, as AgentInspect has settings that mean nothing here."""
    known = {field.encode_name.lower(): field.encode_name for field in msgspec.structs.fields(shape)}
    for key in written:
        if key not in known.values() and (meant := get_close_matches(key.lower(), known, 1, 0.8)):
            raise ValueError(f"`{key}` is no key, but `{known[meant[0]]}` is")
