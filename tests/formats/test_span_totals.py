"""Each call and token of spans counts once, and what may be missing is told."""

import json

import pytest
from otlp_spans import KIND, START, TRACE, chat, logged, request, scoped, span, tool
from reading import damage, load, models, tokens, tools, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.messages import reply_of
from awi_engine.core.model import resolve
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey


@pytest.fixture
def read(tmp_path):
    return lambda *records: load(write(tmp_path / "run.jsonl", *records))


def within(number, attributes):
    return span(
        number, attributes, startTimeUnixNano=str(START + 10**9 + number), endTimeUnixNano=str(START + 14 * 10**8)
    )


def test_two_instrumentations_side_by_side_record_one_call(read):
    assert tokens(read(scoped("framework", span(1, chat())), scoped("client", within(2, chat())))) == (100, 10)


@pytest.mark.parametrize(("library", "usage"), [("framework", chat()), ("client", chat(output=11))])
def test_calls_at_once_are_no_twins(read, library, usage):
    assert len(models(read(scoped("framework", span(1, chat())), scoped(library, within(2, usage))))) == 2


def test_an_mcp_span_beneath_a_call_is_that_call_and_recursion_is_not(read):
    assert (
        len(tools(read(request(span(1, tool()), span(2, tool() | {"mcp.method.name": "tools/call"}, parent=1))))) == 1
    )
    assert len(tools(read(request(span(1, tool()), span(2, tool(), parent=1))))) == 2


def test_a_span_that_looks_like_a_call_is_warned_of_unless_it_is_part_of_one(read):
    odd = {"acme.tool_name": "rm", "acme.arguments": "{}"}
    assert damage(read(request(span(1, odd)))) == [(1, DamageKind.UNKNOWN_SPAN)]
    assert damage(read(request(span(1, {"acme.prompt_tokens": 5})))) == [(1, DamageKind.UNKNOWN_USAGE)]
    assert damage(read(request(span(1, odd), span(2, tool(), parent=1), span(3, odd, parent=2)))) == []


def test_a_log_event_whose_span_never_came_is_warned_of(read):
    event = logged("openai", {"event.name": "gen_ai.choice"}, spanId="f" * 16)
    assert damage(read(request(span(1)), event)) == [(2, DamageKind.EVENT_WITHOUT_SPAN)]


@pytest.mark.parametrize(
    ("more", "counts"),
    [
        ({"gen_ai.usage.reasoning.output_tokens": 4, "gen_ai.usage.total_tokens": 110}, (100, 10)),
        ({"gen_ai.usage.reasoning.output_tokens": 4, "gen_ai.usage.total_tokens": 114}, (100, 14)),
        ({"gen_ai.usage.reasoning.output_tokens": 40}, (100, 50)),
        ({"gen_ai.request.model": "gemini-2.5-pro", "gen_ai.usage.total_tokens": 130}, (100, 30)),
        ({"gen_ai.usage.cache_read.input_tokens": 30, "gen_ai.usage.total_tokens": 140}, (130, 10)),
    ],
)
def test_what_a_producer_leaves_out_of_a_count_is_put_in(read, more, counts):
    assert tokens(read(request(span(1, chat() | more)))) == counts


def run(number, **fields):
    return {"id": f"r{number}", "trace_id": "r1", "run_type": "LLM", "start_time": "2026-01-01T00:00:00Z"} | fields


def test_langchains_cache_writes_by_lifetime(read):
    details = {"cache_creation": 0, "ephemeral_5m_input_tokens": 20, "ephemeral_1h_input_tokens": 70}
    [call] = models(read({"items": [run(1, prompt_tokens=100, prompt_token_details={"raw": details})]}))
    assert (call.usage.input, call.usage.cache_write, call.usage.cache_write_1h) == (100, 90, 70)


def test_pages_are_complete_only_with_their_last(read):
    first = {"items": [run(1)], "next_cursor": "a"}
    assert (read(first).complete, read(first, {"items": [run(2, parent_run_ids=["r1"])]}).complete) == (False, True)


def test_runs_with_one_id_and_other_inputs_are_both_kept(read):
    calls = [run(1, run_type="tool", name="sh", inputs={"command": command}) for command in ("ls", "rm")]
    assert len(tools(read(*calls))) == 2


def test_instructions_tools_thinking_and_the_finish_reason(read):
    reply = {"role": "assistant", "parts": [{"type": "reasoning", "content": "Hm."}], "finish_reason": "MAX_TOKENS"}
    content = {
        "gen_ai.input.messages": json.dumps([{"role": "system", "content": "Be brief."}]),
        "gen_ai.output.messages": json.dumps([reply]),
        "gen_ai.tool.definitions": json.dumps([{"function": {"name": "f", "parameters": {}}}]),
    }
    [call] = models(read(request(span(1, {KIND: "chat"} | content))))
    assert (resolve(call.instructions), call.finish_reason, reply_of(call).thinking) == ("Be brief.", "length", "Hm.")
    assert resolve(call.tool_definitions) == [{"name": "f", "description": None, "parameters": {}}]


def test_twins_that_are_sent_twice_are_one_call(read):
    both = request(span(1, chat()), span(2, chat(), parent=1))
    assert (len(models(read(both, both))), tokens(read(both, both))) == (1, (100, 10))


def test_a_platforms_own_totals_show_a_missing_call(read):
    trace = read(run(1, run_type="chain", prompt_tokens=300), run(2, parent_run_id="r1", prompt_tokens=100))
    assert (tokens(trace)[0], damage(trace)) == (300, [(1, DamageKind.BELOW_STATED)])


def test_attributes_lost_to_the_sdks_limit_are_warned_of(read):
    full = span(1, {f"key.{number}": number for number in range(128)}, droppedAttributesCount=3)
    assert damage(read(request(full))) == [(1, DamageKind.DROPPED_ATTRIBUTES)]


def test_another_logs_lines_after_langfuses_are_a_loss(read):
    observation = {"id": "o", "traceId": "t", "type": "TOOL", "level": "DEFAULT", "startTime": "2026-01-01T00:00:00Z"}
    assert (read(observation).complete, read(observation, {"id": "e", "type": "ran", "data": {}}).complete) == (
        True,
        False,
    )


SDK, REPLY = "com.anthropic.sdk.python", {"gen_ai.response.id": "msg_1"}
HOURLY = {"gen_ai.usage.cache_write.input_tokens": 50, "anthropic.usage.cache_creation.ephemeral_1h_input_tokens": 20}


def test_a_replys_id_tells_twins_whose_counts_differ_and_the_nearest_counts_hold(read):
    outer = scoped("framework", span(1, chat(output=11) | REPLY))
    [call] = models(read(outer, scoped(SDK, within(2, chat() | REPLY | HOURLY))))
    assert (call.usage.output, call.usage.cache_write_1h) == (10, 20)


def test_three_instrumentations_record_one_call_and_two_of_one_library_do_not(read):
    both = scoped("framework", span(1, chat())), scoped("client", within(2, chat()))
    assert len(models(read(*both, scoped(SDK, within(3, chat()))))) == 1
    assert len(models(read(*both, scoped("client", within(3, chat()))))) == 2


def test_the_inner_twin_gains_the_cache_counts_of_the_outer(read):
    trace = read(request(span(1, chat() | {"gen_ai.usage.cache_read.input_tokens": 60}), span(2, chat(), parent=1)))
    assert [call.usage.cache_read for call in models(trace)] == [60]


def elsewhere(made):
    return made | {"traceId": "e" * 32}


@pytest.mark.parametrize("step", [1, -1])
def test_a_call_that_a_client_library_puts_in_a_trace_of_its_own_counts_once(read, step):
    records = [scoped("framework", span(1, chat())), scoped(SDK, elsewhere(within(2, chat() | HOURLY)))]
    trace = read(*records[::step])
    assert (trace.id, tokens(trace), models(trace)[0].usage.cache_write_1h) == (TRACE, (100, 10), 20)


def test_a_trace_keeps_what_is_its_own_when_its_call_is_counted_in_another(tmp_path):
    theirs = scoped(SDK, elsewhere(span(9)), elsewhere(within(2, chat()) | {"parentSpanId": f"{9:016x}"}))
    later = scoped(SDK, span(5, chat()) | {"traceId": "f" * 32})
    path = write(tmp_path / "run.jsonl", scoped("framework", span(1, chat())), theirs, later)
    traces = survey([path], lambda each: each, Options()).results
    assert [(len(trace.operations), len(models(trace))) for trace in traces] == [(1, 1), (2, 0), (1, 1)]


def test_anthropics_sdk_bills_compaction_and_not_the_counting_of_tokens(read):
    counting = {"gen_ai.request.model": "m", "http.route": "/v1/messages/count_tokens"}
    counting["anthropic.message.count_tokens.input_tokens"] = 5
    compacted = {"anthropic.usage.compaction.input_tokens": 900, "anthropic.usage.compaction.output_tokens": 90}
    trace = read(scoped(SDK, span(1, counting), span(2, chat() | compacted)))
    assert (len(models(trace)), tokens(trace), trace.damage) == (1, (1000, 100), [])


@pytest.mark.parametrize("history", [[], [{"role": "model"}]])
def test_a_span_around_geminis_own_loop_is_a_lower_bound(read, history):
    output = json.dumps({"automatic_function_calling_history": history})
    attributes = {"openinference.span.kind": "LLM", "llm.token_count.prompt": 5, "output.value": output}
    assert models(read(request(span(1, attributes))))[0].usage.at_least is bool(history)


def test_logfire_tells_the_agents_sdks_tools_by_their_template(read):
    function = {"logfire.msg_template": "Function: {name}", "name": "lookup", "input": '{"id": 7}', "output": "none"}
    [call] = tools(read(scoped("logfire.openai_agents", span(1, function))))
    assert (call.tool, call.arguments, call.result) == ("lookup", {"id": 7}, "none")


def test_logfire_records_a_stream_as_a_request_and_a_log(read):
    asked = {KIND: "chat", "gen_ai.request.model": "gpt-4o", "logfire.msg_template": "Chat Completion"}
    streamed = chat() | {"logfire.msg_template": "streaming response from {model}", "duration": 1.25}
    calls = models(read(scoped("logfire.openai", span(1, asked), span(2, streamed), span(3, asked, error="429"))))
    assert [(call.status, call.end - call.start) for call in calls] == [("ok", 1_250_000_000), ("error", 500_000_000)]


@pytest.mark.parametrize(("library", "overwritten"), [("litellm", False), ("app", True)])
def test_litellms_counts_on_anothers_span_are_a_lower_bound(read, library, overwritten):
    costs = {"gen_ai.cost.original_cost": 0.5, "gen_ai.cost.total_cost": 0.5}
    [call] = models(read(scoped(library, span(1, chat() | costs))))
    assert (call.cost.amount, call.usage.at_least) == (0.5, overwritten)
