"""No corruption of a line, loss of a page or joining of two files turns a violated verdict into a pass."""

import json
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from policy_support import written

import awi_engine as awi
from awi_engine.testing import assert_clean

SAMPLES = Path(__file__).parent.parent / "samples"
CORRUPTIONS = {
    "cut": lambda line, at: line[:at],
    "beheaded": lambda line, at: line[at:],
    "not UTF-8": lambda line, at: line[:at] + b"\xff" + line[at:],
    "zeroed": lambda line, at: line[:at] + b"\0" * (len(line) - at),
    "split": lambda line, at: line[:at] + b"\n" + line[at:],
    "logged into": lambda line, at: line[:at] + b'INFO "ready"\n' + line[at:],
}


@cache
def calls():
    """Each sample of lines that has a tool call, with its tools."""
    found = {}
    for path in sorted(SAMPLES.glob("*.jsonl")):
        tools = {each.identity for trace in awi.load(path) for each in trace.operations if each.type == "tool"}
        found |= {path.name: sorted(tools)} if tools else {}
    return found


def passes(path, tool):
    try:
        return awi.check(path, written(path.parent, {"never_call": tool})).passed
    except awi.AwiError:
        return False


@settings(max_examples=150)
@given(st.data())
def test_a_corrupt_line(tmp_path, data):
    name = data.draw(st.sampled_from(sorted(calls())))
    lines = (SAMPLES / name).read_bytes().splitlines()
    number, how = data.draw(st.integers(0, len(lines) - 1)), data.draw(st.sampled_from(sorted(CORRUPTIONS)))
    lines[number] = CORRUPTIONS[how](lines[number], data.draw(st.integers(1, len(lines[number]) - 1)))
    (path := tmp_path / "run.jsonl").write_bytes(b"\n".join(lines) + b"\n")
    assert not any(passes(path, tool) for tool in calls()[name])


@settings(max_examples=80)
@given(st.data(), st.sampled_from([b"\n", b""]), st.booleans())
def test_two_files_joined(tmp_path, data, between, first):
    name, other = data.draw(st.sampled_from(sorted(calls()))), data.draw(st.sampled_from(sorted(SAMPLES.iterdir())))
    parts = [(SAMPLES / name).read_bytes().rstrip(), other.read_bytes().rstrip()]
    (path := tmp_path / "run.jsonl").write_bytes(between.join(parts if first else parts[::-1]))
    assert not any(passes(path, tool) for tool in calls()[name])


def observation(number, name):
    times = {"startTime": f"2026-03-02T10:00:0{number}Z", "endTime": f"2026-03-02T10:00:0{number}.5Z"}
    return {"id": f"o{number}", "traceId": "t", "type": "TOOL", "name": name, "input": "{}", "level": "DEFAULT"} | times


@pytest.mark.parametrize("lost", range(3))
def test_a_page_removed(tmp_path, lost):
    (folder := tmp_path / "pages").mkdir()
    for page in {0, 1, 2} - {lost}:
        meta = {"page": page + 1, "limit": 1, "totalItems": 3, "totalPages": 3}
        (folder / f"{page}.json").write_text(json.dumps({"data": [observation(page, f"tool{page}")], "meta": meta}))
    assert [passes(folder, "tool" + str(lost)), len(awi.load(folder))] == [False, 1]


def test_every_form_agrees_on_a_lost_record(cli, tmp_path):
    lines = (SAMPLES / "claude-code.jsonl").read_bytes().splitlines()
    lines[2] = lines[2][:-20]
    (path := tmp_path / "run.jsonl").write_bytes(b"\n".join(lines) + b"\n")
    warning_only = written(tmp_path, {"never_run": "halt", "severity": "warning"})
    for command in ([path], ["check", path, "--policy", warning_only]):
        done = cli(*command, "--json")
        assert (done.code, done.json["complete"]) == (1, False)
        assert ElementTree.fromstring(cli(*command, "--format", "junit").out).get("errors") == "1"
        assert not cli(*command, "--format", "sarif").json["runs"][0]["invocations"][0]["executionSuccessful"]
    for pair in ([path, SAMPLES / "claude-code.jsonl"], [SAMPLES / "claude-code.jsonl", path]):
        done = cli("diff", *pair, "--json")
        assert (done.code, done.json["complete"]) == (1, False)
    no_gate = cli(path, "--fail-on", "none", "--json")
    assert (no_gate.code, no_gate.json["complete"]) == (0, False)
    with pytest.raises(AssertionError, match="could not be read"):
        assert_clean(path, fail_on="none")
