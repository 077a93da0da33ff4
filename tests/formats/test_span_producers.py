"""The spans and log events of Claude Code, Codex and Gemini CLI."""

import json

import pytest
from otlp_spans import KIND, logged, scoped, span
from reading import damage, found_in, load, models, tokens, tools, tree, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import resolve

CLAUDE, GEMINI = "com.anthropic.claude_code.tracing", "gemini-cli"
CODEX = {"service.name": "codex_exec", "telemetry.sdk.language": "rust"}


@pytest.fixture
def read(tmp_path):
    return lambda *records: load(write(tmp_path / "run.jsonl", *records))


def claude_tool(number, name, *, parent=1, decision="accept", error=None, **attributes):
    call = span(
        number, {"tool_name": name, "tool_use_id": f"t{number}"} | attributes, parent=parent, name="claude_code.tool"
    )
    asked = span(number + 1, {"decision": decision}, parent=number, name="claude_code.tool.blocked_on_user")
    ran = span(number + 2, parent=number, name="claude_code.tool.execution", error=error)
    return [call, asked, ran] if decision == "accept" else [call, asked]


def claude(*spans):
    return scoped(CLAUDE, span(1, name="claude_code.interaction"), *spans)


def test_a_claude_call_takes_in_its_permission_and_its_execution(read):
    failing = claude_tool(10, "Bash", full_command="make", error="Shell command failed")
    trace = read(claude(*failing, *claude_tool(20, "Write", decision="reject")))
    assert tree(trace) == ["Claude Code", " Bash", " Write"]
    assert [(call.failed, call.declined) for call in tools(trace)] == [(True, False), (False, True)]
    assert (tools(trace)[0].arguments, tools(trace)[0].worked) == ({"command": "make"}, 5 * 10**8)


def test_claude_edits_known_only_by_their_path_are_not_equal_until_events_tell(read):
    spans = claude(*claude_tool(10, "Edit", file_path="a"), *claude_tool(20, "Edit", file_path="a"))
    first, second = (call.arguments for call in tools(read(spans)))
    assert (first["file_path"], first == second) == ("a", False)
    given = {"file_path": "a", "old_string": "x"}
    event = {"event.name": "tool_result", "tool_use_id": "t10", "tool_input": json.dumps(given)}
    assert tools(read(logged("com.anthropic.claude_code.events", event), spans))[0].arguments == given


def test_a_claude_subagent_is_a_lane_and_its_input_counts_the_cache(read):
    counts = {"model": "m", "input_tokens": 5, "output_tokens": 7, "cache_read_tokens": 3, "cache_creation_tokens": 2}
    asked = span(20, counts | {"cache_ttl": "1h"}, parent=12, name="claude_code.llm_request")
    trace = read(claude(*claude_tool(10, "Agent", subagent_type="Explore"), asked))
    assert (tree(trace), tokens(trace)) == (["Claude Code", " Agent", "  Explore", "   m"], (10, 7))
    assert models(trace)[0].usage.cache_write_1h == 2


def codex(turn_input=100):
    usage = {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 10}
    totals = {"codex.turn.token_usage.input_tokens": turn_input, "codex.turn.token_usage.output_tokens": 10}
    return scoped(
        "codex_exec",
        span(1, totals, name="session_task.turn"),
        span(2, {"model": "gpt-5"}, parent=1, name="try_run_sampling_request"),
        span(3, usage, parent=2, name="handle_responses"),
        span(4, {"tool_name": "exec_command", "call_id": "c"}, parent=2, name="exec_command"),
        span(5, {"tool_name": "exec_command", "call_id": "c"}, parent=4, name="guardian_scoring_observation"),
        span(6, name="load_config", traceId="1" * 32),
        resource=CODEX,
    )


def test_codex_shows_its_calls_and_not_its_housekeeping(read):
    trace = read(codex())
    assert (tree(trace), tokens(trace), damage(trace)) == (["Codex", " gpt-5", " exec_command"], (100, 10), [])
    assert tools(trace)[0].status == "unknown"


def test_a_codex_command_that_ran_with_success_may_have_failed(read):
    output = "Chunk ID: 1f\nProcess exited with code 2\nOutput:\nno rule"
    event = {"event.name": "codex.tool_result", "call_id": "c", "success": "true", "arguments": '{"cmd":"make"}'}
    [call] = tools(read(codex(), logged("", event | {"output": output}, resource=CODEX)))
    assert (call.failed, call.exit_code, call.result, call.arguments) == (True, 2, "no rule", {"cmd": "make"})


def test_a_codex_turns_own_totals_are_checked(read):
    trace = read(codex(turn_input=250))
    assert (tokens(trace), damage(trace)) == ((250, 10), [(1, DamageKind.BELOW_STATED)])


def test_somebodys_own_service_named_codex_is_left_alone(tmp_path):
    own = scoped("app", span(1), resource={"service.name": "codex-helper", "telemetry.sdk.language": "python"})
    assert len(found_in(write(tmp_path / "run.jsonl", own)).results) == 1


def gemini(number, kind, **attributes):
    return span(number, {KIND: kind, "gen_ai.conversation.id": "s"} | attributes, traceId=f"{number:032x}")


def test_gemini_steps_are_one_run_and_events_bring_the_thoughts(read):
    usage = {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 10}
    spans = scoped(GEMINI, gemini(1, "llm_call", **usage), gemini(2, "llm_call", **usage))
    event = {"event.name": "gemini_cli.api_response", "session.id": "s", "input_token_count": 100}
    event |= {"output_token_count": 10, "thoughts_token_count": 40, "cached_content_token_count": 60}
    told, untold = (call.usage for call in models(read(spans, logged(GEMINI, event))))
    assert (told.output, told.cache_read, told.at_least, untold.at_least) == (50, 60, False, True)


def test_a_gemini_commands_exit_code_is_read_and_its_process_group_left_out(read):
    said = {"functionResponse": {"response": {"output": "Output: no\nExit Code: 1\nProcess Group PGID: 77"}}}
    content = {"gen_ai.input.messages": '{"args":{"command":"make"}}', "gen_ai.tool.name": "run_shell_command"}
    content["gen_ai.output.messages"] = json.dumps({"status": "success", "response": {"responseParts": [said]}})
    [call] = tools(read(scoped(GEMINI, gemini(1, "tool_call", **content))))
    assert (call.failed, call.arguments, resolve(call.result)) == (
        True,
        {"command": "make"},
        "Output: no\nExit Code: 1",
    )


def test_gemini_events_stand_in_for_spans_without_content(read):
    event = {"event.name": "gemini_cli.tool_call", "session.id": "s", "function_name": "ls", "function_args": "{}"}
    spans = scoped(GEMINI, gemini(1, "tool_call", **{"gen_ai.tool.name": "ls"}))
    [call] = tools(read(spans, logged(GEMINI, event | {"success": False})))
    assert (call.failed, call.arguments) == (True, {})


def test_a_batch_that_is_sent_again_counts_once(read):
    batch = claude(*claude_tool(10, "Bash", full_command="make", error="no"))
    assert [call.failed for call in tools(read(batch, batch))] == [True]
