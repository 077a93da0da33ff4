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
from awi_engine.formats.spans.protobuf import request_json

PROTOBUF, JSON = "application/x-protobuf", "application/json"
MAX_BODY_BYTES = 64 * 2**20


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


def decode(body: bytes, content_type: str, encoding: str) -> dict[str, Any]:
    """An `ExportTraceServiceRequest` as OTLP JSON."""
    if content_type not in (PROTOBUF, JSON):
        raise RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"Content-Type must be {PROTOBUF} or {JSON}.")
    check_size(len(body := _inflated(body, encoding.lower())))
    try:
        request = request_json(body) if content_type == PROTOBUF else parse(body.strip() or b"{}")
    except AwiError as error:
        raise RefusedError(HTTPStatus.BAD_REQUEST, f"{str(error).rstrip('.')}.") from None
    except ValueError:
        raise RefusedError(HTTPStatus.BAD_REQUEST, "The body is not valid JSON.") from None
    if type(request) is not dict or type(request.get("resourceSpans") or []) is not list:
        raise RefusedError(HTTPStatus.BAD_REQUEST, "The body is not an object with an array of resourceSpans.")
    return request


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
