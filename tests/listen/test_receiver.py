import errno
import gzip
import json
import os
import socket
import zlib
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from otlp_requests import JSON, PROTOBUF, post, request, span

from awi_engine.core.errors import AwiError
from awi_engine.core.model import resolve
from awi_tui.listen import protocol
from awi_tui.listen.capture import Capture
from awi_tui.listen.server import Receiver

ONE = request(span(1))
ONE_TEXT = json.dumps(ONE).encode()


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "capture.jsonl"


@pytest.fixture
def receiver(saved):
    with Receiver("127.0.0.1", 0, str(saved)) as started:
        yield started


def connect(receiver):
    return socket.create_connection(("127.0.0.1", int(receiver.endpoint.rpartition(":")[2])), timeout=60)


@pytest.mark.parametrize("compression", [Compression.NoCompression, Compression.Gzip, Compression.Deflate])
def test_the_sdks_exporter_and_a_child_that_comes_before_its_parent(receiver, compression, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{receiver.endpoint}/v1/traces", compression=compression)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("test")
    with tracer.start_as_current_span("parent") as parent:
        tracer.start_span("child").end()
        (early,) = receiver.inbox.take().traces
    provider.shutdown()
    (whole,) = receiver.inbox.take().traces
    assert early.depths == [1]
    assert whole.id == f"{parent.get_span_context().trace_id:032x}"
    assert dict(zip((each.name for each in whole.operations), whole.depths, strict=True)) == {"parent": 1, "child": 2}
    assert whole.damage == []


def test_success_is_an_empty_response_of_the_requests_type(receiver, saved):
    assert post(receiver.endpoint, {}) == (200, JSON, b"{}")
    assert post(receiver.endpoint, b"", PROTOBUF) == (200, PROTOBUF, b"")
    assert (receiver.inbox.take(), saved.read_bytes()) == (None, b"")
    assert post(receiver.endpoint, ONE | {"unknown": 1}, "Application/JSON; charset=utf-8") == (200, JSON, b"{}")
    assert post(receiver.endpoint, iter([gzip.compress(ONE_TEXT)]), encoding="gzip") == (200, JSON, b"{}")
    assert [json.loads(line) for line in saved.read_text().splitlines()] == [ONE, ONE]


def test_entries_that_are_no_spans_make_a_partial_success(receiver):
    reply = post(receiver.endpoint, request(span(1), 5, "text"))
    assert (reply.status, json.loads(reply.body)["partialSuccess"]["rejectedSpans"]) == (200, "2")
    assert len(receiver.inbox.take().traces[0].operations) == 1


@pytest.mark.parametrize(
    ("status", "words", "sent"),
    [
        (400, "not valid JSON", {"body": ONE_TEXT[:-9]}),
        (400, "not valid JSON", {"body": b'{"a": "\xff"}'}),
        (400, "resourceSpans", {"body": b"[1]"}),
        (400, "resourceSpans", {"body": {"resourceSpans": "text"}}),
        (400, "nested deeper", {"body": b"[" * 5000 + b"]" * 5000}),
        (400, "protobuf", {"body": b"\n\xff\xff", "content_type": PROTOBUF}),
        (400, "gzip", {"body": ONE_TEXT, "encoding": "gzip"}),
        (400, "gzip", {"body": gzip.compress(ONE_TEXT)[:-12], "encoding": "gzip"}),
        (400, "deflate", {"body": zlib.compress(ONE_TEXT)[:-2], "encoding": "deflate"}),
        (400, "resourceLogs", {"body": ONE, "path": "/v1/logs"}),
        (400, "entries is a span", {"body": {"resourceSpans": [7]}}),
        (404, "/v1/traces", {"body": b"", "content_type": PROTOBUF, "path": "/"}),
        (405, "POST", {"body": None, "method": "GET"}),
        (413, "limit", {"body": b" " * 20_001}),
        (413, "limit", {"body": [b" " * 15_000] * 2}),
        (413, "limit", {"body": gzip.compress(b" " * 10**6), "encoding": "gzip"}),
        (413, "limit", {"body": zlib.compress(b" " * 10**6), "encoding": "deflate"}),
        (415, "Content-Type", {"body": ONE, "content_type": "text/plain"}),
        (415, "Content-Encoding", {"body": ONE, "encoding": "br"}),
    ],
)
def test_a_bad_request_gets_a_status_and_harms_nothing(receiver, saved, monkeypatch, status, words, sent):
    monkeypatch.setattr(protocol, "MAX_BODY_BYTES", 20_000)
    reply = post(receiver.endpoint, **sent)
    as_json = sent.get("content_type", JSON) == JSON
    message = json.loads(reply.body)["message"] if as_json else Status.FromString(reply.body).message
    assert reply[:2] == (status, JSON if as_json else PROTOBUF)
    assert words in message
    assert post(receiver.endpoint, ONE).status == 200
    arrivals = receiver.inbox.take()
    assert (len(arrivals.traces), arrivals.notes) == (1, [f"Refused a request ({status}). {message}"])
    assert json.loads(saved.read_text()) == ONE


def test_a_grpc_sender_is_explained_and_nothing_is_logged(receiver, capfd):
    with connect(receiver) as connection:
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    assert "http/protobuf" in receiver.inbox.take().notes[0]
    assert capfd.readouterr() == ("", "")


def test_a_sender_that_waits_to_be_asked_for_its_body(receiver):
    head = f"POST /v1/traces HTTP/1.1\r\nHost: h\r\nContent-Type: {JSON}\r\nContent-Length: {len(ONE_TEXT)}\r\n"
    with connect(receiver) as connection:
        connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        assert post(receiver.endpoint, ONE).status == 200  # it holds up nobody else
        connection.sendall(ONE_TEXT)
        assert connection.recv(100).startswith(b"HTTP/1.1 200")


def test_senders_at_once_lose_nothing(receiver, saved):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda number: post(receiver.endpoint, request(span(number))), range(1, 101)))
    assert {reply.status for reply in replies} == {200}
    assert len(receiver.inbox.take().traces[0].operations) == len(saved.read_text().splitlines()) == 100


def test_spans_that_cannot_be_saved_are_refused_for_a_retry(receiver, saved, monkeypatch, cli):
    file = receiver._capture._file
    with monkeypatch.context() as disk_full:
        writes = [file.write(ONE_TEXT[:10]), OSError(errno.ENOSPC, "No space left on device")]
        disk_full.setattr(receiver._capture, "_file", Mock(write=Mock(side_effect=writes), fileno=file.fileno))
        assert post(receiver.endpoint, ONE).status == 503
    assert (receiver.inbox.take().traces, receiver.inbox.refused) == ([], 1)
    assert (post(receiver.endpoint, ONE).status, receiver.inbox.losses()) == (200, [])
    assert json.loads(saved.read_text().splitlines()[1]) == ONE
    assert cli("stats", saved, "--json").json["totals"]["operations"] == 1


def test_a_capture_is_private_and_goes_on_after_a_torn_line(saved):
    saved.write_bytes(ONE_TEXT + b"\n" + ONE_TEXT[:30])
    saved.chmod(0o644)
    capture = Capture(str(saved))
    capture.append(ONE)
    capture.close()
    assert json.loads(saved.read_text().splitlines()[2]) == ONE
    assert os.name != "posix" or saved.stat().st_mode & 0o777 == 0o600


def test_another_file_is_not_appended_to(saved):
    saved.write_text("print('my agent')\n")
    with pytest.raises(AwiError, match="not OTLP JSON Lines"):
        Capture(str(saved))
    assert saved.read_text() == "print('my agent')\n"


def test_a_busy_port_and_a_bad_place_to_save(receiver, cli, tmp_path):
    port = receiver.endpoint.rpartition(":")[2]
    busy = cli("listen", "--port", port, "--save", tmp_path / "new.jsonl")
    assert (busy.code, busy.err.partition(",")[0]) == (1, f"Port {port} on 127.0.0.1 is in use")
    assert not (tmp_path / "new.jsonl").exists()
    assert "could not be written" in cli("listen", "--port", 0, "--save", tmp_path / "absent" / "new.jsonl").err
    assert "regular file" in cli("listen", "--port", 0, "--save", tmp_path).err


@pytest.mark.skipif(os.name != "posix", reason="deletes an open file")
def test_a_deleted_capture_takes_nothing_more(receiver, saved):
    saved.unlink()
    assert (post(receiver.endpoint, ONE).status, receiver.inbox.refused) == (503, 1)


@pytest.mark.parametrize(
    ("content_type", "body"),
    [(JSON, b'{"resourceSpans":[' + b"{}," * 10**6 + b"{}]}"), (PROTOBUF, b"\n\0" * 10**6)],
    ids=["json", "protobuf"],
)
def test_a_small_request_that_swells_into_many_values_is_refused(receiver, content_type, body):
    assert post(receiver.endpoint, gzip.compress(body), content_type, "gzip").status == 413


def test_metrics_and_a_browsers_visit_are_no_loss(receiver, saved):
    assert post(receiver.endpoint, {"resourceMetrics": [{}]}, path="/v1/metrics").status == 200
    assert post(receiver.endpoint, None, path="/", method="GET").status == 404
    assert (receiver.inbox.losses(), saved.read_text()) == ([], "")


def test_content_in_log_events_joins_its_span_and_other_logs_are_not_kept(receiver, saved, cli):
    logs = LogsData()
    records = logs.resource_logs.add().scope_logs.add().log_records
    records.add().body.string_value = "somebody signed in"
    choice = records.add(event_name="gen_ai.choice", trace_id=(1).to_bytes(16), span_id=(1).to_bytes(8))
    choice.body.string_value = '{"message": {"content": "Hello."}, "finish_reason": "length"}'
    chat = span(1) | {"attributes": [{"key": "gen_ai.request.model", "value": {"stringValue": "m"}}]}
    assert post(receiver.endpoint, logs.SerializeToString(), PROTOBUF, path="/v1/logs").status == 200
    assert post(receiver.endpoint, request(chat)).status == 200
    [call] = receiver.inbox.take().traces[0].operations
    assert (resolve(call.result), call.finish_reason) == ("Hello.", "length")
    assert "signed in" not in saved.read_text()
    assert "Hello." in cli(saved, "--json", "--show-content", "--redaction", "secrets").out
    Capture(str(saved)).close()
