"""The bodies of OTLP/HTTP requests and replies."""

import gzip
import io
import zlib
from http import HTTPStatus
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from awi_engine.core.errors import AwiError
from awi_engine.core.jsontext import dump, parse
from awi_engine.core.limits import Allowance
from awi_engine.formats.spans.protobuf import request_json
from awi_engine.sources.compression import count_values

PROTOBUF, JSON = "application/x-protobuf", "application/json"
MAX_BODY_BYTES = 64 * 2**20
MAX_VALUES = 4_000_000
INFLATED_VALUES = Allowance(200_000, 20)  # real requests hold about 3 for each compressed byte
_TEXT_BYTES = bytes(range(32, 256))


class RefusedError(AwiError):
    """A request that is not taken. The message goes to its sender and to our user, so it quotes nothing."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


def check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise RefusedError(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"The body is larger than the limit of {MAX_BODY_BYTES // 2**20} MiB. "
            "Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE.",
        )


def check_type(content_type: str) -> None:
    if content_type not in (PROTOBUF, JSON):
        raise RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"Content-Type must be {PROTOBUF} or {JSON}.")


def decode(body: bytes, content_type: str, encoding: str, *, logs: bool = False) -> list[Any]:
    """The batches of a request, one for each resource, as OTLP JSON."""
    check_type(content_type)
    most = min(MAX_VALUES, INFLATED_VALUES.for_size(len(body)))
    check_size(len(body := _inflated(body, encoding.lower())))
    # In protobuf, a small field's tag or length is a byte below those of text.
    if (count_values(body) if content_type == JSON else len(body.translate(None, _TEXT_BYTES))) > most:
        raise RefusedError(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"The body holds more than the limit of {MAX_VALUES:,} values, or of {INFLATED_VALUES.base:,} and "
            f"{INFLATED_VALUES.per_byte} for each byte sent. Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE.",
        )
    try:
        request = request_json(body, logs=logs) if content_type == PROTOBUF else parse(body.strip() or b"{}")
    except AwiError as error:
        raise RefusedError(HTTPStatus.BAD_REQUEST, f"{str(error).rstrip('.')}.") from None
    except ValueError:
        raise RefusedError(HTTPStatus.BAD_REQUEST, "The body is not valid JSON.") from None
    key, snake = ("resourceLogs", "resource_logs") if logs else ("resourceSpans", "resource_spans")
    if type(request) is dict and (not request or key in request or snake in request):
        batches = request.get(key) or request.get(snake) or []
        if type(batches) is list and (not logs or all(type(batch) is dict for batch in batches)):
            return batches
    raise RefusedError(HTTPStatus.BAD_REQUEST, f"The body is not an object with an array of {key}.")


def _inflated(body: bytes, encoding: str) -> bytes:
    """No more than one byte past the limit, however far the body would swell."""
    if encoding in ("", "identity"):
        return body
    if encoding not in ("gzip", "deflate"):
        raise RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Content-Encoding must be gzip, deflate or none.")
    try:
        if encoding == "gzip":
            return gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
        inflater = zlib.decompressobj()
        inflated = inflater.decompress(body, MAX_BODY_BYTES + 1)
        if not inflater.eof and len(inflated) <= MAX_BODY_BYTES:
            raise EOFError
    except (OSError, EOFError, zlib.error):
        raise RefusedError(HTTPStatus.BAD_REQUEST, f"The body is not valid {encoding} data, or is cut short.") from None
    return inflated


def success(content_type: str, rejected: int) -> bytes:
    """An `ExportTraceServiceResponse`: a partial success if some entries were no spans."""
    if not rejected:
        return b"{}" if content_type == JSON else b""
    why = "Entries that are not spans were skipped."
    if content_type == JSON:
        return dump({"partialSuccess": {"rejectedSpans": str(rejected), "errorMessage": why}}).encode()
    partial = ExportTracePartialSuccess(rejected_spans=rejected, error_message=why)
    return ExportTraceServiceResponse(partial_success=partial).SerializeToString()


def failure(content_type: str, message: str) -> bytes:
    """A `google.rpc.Status` that has only its message."""
    if content_type == JSON:
        return dump({"message": message}).encode()
    # In both types the message is a string in field 2, which spares us a dependency.
    return ExportTracePartialSuccess(error_message=message).SerializeToString()
