"""The installed command on a pseudo-terminal."""

import os
import select
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")

MAIN = "from awi_tui.cli import main; main()"
CRASHING = f"""
import awi_tui.documents.operation as documents
def broken(loaded, index, *_):
    raise ValueError(loaded.shape.operations)
documents.operation_document = broken
{MAIN}
"""


def session(*args, code=MAIN, piped=None, keys=()):
    """Sends each key once its cue has shown. Returns the exit code and all that was written."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-c", code, *map(str, args)],
        stdin=subprocess.PIPE if piped else theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "30"},
    )
    if piped:
        process.stdin.write(piped)
        process.stdin.close()
    output, waiting = b"", list(keys)
    try:
        for _ in range(6000):
            ended = process.poll() is not None  # asked first, or its last words could be missed
            if select.select([ours], [], [], 0.02)[0]:
                output += os.read(ours, 2**16)
            elif ended:
                break
            if waiting and waiting[0][0] in output:
                os.write(ours, waiting.pop(0)[1])
        return process.poll(), output.decode()
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("args", [["-"], []])
def test_keys_work_with_a_trace_on_a_pipe(examples, args):
    keys = [(b"AWI002", b"]c"), (b"Arguments", b"q")]
    assert session(*args, piped=(examples / "retries.json").read_bytes(), keys=keys)[0] == 0


def test_following_ends_cleanly(examples):
    code, output = session(examples / "claude-code.jsonl", "--follow", keys=[(b"AWI107", b"\x03")])
    assert code == 0
    assert "Traceback" not in output


def test_a_missing_file_is_a_message_and_exit_1():
    code, output = session("missing.json")
    assert code == 1
    assert "missing.json: cannot be read" in output.splitlines()[-1]


def test_a_crash_names_its_place_and_quotes_nothing():
    code, output = session("--demo", code=CRASHING)
    assert code == 1
    assert "crashed with ValueError" in output
    assert "in broken" in output
    assert "example.com" not in output
