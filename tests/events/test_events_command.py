import json
import os
import subprocess
import sys
import time
from queue import SimpleQueue
from threading import Thread

import pytest
from msgspec import convert

from awi_engine.results.events.shapes import Event

KEY = "sk-ant-api03-FAKE0000aaaabbbbccccddddeeeeffff0000"
COMMAND = [sys.executable, "-c", "from awi_tui.cli import main; main()", "events"]


def line(seq, kind, payload, **more):
    at = f"2026-03-02T09:00:{seq:02d}.25Z"
    return (
        json.dumps({"seq": seq, "run_id": "r", "step_id": "s", "at": at, "type": kind, "payload": payload} | more)
        + "\n"
    )


def call(seq, name="fetch", arguments=None, **outcome):
    return line(seq, "step.tool_started", {"tool": name, "args": arguments or {"url": "private-url"}}) + line(
        seq + 1, "step.tool_finished", {"tool": name} | (outcome or {"summary": "private-result"})
    )


@pytest.fixture
def log(tmp_path):
    def write(text):
        (path := tmp_path / "run.jsonl").write_text(text)
        return path

    return write


def parsed(done):
    return [json.loads(each) for each in done.out.splitlines()]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="TZ is a POSIX setting")
def test_lines_are_aligned_and_in_local_time(log):
    done = subprocess.run(
        [*COMMAND, log(call(1, error="503"))], capture_output=True, env=os.environ | {"TZ": "IST-5:30"}
    )
    assert done.stdout.decode().splitlines() == [
        "2026-03-02 14:30:01.250 +0530  agent.started          op-1 run",
        "2026-03-02 14:30:01.250 +0530  tool.started           op-2 fetch",
        "2026-03-02 14:30:02.250 +0530  tool.failed            op-2 fetch · 1.0s",
    ]


def test_a_json_line(cli, log):
    assert parsed(cli("events", log(call(1)), "--json"))[-1] == {
        "version": 1,
        "seq": 3,
        "at": "2026-03-02T09:00:02.250Z",
        "type": "tool.finished",
        "traceId": "trace-1",
        "operationId": "op-2",
        "parentId": "op-1",
        "name": "fetch",
        "payload": {"status": "ok", "durationMs": 1000},
    }


def test_every_example_gives_events_of_the_declared_shape(cli, examples):
    events = parsed(cli("events", examples, "--json", "--show-content"))
    assert len({event["traceId"] for event in events}) > 5
    assert convert(events, list[Event]) == events


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_content_is_opt_in_and_redacted(cli, log, form):
    path = log(call(1, f"fetch {KEY}", {"url": "private-url", "note": f"use {KEY}", "password": "hunter22"}))
    plain, strict, secrets = (
        cli("events", path, *form, *flags).out
        for flags in ((), ("--show-content",), ("--show-content", "--redaction", "secrets"))
    )
    assert ["private-url" in each for each in (plain, strict, secrets)] == [False, True, True]
    assert ["private-result" in each for each in (plain, strict, secrets)] == [False, False, True]
    assert "FAKE0000" not in plain + strict + secrets
    assert "hunter22" not in plain + strict + secrets


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_recorded_text_cannot_drive_the_terminal_or_add_a_line(cli, log, form):
    hostile = "a\x1b[2J\x9b\u202e\u2028\nb"
    out = cli("events", log(call(1, hostile, {"text": hostile})), "--show-content", *form).out
    assert len(out.splitlines()) == 3
    assert not set(out) & set("\x1b\x9b\u202e")


def test_long_content_is_cut_only_in_text(cli, log):
    path = log(call(1, arguments={"text": "word " * 200}))
    assert "more characters in --json" in cli("events", path, "--show-content").out
    assert "word " * 200 in cli("events", path, "--show-content", "--json").out


def test_a_payload_that_is_not_json_is_kept_as_a_string_and_flagged(cli, log):
    path = log(line(1, "step.tool_started", '{"tool": "fe', invalid_payload=True))
    event = parsed(cli("events", path, "--json", "--show-content"))[1]
    assert (event["invalidPayload"], event["payload"]) == (True, {"arguments": '{"tool": "fe'})
    done = cli("events", path)
    assert "· invalid payload" in done.out
    assert "run.jsonl, line 1: " in done.err


def test_several_traces_are_named(cli, examples):
    out = cli("events", examples / "healthy.json", examples / "awp-audit.jsonl").out
    assert " trace-1:op-1 " in out
    assert " trace-2:op-1 " in out


def test_output_is_a_new_file(cli, log, tmp_path):
    path = log(call(1))
    assert cli("events", path, "--output", tmp_path / "out").out == ""
    assert (tmp_path / "out").read_text("utf-8") == cli("events", path).out


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_failed_write_is_reported(log):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*COMMAND, log(call(1))], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "Standard output could not be written: No space left on device.\n")


def test_what_cannot_be_followed(cli, tmp_path):
    assert "not a pipe" in cli("events", "-", "--follow").err
    assert "no such file" in cli("events", tmp_path / "absent", "--follow").err


def test_following_a_rewritten_file_tells_the_calls_that_differ_and_no_others(log):
    path, heard = log(call(1, "keep") + call(3, arguments={"url": "a"})), SimpleQueue()
    command = [*COMMAND, path, "--follow", "--json", "--show-content"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            Thread(target=lambda: list(map(heard.put, process.stdout)), daemon=True).start()
            before = [json.loads(heard.get(timeout=60)) for _ in range(5)]
            path.with_name("new").write_text(call(1, "keep") + call(3, arguments={"url": "b"}))
            path.with_name("new").replace(path)
            event = json.loads(heard.get(timeout=60))
        finally:
            process.kill()
    assert (event["type"], event["payload"]["arguments"]) == ("tool.started", {"url": "b"})
    assert event["operationId"] not in {each["operationId"] for each in before}


def test_following_gives_what_reading_the_finished_file_gives(cli, log):
    whole = call(1) + call(3, "save", error="full") + line(5, "run.finished", {"status": "COMPLETED"})
    cut = len(call(1)) + 20  # in mid-line
    path, heard = log(whole[:cut]), SimpleQueue()
    with subprocess.Popen([*COMMAND, path, "--follow", "--json"], stdout=subprocess.PIPE) as process:
        try:
            Thread(target=lambda: list(map(heard.put, process.stdout)), daemon=True).start()
            events = [json.loads(heard.get(timeout=60)) for _ in range(3)]
            with open(path, "a") as file:
                file.write(whole[cut:])
            events += [json.loads(heard.get(timeout=60)) for _ in range(3)]
        finally:
            process.kill()
    assert events == parsed(cli("events", path, "--json"))
