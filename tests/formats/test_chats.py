"""The message lists beyond OpenAI's and Anthropic's. `test_samples.py` has a plain run of each."""

import json

import pytest
from agent_logs import kinds, outcomes, prompts, results
from reading import SAMPLES, load, models, tokens, tools, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import NotATraceError
from awi_engine.core.model import Usage, resolve


@pytest.fixture
def read(tmp_path):
    return lambda *records: load(write(tmp_path / "chat.json", *records))


def sample(name):
    return json.loads((SAMPLES / f"{name}.json").read_bytes())


def test_a_converse_request_has_its_model_instructions_and_tools(read):
    offered = {"tools": [{"toolSpec": {"name": "track", "inputSchema": {"json": {}}}}]}
    messages = sample("bedrock-messages")
    messages[2]["content"][0]["toolResult"]["content"] = [{"json": {"state": "shipped"}}]
    trace = read({"modelId": "nova", "system": [{"text": "Be brief."}], "toolConfig": offered, "messages": messages})
    first = models(trace)[0]
    assert (first.model, first.instructions, first.tool_definitions[0]["name"]) == ("nova", "Be brief.", "track")
    assert (results(trace), prompts(trace)) == ([{"state": "shipped"}, "no such parcel"], ["Where is order 42?"])


def test_the_ai_sdks_denial_is_no_failure(read):
    messages = sample("ai-sdk-messages")
    messages[4]["content"][0]["output"] = {"type": "execution-denied", "reason": "No"}
    assert outcomes(read(messages)) == ["ok", "declined"]


def test_geminis_contents_as_the_python_sdk_dumps_a_streamed_chat(read):
    def part(**fields):
        return {"text": None, "function_call": None, "function_response": None} | fields

    calls = [part(function_call={"id": None, "name": "track", "args": {"code": code}}) for code in "AB"]
    answers = [part(function_response={"id": None, "name": "track", "response": {"result": code}}) for code in "ab"]
    contents = [
        {"role": "user", "parts": [part(text="Go")]},
        {"role": "model", "parts": [part(text="Looking")]},
        {"role": "model", "parts": calls},
        {"role": "user", "parts": answers},
    ]
    trace = read({"contents": contents, "system_instruction": {"parts": [{"text": "Be brief."}]}})
    assert ([each.instructions for each in models(trace)], results(trace), kinds(trace)) == (
        ["Be brief."],
        ["a", "b"],
        [],
    )


@pytest.mark.parametrize(
    ("recorded", "outcome"), [("success", "ok"), ("failed", "error"), ("retried", "error"), ("denied", "declined")]
)
def test_pydantic_ais_outcomes(read, recorded, outcome):
    messages = sample("pydantic-ai")
    messages[2]["parts"][0]["outcome"] = recorded
    trace = read(messages)
    assert (outcomes(trace)[0], models(trace)[0].instructions) == (outcome, "Be brief.")


@pytest.mark.parametrize("form", ["dumps", "model_dump", "lines"])
def test_each_of_langchains_dumps(read, form):
    classes = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}
    messages = sample("langchain")
    forms = {
        "dumps": [
            [
                {"lc": 1, "type": "constructor", "id": ["langchain", classes[each["type"]]], "kwargs": each["data"]}
                for each in messages
            ]
        ],
        "model_dump": [{"messages": [each["data"] | {"type": each["type"]} for each in messages]}],
        "lines": messages,
    }
    trace = read(*forms[form])
    assert (outcomes(trace), tokens(trace), kinds(trace)) == (["ok", "error"], (450, 60), [])


def test_a_call_that_langchain_has_twice_counts_once_and_an_invalid_one_is_kept(read):
    reply = {
        "type": "ai",
        "content": [{"type": "tool_use", "id": "a", "name": "track", "input": {}}],
        "tool_calls": [{"id": "a", "name": "track", "args": {}}],
        "invalid_tool_calls": [{"id": "b", "name": "track", "args": "{"}],
        "usage_metadata": {
            "input_tokens": 100,
            "output_tokens": 5,
            "input_token_details": {"cache_creation": 0, "ephemeral_1h_input_tokens": 70},
        },
    }
    trace = read([reply])
    assert [(resolve(call.arguments), call.garbled) for call in tools(trace)] == [({}, False), ("{", True)]
    assert models(trace)[0].usage == Usage(100, 5, None, None, 70, 70)


def test_another_logs_system_lines_are_not_langchains(read):
    with pytest.raises(NotATraceError):
        read({"type": "system", "content": "Disk full"})


def test_a_batch_of_the_agents_sdk_counts_a_turns_usage_once(read):
    entries = [json.loads(line) for line in (SAMPLES / "agents-sdk.jsonl").read_bytes().splitlines()]
    summed = {"type": "custom", "name": "turn", "data": {"usage": {"input_tokens": 450, "output_tokens": 60}}}
    trace = read({"data": [*entries, entries[1] | {"id": "span_9", "span_data": summed}]})
    assert (trace.name, tokens(trace)) == ("Orders", (450, 60))


GO = {"role": "user", "content": "Go"}


def test_the_responses_apis_own_tools(read):
    ran = [{"stdout": "no", "stderr": "", "outcome": {"type": "exit", "exit_code": 2}}]
    update = {"type": "update_file", "path": "a.py", "diff": "@@\n-x\n+y\n"}
    trace = read(
        [
            GO,
            {"type": "web_search_call", "id": "w", "action": {"type": "search", "query": "make"}},
            {"type": "mcp_call", "id": "m", "server_label": "wiki", "name": "find", "arguments": "{}", "output": "it"},
            {"type": "shell_call", "call_id": "s", "action": {"commands": ["cd src", "make"]}},
            {"type": "shell_call_output", "call_id": "s", "output": ran},
            {"type": "apply_patch_call", "call_id": "p", "operation": update},
            {"type": "apply_patch_call_output", "call_id": "p", "status": "completed"},
        ]
    )
    assert [call.name for call in tools(trace)] == ["mcp__wiki__find", "shell", "apply_patch"]
    assert (outcomes(trace), len(models(trace)), kinds(trace)) == (["ok", "error", "ok"], 2, [])
    assert [call.arguments for call in tools(trace)[1:]] == [
        {"command": "cd src\nmake"},
        "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch",
    ]


def test_a_call_of_a_kind_to_come_is_a_loss(read):
    assert not read([GO, {"type": "teleport_call", "call_id": "t"}]).complete


def test_anthropics_calls_to_an_mcp_server(read):
    asked = {"type": "mcp_tool_use", "id": "m", "server_name": "wiki", "name": "find", "input": {}}
    answered = {"type": "mcp_tool_result", "tool_use_id": "m", "is_error": True, "content": "No"}
    trace = read([GO, {"role": "assistant", "content": [asked, answered]}])
    assert ([call.name for call in tools(trace)], outcomes(trace), kinds(trace)) == (["mcp__wiki__find"], ["error"], [])


def test_counts_in_an_unknown_spelling_are_warned_of(read):
    trace = read([GO, {"role": "assistant", "content": "Done", "metrics": {"inputTokens": 9}}])
    assert kinds(trace) == [DamageKind.UNKNOWN_USAGE]
