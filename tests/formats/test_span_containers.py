import base64
import json
import re

import pytest
import zstandard
from otlp_spans import KIND, START, TRACE, chat, request, span, tool
from reading import SAMPLES, damage, found_in, load, models, tokens, tools, tree, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import AwiError
from awi_engine.core.model import resolve
from awi_engine.core.times import SECOND

ROOT, CALL = span(1, name="root"), span(2, tool(), parent=1, error="down")
PROTOBUF = (SAMPLES / "otel.pb").read_bytes()


@pytest.fixture
def read(tmp_path):
    return lambda *records: load(write(tmp_path / "spans", *records))


def with_ids(spell):
    ids = ("traceId", "spanId", "parentSpanId")
    return request(*[each | {key: spell(each[key]) for key in ids if key in each} for each in (ROOT, CALL)])


def snake_case(value):
    return json.loads(re.sub(r"(?<=[a-z])[A-Z]", lambda found: f"_{found[0].lower()}", json.dumps(value)))


SPELLINGS = {
    "array": [[request(CALL), request(ROOT)]],
    "lines": [request(CALL), request(ROOT)],
    "upper-case": [with_ids(str.upper)],
    "base64": [with_ids(lambda text: base64.b64encode(bytes.fromhex(text)).decode())],
    "base64-of-hex": [with_ids(lambda text: base64.b64encode(text.encode()).decode())],
    "enum-names": [request(ROOT, CALL | {"status": {"code": "STATUS_CODE_ERROR"}})],
    "snake-case": [snake_case(request(ROOT, CALL))],
    "tempo": [{"batches": [{"instrumentationLibrarySpans": [{"spans": [ROOT, CALL]}]}]}],
    "tempo-v2": [{"trace": request(ROOT, CALL)}],
    "numeric-times": [request(ROOT | {"startTimeUnixNano": START + SECOND}, CALL)],
    "empty-parent": [request(ROOT | {"parentSpanId": "", "status": {}}, CALL)],
    "zero-parent": [request(ROOT | {"parentSpanId": "0" * 16, "droppedAttributesCount": -1}, CALL)],
}


@pytest.mark.parametrize("records", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_of_otlp_is_the_same_trace(read, records):
    trace = read(*records)
    assert (trace.id, tree(trace), trace.damage) == (TRACE, ["root", " fetch"], [])
    assert (trace.operations[0].start, trace.operations[1].failed) == (START + SECOND, True)


def test_a_trace_spread_over_files_and_formats_is_merged(tmp_path):
    write(tmp_path / "a.json", request(CALL))
    write(tmp_path / "b.json", [{"trace_id": TRACE, "span_id": "1", "name": "root", "attributes": {}}])
    assert (tree(load(tmp_path)), load(tmp_path).damage) == (["root", " fetch"], [])


@pytest.mark.parametrize(
    ("spans", "names", "said"),
    [
        ([CALL], ["fetch"], DamageKind.ORPHAN),
        ([ROOT, CALL, CALL], ["root", " fetch"], DamageKind.SENT_TWICE),
        ([ROOT, ROOT | {"startTimeUnixNano": str(START + SECOND - 1)}], ["root"], DamageKind.SENT_TWICE),
        ([ROOT, span(1, name="other")], ["root", "other"], DamageKind.SHARED_ID),
        ([ROOT | {"parentSpanId": CALL["spanId"]}, CALL], ["fetch", " root"], DamageKind.OWN_ANCESTOR),
        ([ROOT | {"endTimeUnixNano": "5"}], ["root"], DamageKind.REVERSED_TIMES),
        ([ROOT, 7], ["root"], DamageKind.NOT_A_SPAN),
        ([ROOT | {"spanId": ""}], ["root"], DamageKind.NO_SPAN_ID),
        ([ROOT | {"traceId": ""}], ["root"], DamageKind.NO_TRACE_ID),
    ],
)
def test_damage_is_set_right_and_warned_of(read, spans, names, said):
    trace = read(request(*spans))
    [(_, what)] = damage(trace)
    assert tree(trace) == names
    assert what is said


def test_a_deep_chain_needs_no_recursion(read):
    assert max(read(request(*[span(n, parent=n - 1) for n in range(3000, 0, -1)])).depths) == 3000


def framed(message):
    return len(message).to_bytes(4) + message


@pytest.mark.parametrize("data", [framed(PROTOBUF), framed(zstandard.compress(PROTOBUF))], ids=["plain", "zstd"])
def test_the_collectors_protobuf_file(read, data):
    assert tree(read(data)) == tree(load(SAMPLES / "otel.json"))


@pytest.mark.parametrize("data", [PROTOBUF + PROTOBUF[:99], framed(PROTOBUF) + framed(PROTOBUF)[:99]], ids=len)
def test_protobuf_cut_short_keeps_what_came_before(read, data):
    trace = read(data)
    assert (tokens(trace), len(trace.damage)) == ((450, 60), 1)


def test_otlp_logs_are_no_trace(read):
    with pytest.raises(AwiError, match="expected an agent trace"):
        read({"resourceLogs": []})


def test_flat_spans_with_integer_ids_past_a_double(read):
    def flat(number, parent):
        context = {"trace_id": 2**127 + 1, "span_id": 2**63 + number}
        return {"name": str(number), "context": context, "parent": {"span_id": parent}, "attributes": {}}

    trace = read({"spans": [flat(1, None), flat(2, 2**63 + 1)]})
    assert (trace.id, tree(trace)) == (f"{2**127 + 1:x}", ["1", " 2"])


@pytest.mark.parametrize(
    "fields",
    [
        {"context": {"span_id": "1"}, "attributes": {"tool": {"name": "fetch"}, "input": {"value": '{"n": 1}'}}},
        {"context.span_id": "1", "attributes.tool.name": "fetch", "attributes.input.value": '{"n": 1}'},
    ],
    ids=["nested", "data-frame"],
)
def test_phoenix(read, fields):
    [call] = tools(read([{"name": "x", "trace_id": TRACE, "span_kind": "TOOL", "status_code": "ERROR"} | fields]))
    assert (call.tool, call.arguments, call.failed) == ("fetch", {"n": 1}, True)


def test_flat_events_under_another_name(read):
    event = {"event_name": "gen_ai.tool.message", "attributes": {"content": '{"n": 1}'}}
    trace = read([{"name": "x", "trace_id": TRACE, "span_id": "1", "attributes": tool(), "span_events": [event]}])
    assert tools(trace)[0].arguments == {"n": 1}


def test_jaeger_prefers_the_parent_to_a_predecessor(read):
    def one(number, *references):
        links = [{"refType": kind, "spanID": str(to)} for kind, to in references]
        times = {"startTime": 1_780_000_000_000_000 + number, "duration": 1500}
        return {"traceID": TRACE, "spanID": str(number), "operationName": str(number), "references": links} | times

    trace = read({"data": [{"spans": [one(1), one(2, ("CHILD_OF", 1)), one(3, ("FOLLOWS_FROM", 2), ("CHILD_OF", 1))]}]})
    assert (tree(trace), trace.operations[0].duration) == (["1", " 2", " 3"], 1_500_000)


def test_trail_durations(read):
    one = {"span_id": "1", "timestamp": "2025-03-19T16:00:00Z", "duration": "PT1M48.75S", "span_attributes": {}}
    assert read({"trace_id": TRACE, "spans": [one]}).operations[0].duration == 108_750_000_000


def observation(kind, **fields):
    return {
        "id": "o",
        "type": kind,
        "name": "fetch",
        "level": "DEFAULT",
        "start_time": "2025-03-19 16:00:00+00:00",
    } | fields


def test_langfuse_counts_do_not_overlap(read):
    usage = {"input": 10, "input_cache_read": 80, "input_cache_creation": 5, "output": 7, "prompt_details.audio": 3}
    [call] = models(read({"id": "t", "observations": [observation("GENERATION", usage_details=usage)]}))
    assert (call.usage.input, call.usage.cache_read, call.usage.cache_write, call.usage.output) == (95, 80, 5, 7)


def test_langfuse_lists_its_observations_twice_and_encodes_twice(read):
    full = observation("TOOL", input=json.dumps(json.dumps({"n": 1})))
    trace = read({"trace": {"id": "t", "observations": [observation("TOOL")]}, "observations": [full]})
    assert ([call.arguments for call in tools(trace)], trace.damage) == ([{"n": 1}], [])


@pytest.mark.parametrize(
    ("fields", "calls"),
    [
        ({"metadata": {"attributes": {"gen_ai.tool.name": "fetch"}}}, 1),
        ({"output": {"type": "tool", "name": "fetch", "content": "x", "tool_call_id": "c"}}, 1),
        ({"output": {"type": "tool", "name": "inner", "content": "x", "tool_call_id": "c"}}, 0),
    ],
)
def test_older_langfuse_types_a_tool_as_a_span(read, fields, calls):
    assert len(tools(read({"id": "t", "observations": [observation("SPAN", **fields)]}))) == calls


def test_langfuse_keeps_the_content_of_spans_that_another_sdk_sent(read):
    attributes = {"langsmith.span.kind": "llm", KIND: "chat"}
    given = [{"role": "user", "content": "Go."}, {"role": "tool", "content": {"type": "function", "function": {}}}]
    asked = [{"toolCallId": "c", "toolName": "fetch", "input": '{"n": 1}'}]
    generation = observation("GENERATION", input=given, output=asked, metadata={"attributes": attributes})
    [call] = models(read({"id": "t", "observations": [generation]}))
    assert (resolve(call.messages), call.requests[0].arguments) == (given[:1], {"n": 1})


def run(name, parent=None, kind="chain", **fields):
    return {
        "id": name,
        "name": name,
        "run_type": kind,
        "parent_run_id": parent,
        "start_time": "2026-01-01T10:00:00",
    } | fields


def test_langsmith_without_trace_ids(tmp_path):
    log = write(tmp_path / "runs", run("a"), run("b", "a"), run("z"), run("c", "b", "tool"), {"id": "c", "error": "x"})
    first, second = found_in(log).results
    assert (tree(first), tools(first)[0].failed, first.damage, tree(second)) == (["a", " b", "  c"], True, [], ["z"])


def test_langsmith_nested_or_placed_by_dotted_order(read):
    assert tree(read(run("a", child_runs=[{"id": "b", "name": "b", "run_type": "tool"}]))) == ["a", " b"]
    assert tree(read([run("b", dotted_order="1Za.2Zb"), run("a", dotted_order="1Za")])) == ["a", " b"]


def test_a_langsmith_patch_may_overtake_its_post(read):
    patch = {"operation": "patch", "id": "a", "trace_id": "a", "outputs": {"output": "late"}}
    [call] = tools(read(patch, run("a", None, "tool", operation="post", outputs={}, inputs={"input": "{'n': True}"})))
    assert (call.arguments, resolve(call.result)) == ({"n": True}, "late")


def test_usage_counts_on_the_innermost_spans(read):
    agent = chat(300, 30) | {KIND: "invoke_agent"}
    trace = read(
        request(span(1, agent), span(2, chat(), parent=1), span(3, chat(), parent=2), span(4, chat(), parent=1))
    )
    assert (tokens(trace), len(models(trace))) == ((200, 20), 2)
