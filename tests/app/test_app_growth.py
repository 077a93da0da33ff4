"""A long trace that still grows: rows first, findings after."""

import json
import time
from threading import Event

from build import agent, model, run, tool, wrapper
from driving import opened
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from awi_engine.formats.assemble import assemble
from awi_tui.feed import files, followed, growth, reading
from awi_tui.feed.growth import GrowingTraces, appended
from awi_tui.feed.loaded import TraceLoader

load = TraceLoader().load
_steps = st.recursive(
    st.sampled_from([tool("a"), model()]),
    lambda inner: st.builds(lambda make, each: make(*each), st.sampled_from([agent, wrapper]), st.lists(inner)),
    max_leaves=15,
)


def first(trace, count):
    return assemble([replace(trace, operations=trace.operations[:count], damage=[])], trace.files)[0]


@given(st.lists(_steps, min_size=1, max_size=4), st.integers(1, 15))
def test_rows_that_come_in_order_stand_where_an_analysis_puts_them(steps, count):
    trace = run(*steps)
    quick, whole = appended(load(first(trace, count)), trace.operations[count:]), load(trace)
    assert quick.outline == whole.outline
    assert (quick.tokens, quick.shape.trace.depths) == (whole.tokens, whole.shape.trace.depths)


def test_a_row_of_an_earlier_agent_waits_at_the_top_level_for_its_analysis(monkeypatch):
    trace = run(agent(tool("a")), agent(tool("b")))
    late = replace(trace.operations[1], id="late", name="c", start=trace.operations[-1].end, end=None)
    piece = replace(trace, operations=[*trace.operations, late])
    growing = GrowingTraces(load)
    growing.load(trace)
    growing.grew(piece, lambda: first(piece, 5))
    [quick] = growing.news()
    assert (list(quick.outline.indices), quick.shape.parents[4]) == ([0, 1, 2, 3, 4], -1)
    monkeypatch.setattr(growth, "_QUIET", -1)
    while not (news := growing.news()):
        time.sleep(0.01)
    assert list(news[0].outline.indices) == [0, 1, 4, 2, 3]


def test_a_followed_file_shows_rows_before_its_findings(tmp_path, monkeypatch):
    def call(number):
        values = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "fetch", "error.type": "Busy"}
        values["gen_ai.tool.call.arguments"] = '{"page": 1}'
        span = {"traceId": "ab" * 16, "spanId": f"{number:016x}", "name": "fetch", "status": {"code": 2}}
        span["attributes"] = [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]
        return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}) + "\n"

    monkeypatch.setattr(followed, "LONG", 1)
    for name in ("_QUIET", "_LONGEST_WAIT"):
        monkeypatch.setattr(growth, name, 3600)
    (path := tmp_path / "run.jsonl").write_text(call(1))
    with opened(path, follow=True) as user, path.open("a") as file:
        user.wait_for("op-1")
        print(call(2) + call(3), end="", file=file, flush=True)
        assert user.wait_for("3 operations").wait_for("op-3").cursor == "op-3"
        assert "AWI002" not in user.screen
        assert "previous" not in user.wait_for("Record").screen
        monkeypatch.setattr(growth, "_QUIET", -1)
        assert user.wait_for("AWI002").wait_for("previous").cursor == "op-3"


def test_a_long_trace_is_drawn_before_its_findings_and_never_said_to_have_none(tmp_path, monkeypatch):
    failure = {"type": "tool", "name": "fetch", "status": "error", "arguments": {"page": 1}, "error": {"code": "E"}}
    operations = [failure | {"id": name} for name in "abc"]
    (path := tmp_path / "run.json").write_text(json.dumps({"version": 1, "traceId": "t", "operations": operations}))
    released, diagnosed = Event(), TraceLoader.diagnosed
    monkeypatch.setattr(reading, "_LONG", 1)
    monkeypatch.setattr(TraceLoader, "diagnosed", lambda *given: released.wait() and diagnosed(*given))
    monkeypatch.setattr(files.Files, "live", True)  # so that the test does not wait for its end
    with opened(path, at="op-2") as user:
        assert "Looking for findings" in user.wait_for("op-3").screen
        assert "No findings" not in user.press("]").screen
        released.set()
        assert "call 2 of 3" in user.wait_for("AWI002").screen
