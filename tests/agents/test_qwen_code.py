import pytest
from agent_logs import iso, kinds, outcomes, prompts
from reading import load, marks, models, tokens, tools, tree, write

from awi_engine.core.damage import DamageKind


def line(second, kind, *parts, **fields):
    envelope = {"uuid": f"u{second}", "sessionId": "s-1", "timestamp": iso(second), "cwd": "/shop", "type": kind}
    return envelope | ({"message": {"parts": list(parts)}} if parts else {}) | fields


def reply(second, *parts, given=100, **fields):
    counts = {"promptTokenCount": given, "candidatesTokenCount": 20, "thoughtsTokenCount": 5}
    usage = counts | {"totalTokenCount": given + 20}
    return line(second, "assistant", *parts or [{"text": "Done"}], model="qwen3", usageMetadata=usage) | fields


def call(call_id, name="read_file", **arguments):
    return {"functionCall": {"id": call_id, "name": name, "args": arguments}}


def result(second, call_id, outcome, **said):
    part = {"functionResponse": {"id": call_id, "response": said}}
    return line(second, "tool_result", part, toolCallResult={"callId": call_id} | outcome)


def telemetry(second, given):
    counts = {"input_token_count": given, "output_token_count": 20, "total_token_count": given + 20}
    event = {"event.name": "qwen-code.api_response", "model": "qwen3"} | counts
    return line(second, "system", subtype="ui_telemetry", systemPayload={"uiEvent": event})


@pytest.fixture
def session(tmp_path):
    return lambda *lines: load(write(tmp_path / "chats/s-1.jsonl", line(0, "user", {"text": "Go"}), *lines))


def test_it_is_not_taken_for_claude_code_and_thoughts_count_once(session):
    trace = session(reply(1))
    assert (trace.agent, tokens(trace), prompts(trace)) == ("qwen-code", (100, 20), ["Go"])


def test_a_decline_is_no_failure(session):
    trace = session(
        reply(1, call("a"), call("b")),
        result(2, "a", {"status": "error", "errorType": "file_not_found"}, error="No"),
        result(3, "b", {"status": "error", "errorType": "execution_denied"}, error="No"),
    )
    assert outcomes(trace) == ["error", "declined"]


def test_telemetry_adds_only_the_calls_that_have_no_message(session):
    trace = session(telemetry(1, 100), reply(2), telemetry(3, 30))
    assert (tokens(trace), len(models(trace)), kinds(trace)) == ((130, 40), 1, [])


def test_a_fork_counts_only_what_is_its_own(session):
    assert tokens(session(reply(1, forkedFrom={"sessionId": "s-0"}), reply(2, given=300))) == (300, 20)


def test_compression_is_marked(session):
    trace = session(line(1, "system", subtype="chat_compression", systemPayload={}))
    assert marks(trace) == ["turn", "compaction"]


def test_a_subagents_reply_in_pieces_is_one_call_beneath_the_call_that_its_description_names(session, tmp_path):
    own = {"isSidechain": True, "agentId": "a-1", "agentName": "scout"}
    pieces = [line(2, "user", {"text": "Look"}), reply(3), line(4, "assistant", call("r"))]
    write(tmp_path / "subagents/s-1/agent-a-1.jsonl", *(piece | own for piece in pieces))
    write(tmp_path / "subagents/s-1/agent-a-1.meta.json", {"agentType": "scout", "toolUseId": "c"})
    trace = session(reply(1, call("c", "agent", prompt="Other words")))
    assert tree(trace) == ["turn 1", " qwen3", " agent", "  scout", "   qwen3", "   read_file"]


def test_a_streams_blocks_with_ids_of_their_own_are_one_reply(tmp_path):
    def block(number, content, given):
        message = {"id": f"m{number}", "content": [content], "usage": {"input_tokens": given, "output_tokens": given}}
        return {"type": "assistant", "session_id": "s", "message": message}

    trace = load(
        write(
            tmp_path / "out.jsonl",
            {"type": "system", "subtype": "init", "session_id": "s", "qwen_code_version": "0.24.4"},
            block(1, {"type": "text", "text": "Reading"}, 0),
            block(2, {"type": "tool_use", "id": "c", "name": "read_file", "input": {}}, 50),
            {"type": "result", "session_id": "s", "permission_denials": [{"tool_use_id": "c"}]},
        )
    )
    assert (trace.agent, len(models(trace)), tokens(trace), outcomes(trace)) == ("qwen-code", 1, (50, 50), ["declined"])


def test_a_tool_that_is_called_through_another_is_itself(session):
    through = {"functionCall": {"name": "tool_call", "args": {"name": "monitor", "arguments": {"command": "make"}}}}
    assert [(each.name, each.arguments) for each in tools(session(reply(1, through)))] == [
        ("monitor", {"command": "make"})
    ]


@pytest.mark.parametrize(("counted", "given", "warned"), [(100, 100, [DamageKind.STATED_UNSURE]), (0, 900, [])])
def test_a_streams_totals_may_cover_earlier_runs_so_they_only_fill_gaps(tmp_path, counted, given, warned):
    lines = [
        {"type": "system", "subtype": "init", "qwen_code_version": "0.24.4"},
        {"type": "assistant", "message": {"content": "Done", "usage": {"input_tokens": counted, "output_tokens": 0}}},
        {"type": "result", "usage": {"input_tokens": 900, "output_tokens": 0}},
    ]
    trace = load(write(tmp_path / "out.jsonl", *(each | {"session_id": "s"} for each in lines)))
    assert (tokens(trace)[0], kinds(trace)) == (given, warned)
