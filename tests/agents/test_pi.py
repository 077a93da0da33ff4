import pytest
import zstandard
from agent_logs import iso, kinds, millis, outcomes, prompts
from layout import unpack
from reading import found_in, lines, load, marks, models, tokens, tools, totals, tree, write

from awi_engine.analysis.pricing import Price
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.totals import Meter
from awi_engine.core.damage import DamageKind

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


def test_a_cost_is_split_as_recorded(session):
    cost = {"input": 1, "cacheRead": 2, "cacheWrite": 0, "output": 5, "total": 8}
    trace = session(entry(1, "assistant", model="unlisted", content=[], usage=usage() | {"cost": cost}))
    assert Meter(Shape(trace), priced=True).price(0) == Price(input=1, cache_read=2, output=5)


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


def test_a_summary_without_counts_makes_the_totals_a_lower_bound(session):
    trace = session(reply(1), {"type": "compaction", "id": "c", "summary": "So far"})
    assert (tokens(trace), totals(trace).unmetered, totals(trace).model_calls) == ((100, 20), 1, 1)


@pytest.fixture
def openclaw(tmp_path):
    def database(*events, packed=None):
        rows = [
            {"session_id": "s-1", "seq": seq, "created_at": millis(seq), "event_json": event, "event_zstd": None}
            for seq, event in enumerate((HEADER, *events))
        ]
        if packed is not None:
            rows.append({"session_id": "s-1", "seq": len(rows), "event_zstd": packed})
        return load(unpack({"openclaw-agent.sqlite": {"transcript_events": rows}}, tmp_path))

    return database


def asks(second, name, **arguments):
    block = {"type": "toolCall", "id": "c", "name": name, "arguments": arguments}
    return entry(second, "assistant", model="gpt-5", content=[block], usage=usage(), __openclaw={})


def test_openclaws_command_fails_by_its_exit_code(openclaw):
    answer = entry(2, "toolResult", toolCallId="c", toolName="exec", isError=False, details={"exitCode": 3})
    trace = openclaw(asks(1, "exec", command="make"), answer)
    assert (trace.agent, outcomes(trace), tools(trace)[0].exit_code) == ("openclaw", ["error"], 3)


def test_openclaws_tool_on_demand_has_its_own_name(openclaw):
    [call] = tools(openclaw(asks(1, "tool_call", id="openclaw:core:web_fetch", args={"url": "u"})))
    assert (call.name, call.arguments) == ("web_fetch", {"url": "u"})


def spawn(**details):
    wrapped = {"result": {"details": details}}
    asked = asks(1, "tool_call", id="sessions_spawn", args={"task": "Look"})
    return asked, entry(2, "toolResult", toolCallId="c", toolName="tool_call", details=wrapped)


def test_openclaws_subagent_hangs_beneath_its_call_in_the_session_that_had_the_key(tmp_path):
    events = {"s-1": spawn(childSessionKey="sub"), "s-2": [reply(3)], "s-3": [reply(9, given=700)]}
    rows = [
        {"session_id": own, "seq": seq, "created_at": millis(seq), "event_json": event}
        for own, held in events.items()
        for seq, event in enumerate((HEADER | {"id": own}, *held))
    ]
    windows = [
        {"session_id": own, "session_key": key, "spawned_by": parent, "created_at": millis(second)}
        for own, key, parent, second in (("s-3", "main", None, 8), ("s-2", "sub", "main", 2), ("s-1", "main", None, 0))
    ]
    database = unpack({"openclaw-agent.sqlite": {"transcript_events": rows, "session_windows": windows}}, tmp_path)
    assert [tokens(trace) for trace in found_in(database).results] == [(200, 40), (700, 20)]
    assert tree(load(f"{database}#s-1")) == ["gpt-5", "sessions_spawn", " subagent", "  gpt-5"]


def test_openclaws_subagent_without_a_record_is_missed(openclaw):
    assert kinds(openclaw(*spawn(childSessionKey="sub"))) == [DamageKind.MISSING_SUBAGENT]


def test_a_refused_spawn_has_no_subagent(openclaw):
    assert kinds(openclaw(*spawn(status="forbidden"))) == []


def test_openclaws_own_words_are_no_model_call(openclaw):
    trace = openclaw(reply(1), entry(2, "assistant", provider="openclaw", model="delivery-mirror", content="Sent"))
    assert (len(models(trace)), totals(trace).unmetered) == (1, 0)


def test_a_call_that_openclaw_dropped_is_known_by_its_result(openclaw):
    trace = openclaw(reply(1), entry(2, "toolResult", toolCallId="c", toolName="nope", isError=True, __openclaw={}))
    assert (outcomes(trace), len(models(trace)), totals(trace).unmetered, kinds(trace)) == (["error"], 2, 1, [])


def test_openclaws_compressed_event(openclaw):
    assert tokens(openclaw(packed=zstandard.compress(lines(reply(1))))) == (100, 20)


def test_a_damaged_compressed_event_is_a_loss(openclaw):
    assert not openclaw(reply(1), packed=zstandard.compress(lines(reply(2)))[:-9]).complete
