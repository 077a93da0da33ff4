"""Usage records, tiers and scripts' failures, as Codex 0.177 writes them."""

import json

import pytest
from codex_lines import call, child_of, context, counted, event, header, item, line, message, output, prompt
from reading import damage, found_in, load, models, tokens, tools, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import resolve
from awi_engine.effects import edited_files


@pytest.fixture
def read(tmp_path):
    return lambda *lines: load(write(tmp_path / "rollout.jsonl", header(), context(), *prompt("Go."), *lines))


def recorded(response, given, **fields):
    usage = {"input_tokens": given, "cached_input_tokens": given // 2, "output_tokens": given // 10}
    return line("token_usage_record", response_id=response, usage=usage, **fields)


def script(call_id, printed, *exit_codes):
    ran = [event("item_completed", item={"type": "CommandExecution", "id": "x", "exit_code": n}) for n in exit_codes]
    parts = [{"type": "input_text", "text": text} for text in ("Script completed\nOutput:\n", printed)]
    asked = item("custom_tool_call", call_id=call_id, name="exec", input="text(await tools.exec_command({}))")
    return [asked, *ran, item("custom_tool_call_output", call_id=call_id, output=parts)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_record_and_its_count_are_one_call(read, order):
    trace = read(message("assistant", "Hi."), *[recorded("r", 100), counted(100, 100)][::order], recorded("r", 100))
    assert (tokens(trace), [each.call_id for each in models(trace)]) == ((100, 10), ["r"])


def test_a_compaction_that_the_running_count_leaves_out(read):
    trace = read(
        *(message("assistant", "One."), recorded("a", 100), counted(100, 100)),
        *(recorded("b", 500), line("compacted", message=""), recorded("elsewhere", 70, thread_id="other")),
        *(message("assistant", "Two."), recorded("c", 100), counted(200, 100)),
    )
    assert (tokens(trace), len(models(trace)), damage(trace)) == ((700, 70), 3, [])


def test_a_running_count_above_the_calls_is_used_and_warned_of(read):
    trace = read(message("assistant", "One."), counted(100, 100), message("assistant", "Two."), counted(900, 200))
    assert (tokens(trace), [kind for _, kind in damage(trace)]) == ((900, 90), [DamageKind.BELOW_STATED])


def test_the_tier_holds_until_it_is_set_again(read):
    def settings(**fields):
        return event("thread_settings_applied", thread_settings=fields)

    trace = read(settings(service_tier="priority"), recorded("a", 10), settings(), recorded("b", 20))
    assert [each.usage.tier for each in models(trace)] == ["priority", None]


def test_a_script_ends_as_the_last_thing_that_it_ran(read):
    trace = read(*script("a", "no", 0, 1), *script("b", "ok", 1, 0))
    assert [(each.failed, each.exit_code) for each in tools(trace)] == [(True, 1), (False, 0)]


def test_a_printed_result_gives_its_exit_code_and_loses_what_is_fresh(read):
    def printed(chunk, seconds):
        return json.dumps({"chunk_id": chunk, "wall_time_seconds": seconds, "exit_code": 2, "output": "no"})

    first, second = tools(read(*script("a", printed("a1", 0.5)), *script("b", printed("b2", 6e-06))))
    assert (first.failed, first.exit_code, first.result) == (True, 2, second.result)


def test_base_instructions(tmp_path):
    lines = header(base_instructions={"text": "Be brief."}), message("assistant", "Hi.")
    assert resolve(models(load(write(tmp_path / "r.jsonl", *lines)))[0].instructions) == "Be brief."


def test_an_early_rollout_s_instructions_and_a_client_s_tools(tmp_path):
    ticket = {"name": "ticket", "description": "Finds one.", "inputSchema": {"type": "object"}}
    tools = [ticket, {"type": "namespace", "name": "crm", "tools": [ticket | {"name": "customer"}]}]
    lines = header(instructions="Use tabs.", dynamic_tools=tools), message("assistant", "Hi.")
    [response] = models(load(write(tmp_path / "r.jsonl", *lines)))
    assert resolve(response.instructions) == "Use tabs."
    assert [(each["name"], each["parameters"]) for each in resolve(response.tool_definitions)] == [
        ("ticket", {"type": "object"}),
        ("customer", {"type": "object"}),
    ]


def test_an_early_version_s_response_does_not_take_as_long_as_its_call_or_its_approval(tmp_path):
    ran = '{"output": "ok", "metadata": {"exit_code": 0, "duration_seconds": 8}}'
    first = context(), counted(10, 10, 10), call("1", second=10), output("1", ran, 10)
    second = context(), counted(20, 10, 50), call("2", second=50, with_escalated_permissions=True), output("2", ran, 50)
    trace = load(write(tmp_path / "r.jsonl", header(), *prompt("Go."), *first, *second))
    assert [each.duration for each in models(trace)] == [2 * 10**9, None]
    assert [each.duration for each in tools(trace)] == [8 * 10**9] * 2


def test_a_second_rollout_of_a_thread_is_kept_unless_it_is_a_copy(tmp_path):
    write(tmp_path / "a.jsonl", header(), call("1", cmd="ls"), call("2", cmd="pwd"))
    write(tmp_path / "b.jsonl", header(), call("1", cmd="ls"))
    assert [len(tools(trace)) for trace in found_in(tmp_path).results] == [2]
    write(tmp_path / "b.jsonl", header(), call("1", cmd="rm -rf data"))
    assert [len(tools(trace)) for trace in found_in(tmp_path).results] == [2, 1]


def test_a_subagent_whose_file_comes_later_is_found(tmp_path):
    parent = write(tmp_path / "p.jsonl", header(), call("1", "spawn_agent"), output("1", '{"agent_id": "kid"}'))
    write(tmp_path / "k.jsonl")
    assert len(tools(load(parent))) == 1
    write(tmp_path / "k.jsonl", header("kid", source=child_of("main")), call("2", cmd="ls"))
    assert len(tools(load(parent))) == 2


def test_exec_output_names_files_addresses_and_structured_results(tmp_path):
    items = [
        {"type": "file_change", "changes": [{"path": "a.py", "kind": "update"}]},
        {"type": "mcp_tool_call", "server": "q", "tool": "next", "result": {"content": [], "structured_content": [7]}},
        {"type": "web_search", "query": "", "action": {"type": "open_page", "url": "https://example.com/"}},
    ]
    lines = [{"type": "item.completed", "item": each} for each in items]
    patch, query, search = load(
        write(tmp_path / "e.jsonl", {"type": "thread.started", "thread_id": "t"}, *lines)
    ).operations
    assert (edited_files(patch), query.result, search.arguments["url"]) == (["a.py"], [7], "https://example.com/")
