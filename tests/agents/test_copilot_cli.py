from itertools import count

import pytest
from agent_logs import iso, kinds, outcomes, prompts, results
from reading import load, marks, models, tokens, tools, tree, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.times import SECOND

_SECONDS = count()


def event(kind, agent=None, **data):
    second = next(_SECONDS)
    return {"type": kind, "data": data, "id": f"e{second}", "timestamp": iso(second)} | (
        {"agentId": agent} if agent else {}
    )


def reply(*calls, given=100, agent=None):
    """With no `given`, as the versions before usage records have it."""
    api_call = f"api{next(_SECONDS)}"
    usage = {"apiCallId": api_call, "model": "gpt-5", "inputTokens": given, "outputTokens": 20}
    requests = [{"toolCallId": call_id, "name": name, "arguments": arguments} for call_id, name, arguments in calls]
    return [
        event("assistant.turn_start", agent),
        *([event("session.usage_record", agent, usage=usage)] if given else []),
        event("assistant.message", agent, apiCallId=api_call, model="gpt-5", outputTokens=20, toolRequests=requests),
    ]


def done(call_id, **data):
    return event("tool.execution_complete", toolCallId=call_id, **{"success": True} | data)


def shutdown(requests, given):
    usage = {"inputTokens": given, "outputTokens": 20 * requests}
    return event("session.shutdown", modelMetrics={"gpt-5": {"requests": {"count": requests}, "usage": usage}})


START = event("session.start", sessionId="s-1", copilotVersion="1.0.102", context={"cwd": "/shop"})
MAKE = ("c", "bash", {"command": "make"})


@pytest.fixture
def session(tmp_path):
    return lambda *events: load(write(tmp_path / "events.jsonl", START, *events))


@pytest.mark.parametrize(
    ("data", "outcome"),
    [
        ({"shellExecution": {"exitCode": 2}, "result": {"content": "no"}}, "error"),
        ({"result": {"content": "no\n<shellId: 4 completed with exit code 2>"}}, "error"),
        ({"result": {"content": "no\n<exited with exit code 0>"}}, "ok"),
        ({"success": False, "error": {"code": "failure", "message": "no"}}, "error"),
        ({"success": False, "error": {"code": "denied", "message": "no"}}, "declined"),
    ],
)
def test_outcomes_and_results_without_the_shells_id(session, data, outcome):
    trace = session(*reply(MAKE), done("c", **data))
    assert (outcomes(trace), results(trace)) == ([outcome], ["no"])


def test_a_refused_permission_is_a_decline(session):
    refusal = event("permission.completed", toolCallId="c", result={"kind": "denied-interactively-by-user"})
    assert outcomes(session(*reply(MAKE), refusal, done("c", success=False))) == ["declined"]


@pytest.mark.parametrize("second", [(2, 300), (1, 200)], ids=["going on", "from zero"])
def test_older_versions_have_input_only_at_each_shutdown(session, second):
    first = [*reply(given=None), shutdown(1, 100), event("session.resume")]
    trace = session(*first, *reply(given=None), shutdown(*second))
    assert (tokens(trace), len(models(trace)), kinds(trace)) == ((300, 40), 2, [])


def test_totals_above_the_usage_records_are_used_and_warned_of(session):
    trace = session(*reply(), shutdown(1, 150))
    assert (tokens(trace), kinds(trace)) == ((150, 20), [DamageKind.BELOW_STATED])


def test_a_subagent_in_the_same_file(session):
    trace = session(
        event("user.message", content="Go"),
        *reply(("t", "task", {"prompt": "Look"})),
        event("subagent.started", "a-1", toolCallId="t", agentName="explore"),
        event("user.message", "a-1", content="Look"),
        *reply(agent="a-1"),
        done("t"),
    )
    assert (tree(trace), prompts(trace)) == (["turn 1", " gpt-5", " task", "  explore", "   gpt-5"], ["Go"])


def test_a_command_that_the_user_typed_is_not_the_agents(session):
    trace = session(event("tool.user_requested", toolCallId="c"), done("c"), *reply())
    assert (tools(trace), kinds(trace)) == ([], [])


def test_compaction_and_interrupt(session):
    trace = session(*reply(), event("session.compaction_complete", summaryContent="So far"), event("abort"))
    assert (marks(trace), trace.ending.kind) == (["compaction"], "interrupted")


def test_an_unknown_event_that_looks_like_a_call_is_a_loss(session):
    trace = session(*reply(), event("tool.batch", toolName="bash", arguments={}))
    assert kinds(trace) == [DamageKind.UNREADABLE_CALL]


@pytest.mark.parametrize("success", [True, False])
def test_a_summary_is_paid_for_though_no_shutdown_counts_it(session, success):
    used = {"model": "gpt-5", "inputTokens": 500, "outputTokens": 20}
    lines = [*reply(), event("session.compaction_complete", success=success, compactionTokensUsed=used)]
    trace = session(*lines, shutdown(1, 100), event("session.resume"), *reply(), shutdown(2, 200))
    assert (tokens(trace), kinds(trace), len(marks(trace))) == ((700, 60), [], success)


def test_a_read_of_a_shell_goes_on_from_the_command_that_runs_in_it(session):
    running = {"content": "<command with shellId: 7 is still running after 30 seconds>"}
    trace = session(*reply(MAKE), done("c", result=running), *reply(("r", "read_bash", {"shellId": "7"})), done("r"))
    command, poll = tools(trace)
    assert (poll.poll, poll.continues) == (True, command.id)


def test_the_wait_for_approval_is_not_the_tools_time(session):
    asked = [*reply(MAKE), event("permission.requested"), event("hook.start")]
    approval = event("permission.completed", toolCallId="c", result={"kind": "approved"})
    [call] = tools(session(*asked, approval, done("c")))
    assert (call.duration, call.worked) == (4 * SECOND, SECOND)


def test_the_stream_has_no_first_event(tmp_path):
    trace = load(
        write(tmp_path / "out.jsonl", event("user.message", content="Go"), *reply(MAKE, given=None), done("c"))
    )
    assert (trace.agent, prompts(trace), outcomes(trace)) == ("copilot-cli", ["Go"], ["ok"])
