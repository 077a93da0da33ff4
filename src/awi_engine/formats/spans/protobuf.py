"""OTLP protobuf, as a request's body or as the collector's file exporter writes it."""

from collections.abc import Iterator
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.limits import MAX_DOCUMENT_BYTES

_ZSTD = b"\x28\xb5\x2f\xfd"


def request_json(data: bytes, *, logs: bool = False) -> dict[str, Any]:
    """An `ExportTraceServiceRequest`, or its like for logs, as OTLP JSON, with hex ids.

    Raises `AwiError` if it is not one.
    """
    from google.protobuf.json_format import Error
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData  # the same on the wire, without gRPC

    try:
        return _as_json((LogsData if logs else TracesData).FromString(data))
    except (DecodeError, Error, UnicodeDecodeError):
        raise AwiError(
            f"The data is not an OTLP {'log' if logs else 'trace'} request in protobuf, or is cut short."
        ) from None


def _as_json(message: Any) -> dict[str, Any]:
    """What `MessageToDict` gives but for the ids, in a third of its time, which is most of what a receiver spends."""
    found: dict[str, Any] = {}
    for field, value in message.ListFields():
        name, kind = field.json_name, type(value)
        if name == "attributes":
            value = list(map(_attribute, value))
        elif kind is bytes:  # outside attributes, only ids are
            value = value.hex()
        elif name.endswith("UnixNano"):
            value = str(value)
        elif name == "body":
            value = _by_library(value)
        elif field.message_type:
            value = _as_json(value) if hasattr(value, "ListFields") else list(map(_as_json, value))
        elif kind not in (str, int, bool, float):
            value = list(value)
        found[name] = value
    return found


def _attribute(entry: Any) -> dict[str, Any]:
    key, value = entry.key, entry.value
    if key and (string := value.string_value):
        return {"key": key, "value": {"stringValue": string}}
    if key and (number := value.int_value):
        return {"key": key, "value": {"intValue": str(number)}}
    return _by_library(entry)


def _by_library(message: Any) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(message, use_integers_for_enums=True)


def requests(data: bytes) -> Iterator[dict[str, Any] | DamageKind]:
    """The requests in a file, and a sentence for each that cannot be read."""
    for message in _messages(data):
        try:
            yield request_json(message)
        except AwiError:
            yield DamageKind.BROKEN_PROTOBUF


def holds_spans(data: bytes) -> bool:
    """Logs and metrics can parse as traces too, but not with ids of the right sizes."""
    return any(
        len(span.get("traceId", "")) == 32 and len(span.get("spanId", "")) == 16
        for request in requests(data)
        if isinstance(request, dict)
        for batch in request.get("resourceSpans", ())
        for group in batch.get("scopeSpans", ())
        for span in group.get("spans", ())
    )


def _messages(data: bytes) -> Iterator[bytes]:
    at = inflated = 0
    framed = not data.startswith(b"\n")
    while at < len(data):
        if not framed:
            end = _end_of_batch(data, at)
            yield data[at:end]
        else:
            end = at + 4 + int.from_bytes(data[at : at + 4])
            message = data[at + 4 : end]
            if message.startswith(_ZSTD):
                message = _inflate(message, MAX_DOCUMENT_BYTES - inflated)
                inflated += len(message)
            if end > len(data) or not message:  # the collector writes no empty message: this is not its file
                yield b"\n"
                return
            yield message
        at = end


def _end_of_batch(data: bytes, at: int) -> int:
    """A request is a row of batches, each a request by itself. Reading them apart saves those before a torn one."""
    size = 0
    if data[at] == 10:
        for place, byte in enumerate(data[at + 1 : at + 6]):
            size |= (byte & 127) << 7 * place
            if byte < 128:
                return at + place + 2 + size
    return len(data)


def _inflate(message: bytes, room: int) -> bytes:
    import zstandard

    inflated = bytearray()
    try:
        with zstandard.ZstdDecompressor().stream_reader(message) as stream:
            while chunk := stream.read(2**20):
                inflated += chunk
                if len(inflated) > room:
                    raise LimitError(f"Protobuf messages are larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB.")
    except zstandard.ZstdError:
        return message
    return bytes(inflated)
