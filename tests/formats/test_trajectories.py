"""ATIF, SWE-agent, mini-swe-agent, OpenHands and message lists."""

import pytest
from reading import damage, found_in, load, marks, models, tokens, tools, tree, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import UNSET, resolve


@pytest.fixture
def read(tmp_path):
    return lambda *records: load(write(tmp_path / "run.json", *records))


def atif(name, *steps, **fields):
    agent = {"name": name, "model_name": "m"}
    return {"schema_version": "ATIF-v1.7", "session_id": name, "agent": agent, "steps": list(steps)} | fields


def step(*names, results=(), **fields):
    calls = [{"tool_call_id": name, "function_name": name, "arguments": {}} for name in names]
    metrics = {"prompt_tokens": 100, "completion_tokens": 10}
    return {"source": "agent", "tool_calls": calls, "observation": {"results": results}, "metrics": metrics} | fields


def delegating(**reference):
    return step("ask", results=[{"source_call_id": "ask", "subagent_trajectory_ref": [reference]}])


def test_atif_leaves_out_copied_steps_and_totals_below_its_own(read):
    trace = read(atif("a", step("old", is_copied_context=True), step("new"), final_metrics={"total_prompt_tokens": 9}))
    assert (tree(trace), tokens(trace)) == (["m", "new"], (100, 10))


def test_an_atif_result_that_names_no_call_answers_the_last(read):
    trace = read(atif("a", step("a", "b", results=[{"content": "screen"}]), step(results=[{"content": "acted"}])))
    assert [resolve(call.result) for call in tools(trace)] == [UNSET, "screen"]
    assert trace.operations[-1].name == "unrecorded action"


def test_atif_brings_its_subagents_and_its_sequel(tmp_path):
    steps = delegating(trajectory_path="child.json"), delegating(trajectory_id="inner")
    links = {"continued_trajectory_ref": "a2.json", "subagent_trajectories": [atif("inner", step())]}
    top = write(tmp_path / "top.json", atif("top", *steps, **links))
    write(tmp_path / "child.json", atif("child", step()))
    write(tmp_path / "a2.json", atif("top", step("last")))
    for trace in (load(top), load(tmp_path)):
        assert tree(trace) == ["m", "ask", " child", "  m", "m", "ask", " inner", "  m", "m", "last"]


def test_an_atif_reference_cannot_leave_its_folder(tmp_path):
    write(tmp_path / "secret.json", atif("secret", step()))
    top = write(tmp_path / "run/top.json", atif("top", delegating(trajectory_path="../secret.json")))
    assert (found_in(top).files, len(load(top).damage)) == ([str(top)], 1)


def test_atif_runs_that_share_an_id_stay_apart(tmp_path):
    write(tmp_path / "1.json", atif("same", step("a")))
    write(tmp_path / "2.json", atif("same", step("b")))
    assert len(found_in(tmp_path).results) == 2


@pytest.mark.parametrize(
    ("status", "ending"), [("submitted", "completed"), ("submitted (exit_cost)", "limit"), ("exit_format", "error")]
)
def test_swe_agent_ending_and_a_replay_without_tokens(read, status, ending):
    info = {"exit_status": status, "model_stats": {"tokens_sent": 0, "tokens_received": 0}}
    trace = read(
        {"trajectory": [{"action": "/usr/bin/python x.py\n", "observation": None}], "history": [], "info": info}
    )
    assert (trace.ending.kind, tokens(trace), tools(trace)[0].tool) == (ending, (None, None), "python")


def test_mini_swe_agent_1_has_its_commands_in_the_text(read):
    messages = [
        {"role": "user", "content": "Fix it."},
        {"role": "assistant", "content": "```bash\nls\n```\n```bash\npwd\n```"},
        {"role": "user", "content": "Give exactly one action."},
        {"role": "assistant", "content": "THOUGHT: test.\n\n```bash\npytest\n```"},
        {"role": "user", "content": "<returncode>1</returncode>\n<output>1 failed</output>"},
    ]
    trace = read(
        {"trajectory_format": "mini-swe-agent-1", "messages": messages, "info": {"exit_status": "LimitsExceeded"}}
    )
    [call] = tools(trace)
    assert (call.arguments, call.exit_code, call.result) == ({"command": "pytest"}, 1, "<output>1 failed</output>")
    assert (marks(trace), trace.ending.kind) == (["turn"], "limit")


def acted(number, command, response="r1"):
    recorded = {"id": response, "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
    facts = {"function_name": "execute_bash", "tool_call_id": f"c{number}", "model_response": recorded}
    arguments = {"command": command, "thought": "differs each time"}
    return {"id": number, "source": "agent", "action": "run", "args": arguments, "tool_call_metadata": facts}


def observed(cause, kind="run", **extras):
    return {"id": cause + 1, "source": "agent", "observation": kind, "cause": cause, "content": "", "extras": extras}


def test_openhands(read):
    events = [
        *(acted(0, "make"), observed(0, metadata={"exit_code": -1})),
        *(acted(2, ""), observed(2, metadata={"exit_code": "2"})),
        *(acted(4, "rm x", "r2"), observed(4, "user_rejected")),
        observed(6, "agent_state_changed", agent_state="error", reason="Agent reached maximum iteration."),
    ]
    for trace in (read(events), read({"instance_id": "task-1", "history": events})):
        running, poll, rejected = tools(trace)
        assert (running.arguments, running.failed, running.exit_code) == ({"command": "make"}, False, None)
        assert (poll.continues, poll.failed, rejected.declined) == (running.id, True, True)
        assert (tokens(trace), trace.ending.kind) == ((200, 20), "limit")


def asks(*calls):
    listed = [{"id": key, "function": {"name": "fetch", "arguments": arguments}} for key, arguments in calls]
    return {"role": "assistant", "content": None, "tool_calls": listed}


def answers(key, content):
    return {"role": "tool", "tool_call_id": key, "content": content}


CHAT = [{"role": "user", "content": "Go."}, asks(("c", "{}")), asks(("c", '{"n": ')), answers("c", "Error: bad JSON")]


@pytest.mark.parametrize("records", [[CHAT], [{"messages": CHAT}], CHAT], ids=["bare", "wrapped", "lines"])
def test_a_reused_id_is_that_of_the_latest_call(read, records):
    assert [(call.status, call.garbled) for call in tools(read(*records))] == [("unknown", False), ("error", True)]


def test_tau_bench_has_a_trace_for_each_run_with_its_reward(tmp_path):
    runs = [{"task_id": 3, "trial": trial, "reward": float(trial), "traj": CHAT} for trial in (0, 1)]
    found = {trace.name: trace.operations[-1].status for trace in found_in(write(tmp_path / "r", runs)).results}
    assert found == {"task 3, trial 0": "error", "task 3, trial 1": "ok"}


def test_chats_that_begin_alike_stay_apart(tmp_path):
    write(tmp_path / "1.jsonl", *CHAT)
    write(tmp_path / "2.jsonl", *CHAT[:2])
    assert len(found_in(tmp_path).results) == 2


def test_the_responses_api_lists_calls_beside_messages(read):
    items = [
        {"role": "user", "content": "Go."},
        {"type": "function_call", "call_id": "a", "name": "fetch", "arguments": '{"n": 1}'},
        {"type": "custom_tool_call", "call_id": "b", "name": "patch", "input": "+x"},
        {"type": "function_call_output", "call_id": "a", "output": "page"},
        {"type": "custom_tool_call_output", "call_id": "lost", "output": ""},
    ]
    trace = read({"model": "m", "input": items})
    assert [(call.arguments, call.result) for call in tools(trace)] == [({"n": 1}, "page"), ("+x", UNSET)]
    assert (len(models(trace)), damage(trace)) == (1, [(1, DamageKind.STRAY_RESULT)])


def test_an_anthropic_result_fails_by_its_flag_alone(read):
    use = {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "grep", "input": {}}]}
    found = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "Error handling.md"}]}
    trace = read([use, found])
    assert (tools(trace)[0].status, marks(trace)) == ("ok", [])


@pytest.mark.parametrize(
    ("agent", "result", "outcome"),
    [
        ("claude-code", {"content": "Exit code 2", "extra": {"tool_result_is_error": True}}, (True, 2, "Exit code 2")),
        ("opencode", {"extra": {"error": "no file"}}, (True, None, UNSET)),
        ("strands", {"content": "no", "extra": {"status": "error"}}, (True, None, "no")),
        ("copilot-cli", {"content": "no", "extra": {"success": False}}, (True, None, "no")),
        ("codex", {"content": "Chunk ID: a1\nProcess exited with code 2\nOutput:\nno"}, (True, 2, "no")),
        ("mini-swe-agent", {"content": "<returncode>1</returncode>\nno"}, (True, 1, "no")),
        ("pi", {"content": "Exit code: 2", "extra": {"is_error": False}}, (False, None, "Exit code: 2")),
    ],
)
def test_atif_failures_as_each_converter_marks_them(read, agent, result, outcome):
    [call] = tools(read(atif(agent, step("run", results=[result]))))
    assert (call.failed, call.exit_code, resolve(call.result)) == outcome


def test_atif_sidechains_are_subagents(read):
    started = {"extra": {"tool_result_metadata": {"tool_use_result": {"agentId": "a1"}}}}
    aside = step("look", extra={"is_sidechain": True, "agent_id": "a1"})
    assert tree(read(atif("a", step("Agent", results=[started]), aside))) == [
        "m",
        "Agent",
        " subagent",
        "  m",
        "  look",
    ]


def test_atif_steps_of_many_model_calls_or_of_none(read):
    metrics = {"prompt_tokens": 700, "completion_tokens": 7, "extra": {"cache_write_tokens": 50}}
    [many] = models(read(atif("a", step(llm_call_count=7, metrics=metrics), step("run", llm_call_count=0))))
    assert (many.usage.calls, many.usage.cache_write) == (7, 50)


def test_atif_totals_stand_in_for_steps_without_counts_and_a_difference_is_warned_of(read):
    totals = {"total_prompt_tokens": 500, "total_completion_tokens": 20}
    bare, short = (read(atif("a", each, final_metrics=totals)) for each in (step(metrics={}), step()))
    assert (tokens(bare), damage(bare)) == ((500, 20), [])
    assert (tokens(short), damage(short)) == ((500, 20), [(1, DamageKind.BELOW_STATED)])


@pytest.mark.parametrize(
    "seen",
    [{"observation": "browse", "extras": {"error": True}}, {"observation": "mcp", "content": '{"isError": true}'}],
)
def test_openhands_browser_and_mcp_failures(read, seen):
    act = {"id": 1, "source": "agent", "action": "act", "args": {}}
    assert tools(read([act, {"id": 2, "source": "agent", "cause": 1} | seen]))[0].failed


def test_openhands_totals_cover_replies_without_counts(read):
    totals = {"accumulated_token_usage": {"prompt_tokens": 90, "completion_tokens": 9}}
    said = {"id": 1, "source": "agent", "action": "message", "args": {"content": "Hi."}, "llm_metrics": totals}
    assert tokens(read([said])) == (90, 9)
