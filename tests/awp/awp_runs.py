"""A scripted model on a loopback port, and runs that are audited as soon as they end."""

import json
import os
import pty
import select
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from awp_manifests import check_shape, saved

from awi_engine.awp.run.approvals import login_name
from awi_engine.awp.run.sandbox import obstacle

DESK_SERVER = [sys.executable, str(Path(__file__).with_name("awp_desk.py"))]
LOG, RECORD = "run.events.jsonl", "run.record.json"
DONE = ("complete_step", {})
SILENCE = object()
_NO_SANDBOX = obstacle()
needs_sandbox = pytest.mark.skipif(bool(_NO_SANDBOX), reason=f"awp run: {_NO_SANDBOX}")


class Model(ThreadingHTTPServer):
    """A reply is a call, a list of calls, text, an HTTP status, raw bytes or `SILENCE`. The last one repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.headers = [DONE], [], []
        self.counts_tokens = True
        self.over = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def told(self):
        """The tool results in the last request."""
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        model.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        model.headers.append({name.lower(): value for name, value in self.headers.items()})
        reply = model.script[min(len(model.requests), len(model.script)) - 1]
        if reply is SILENCE:
            model.over.wait()
            return
        if isinstance(reply, int):
            body = json.dumps({"error": {"message": f"no good: {self.headers} {model.requests[-1]}"}}).encode()
        elif isinstance(reply, bytes):
            body = reply
        else:
            calls = [] if isinstance(reply, str) else reply if isinstance(reply, list) else [reply]
            named = [(f"c{len(model.requests)}-{number}", *call) for number, call in enumerate(calls)]
            form = self._anthropic if "/v1/messages" in self.path else self._openai
            body = json.dumps(form(None if calls else reply, named)).encode()
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", f"{model.url}/moved")
        self.end_headers()
        self.wfile.write(body)

    def _openai(self, text, calls):
        wanted = [
            {
                "id": id_,
                "type": "function",
                "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
            }
            for id_, name, given in calls
        ]
        message = {"role": "assistant", "content": text, "tool_calls": wanted or None}
        choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop", "message": message}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        reply = {"id": "r", "object": "chat.completion", "created": 1, "model": "tiny-0101", "choices": [choice]}
        return reply | ({"usage": usage} if self.server.counts_tokens else {})

    def _anthropic(self, text, calls):
        content = [{"type": "tool_use", "id": id_, "name": name, "input": given} for id_, name, given in calls]
        return {
            "id": "r",
            "type": "message",
            "role": "assistant",
            "model": "tiny-0101",
            "content": content or [{"type": "text", "text": text}],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 10},
        }

    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def scripted_model():
    with Model() as model:
        threading.Thread(target=model.serve_forever, args=(0.01,), daemon=True).start()
        yield model
        model.over.set()
        model.shutdown()


def bindings(model, provider=None, desk=None, **more):
    """A call of the scripted model costs 12 cents."""
    local = {"api": "openai", "baseUrl": f"{model.url}/v1", "prices": {"tiny": {"input": 1000, "output": 2000}}}
    whole = {
        "version": 1,
        "providers": {"local": local | (provider or {})},
        "servers": {"desk": desk or {"command": DESK_SERVER, "resources": {"touch": "name"}}},
        "users": {login_name(): ["reviewer"]},
    }
    return whole | more


def arguments(documents, bound, *flags):
    documents = documents if isinstance(documents, list) else [documents]
    return ["awp", "run", saved(*documents), "--bindings", saved(bound, name="b.json"), "--audit-out", LOG, *flags]


def events(*kinds):
    logged = [json.loads(line) for line in Path(LOG).read_text().splitlines()]
    return [event for event in logged if not kinds or event["type"] in kinds]


def check_ending(cli, payload="metadata"):
    """The log verifies and opens with the tokens and cost that the run counted, and no server is left."""
    audit = cli(
        "awp", "audit", "--log", LOG, "--record", RECORD, "--payload", payload, "--integrity", "hash-chain", "--strict"
    )
    assert audit.code == 0, audit.out
    stats = cli("stats", LOG, "--json")
    assert stats.code == 0, stats.err
    usage, totals = events()[-1]["data"]["usage"], stats.json["totals"]
    if "tokens" in usage:
        assert (totals["inputTokens"] or 0) + (totals["outputTokens"] or 0) == usage["tokens"]
    if usage["costKnown"]:
        assert (totals["estimatedCostUsd"] or 0) == pytest.approx(usage["costUsd"])
    assert {os.stat(name).st_mode & 0o777 for name in (LOG, RECORD)} == {0o600}


def server_is_gone():
    return not os.path.exists(f"/proc/{Path('desk.pid').read_text()}")


def ran(cli, documents, bound, *flags, payload="metadata"):
    """Runs in this process. The result has `.code`, and the summary in `.json["result"]`."""
    done = cli(*arguments(documents, bound, *flags, "--json"))
    check_shape(done, "awp-run")
    if done.json["result"].get("status") in ("succeeded", "failed"):
        check_ending(cli, payload)
    return done


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class OnTerminal:
    """A program on a pseudo-terminal."""

    def __init__(self, *words):
        self._ours, theirs = pty.openpty()
        environment = os.environ | {"TERM": "xterm"}
        self.process = subprocess.Popen(
            [sys.executable, *words], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
        )
        os.close(theirs)
        self._shown = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)

    @property
    def shown(self):
        with suppress(OSError):
            while select.select([self._ours], [], [], 0)[0] and (data := os.read(self._ours, 2**16)):
                self._shown += data
        return self._shown.decode(errors="replace")

    def type(self, text):
        os.write(self._ours, text.encode())

    def hang_up(self):
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self._ours)
        self.process.wait()

    def prompted(self, times=1):
        until(lambda: self.shown.count("[y/N]") >= times or self.process.poll() is not None)
        assert self.shown.count("[y/N]") >= times, self.shown

    def ended(self):
        until(lambda: self.shown is not None and self.process.poll() is not None)
        assert "Traceback" not in self.shown
        return self.process.returncode
