"""The app on a real pseudo-terminal, beside an empty Textual app: start-up, keys, and the longest waits.

Every figure is wall time from outside: from a start or a key until the terminal has been sent the answer.
Name parts to run only those: starting, large, result, conversation, following, listening.
"""

import fcntl
import json
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterable, Iterator
from http.client import HTTPConnection
from itertools import chain, cycle, islice
from pathlib import Path

import workloads

AWI_TUI = str(Path(sys.executable).with_name("awi-tui"))
EMPTY = [
    sys.executable,
    "-c",
    "from textual.app import App\n"
    "from textual.widgets import Static\n"
    "class Empty(App):\n"
    "    BINDINGS = [('q', 'quit')]\n"
    "    def compose(self): yield Static('ready')\n"
    "Empty().run()",
]
STARTS = 7
RESTS = [0.1, 0.4, 0.7, 1.5] * 3  # seconds between new rows
MARKING = [("m", "◆▶"), ("m", " ▶")]  # keys, each with what it brings to the screen
HELPING = [("?", "Help"), ("?", "│  +(Reading|Analysing)|op-1")]
Figures = Iterator[tuple[str, float, float | None]]  # a name, seconds, and the bar
_STYLE = re.compile(rb"\x1b\[[0-9;]*m")


class Terminal:
    def __init__(self, *command: object) -> None:
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 45, 160, 0, 0))
        environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "160", "LINES": "45"}
        self._output = b""
        self.since = time.perf_counter()
        self._process = subprocess.Popen(
            list(map(str, command)), stdin=theirs, stdout=theirs, stderr=theirs, env=environment, start_new_session=True
        )
        os.close(theirs)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._ours)

    def _read(self, seconds: float) -> bool:
        if ready := bool(select.select([self._ours], [], [], seconds)[0]):
            self._output += os.read(self._ours, 2**16)
        return ready

    @property
    def text(self) -> str:
        """Since the last key."""
        return _STYLE.sub(b"", self._output).decode(errors="ignore")

    def saw(self, pattern: str) -> bool:
        return re.search(pattern, self.text) is not None

    def until(self, pattern: str) -> float:
        """Seconds since the start or the last key."""
        while not self.saw(pattern):
            if not self._read(30):
                raise SystemExit(f"{pattern!r} never came to the screen.")
        return time.perf_counter() - self.since

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read(left)

    def press(self, keys: str, answer: str) -> float:
        self._output, self.since = b"", time.perf_counter()
        os.write(self._ours, keys.encode())
        return self.until(answer)

    def longest_wait(self, keys: list[tuple[str, str]], done: str, seconds: float = 120) -> float:
        """Presses rounds of the keys until `done` has shown, or for that many seconds."""
        longest, over, end = 0.0, self.saw(done), time.perf_counter() + seconds
        while not over and time.perf_counter() < end:
            for key, answer in keys:
                longest = max(longest, self.press(key, answer))
                self.rest(0.02)
                over = over or self.saw(done)
        return longest


def start_times(commands: dict[str, tuple[list[object], str]]) -> dict[str, float]:
    """In turns, so that a busy moment hits them all."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(STARTS):
        for name, (command, sign) in commands.items():
            with Terminal(*command) as terminal:
                times[name].append(terminal.until(sign))
    return {name: statistics.median(each) for name, each in times.items()}


def key_times(*terminals: Terminal) -> list[float]:
    """The median for a key that scrolls, likewise in turns."""
    times: list[list[float]] = [[] for _ in terminals]
    for key in islice(cycle("\x04\x04\x15"), 60):
        for terminal, taken in zip(terminals, times, strict=True):
            taken.append(terminal.press(key, "▶"))
            terminal.rest(0.04)
    return list(map(statistics.median, times))


def large_result(path: Path) -> Path:
    text = "".join(f"{number:07} the order was exported to the ledger of its region\n" for number in range(170_000))
    operations = [
        {"id": "a", "type": "tool", "name": "small", "resultMetadata": {"text": "done"}},
        {"id": "b", "type": "tool", "name": "large", "resultMetadata": {"text": f"first line\n{text}"}},
    ]
    path.write_text(json.dumps({"version": 1, "traceId": "large", "operations": operations}))
    return path


def starting(folder: Path) -> Figures:
    small, medium = (workloads.native(folder / f"{size}.json", size) for size in (500, 50_000))
    starts = start_times(
        {
            "empty": (EMPTY, "ready"),
            "first": ([AWI_TUI, medium], "q quit"),
            "small": ([AWI_TUI, small], "AWI002"),
            "medium": ([AWI_TUI, medium], "AWI002"),
        }
    )
    yield "first frame of an empty Textual app", starts["empty"], None
    yield "first frame, opening 50,000 operations", starts["first"], 1.5 * starts["empty"]
    yield "500 operations usable", starts["small"], None
    yield "50,000 operations usable", starts["medium"], 3 * starts["empty"]


def large(folder: Path) -> Figures:
    small, huge = (workloads.native(folder / f"{size}.json", size) for size in (500, 500_000))
    with Terminal(AWI_TUI, huge) as terminal:
        began = terminal.since
        terminal.until("q quit")
        stall = terminal.longest_wait(HELPING, "AWI002")
        yield "500,000 operations usable, while keys are pressed", time.perf_counter() - began, None
        yield "longest wait for a key while they load", stall, 0.1
        terminal.press("j", "unpriced")  # prices come last, and a look at a call then has all costs traced
        with Terminal(AWI_TUI, small) as other:
            other.until("AWI002")
            terminal.rest(5)
            few, many = key_times(other, terminal)
        yield "a key that scrolls, 500 operations", few, None
        yield "a key that scrolls, 500,000 operations", many, 1.5 * few
        yield "search of 500,000 names", terminal.press("/lookup\r", r"of [\d,]+ "), None
        terminal.press("c", "content on")
        terminal.press("/no such text\r", "searching")
        stall = terminal.longest_wait(MARKING, "no match", seconds=5)
        yield "longest wait for a key while content is searched", stall, 0.1


def result(folder: Path) -> Figures:
    with Terminal(AWI_TUI, large_result(folder / "result.json"), "--show-content") as terminal:
        terminal.until("done")
        terminal.rest(2)
        began = time.perf_counter()
        stall = terminal.press("j", "▶")
        stall = max(stall, terminal.longest_wait(MARKING, "first line"))
        yield "a 10 MB result shown", time.perf_counter() - began, None
        yield "longest wait for a key meanwhile", stall, 0.1


def chat(path: Path, messages: int) -> Path:
    reply = "**Done** with step {0}.\n\n```python\ntotal = {0}\n```"
    turn = ({"role": "user", "content": "Take step {0}."}, {"role": "assistant", "content": reply})
    said = (each | {"content": each["content"].format(number)} for number in range(messages // 2) for each in turn)
    path.write_text(json.dumps(list(said)))
    return path


def conversation(folder: Path) -> Figures:
    def opening(path: Path) -> float:
        with Terminal(AWI_TUI, path, "--show-content") as terminal:
            terminal.until("No findings|Findings 0")
            terminal.rest(1)
            return terminal.press("v", "total = 3")

    paths = [chat(folder / f"chat-{size}.json", size) for size in (500, 50_000)]
    few, many = (statistics.median(times) for times in zip(*(map(opening, paths) for _ in range(3)), strict=True))
    yield "a conversation opened, 500 messages", few, None
    yield "a conversation opened, 50,000 messages", many, 2 * few
    with Terminal(AWI_TUI, paths[0], "--show-content") as short, Terminal(AWI_TUI, paths[1], "--show-content") as long:
        for terminal in (short, long):
            terminal.until("No findings|Findings 0")
            terminal.press("v", "total = 3")
        few, many = key_times(short, long)
    yield "a key that scrolls it, 500 messages", few, None
    yield "a key that scrolls it, 50,000 messages", many, 1.5 * few


def _request(spans: Iterable[object]) -> str:
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}) + "\n"


def _new_rows(terminal: Terminal, size: int, send: Callable[[], object]) -> tuple[float, float]:
    """The median delay of a row, and the longest wait for a key. Some rows come while the last are analysed."""
    terminal.until(f"{size:,} operations")
    terminal.rest(3)
    terminal.press("g", "▶")
    delays, stall = [], 0.0
    for count, rest in enumerate(RESTS, size + 1):
        terminal.press("", "")
        send()
        delays.append(terminal.until(f"{count:,} operations"))
        stall = max(stall, *(terminal.press(*each) for each in MARKING))
        terminal.rest(rest)
    return statistics.median(delays), stall


def _growth(doing: str, figures: list[tuple[float, float]]) -> Figures:
    (few, _), (many, stall) = figures
    yield f"a new row shown, {doing} 3,000 operations", few, None
    yield f"a new row shown, {doing} 100,000 operations", many, 2 * few
    yield "longest wait for a key meanwhile", stall, 0.1


def following(folder: Path) -> Figures:
    def measured(size: int) -> tuple[float, float]:
        lines, path = (_request([span]) for span in workloads.spans(size + len(RESTS))), folder / f"{size}.jsonl"
        path.write_text("".join(islice(lines, size)))
        with Terminal(AWI_TUI, path, "--follow") as terminal, path.open("a", buffering=1) as file:
            return _new_rows(terminal, size, lambda: file.write(next(lines)))

    return _growth("following", [measured(3_000), measured(100_000)])


def listening(folder: Path) -> Figures:
    def measured(size: int) -> tuple[float, float]:
        spans = workloads.spans(size + len(RESTS))
        with Terminal(AWI_TUI, "listen", "--port", 0) as terminal:
            terminal.until(r"127.0.0.1:\d+ ")
            receiver = HTTPConnection(re.findall(r"127.0.0.1:\d+", terminal.text)[0])

            def send(count: int = 1) -> None:
                receiver.request(
                    "POST", "/v1/traces", _request(islice(spans, count)), {"Content-Type": "application/json"}
                )
                receiver.getresponse().read()

            for _ in range(size // 1_000):
                send(1_000)
            return _new_rows(terminal, size, send)

    return _growth("listening at", [measured(3_000), measured(100_000)])


PARTS = {part.__name__: part for part in (starting, large, result, conversation, following, listening)}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode. Here a first start writes it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = os.path.join(folder, "bytecode")
        os.environ["HOME"] = folder
        with Terminal(AWI_TUI, "--demo") as terminal:
            terminal.until(r"~\$")
            terminal.press("cv", "Conversation")
            terminal.rest(1)
        for name, seconds, bar in chain.from_iterable(PARTS[part](Path(folder)) for part in sys.argv[1:] or PARTS):
            verdict = "" if bar is None else f"  {'within' if seconds <= bar else 'OVER'} {1000 * bar:,.0f} ms"
            print(f"{name:<52}{1000 * seconds:>9,.0f} ms{verdict}", flush=True)


if __name__ == "__main__":
    main()
