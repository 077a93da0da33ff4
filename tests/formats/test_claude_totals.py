"""Usage outside the usual place, the producer's own totals, and denials, as Claude Code 2.1.358 writes them."""

import pytest
from claude_lines import assistant, line, result, said, use, user
from reading import damage, load, models, tokens, tools, totals, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import resolve
from awi_engine.trace_analysis import Analyzer

MODEL = "claude-sonnet-4-5"
START = 1_777_888_800_000  # 2026-05-04T10:00:00Z


@pytest.fixture
def read(tmp_path):
    return lambda *lines: load(write(tmp_path / "s.jsonl", *lines))


def at(second):
    return {"timestamp": f"2026-05-04T10:00:{second:02d}.000Z"}


def reply(name, second):
    return assistant(name, said("Done."), stop="end_turn", **at(second))


def spent(given, output, model=MODEL, **more):
    return {model: {"inputTokens": given, "outputTokens": output} | more}


def saved(by_model, start=START, **more):
    return {"type": "cost-state", "sessionId": "s", "startTime": start, "modelUsage": by_model} | more


def streamed(each):
    return {key: value for key, value in each.items() if key != "sessionId"} | {"session_id": "s"}


def partial(name):
    return streamed(assistant(name, said("Done."), usage={"input_tokens": 100, "output_tokens": 2}))


def finished(**fields):
    return streamed(line("result", subtype="success", usage={"input_tokens": 100, "output_tokens": 50}, **fields))


def test_a_compactions_request_is_only_in_the_saved_totals(read):
    compaction = line("system", subtype="compact_boundary", **at(3))
    trace = read(reply("a", 1), saved(spent(100, 50)), compaction, saved(spent(900, 250)), reply("b", 9))
    assert (tokens(trace), totals(trace).model_calls, damage(trace)) == ((1000, 300), 2, [])


@pytest.mark.parametrize(
    ("stated", "counted", "kind"),
    [(spent(300, 50), (300, 50), DamageKind.BELOW_STATED), (spent(40, 50), (100, 50), DamageKind.ABOVE_STATED)],
)
def test_a_difference_with_no_known_reason_is_warned_of(read, stated, counted, kind):
    trace = read(reply("a", 1), saved(stated))
    assert (tokens(trace), damage(trace)) == (counted, [(2, kind)])


@pytest.mark.parametrize("name", [f"{MODEL}[1m]", "arn:aws:bedrock:profile/7", "sonnet"])
def test_a_model_under_another_name_is_not_counted_twice(read, name):
    trace = read(reply("a", 1), saved(spent(100, 50, name)))
    assert (tokens(trace), damage(trace)) == ((100, 50), [])


def test_totals_that_start_afresh_are_added(read):
    trace = read(reply("a", 1), saved(spent(100, 70)), reply("b", 30), saved(spent(100, 60), START + 20_000))
    assert tokens(trace) == (200, 130)


def test_a_branch_does_not_take_its_parents_totals(read):
    trace = read(reply("a", 1) | {"forkedFrom": {"sessionId": "p"}}, reply("b", 5), saved(spent(200, 100)))
    assert tokens(trace) == (100, 50)


def test_a_guessed_price_for_a_strange_model_is_not_taken(read):
    trace = read(assistant("a", said("Hi."), model="acme-7"), saved(spent(100, 50, "acme-7", costUSD=3)))
    assert Analyzer()(trace).totals.cost is None


def test_a_stream_is_a_lower_bound_until_its_result(read):
    assert totals(read(partial("a"))).tokens_are_floor
    trace = read(partial("a"), finished(modelUsage=spent(100, 50, costUSD=0.5)))
    whole = Analyzer()(trace).totals
    assert (whole.output_tokens, whole.cost, whole.tokens_are_floor) == (50, pytest.approx(0.5), False)


@pytest.mark.parametrize(
    "second",
    [
        {"modelUsage": spent(200, 100)},
        {"modelUsage": spent(100, 50)},
        {"modelUsage": spent(9000, 900), "model_usage_since_last_result": spent(100, 50)},
        {},
    ],
    ids=["running", "new process", "resumed", "usage alone"],
)
def test_each_result_adds_only_its_own_turn(read, second):
    first = finished(modelUsage=spent(100, 50))
    assert tokens(read(partial("a"), first, first, partial("b"), finished(**second))) == (200, 100)


def test_partial_messages_have_the_final_count(read):
    def event(**fields):
        return streamed(line("stream_event", event=fields))

    ending = event(type="message_delta", delta={"stop_reason": "max_tokens"}, usage={"output_tokens": 400})
    trace = read(event(type="message_start", message={"id": "a"}), partial("a"), ending)
    assert (tokens(trace), totals(trace).tokens_are_floor) == ((100, 400), False)
    assert (models(trace)[0].finish_reason, trace.ending.kind) == ("length", "limit")


def test_an_advisor_is_counted_once_at_its_own_model(read):
    own = {"input_tokens": 100, "output_tokens": 50}
    advice = {"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 7000, "output_tokens": 300}
    usage = own | {"iterations": [own | {"type": "message"}, advice]}
    trace = read(assistant("a", said("One."), usage=usage), assistant("a", said("Two."), usage=usage, stop="end_turn"))
    assert (tokens(trace), trace.operations[1].model, trace.ending.kind) == (
        (7100, 350),
        "claude-opus-4-7",
        "completed",
    )


def test_speed_and_searches_are_kept(read):
    usage = {"input_tokens": 1, "output_tokens": 1, "speed": "fast", "server_tool_use": {"web_search_requests": 8}}
    kept = models(read(assistant("a", said("Hi."), usage=usage)))[0].usage
    assert (kept.tier, kept.web_searches) == ("fast", 8)


@pytest.mark.parametrize(
    ("marks", "after"),
    [
        ({"toolDenialKind": "user-rejected"}, []),
        ({"permissionDecision": {"decision": "reject"}}, []),
        ({"tool_result_meta": [{"id": "c", "non_execution_kind": "user-rejected"}]}, []),
        ({}, [line("result", permission_denials=[{"tool_use_id": "c"}])]),
    ],
)
def test_a_denial_is_known_by_its_mark_whatever_it_says(read, marks, after):
    [call] = tools(read(assistant("a", use("c")), result("c", "Not today.", error=True, **marks), *after))
    assert (call.declined, call.failed) == (True, False)


def test_a_stream_names_its_tools(read):
    init = {"type": "system", "subtype": "init", "session_id": "s", "tools": ["Bash", "Read"]}
    [response] = models(read(init, assistant("a", said("Hi."))))
    assert [each["name"] for each in resolve(response.tool_definitions)] == ["Bash", "Read"]


def test_a_recorded_request_gives_instructions_and_tools_and_no_message(read):
    shape = {"system": [{"type": "text", "text": "Be brief."}], "tools": [{"name": "Bash", "input_schema": {}}]}
    trace = read(
        user("Go."),
        {"type": "api-request-shape", "sessionId": "s", "shapeHash": "h", "shape": shape},
        {"type": "api-request-blob", "sessionId": "s", "message": {"role": "assistant", "content": [use("old")]}},
        {"type": "api-request", "sessionId": "s", "id": "r", "shapeHash": "h"},
        assistant("a", said("Hi."), requestRef="r"),
    )
    [response] = models(trace)
    assert (resolve(response.instructions), resolve(response.tool_definitions)[0]["name"]) == ("Be brief.", "Bash")
    assert damage(trace) == []


@pytest.mark.parametrize(
    ("fields", "kind"),
    [({"call": use("new")}, DamageKind.UNREADABLE_CALL), ({"usage": {"input_tokens": 9}}, DamageKind.UNKNOWN_USAGE)],
)
def test_a_new_type_of_line_that_looks_like_work_is_warned_of(read, fields, kind):
    assert damage(read(user("Go."), {"type": "novel", "sessionId": "s"} | fields)) == [(2, kind)]


def test_equal_ids_with_other_content_are_both_kept(read):
    first, second = assistant("a", use("c", command="ls")), assistant("a", use("c", command="rm -rf x"))
    assert [each.arguments["command"] for each in tools(read(first, second, first, second))] == ["ls", "rm -rf x"]
    assert tokens(read(assistant("a", requestId="1"), assistant("a", requestId="2"))) == (200, 100)
