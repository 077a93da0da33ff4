from build import EPOCH, ORIGIN, agent, assembled, mark, model, run, step, tool
from hypothesis import given
from hypothesis import strategies as st

from awi_engine.core.model import Ending, Operation, Trace
from awi_engine.results.events.stream import EventStream


def told(trace, stream=None):
    return [f"{event['type']} {event['name']}" for event in (stream or EventStream()).events(trace)]


def test_parallel_calls_interleave_by_time():
    slow, quick = tool("slow", start=EPOCH, end=EPOCH + 9), tool("quick", start=EPOCH + 1, end=EPOCH + 2, error="no")
    assert told(run(quick, slow)) == [
        "tool.started slow",
        "tool.started quick",
        "tool.failed quick",
        "tool.finished slow",
    ]


def test_without_times_the_order_is_as_recorded_and_nested():
    trace = run(agent(model(), tool("rm", declined=True), mark("compaction")), tool("after"), timed=False)
    assert told(trace) == [
        "agent.started agent",
        "model.started gpt-4o",
        "model.finished gpt-4o",
        "tool.started rm",
        "tool.declined rm",
        "compaction compaction",
        "agent.finished agent",
        "tool.started after",
        "tool.finished after",
    ]


def test_a_logs_order_beats_its_clock():
    first, second = tool("first", start=EPOCH + 5, end=EPOCH + 6), tool("second", start=EPOCH, end=EPOCH + 1)
    assert [line for line in told(run(first, second, ordered=True)) if "started" in line] == [
        "tool.started first",
        "tool.started second",
    ]


def test_what_is_still_running_only_starts():
    def turn(*work):
        return step("workflow", "turn", *work, mark="turn", status="unknown")

    steps = turn(model()), turn(tool("hangs", status="unknown", start=EPOCH + 10**11))
    assert told(run(*steps, ordered=True))[3:] == ["turn.finished turn", "turn.started turn", "tool.started hangs"]
    assert told(run(*steps, ordered=True, ending=Ending("interrupted")))[-1] == "turn.finished turn"


def test_a_growing_logs_last_reply_is_held_until_something_follows():
    stream = EventStream(growing=True)
    assert told(run(model(), ordered=True), stream) == ["model.started gpt-4o"]
    assert told(run(model(), tool("ls"), ordered=True), stream)[:2] == ["model.finished gpt-4o", "tool.started ls"]


def test_a_growing_logs_reply_is_held_for_its_token_counts():
    stream = EventStream(growing=True)
    assert "model.finished gpt-4o" not in told(run(model(None), tool("ls"), ordered=True), stream)
    (event,) = stream.events(run(model((70, 7)), tool("ls"), ordered=True))
    assert (event["type"], event["payload"]["outputTokens"]) == ("model.finished", 7)


def test_tokens_are_told_once():
    inner = model((100, 10))
    events = EventStream().events(run(agent(inner, usage=inner[0].usage)))
    assert sum(event["payload"].get("inputTokens", 0) for event in events) == 100


def test_an_alias_is_kept_when_a_span_with_a_lower_id_arrives():
    def spans(*ids):
        return assembled(Trace("t", [Operation(each, "tool", each, ORIGIN, status="ok") for each in ids]))

    stream = EventStream(growing=True)
    events = [*stream.events(spans("b")), *stream.events(spans("b", "a"))]
    assert [(each["seq"], each["name"], each["operationId"]) for each in events] == [
        (1, "b", "op-1"),
        (2, "b", "op-1"),
        (3, "a", "op-2"),
        (4, "a", "op-2"),
    ]


TIMES = st.none() | st.integers(EPOCH, EPOCH + 4)


@given(
    st.lists(st.tuples(st.integers(0, 8), TIMES, TIMES, st.sampled_from(["tool", "agent"])), max_size=9), st.booleans()
)
def test_each_operation_starts_once_after_its_parent_and_finishes_once_after_that(rows, ordered):
    operations = [
        Operation(str(number), kind, "x", ORIGIN, number, str(parent) if parent < number else None, "ok", start, end)
        for number, (parent, start, end, kind) in enumerate(rows)
    ]
    started, finished = {None}, set()
    for event in EventStream().events(assembled(Trace("t", operations, ordered=ordered))):
        alias = event["operationId"]
        if event["type"].endswith(".started"):
            assert alias not in started
            assert event["parentId"] in started
            started.add(alias)
        else:
            assert alias in started - finished
            finished.add(alias)
    assert len(finished) == len(rows)
