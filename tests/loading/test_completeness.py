"""A result is complete only if the whole record was read."""

import gzip
import io
import json
import tarfile
import zipfile
from itertools import permutations

import pytest
import zstandard
from reading import SAMPLES, damage, found_in, load, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import AwiError, LimitError
from awi_engine.loading.live import Live
from awi_engine.loading.run import Options

LINES = (SAMPLES / "claude-code.jsonl").read_bytes()
FIRST, REST = LINES.split(b"\n", 1)
LOGS = ["claude-code.jsonl", "codex.jsonl", "codex-exec.jsonl", "otel.jsonl", "agentrt.jsonl", "langsmith.jsonl"]


@pytest.mark.parametrize(
    ("data", "complete"),
    [
        (FIRST + b'\n{"type": "us\n' + REST, False),
        (FIRST + b"\nWARN the queue is full\n" + REST, True),
        (LINES + b'{"type": "us', True),
        (LINES + b'{"type": "us\n\n', True),
        (LINES + '{"text": "é'.encode()[:-1], True),
        (LINES + b'{"type": "us\n{"type": "us', False),
        (LINES + b'{"text": "caf\xe9"}', False),
        (LINES + b'{"type" "user"}\n', False),
    ],
    ids=["middle", "other-text", "last", "last-then-blank", "last-in-a-letter", "last-two", "latin-1", "whole-but-bad"],
)
def test_which_bad_lines_are_lost_records(tmp_path, cli, data, complete):
    done = cli(write(tmp_path / "run.jsonl", data), "--json")
    assert (done.json["complete"], done.code) == (complete, 0 if complete else 1)
    assert done.json["warnings"]


def test_a_torn_line_is_lost_once_the_file_goes_on(tmp_path):
    live = Live([path := write(tmp_path / "run.jsonl", LINES, b'{"type": "us\n')], lambda trace: trace, Options())
    assert live.refresh().complete
    with path.open("ab") as file:
        file.write(b'{"type": "summary"}\n')
    assert not live.refresh().complete


@pytest.mark.parametrize(("first", "second"), list(permutations(LOGS, 2)))
def test_two_formats_joined_in_one_file(tmp_path, first, second):
    found = found_in(write(tmp_path / "both.jsonl", (SAMPLES / first).read_bytes(), (SAMPLES / second).read_bytes()))
    assert not found.complete
    assert {kind for _, kind in damage(found.results[0])} & {DamageKind.OTHER_FORMAT, DamageKind.UNREADABLE_CALL}


@pytest.mark.parametrize("path", sorted(filter(lambda path: path.is_file(), SAMPLES.iterdir())), ids=lambda p: p.name)
def test_no_sample_passes_for_two_formats(path):
    assert found_in(path).complete


def tarred(name):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(LINES)
        archive.addfile(member, io.BytesIO(LINES))
    return data.getvalue()


def zipped(name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, LINES)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "lost"),
    [
        ("runs.tgz", tarred("run.jsonl"), True),
        ("logs.tgz", tarred("build.txt"), False),
        ("runs.zip", zipped("run.jsonl"), True),
        ("notes.docx", zipped("word/document.xml"), False),
        ("run.lz4", b"\x04\x22\x4d\x18data", True),
        ("run.jsonl.br", b"\x1b\x03\x01\xf8", True),
        ("run.traj", (SAMPLES / "swe-agent.traj").read_bytes()[:-99], True),
        ("run.txt", (SAMPLES / "otel.json").read_bytes()[:-99], True),
        ("headless.jsonl", (SAMPLES / "codex-exec.jsonl").read_bytes()[5:], True),
        ("build.log", b"[INFO] built\n", False),
        ("calculator.json", b'{"version": "1.0", "operations": ["add"]}', False),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_folder_is_incomplete_for_a_lost_trace_and_not_for_clutter(tmp_path, name, data, lost):
    write(tmp_path / "good.jsonl", LINES)
    write(tmp_path / name, data)
    found = found_in(tmp_path)
    assert (found.complete, list(found.failed if lost else found.skipped)) == (not lost, [str(tmp_path / name)])


def test_native_files_with_equal_ids_are_both_named(tmp_path):
    for name in "ab":
        operation = {"id": "1", "type": "tool", "name": name}
        write(tmp_path / f"{name}.json", {"version": 1, "traceId": "t", "operations": [operation]})
    [reason] = found_in(tmp_path, SAMPLES / "awi.json").failed.values()
    assert "a.json" in reason
    assert "b.json" in reason


def test_spans_with_equal_ids_and_other_arguments_are_both_kept(tmp_path):
    for name, command in (("a", "ls"), ("b", "rm -rf data"), ("c", "ls")):
        facts = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.arguments": json.dumps([command])}
        write(tmp_path / name, {"name": "bash", "trace_id": "a" * 32, "span_id": "b" * 16, "attributes": facts})
    assert [operation.arguments for operation in load(tmp_path).operations] == [["ls"], ["rm -rf data"]]


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress], ids=["gzip", "zstd"])
@pytest.mark.parametrize(
    ("head", "unit", "count", "limit"),
    [
        (LINES, b"\n", 200_000, "lines"),
        (LINES, b"{}\r", 200_000, "lines"),
        (LINES + b"{", b"\n", 2_000_000, "lines"),
        (b"[", b"{},", 4_000_000, "JSON values"),
    ],
    ids=["lines", "bare returns", "indented", "values"],
)
def test_a_small_file_that_swells_is_refused(tmp_path, compress, head, unit, count, limit):
    with pytest.raises(LimitError, match=rf"limit of [\d,]+ {limit}"):
        load(write(tmp_path / "small", compress(head + unit * count)))


def test_a_file_with_no_record_left_is_an_error(tmp_path):
    with pytest.raises(AwiError, match="no trace is left"):
        load(write(tmp_path / "run.jsonl", {"resourceSpans": [{"scopeSpans": [{"spans": [7]}]}]}))
