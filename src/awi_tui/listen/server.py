"""Serves OTLP/HTTP from a thread of its own."""

import asyncio
import errno
import logging
import os
import socket
from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address
from threading import Thread
from typing import Any, Self

from aiohttp import web
from aiohttp.http import HttpProcessingError

from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import AwiError
from awi_engine.core.profiles import DEFAULT
from awi_engine.formats.spans.otlp import REFUSED_KEY, OtlpReader, logs_of_calls
from awi_engine.formats.spans.span import Span
from awi_tui.listen import protocol
from awi_tui.listen.capture import Capture
from awi_tui.listen.inbox import Inbox
from awi_tui.listen.protocol import RefusedError

TRACES, LOGS, METRICS = "/v1/traces", "/v1/logs", "/v1/metrics"
_GRACE = 2  # seconds for a request that is on its way when we stop
_WRONG_PATH = f"Traces go to {TRACES}. OTEL_EXPORTER_OTLP_ENDPOINT adds that path; other settings need it written out."
_NOT_HTTP = "A sender did not speak plain HTTP/1.1. Use http://, and OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf."


class Receiver:
    """Binds at once, and serves inside a `with` block. A request is saved and in the inbox before it is answered."""

    def __init__(self, host: str, port: int, save: str | None = None) -> None:
        self.inbox = Inbox()
        self._socket = _bind(host, port)
        try:
            self._capture = None if save is None else Capture(save)
        except AwiError:
            self._socket.close()
            raise
        address, port = self._socket.getsockname()[:2]
        self.endpoint = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        if not ip_address(address).is_loopback:
            self.inbox.note("Whoever can reach this address can send spans: there is no authentication and no TLS.")

    def __enter__(self) -> Self:
        self._loop, self._stopping = asyncio.new_event_loop(), asyncio.Event()
        self._thread = Thread(target=self._loop.run_until_complete, args=(self._serve(),), name="otlp", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        self._loop.close()
        if self._capture:
            if refused := self.inbox.refused:  # so that the file is known to be incomplete too
                with suppress(AwiError):
                    self._capture.append({"resourceSpans": [], REFUSED_KEY: refused})
            self._capture.close()

    async def _serve(self) -> None:
        logger = logging.Logger(__name__, logging.DEBUG)  # not a registered one, so nothing else hears it
        logger.addHandler(_Complaints(self.inbox))
        server = web.Server(self._answer, logger=logger, access_log=None, auto_decompress=False)
        runner = web.ServerRunner(server, shutdown_timeout=_GRACE)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await self._stopping.wait()
        await runner.cleanup()

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        form = protocol.JSON if request.content_type == protocol.JSON else protocol.PROTOBUF
        sent = None
        try:
            sent = await _body(request)
            # Decoded here, one request at a time: senders then wait for their turn, and nothing piles up.
            rejected = self._accept(request, sent)
            self.inbox.forgive(sent)
            return web.Response(body=protocol.success(form, rejected), content_type=form)
        except RefusedError as refusal:
            if request.method in ("POST", "PUT") and request.path != METRICS:
                self.inbox.lose(sent)
            self.inbox.note(f"Refused a request ({refusal.status}). {refusal}")
            headers = {"Allow": "POST"} if refusal.status == HTTPStatus.METHOD_NOT_ALLOWED else None
            body = protocol.failure(form, str(refusal))
            return web.Response(status=refusal.status, body=body, content_type=form, headers=headers)

    def _accept(self, request: web.BaseRequest, body: bytes) -> int:
        """Returns how many of its entries had to be skipped."""
        if request.path == METRICS:  # sums, which the spans tell better
            protocol.check_type(request.content_type)
            return 0
        logs = request.path == LOGS
        batches = protocol.decode(body, request.content_type, request.headers.get("Content-Encoding", ""), logs=logs)
        if not (batches := logs_of_calls(batches) if logs else batches):
            return 0
        value = {"resourceLogs" if logs else "resourceSpans": batches}
        if not logs and _has_only_faults(value):
            raise RefusedError(HTTPStatus.BAD_REQUEST, "None of the body's entries is a span.")
        try:
            if self._capture:
                self._capture.append(value)
        except AwiError as error:  # the sender keeps the spans, and tries again
            raise RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, str(error)) from None
        return self.inbox.add(value)


def _has_only_faults(request: dict[str, Any]) -> bool:
    faulty = False
    for found in OtlpReader(DEFAULT).spans(request):
        if isinstance(found, Span):
            return False
        faulty = faulty or found is DamageKind.NOT_A_SPAN
    return faulty


async def _body(request: web.BaseRequest) -> bytes:
    if request.path not in (TRACES, LOGS, METRICS):
        raise RefusedError(HTTPStatus.NOT_FOUND, _WRONG_PATH)
    if request.method != "POST":
        raise RefusedError(HTTPStatus.METHOD_NOT_ALLOWED, f"{request.path} takes only POST.")
    protocol.check_size(request.content_length or 0)
    if request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.writer.output_size = 0
    body = bytearray()
    try:
        async for chunk in request.content.iter_any():
            body += chunk
            protocol.check_size(len(body))
    except (ConnectionError, HttpProcessingError, web.RequestPayloadError):
        raise RefusedError(HTTPStatus.BAD_REQUEST, "The body was cut short.") from None
    return bytes(body)


class _Complaints(logging.Handler):
    """aiohttp's own log would quote what was sent, over the top of the app."""

    def __init__(self, inbox: Inbox) -> None:
        super().__init__()
        self._inbox = inbox

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, HttpProcessingError):
            self._inbox.lose()
            self._inbox.note(_NOT_HTTP)
        elif record.levelno >= logging.ERROR:
            self._inbox.lose()
            self._inbox.note(f"A request failed with {type(error).__name__}.")


def _bind(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise AwiError(
                f"Port {port} on {host} is in use, perhaps by a collector or another awi-tui. "
                "Stop that, or choose another with --port."
            ) from None
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise AwiError(f"Cannot listen on {host}, port {port}: {why}.") from None
    except TypeError:  # a name that cannot be encoded
        raise AwiError(f"Cannot listen on {host}: expected an address such as 127.0.0.1.") from None
