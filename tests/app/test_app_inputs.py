"""How traces reach the app: files, folders, growing files, and none at all."""

import json
import os
import shutil
from queue import SimpleQueue

import pytest
from build import run, tool
from driving import opened

from awi_engine.core.errors import AwiError
from awi_engine.loading.live import Live
from awi_engine.loading.run import Options
from awi_engine.sources.inputs import Input
from awi_tui.feed.child import Child
from awi_tui.feed.files import Files
from awi_tui.feed.loaded import TraceLoader
from awi_tui.feed.reading import Reading
from awi_tui.feed.source import Source, Update


def spans(*numbers, trace=1, error=False):
    """One OTLP request a line. A span's id sorts against its time, so that aliases shift as more arrive."""
    lines = []
    for number in numbers:
        values = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "stuck" if error else f"tool{number}."}
        values |= {"gen_ai.tool.call.arguments": "{}", **({"error.type": "Timeout"} if error else {})}
        span = {
            "traceId": f"{trace:032x}",
            "spanId": f"{1000 - number:016x}",
            "name": "call",
            "startTimeUnixNano": str((100 + number) * 10**9),
            "endTimeUnixNano": str((101 + number) * 10**9),
            "status": {"code": 2 if error else 1},
            "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in values.items()],
        }
        lines.append(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}) + "\n")
    return "".join(lines)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def under_cursor(user):
    return user.screen.partition("▶ ")[2].split()[2]


class Scripted(Source):
    def __init__(self):
        self.news = SimpleQueue()
        self.live = True

    def updates(self, stop):
        while update := self.news.get():
            if isinstance(update, Exception):
                raise update
            yield update

    def close(self):
        self.news.put(None)


@pytest.fixture
def growing(tmp_path):
    path = tmp_path / "run.jsonl"
    path.write_text(spans(1, 2, 3))
    return path


@pytest.mark.parametrize("count", [3, 12])  # from nine files on, a child process lists them
def test_a_folder_opens_on_a_list_worst_first(tmp_path, count):
    for trace in range(1, count + 1):
        (tmp_path / f"run{trace}.jsonl").write_text(spans(*range(trace + 2), trace=trace, error=trace == 2))
    (tmp_path / "notes.txt").write_text("no trace")
    with opened(tmp_path) as user:
        assert user.cursor == "trace-2"
        assert "notes.txt: expected an agent trace" in user.screen
        assert user.press(*"ssss").cursor == f"trace-{count}"
        assert user.press("S").cursor == "trace-1"
        assert user.enter("f", "run3").cursor == "trace-3"
        assert f"{count - 1} hidden" in user.screen
        assert "tool4." in user.press("enter").screen
        assert user.press("escape").cursor == "trace-3"
        assert "Same call failed" in user.press("escape").enter("f", "high").press("]").screen
        assert "call 1 of 4" in user.screen


def test_at_opens_one_of_several_traces(examples):
    with opened(examples / "healthy.json", examples / "retries.json", at="trace-2:op-2") as user:
        assert user.screen.startswith(" trace-2")
        assert user.cursor == "op-2"


def test_a_load_error_ends_the_app_with_its_message(tmp_path):
    (tmp_path / "notes.txt").write_text("no trace")
    with opened(tmp_path / "notes.txt") as user:
        assert "notes.txt: expected an agent trace" in str(user.app.session.failure)


def test_progress_and_keys_before_there_is_a_trace():
    with opened(source := Scripted()) as user:
        source.news.put(Update(status="reading 9MB"))
        user.wait_for("Reading 9MB").press(*"j]/cot").press("escape")
        assert user.press("q").app.return_code == 0


def test_a_later_error_leaves_the_trace_on_the_screen():
    with opened(source := Scripted()) as user:
        source.news.put(Update(traces=[TraceLoader().load(run(tool("fetch")))], settled=True))
        source.news.put(AwiError("The disk has gone."))
        assert "fetch" in user.wait_for("The disk has gone.").screen


def test_a_note_on_the_input_is_announced_and_listed():
    with opened(source := Scripted()) as user:
        source.news.put(Update(traces=[TraceLoader().load(run(tool("fetch")))], settled=True))
        source.news.put(Update(notes=["A request was refused."]))
        assert "A request was refused." in user.wait_for("t says why").press("t").screen
        assert "1 note" in user.screen


def test_a_child_process_gives_what_this_one_would(examples):
    reading = Reading([Input(str(examples / "claude-code.jsonl"))], Options(), TraceLoader())
    (theirs, their_prices), (ours, our_prices) = list(Child(reading).updates()), list(reading.updates())
    assert theirs.traces[0].shape.trace == ours.traces[0].shape.trace
    assert theirs.traces[0].outline == ours.traces[0].outline
    assert their_prices == our_prices


def test_a_pipe_is_read_from_its_descriptor():
    reader, writer = os.pipe()
    os.write(writer, spans(1).encode())
    os.close(writer)
    with opened(Files(["-"], Options(), TraceLoader(), pipe=reader)) as user:
        assert "tool1." in user.screen
        assert "not a pipe" in user.press("F").screen
    os.close(reader)


def test_following_scrolls_until_the_cursor_moves_up(growing):
    with opened(growing, follow=True) as user:
        assert under_cursor(user.wait_for("tool3.")) == "tool3."
        append(growing, spans(4))
        assert under_cursor(user.wait_for("tool4.")) == "tool4."
        user.press("k", "k", "m", "k")
        append(growing, spans(5, 6, 7, error=True))
        assert under_cursor(user.wait_for("AWI002")) == "tool1."
        assert under_cursor(user.press("'")) == "tool2."


def test_f_starts_following_and_pauses(growing):
    with opened(growing) as user:
        append(growing, spans(4))
        user.press("F").wait_for("tool4.").press("F")
        assert "paused" in user.screen
        append(growing, spans(5))
        assert under_cursor(user.press("F").wait_for("tool5.")) == "tool5."


def test_a_followed_file_may_be_emptied_and_written_anew(growing):
    with opened(growing, follow=True) as user:
        user.wait_for("tool3.")
        growing.write_text("")
        user.wait_for("Waiting for a trace")
        growing.write_text(spans(8, trace=2))
        assert "tool3." not in user.wait_for("tool8.").screen


def sizes(live):
    found = live.refresh()
    return found and found.results


def live(*paths):
    return Live(paths, lambda trace: len(trace.operations), Options())


def test_a_half_written_line_is_waited_for(growing):
    followed = Live([growing], lambda trace: (len(trace.operations), trace.damage), Options())
    assert sizes(followed) == [(3, [])]
    assert sizes(followed) is None
    append(growing, spans(4)[:50])
    assert sizes(followed) == [(3, [])]
    append(growing, spans(4)[50:])
    assert sizes(followed) == [(4, [])]


def test_only_new_bytes_are_read(tmp_path):
    (path := tmp_path / "run.jsonl").write_text(spans(*range(50)))
    assert sizes(followed := live(path)) == [50]
    with path.open("r+") as file:
        file.write("spoilt")
    append(path, spans(50))
    assert sizes(followed) == [51]


def test_a_rotated_file_is_read_from_its_start(growing):
    assert sizes(followed := live(growing)) == [3]
    shutil.move(growing, growing.with_suffix(".old"))
    assert sizes(followed) is None
    growing.write_text(spans(*range(10, 15)))
    assert sizes(followed) == [5]


def test_new_files_in_a_folder_join_their_trace_or_start_one(growing):
    assert sizes(followed := live(growing.parent)) == [3]
    growing.with_name("more.jsonl").write_text(spans(4))
    growing.with_name("other.jsonl").write_text(spans(1, trace=2))
    assert sizes(followed) == [4, 1]
    append(growing.with_name("more.jsonl"), spans(5))
    assert sizes(followed) == [5, 1]
