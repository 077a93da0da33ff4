"""Each sample records much the same run: two tool calls, of which the second fails."""

import json
import pickle
import re

import pytest
from layout import unpack
from reading import SAMPLES, found_in, load, tokens, tools, totals, tree, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import AwiError
from awi_engine.core.model import resolve
from awi_engine.formats import FORMATS
from awi_engine.loading.run import Options, Run
from awi_engine.sources.inputs import Input

EVERY = sorted(SAMPLES.iterdir())
LAYOUTS = sorted(SAMPLES.with_name("layouts").iterdir())  # runs that are not one JSON file
RUNS = [path for path in EVERY if path.stem not in ("awp", "cursor")]  # these have no model calls, or no results
LOGS = [path for path in EVERY if path.suffix in (".jsonl", ".txt")]
TIME = re.compile(rb'("(?:at|time|timestamp|start_?time\w*)": ?)(?:"[^"]*"|[\d.]+)', re.IGNORECASE)


def each(paths):
    return pytest.mark.parametrize("path", list(paths), ids=lambda path: path.name)


def payloads(trace):
    return [[resolve(part) for part in (one.arguments, one.result, one.messages)] for one in trace.operations]


def test_every_format_has_a_sample():
    assert {path.name.partition(".")[0] for path in EVERY + LAYOUTS} == set(FORMATS)


@each(LAYOUTS)
def test_a_run_in_several_files_or_in_a_container(path, tmp_path):
    for trace in (load(unpack(json.loads(path.read_bytes()), tmp_path)), load(tmp_path)):
        assert (set(trace.files.values()), trace.damage) == ({path.name.partition(".")[0]}, [])
        assert ([call.status for call in tools(trace)], tokens(trace)) == (["ok", "error"], (450, 60))
        assert payloads(pickle.loads(pickle.dumps(trace))) == payloads(trace)


@each(EVERY)
def test_recognised_by_content_and_undamaged(path, tmp_path):
    (copy := tmp_path / "download").write_bytes(path.read_bytes())
    trace = load(copy)
    assert list(trace.files.values()) == [path.stem]
    assert trace.damage == []


@each(RUNS)
def test_totals(path):
    trace = load(path)
    assert [call.status for call in tools(trace)] == ["ok", "error"]
    assert totals(trace).failed_tool_calls == 1
    assert tokens(trace) == ((None, None) if path.stem.endswith("-messages") else (450, 60))


@each(EVERY)
def test_pickles_with_its_payloads(path):
    trace = load(path)
    assert payloads(pickle.loads(pickle.dumps(trace))) == payloads(trace)


@each(LOGS)
def test_followed_in_pieces_as_if_read_whole(path, tmp_path):
    data, growing = path.read_bytes(), tmp_path / path.name
    half = len(data) // 2
    growing.write_bytes(data[:half])
    run = Run([Input(str(growing))], Options(), growing=True)
    run.read()
    for start in range(half, len(data), 97):
        run.traces()
        with growing.open("ab") as file:
            file.write(data[start : start + 97])
        run.refresh()
    [followed], whole = run.traces(), load(growing)
    assert (tree(followed), payloads(followed), followed.damage) == (tree(whole), payloads(whole), [])
    assert totals(followed) == totals(whole)


@each(path for path in LOGS if path.suffix == ".jsonl")
def test_a_log_saved_as_one_array(path, tmp_path):
    trace = load(write(tmp_path / "log.json", [json.loads(line) for line in path.read_bytes().splitlines()]))
    assert (tree(trace), totals(trace)) == (tree(load(path)), totals(load(path)))


@each(path for path in EVERY if TIME.search(path.read_bytes()) and path.stem not in ("awi", "claude-code"))
def test_a_time_that_cannot_be_read_is_warned_of_and_loses_no_call(path, tmp_path):
    (copy := tmp_path / path.name).write_bytes(TIME.sub(rb'\1"04/05/2026 09:00"', path.read_bytes()))
    trace = load(copy)
    assert {each.lossy for each in trace.damage if each.kind is DamageKind.UNREADABLE_TIME} == {False}
    assert len(tools(trace)) == len(tools(load(path)))


def test_a_forced_format_says_what_the_file_is_instead():
    with pytest.raises(AwiError, match="expected a trace of format jaeger, but it looks like format codex"):
        found_in(SAMPLES / "codex.jsonl", input_format="jaeger")
