import json

import pytest
from agent_logs import iso, kinds, millis, outcomes, prompts, results
from layout import unpack
from reading import load, marks, models, tokens, tools, tree, write

from awi_engine.analysis.shape import Shape
from awi_engine.analysis.totals import Meter
from awi_engine.core.damage import DamageKind
from awi_engine.core.model import resolve
from awi_engine.formats.sessions import list_sessions

DETAILS = "<environment_details>\n# Current Working Directory (/shop) Files\n</environment_details>"


def message(second, role, *blocks, **fields):
    content = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
    return {"role": role, "content": content, "ts": millis(second)} | fields


def use(call_id, name="run_commands", **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def answer(call_id, content, **fields):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content} | fields


def reply(second, *blocks, given=100):
    metrics = {"inputTokens": given, "outputTokens": 20, "cacheReadTokens": 40}
    return message(second, "assistant", *blocks, modelInfo={"id": "gpt-5"}, metrics=metrics)


def document(*messages, agent="lead", own="s1"):
    return {"version": 1, "agent": agent, "sessionId": own, "messages": list(messages)}


def request(second, given=100, read=40, say="api_req_started", **facts):
    facts |= {"tokensIn": given, "tokensOut": 20, "cacheReads": read, "cacheWrites": 0}
    return {"ts": millis(second), "type": "say", "say": say, "text": json.dumps(facts)}


def folder(history, screen):
    opening = {"ts": millis(0), "type": "say", "say": "task", "text": "Go"}
    return {
        "tasks/1/ui_messages.json": [opening, *screen],
        "tasks/1/api_conversation_history.json": [message(0, "user", "<task>\nGo\n</task>", DETAILS), *history],
    }


@pytest.fixture
def session(tmp_path):
    return lambda *messages, **files: load(unpack({"s1/s1.messages.json": document(*messages)} | files, tmp_path))


@pytest.fixture
def task(tmp_path):
    return lambda history, screen=(): load(unpack(folder(history, screen), tmp_path))


@pytest.mark.parametrize(
    ("block", "outcome"),
    [
        (answer("c", [{"query": "a", "result": "yes", "success": True}]), "ok"),
        (answer("c", [{"query": "a", "success": True}, {"query": "b", "error": "No", "success": False}]), "error"),
        (answer("c", json.dumps({"query": "a", "error": "No", "success": False})), "error"),
        (answer("c", "No such tool", is_error=True), "error"),
        (answer("c", "Rejected -- NOT a tool or system failure", is_error=True), "declined"),
    ],
)
def test_outcomes(session, block, outcome):
    assert outcomes(session(reply(1, use("c")), message(2, "user", block))) == [outcome]


def test_the_manifest_gives_the_folder_and_totals_to_compare(session):
    manifest = {"cwd": "/shop", "ended_at": iso(9), "metadata": {"usage": {"inputTokens": 150, "outputTokens": 20}}}
    trace = session(message(0, "user", '<user_input mode="act">Go</user_input>'), reply(1), **{"s1/s1.json": manifest})
    assert (trace.cwd, prompts(trace), tokens(trace)) == ("/shop", ["Go"], (150, 20))
    assert kinds(trace) == [DamageKind.BELOW_STATED]


def test_a_subagents_document_is_brought_along(session):
    child = document(message(2, "user", "Look"), reply(3), agent="subagent", own="s1__a")
    trace = session(reply(1, use("c", "spawn_agent", task="Look")), **{"s1/a.messages.json": child})
    assert tree(trace) == ["gpt-5", "spawn_agent", " subagent", "  gpt-5"]


def test_calls_in_xml_and_results_under_their_headings(task):
    writing = "<write_to_file>\n<path>a.html</path>\n<content>\n<p></content></p></content>\n</write_to_file>"
    history = [
        message(2, "assistant", f"Here <b>it</b> is.\n{writing}"),
        message(3, "user", "[write_to_file for 'a.html'] Result:", "Saved", DETAILS),
    ]
    trace = task(history, [request(1)])
    assert resolve(tools(trace)[0].arguments) == {"path": "a.html", "content": "<p></content></p>"}
    assert (results(trace), prompts(trace), tokens(trace), trace.cwd) == (["Saved"], ["Go"], (100, 20), "/shop")


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("Command executed.\nOutput:\nCommand failed with exit code 1", "ok"),
        ("Command failed with exit code 2.\nOutput:\nno", "error"),
        ("Command executed in terminal within working directory '/shop'. Exit code: 1\nOutput:\nno", "error"),
        ("The tool execution failed with the following error:", "error"),
        ("The user denied this operation.", "declined"),
        ('{"status":"denied","message":"No"}', "declined"),
    ],
)
@pytest.mark.parametrize("native", [True, False])
def test_a_tasks_outcomes(task, said, outcome, native):
    asked = use("c", "execute_command") if native else "<execute_command><command>make</command></execute_command>"
    answered = answer("c", said) if native else f"[execute_command for 'make'] Result:\n{said}"
    assert outcomes(task([message(2, "assistant", asked), message(3, "user", answered)])) == [outcome]


def test_input_gains_the_cache_where_it_plainly_lacks_it(task):
    history = [message(2, "assistant", "One"), message(4, "assistant", "Two")]
    assert tokens(task(history, [request(1, 100, 0), request(3, 10, 190)])) == (300, 40)


def test_calls_that_were_rolled_back_were_paid_for(task):
    trace = task([message(3, "assistant", "Done")], [request(1, 500, say="deleted_api_reqs"), request(2)])
    assert (tokens(trace), len(models(trace))) == ((600, 40), 1)


def test_feedback_is_a_turn_and_a_summary_is_a_compaction(task):
    trace = task(
        [
            message(2, "assistant", "<attempt_completion><result>Done</result></attempt_completion>"),
            message(3, "user", "[attempt_completion] Result:\nIt is not. <feedback>\nMore\n</feedback>"),
            message(4, "assistant", "So far", isSummary=True),
        ]
    )
    assert (prompts(trace), marks(trace)) == (["Go", "More"], ["turn", "turn", "compaction"])


def test_either_file_or_the_folder_gives_the_task(tmp_path):
    first = unpack(folder([message(2, "assistant", "Done")], [request(1)]), tmp_path)
    paths = (first, first.with_name("api_conversation_history.json"), tmp_path)
    assert {tokens(load(path)) for path in paths} == {(100, 20)}


def test_the_screens_file_alone_lacks_the_calls_and_says_so(tmp_path):
    assert not load(unpack({"ui_messages.json": [request(1)]}, tmp_path)).complete


def test_a_compaction_is_no_run_of_its_own_and_explains_the_higher_totals(tmp_path):
    spent = {"aggregateUsage": {"inputTokens": 900, "outputTokens": 60}}
    kept = [message(0, "user", "Go"), reply(1, use("c"))]
    layout = {
        "s1/s1.messages.json": document(*kept, reply(3)),
        "s1/s1.compaction.json": {"source_message_count": 2, "messages": kept},
        "s1/s1.json": {"ended_at": iso(9), "metadata": spent},
    }
    unpack(layout, tmp_path)
    trace = load(tmp_path)
    assert (marks(trace), tokens(trace), kinds(trace)) == (["turn", "compaction"], (900, 60), [])


def test_a_reminder_is_no_turn_and_an_error_is_no_reply(session):
    trace = session(
        message(0, "user", "Go"),
        message(1, "user", "[SYSTEM] Finish", metadata={"userRunSpan": 0}),
        message(2, "assistant", "Overloaded", metadata={"displayOnly": True, "displayRole": "error"}),
    )
    assert (prompts(trace), models(trace), trace.ending.kind) == (["Go"], [], "error")


def test_roos_summary_has_a_cost_and_no_counts(task):
    condensed = {"ts": millis(3), "type": "say", "say": "condense_context", "contextCondense": {"cost": 0.5}}
    trace = task([message(2, "assistant", "Done")], [request(1, cost=0.25), condensed])
    spent = Meter(Shape(trace), priced=True).totals()
    assert (spent.cost, spent.input_tokens, spent.model_calls, spent.unmetered) == (0.75, 100, 1, 1)


@pytest.fixture
def roo(home):
    tasks = home / ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks"
    handed = [message(2, "assistant", use("c", "new_task", message="Look\n")), message(6, "user", answer("c", "Seen"))]
    own = [message(3, "user", "<task>Look</task>", DETAILS), message(5, "assistant", "Seen")]
    layout = {name.removeprefix("tasks/"): content for name, content in folder(handed, [request(1)]).items()} | {
        "1/history_item.json": {"id": "1", "childIds": ["2"]},
        "2/history_item.json": {"id": "2", "parentTaskId": "1", "mode": "ask"},
        "2/ui_messages.json": [request(4, 300)],
        "2/api_conversation_history.json": own,
    }
    return unpack(layout, tasks)


def test_roos_subtask_is_a_subagent(roo):
    [session] = list_sessions()
    for trace in map(load, (session.path, roo.parent.parent)):
        assert tree(trace) == ["turn 1", " model", " new_task", "  ask", "   model"]
        assert (tokens(trace), kinds(trace)) == ((400, 40), [])


def test_a_finished_subtasks_own_totals_are_compared(roo):
    item = {"id": "2", "parentTaskId": "1", "status": "completed", "tokensIn": 350, "tokensOut": 20}
    trace = load(write(roo.parent.parent / "2/history_item.json", item).with_name("ui_messages.json"))
    assert (tokens(trace), kinds(trace)) == ((350, 20), [DamageKind.BELOW_STATED])


def test_a_sessions_messages_alone_are_not_taken_for_anthropics(tmp_path):
    failed = answer("c", [{"query": "a", "error": "No", "success": False}])
    trace = load(write(tmp_path / "a.json", [message(0, "user", "Go"), reply(1, use("c")), message(2, "user", failed)]))
    assert (trace.agent, tokens(trace), outcomes(trace)) == ("cline", (100, 20), ["error"])
