import hashlib

import pytest
from agent_logs import iso, kinds, outcomes, prompts, results
from reading import found_in, load, marks, models, tokens, tools, totals, tree, write

from awi_engine import check
from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import NotATraceError


def header(session="s-1", **fields):
    return {"sessionId": session, "projectHash": "0" * 64, "startTime": iso(0), "kind": "main"} | fields


def user(second, said):
    return {"id": f"u{second}", "timestamp": iso(second), "type": "user", "content": [{"text": said}]}


def reply(second, *calls, given=100, said=""):
    counts = {"input": given, "output": 15, "thoughts": 5, "cached": 40, "tool": 0, "total": given + 20}
    message = {"id": f"m{second}", "timestamp": iso(second), "type": "gemini", "content": said}
    return message | {"model": "gemini-2.5-pro", "tokens": counts} | ({"toolCalls": list(calls)} if calls else {})


def response(call_id, **said):
    return {"functionResponse": {"id": call_id, "response": said}}


def call(call_id, name="run_shell_command", status="success", args=None, **said):
    recorded = {"id": call_id, "name": name, "args": args or {"command": "make"}, "status": status}
    return recorded | ({"result": [response(call_id, **said)]} if said else {})


@pytest.fixture
def session(tmp_path):
    return lambda *lines: load(write(tmp_path / "session.jsonl", header(), *lines))


def test_a_message_that_is_written_again_counts_once(session):
    trace = session(user(1, "Go"), reply(2), reply(2, call("c", status="scheduled")), reply(2, call("c", output="ok")))
    assert (outcomes(trace), tokens(trace), len(models(trace))) == (["ok"], (100, 20), 1)


def test_what_was_rewound_was_still_paid_for(session):
    trace = session(user(1, "Go"), reply(2), {"$rewindTo": "u1"}, user(3, "Again"), reply(4))
    assert (prompts(trace), tokens(trace), kinds(trace)) == (["Go", "Again"], (200, 40), [])


def test_history_that_is_restated_adds_nothing(session):
    lines = [user(1, "Go"), reply(2, call("c", output="ok"))]
    trace = session(*lines, {"$set": {"messages": lines}})
    assert (prompts(trace), len(tools(trace)), tokens(trace)) == (["Go"], 1, (100, 20))


@pytest.mark.parametrize(
    ("recorded", "outcome"),
    [
        (call("c", output="Output: no\nExit Code: 2\nProcess Group PGID: 71"), "error"),
        (call("c", output="Output: Exit Code: 2 is printed\nProcess Group PGID: 71"), "ok"),
        (call("c", output="Output: (empty)\nSignal: 9\nProcess Group PGID: 71"), "error"),
        (call("c", "read_file", "error", error="File not found"), "error"),
        (call("c", status="cancelled", error="[Operation Cancelled] Reason: no"), "declined"),
        (call("c", status="error", error="Tool execution denied by policy."), "declined"),
        (call("c", status="executing"), "unknown"),
    ],
)
def test_outcomes(session, recorded, outcome):
    assert outcomes(session(reply(1, recorded))) == [outcome]


def test_a_commands_output_loses_what_differs_on_every_run(session):
    said = "<untrusted_context>\nOutput: no\nExit Code: 2\nProcess Group PGID: 71\n</untrusted_context>"
    trace = session(reply(1, call("c", output=said)))
    assert (results(trace), tools(trace)[0].exit_code) == (["no"], 2)


def test_a_result_is_picked_from_among_its_siblings(session):
    both = {"result": [response("a", output="first"), response("b", output="second")]}
    assert results(session(reply(1, call("a", "ls") | both, call("b", "ls") | both))) == ["first", "second"]


def test_context_results_and_summaries_are_no_turns(session):
    answer = user(3, "") | {"content": [response("c", output="ok")]}
    summary = user(4, "<state_snapshot>So far</state_snapshot>")
    trace = session(user(0, "<session_context>Linux"), user(1, "Go"), reply(2, call("c", output="ok")), answer, summary)
    assert marks(trace) == ["turn", "compaction"]


def test_the_calls_that_make_a_summary_are_not_logged_so_the_totals_are_a_lower_bound(session):
    trace = session(reply(1), user(2, "<state_snapshot>So far</state_snapshot>"))
    assert (tokens(trace), totals(trace).model_calls, totals(trace).unmetered) == ((100, 20), 1, 1)


def test_a_subagent_hangs_beneath_its_call_and_the_folder_is_the_projects(tmp_path):
    (tmp_path / ".project_root").write_text("/work/shop\n")
    asking = call("c", "invoke_agent", args={"agent_name": "scout", "prompt": "Look"}, output="Seen")
    main = write(tmp_path / "chats/session-1.jsonl", header(), user(1, "Go"), reply(2, asking | {"agentId": "a-1"}))
    write(tmp_path / "chats/s-1/a-1.jsonl", header("a-1", kind="subagent"), user(3, "Look"), reply(4))
    for trace in (load(main), load(tmp_path)):
        assert tree(trace) == ["turn 1", " gemini-2.5-pro", " invoke_agent", "  scout", "   gemini-2.5-pro"]
        assert (tokens(trace), trace.cwd, kinds(trace)) == ((200, 40), "/work/shop", [])


def test_the_folder_is_found_by_its_hash(tmp_path):
    reading = call("c", "read_file", args={"file_path": "/work/shop/src/a.py"}, output="")
    document = header(projectHash=hashlib.sha256(b"/work/shop").hexdigest(), messages=[reply(1, reading)])
    assert load(write(tmp_path / "session.json", document)).cwd == "/work/shop"


def test_a_resumed_document_and_its_copy_are_one_run(tmp_path):
    write(tmp_path / "session.json", header(messages=[user(1, "Go"), reply(2)]))
    write(tmp_path / "session.jsonl", header(), user(1, "Go"), reply(2), user(3, "On"), reply(4))
    assert tokens(load(tmp_path)) == (200, 40)


def test_two_sessions_in_one_file_stay_two(tmp_path):
    path = write(tmp_path / "both.jsonl", header("a"), reply(1), header("b"), reply(1, given=300))
    assert [tokens(trace) for trace in found_in(path).results] == [(100, 20), (300, 20)]


def test_a_message_or_call_that_is_not_understood_is_a_loss(session):
    trace = session(reply(1, {"tool": "ls"}), {"id": "x", "type": "robot"})
    assert kinds(trace) == [DamageKind.UNREADABLE_CALL, DamageKind.UNREADABLE_MESSAGE]


def test_a_stream_takes_its_tokens_from_its_last_line_and_knows_no_exit_code(tmp_path):
    stats = {"input_tokens": 300, "output_tokens": 30, "total_tokens": 340, "cached": 40}
    trace = load(
        write(
            tmp_path / "out.jsonl",
            {"type": "init", "timestamp": iso(0), "session_id": "s", "model": "gemini-2.5-pro"},
            {"type": "message", "role": "user", "content": "Go"},
            {"type": "tool_use", "tool_id": "c", "tool_name": "run_shell_command", "parameters": {"command": "false"}},
            {"type": "tool_result", "tool_id": "c", "status": "success", "output": ""},
            {"type": "result", "status": "success", "stats": stats},
        )
    )
    assert (outcomes(trace), tokens(trace), totals(trace).unmetered) == (["unknown"], (300, 40), 0)


def test_a_streams_totals_hold_the_tokens_of_a_subagent_that_it_does_not_show(tmp_path):
    trace = load(
        write(
            tmp_path / "out.jsonl",
            {"type": "init", "timestamp": iso(0), "session_id": "s", "model": "gemini-2.5-pro"},
            {"type": "tool_use", "tool_id": "c", "tool_name": "invoke_agent", "parameters": {}},
            {"type": "tool_result", "tool_id": "c", "status": "success"},
            {"type": "result", "status": "success", "stats": {"input_tokens": 300, "output_tokens": 30}},
        )
    )
    assert (kinds(trace), totals(trace).unmetered) == ([DamageKind.SUBAGENT_IN_TOTALS], 0)
    budgets = [{"max_tokens": 330}, {"max_tokens": 329}, {"max_cost_usd": 1}, {"max_tool_calls": 5}]
    rules = [{"id": f"r{number}"} | budget for number, budget in enumerate(budgets)]
    result = check(tmp_path / "out.jsonl", write(tmp_path / "policy.yaml", {"version": 1, "rules": rules}))
    assert [each.verdict for each in result.verdicts] == ["satisfied", "violated", "satisfied", "unverifiable"]


def test_the_bare_answer_is_refused_with_the_way_to_the_calls(tmp_path):
    with pytest.raises(NotATraceError, match="-o stream-json"):
        load(write(tmp_path / "out.json", {"session_id": "s", "response": "Done", "stats": {}}))


def test_a_picture_alone_is_a_turn(session):
    assert marks(session(user(1, "") | {"content": [{"inlineData": {"mimeType": "image/png"}}]})) == ["turn"]
