"""Four senders pour spans into `awi-tui listen`, while a key is pressed in the app.

    python benchmarks/listen.py [--spans 100000] [--traces 1]

It starts the receiver itself, on a free loopback port and in a pseudo-terminal, so it needs POSIX.
It fails if a request is refused, or a span is missing from the screen or from the saved file.
"""

import argparse
import base64
import json
import os
import pty
import re
import select
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path

import workloads
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

SENDERS = 4
BATCH = 512  # the SDK's default
PATIENCE = 90  # seconds
COMMAND = [sys.executable, "-c", "from awi_tui.cli import main; main()"]
_STYLE = re.compile(rb"\x1b\[[0-9;]*m")


def bodies(count: int, traces: int) -> list[bytes]:
    """Protobuf requests, with children before their parents as an SDK sends them. The first has one span."""
    spans = [span for seed in range(1, traces + 1) for span in list(workloads.spans(count // traces, seed))[::-1]]
    for span in spans:
        for key in span.keys() & {"traceId", "spanId", "parentSpanId"}:
            span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
    batches = [spans[:1], *(spans[at : at + BATCH] for at in range(1, len(spans), BATCH))]
    requests = ({"resourceSpans": [{"scopeSpans": [{"spans": batch}]}]} for batch in batches)
    return [ParseDict(request, TracesData()).SerializeToString() for request in requests]


def send(port: int, share: list[bytes]) -> list[tuple[float, float]]:
    """When each request was sent, and when it was answered."""
    connection, times = HTTPConnection("127.0.0.1", port, timeout=10), []  # the SDK gives up after 10 s too
    for body in share:
        began = time.monotonic()
        connection.request("POST", "/v1/traces", body, {"Content-Type": "application/x-protobuf"})
        reply = connection.getresponse()
        if (reply.status, reply.read()) != (200, b""):
            sys.exit(f"A request got status {reply.status}.")
        times.append((began, time.monotonic()))
    return times


class App:
    def __init__(self, *arguments: str) -> None:
        self._terminal, its_end = pty.openpty()
        termios.tcsetwinsize(its_end, (40, 160))
        environment = os.environ | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen(
            [*COMMAND, *arguments], stdin=its_end, stdout=its_end, stderr=its_end, env=environment
        )
        os.close(its_end)
        self.drawn = b""  # since the last key

    def press(self, key: str) -> None:
        self.drawn = b""
        os.write(self._terminal, key.encode())

    def read(self, seconds: float) -> None:
        if select.select([self._terminal], [], [], seconds)[0]:
            self.drawn += os.read(self._terminal, 2**20)

    def shows(self, pattern: str) -> re.Match[bytes] | None:
        return re.search(pattern.encode(), _STYLE.sub(b"", self.drawn))

    def wait_for(self, pattern: str) -> re.Match[bytes]:
        due = time.monotonic() + PATIENCE
        while not (found := self.shows(pattern)):
            if time.monotonic() > due:
                sys.exit(f"The app never showed {pattern!r}.")
            self.read(0.1)
        return found


def measure(app: App, requests: list[bytes], count: int, traces: int) -> None:
    port = int(app.wait_for(r"127\.0\.0\.1:(\d+) ")[1])
    send(port, requests[:1])
    app.wait_for("1 operation")  # a trace is open, so keys have something to act on
    waits = []
    with ThreadPoolExecutor(SENDERS) as pool:
        began = time.monotonic()
        senders = [pool.submit(send, port, requests[number + 1 :: SENDERS]) for number in range(SENDERS)]
        for state in cycle(["content on", "content off"]):
            pressed = time.monotonic()
            app.press("c")
            app.wait_for(state)
            waits.append(time.monotonic() - pressed)
            while time.monotonic() < pressed + waits[-1] + 0.1:
                app.read(0.02)
            sent = all(sender.done() for sender in senders)
            if sent and (traces > 1 or app.shows(f"{count:,} operations")):
                break
            if time.monotonic() > began + PATIENCE:
                sys.exit("The app never showed all the spans.")
        times = [pair for sender in senders for pair in sender.result()]
    if traces > 1:
        app.press("t")
        app.wait_for(f"{traces:,} traces")
    print(f"all on the screen after {time.monotonic() - began:.1f} s")
    print(f"all acknowledged after {max(end for _, end in times) - began:.1f} s")
    print(f"slowest reply {max(end - start for start, end in times) * 1000:.0f} ms")
    print(f"{len(waits)} keys: median {statistics.median(waits) * 1000:.0f} ms, slowest {max(waits) * 1000:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--spans", type=int, default=100_000)
    parser.add_argument("--traces", type=int, default=1)
    options = parser.parse_args()
    count = options.spans // options.traces * options.traces
    requests = bodies(count, options.traces)
    with tempfile.TemporaryDirectory() as folder:
        saved = str(Path(folder, "capture.jsonl"))
        app = App("listen", "--port", "0", "--save", saved)
        try:
            measure(app, requests, count, options.traces)
        finally:
            app.process.kill()  # the file must be whole even so
        used = os.wait4(app.process.pid, 0)[2]
        print(f"CPU time {used.ru_utime + used.ru_stime:.1f} s")
        print(f"peak memory {used.ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MiB")
        stats = subprocess.run([*COMMAND, "stats", saved, "--json"], capture_output=True, check=True)
    kept = json.loads(stats.stdout)["totals"]["operations"]
    print(f"{kept:,} of {count:,} spans in the saved file")
    sys.exit(kept != count)


if __name__ == "__main__":
    main()
