import pytest
from agent_logs import iso, kinds, outcomes, prompts
from reading import load, marks, models, tokens, tools, totals, write

from awi_engine.analysis.shape import Shape
from awi_engine.analysis.totals import Meter

HEADER = {"type": "session", "version": 3, "id": "s-1", "timestamp": iso(0), "cwd": "/shop"}


def entry(second, role, **message):
    return {"type": "message", "id": f"e{second}", "timestamp": iso(second), "message": {"role": role} | message}


def usage(given=100):
    return {"input": given - 40, "output": 20, "cacheRead": 30, "cacheWrite": 10, "cost": {"total": 0.25}}


def reply(second, *calls, given=100, stop="stop"):
    blocks = [{"type": "toolCall", "id": each, "name": "bash", "arguments": {"command": each}} for each in calls]
    return entry(second, "assistant", model="gpt-5", content=blocks, usage=usage(given), stopReason=stop)


def result(second, call_id, said, failed=True):
    return entry(second, "toolResult", toolCallId=call_id, content=[{"type": "text", "text": said}], isError=failed)


@pytest.fixture
def session(tmp_path):
    return lambda *entries, **header: load(write(tmp_path / "s.jsonl", HEADER | header, *entries))


def test_input_gains_the_cache_and_the_cost_is_the_recorded_one(session):
    trace = session(reply(1))
    assert (tokens(trace), Meter(Shape(trace), priced=True).totals().cost) == ((100, 20), 0.25)


def test_a_failing_command_and_an_aborted_one(session):
    trace = session(
        reply(1, "a", "b"), result(2, "a", "no\nCommand exited with code 2"), result(3, "b", "Command aborted")
    )
    assert (outcomes(trace), tools(trace)[0].exit_code) == (["error", "declined"], 2)


@pytest.mark.parametrize(("stop", "ending"), [("aborted", "interrupted"), ("error", "error")])
def test_the_calls_of_a_reply_that_was_broken_off_never_ran(session, stop, ending):
    trace = session(reply(1, "a", stop=stop))
    assert (outcomes(trace), trace.ending.kind) == (["declined"], ending)


def test_a_reply_that_is_cut_short_says_so(session):
    trace = session(reply(1, stop="length"))
    assert (models(trace)[0].finish_reason, trace.ending.kind) == ("length", "limit")


def test_a_summary_is_paid_for_and_is_no_model_call(session):
    trace = session(reply(1), {"type": "compaction", "id": "c", "summary": "So far", "usage": usage(500)})
    assert (tokens(trace), totals(trace).model_calls, marks(trace)) == ((600, 40), 1, ["compaction"])


def test_a_fork_counts_only_what_is_its_own(session):
    assert tokens(session(reply(1), reply(9, given=300), parentSession="/a.jsonl", timestamp=iso(5))) == (300, 20)


def test_a_command_that_the_user_ran_is_neither_a_call_nor_a_turn(session):
    trace = session(entry(1, "bashExecution", command="ls", output=""), entry(2, "user", content="Go"), reply(3))
    assert (tools(trace), prompts(trace)) == ([], ["Go"])


def test_a_stream_repeats_each_message_and_counts_it_once(session):
    message = reply(1)["message"]
    repeats = [{"type": kind, "message": message} for kind in ("message_start", "message_end", "turn_end")]
    trace = session(*repeats, {"type": "agent_end", "messages": [message]})
    assert (tokens(trace), kinds(trace)) == ((100, 20), [])


def test_the_first_system_message_has_the_instructions_and_tools(session):
    [response] = models(
        session(entry(1, "system", sections={"a": "Be brief."}, toolsAdded=[{"name": "bash"}]), reply(2))
    )
    assert (response.instructions, response.tool_definitions[0]["name"]) == ("Be brief.", "bash")
