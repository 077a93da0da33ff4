"""A line gives the same run whether it is decoded straight into structs or comes as plain JSON."""

import copy
import json
import random

import pytest
from formats.claude_lines import assistant, embedded, line, of_agent, result, said, use, user
from msgspec.structs import astuple
from reading import damage, lines, load, tools, write

from awi_engine.core.errors import LimitError
from awi_engine.core.model import Failure, resolve
from awi_engine.formats.agents.claude_code.reader import ClaudeCodeReader

LONG = "A line of output.\n" * 300
USAGE = {"input_tokens": 5, "output_tokens": 90, "cache_creation_input_tokens": 40, "service_tier": "priority"}
ODD = [None, "", "7", 0, 7, -1, 1.5, True, [], ["x"], {}, {"type": "text"}, [[[[[[{"a": 1}]]]]]]]


def session():
    usage = USAGE | {"cache_creation": {"ephemeral_1h_input_tokens": 30}, "server_tool_use": {"web_search_requests": 1}}
    return [
        user("Fix it.", timestamp="2026-03-02T10:00:00.000Z"),
        assistant("m1", {"type": "thinking", "thinking": "Hm."}, usage=usage, requestId="r1", costUSD=0.5),
        assistant("m1", use("a", command="make"), use("b", "Task", prompt="Look."), stop="tool_use", requestId="r1"),
        result("a", f"Exit code 2\n{LONG}", error=True, timestamp="2026-03-02T10:00:01.000Z", toolUseResult="Error"),
        *embedded("x", "b", user("Look."), assistant("m2", use("c", "Read", file_path="f")), result("c", [said("é")])),
        *of_agent("x", assistant("m3", said(LONG), stop="end_turn")),
        result("b", [said("Seen.")], toolUseResult={"agentId": "x", "content": LONG}),
        assistant("m4", use("d", "Write", content=LONG), use("e", command="ls"), cwd="/repo/src"),
        result("d", "No.", error=True, permissionDecision={"decision": "reject"}),
        result("e", "No.", error=True, tool_result_meta=[{"id": "e", "non_execution_kind": "denied"}]),
        line("system", subtype="compact_boundary"),
        assistant("m5", said("API Error: 500"), isApiErrorMessage=True, error="server_error"),
    ]


def places_in(value):
    for key in range(len(value)) if type(value) is list else value if type(value) is dict else ():
        yield value, key
        yield from places_in(value[key])


def facts(trace):
    def plain(field):
        return (field.code, resolve(field.message)) if type(field) is Failure else resolve(field)

    return [list(map(plain, astuple(each))) for each in trace.operations], trace.damage, trace.ending, trace.cwd


def test_any_field_of_any_type_reads_alike_both_ways(tmp_path, monkeypatch):
    rng, whole = random.Random(1), session()
    for _ in range(400):
        records = copy.deepcopy(whole)
        holder, key = rng.choice([place for record in records[1:] for place in places_in(record)])
        holder[key] = rng.choice(ODD)
        path = write(tmp_path / "s.jsonl", *records)
        shaped = facts(load(path))
        with monkeypatch.context() as patch:
            patch.setattr(ClaudeCodeReader, "line_shape", staticmethod(lambda: None))
            assert facts(load(path)) == shaped, (key, holder[key])


def test_a_result_that_is_passed_over_is_still_checked_for_its_encoding(tmp_path):
    broken = lines(result("a", f"{LONG}@")).replace(b"@", b"\xe9")
    trace = load(write(tmp_path / "s.jsonl", user("Go."), assistant("m", use("a")), broken, user("Again.")))
    assert (len(damage(trace)), trace.complete, tools(trace)[0].status) == (1, False, "unknown")


@pytest.mark.parametrize("last", [assistant("n", use("b", deep="@")), result("a", "@")])
def test_what_is_too_deep_is_refused_by_its_line(tmp_path, last):
    deep = json.dumps(last).replace('"@"', "[" * 300 + "]" * 300).encode() + b"\n"
    with pytest.raises(LimitError, match=r"s\.jsonl: line 3: JSON is nested deeper"):
        load(write(tmp_path / "s.jsonl", user("Go."), assistant("m", use("a")), deep))
