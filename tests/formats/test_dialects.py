import json

import pytest
from otlp_spans import KIND, chat, request, span, tool
from reading import load, models, tools, write

from awi_engine.core.model import UNSET, Request, Usage, resolve

ARGUMENTS = {"url": "a"}
TEXT = json.dumps(ARGUMENTS)
OPENINFERENCE = {"openinference.span.kind": "TOOL", "tool.name": "fetch"}
ADK = "gcp.vertex.agent."
STRANDS = {"gen_ai.event.start_time": "2026"}
MESSAGE = {"content": "page", "tool_call_id": "fresh-1", "id": "fresh-2"}
SERIALISED = {"lc": 1, "id": ["langchain", "ToolMessage"], "kwargs": MESSAGE}


@pytest.fixture
def read(tmp_path):
    return lambda *spans: load(write(tmp_path / "spans.json", request(*spans)))


def parts(*members):
    return json.dumps([{"role": "assistant", "parts": list(members)}])


def content(arguments, result):
    return {"gen_ai.tool.call.arguments": arguments, "gen_ai.tool.call.result": result}


TOOL_SPANS = {
    "genai": span(1, tool() | content(TEXT, "page")),
    "genai-structured": span(1, tool() | content(ARGUMENTS, "page")),
    "genai-name-only": span(1, {KIND: "execute_tool"} | content(TEXT, "page"), name="execute_tool fetch"),
    "pydantic-ai-2": span(1, {"gen_ai.tool.name": "fetch", "tool_arguments": TEXT, "tool_response": "page"}),
    "any-agent": span(1, tool() | {"gen_ai.tool.args": TEXT, "gen_ai.output": "page"}),
    "adk": span(1, tool() | {ADK + "tool_call_args": TEXT, ADK + "tool_response": '{"result": "page"}'}),
    "strands": span(
        1,
        tool() | STRANDS,
        events={"gen_ai.tool.message": {"content": TEXT}, "gen_ai.choice": {"message": '[{"text": "page"}]'}},
    ),
    "openinference-repr": span(1, OPENINFERENCE | {"input.value": repr(ARGUMENTS), "output.value": "page"}),
    "openinference-langchain": span(
        1, OPENINFERENCE | {"input.value": TEXT, "output.value": json.dumps({"type": "tool", "data": MESSAGE})}
    ),
    "smolagents": span(
        1,
        OPENINFERENCE
        | {"input.value": json.dumps({"args": [], "sanitize_inputs_outputs": False, "kwargs": ARGUMENTS})}
        | {"output.value": "page"},
        name="SimpleTool",
    ),
    "openllmetry": span(
        1,
        tool()
        | {"traceloop.span.kind": "tool"}
        | content(
            json.dumps({"input_str": "...", "inputs": ARGUMENTS, "metadata": {"langgraph_step": 4}}),
            json.dumps({"output": SERIALISED, "kwargs": {}}),
        ),
    ),
    "vercel-6": span(
        1,
        {"ai.operationId": "ai.toolCall", "ai.toolCall.name": "fetch"}
        | {"ai.toolCall.args": TEXT, "ai.toolCall.result": '"page"'},
    ),
}


@pytest.mark.parametrize("made", TOOL_SPANS.values(), ids=TOOL_SPANS)
def test_a_call_comes_out_of_its_envelope(read, made):
    [call] = tools(read(made))
    assert (call.tool, call.arguments, resolve(call.result), call.status) == ("fetch", ARGUMENTS, "page", "ok")


@pytest.mark.parametrize(
    ("attributes", "hint"),
    [
        (tool(), "CAPTURE_MESSAGE_CONTENT"),
        (tool() | {ADK + "tool_call_args": "{}", ADK + "tool_response": "{}"}, "Google ADK"),
        (OPENINFERENCE | {"input.value": "__REDACTED__", "tool.parameters": TEXT}, "OPENINFERENCE_HIDE_INPUTS"),
        (tool() | {"traceloop.span.kind": "tool"}, "TRACELOOP_TRACE_CONTENT"),
    ],
)
def test_content_that_is_switched_off_is_unrecorded_and_says_how_to_get_it(read, attributes, hint):
    trace = read(span(1, attributes))
    assert tools(trace)[0].arguments is UNSET
    assert hint in trace.capture_hint


def test_arguments_cut_by_a_length_limit_are_garbled(read):
    assert tools(read(span(1, tool() | content(TEXT[:-2], "page"))))[0].garbled


def test_the_summary_of_parallel_calls_is_no_call(read):
    assert tools(read(span(1, tool("(merged tools)") | {ADK + "event_id": "e"}))) == []


def usage(prefix, *names):
    return {prefix + name: number for name, number in zip(names, (100, 10, 60, 30), strict=True)}


@pytest.mark.parametrize(
    "attributes",
    [
        {KIND: "chat", "gen_ai.request.model": "alias", "gen_ai.response.model": "m"}
        | usage(
            "gen_ai.usage.", "input_tokens", "output_tokens", "cache_read.input_tokens", "cache_write.input_tokens"
        ),
        {KIND: "chat.completions", "gen_ai.request.model": "m"}
        | usage(
            "gen_ai.usage.", "prompt_tokens", "completion_tokens", "cache_read_tokens", "cache_creation.input_tokens"
        ),
        {"openinference.span.kind": "LLM", "llm.model_name": "m"}
        | usage("llm.token_count.", "prompt", "completion", "prompt_details.cache_read", "prompt_details.cache_write"),
        {"ai.operationId": "ai.streamText.doStream", "ai.model.id": "m"}
        | usage("ai.usage.", "inputTokens", "outputTokens", "cachedInputTokens", "inputTokenDetails.cacheWriteTokens"),
        {"gen_ai.request.model": "m"}  # Anthropic's count, to which nobody added the cache
        | usage("gen_ai.usage.", "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_write_tokens")
        | {"gen_ai.usage.input_tokens": 10},
    ],
    ids=["current", "older", "openinference", "vercel-6", "cache-left-out"],
)
def test_usage(read, attributes):
    [call] = models(read(span(1, attributes)))
    assert (call.model, call.usage) == ("m", Usage(100, 10, None, 60, 30))


def test_zeros_are_no_usage_and_a_recorded_cost_is_kept(read):
    [unmetered, priced] = models(read(span(1, chat(0, 0)), span(2, chat() | {"operation.cost": 0.25})))
    assert (unmetered.usage, priced.cost.amount) == (None, 0.25)


@pytest.mark.parametrize("kind", ["create_agent", "retrieval", "plan", "fetch_response", "search_memory", "new_thing"])
def test_other_operations_are_no_model_calls(read, kind):
    assert read(span(1, {KIND: kind, "gen_ai.request.model": "m"})).operations[0].type == "generic"


FUNCTION = {"name": "fetch", "arguments": TEXT}
FLATTENED = "llm.output_messages.0.message.tool_calls.0.tool_call."
REPLIES = {
    "parts": span(1, chat() | {"gen_ai.output.messages": parts({"type": "tool_call", "id": "c"} | FUNCTION)}),
    "flattened": span(
        1,
        chat()
        | {"gen_ai.completion.0.role": "assistant"}
        | {f"gen_ai.completion.0.tool_calls.0.{key}": value for key, value in (FUNCTION | {"id": "c"}).items()},
    ),
    "event": span(
        1,
        chat(),
        events={
            "gen_ai.choice": {
                "message": json.dumps([{"toolUse": {"toolUseId": "c", "input": ARGUMENTS, "name": "fetch"}}])
            }
        },
    ),
    "openinference": span(
        1,
        {"openinference.span.kind": "LLM", "llm.output_messages.0.message.role": "assistant", FLATTENED + "id": "c"}
        | {f"{FLATTENED}function.{key}": value for key, value in FUNCTION.items()},
    ),
    "vercel-6": span(
        1,
        {"ai.operationId": "ai.generateText.doGenerate"}
        | {"ai.response.toolCalls": json.dumps([{"toolCallId": "c", "toolName": "fetch", "input": TEXT}])},
    ),
}


@pytest.mark.parametrize("made", REPLIES.values(), ids=REPLIES)
def test_a_request_is_a_fact_of_its_model_call_and_no_operation(read, made):
    [call] = read(made).operations
    assert call.requests == (Request("fetch", ARGUMENTS, "c"),)
    assert resolve(call.result) == {"tool_calls": [{"name": "fetch", "arguments": ARGUMENTS}]}


def test_a_prompt_with_its_instructions_and_a_refused_call(read):
    answer = {"type": "tool_call_response", "id": "c", "response": "ValueError: no url"}
    given = [{"role": "user", "parts": [{"type": "text", "content": "Go."}]}, {"role": "tool", "parts": [answer]}]
    attributes = {"gen_ai.system_instructions": '[{"type": "text", "content": "Be brief."}]'}
    [call] = models(read(span(1, chat() | attributes | {"gen_ai.input.messages": given})))
    assert resolve(call.messages) == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Go."},
        {"role": "tool", "content": "ValueError: no url", "tool_call_id": "c", "is_error": True},
    ]


@pytest.mark.parametrize(
    ("made", "code", "message"),
    [
        (span(1, tool() | {"error.type": "tool_error"}), "tool_error", None),
        (
            span(1, tool(), error="KeyError('x')\n\nTraceback (most recent call last):\n..."),
            "KeyError",
            "KeyError('x')",
        ),
        (span(1, tool(), error="", events={"exception": {"exception.type": "E", "exception.message": "m"}}), "E", "m"),
        (
            span(1, tool() | {ADK + "tool_call_args": TEXT, ADK + "tool_response": '{"error": "m"}'}, error=""),
            None,
            "m",
        ),
    ],
)
def test_errors(read, made, code, message):
    [call] = tools(read(made))
    assert (call.failed, call.error.code, call.error.message) == (True, code, message)


def test_a_pause_for_a_person_is_no_failure(read):
    paused = span(1, tool(), error="", events={"exception": {"exception.type": "langgraph.errors.GraphInterrupt"}})
    assert not tools(read(paused))[0].failed


def test_a_call_that_two_layers_record_is_one_call(read):
    identity = tool() | {"gen_ai.tool.call.id": "c"}
    [call] = tools(read(span(1, identity | content(TEXT, "page"), error="down"), span(2, identity, parent=1)))
    assert (call.arguments, call.failed) == (ARGUMENTS, True)


def test_a_graph_node_called_agent_is_one_step(read):
    def node(number, name, **metadata):
        return span(number, {"openinference.span.kind": "AGENT", "metadata": json.dumps(metadata)}, name=name)

    trace = read(node(1, "support", lc_agent_name="support"), node(2, "agent", langgraph_node="agent"))
    assert [each.type for each in trace.operations] == ["agent", "generic"]
