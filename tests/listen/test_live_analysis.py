import json
from threading import Event

import pytest
from otlp_requests import request, span

from awi_engine.results.report.build import ReportJob
from awi_tui.feed.loaded import TraceLoader
from awi_tui.listen import inbox as inbox_module
from awi_tui.listen.headless import Commentary
from awi_tui.listen.inbox import Inbox
from awi_tui.listen.source import Received

FETCH = {"type": "tool_call", "name": "fetch", "arguments": {"id": 7}}


def calls(*numbers, parent=100, **fields):
    return [span(number, parent, tool="fetch", **fields) for number in numbers]


def commentary(*batches, as_json=False, **examination):
    inbox, teller, said = Inbox(), Commentary(ReportJob(**examination), as_json=as_json), []
    for batch in batches:
        inbox.add(request(*batch))
        said.append("".join(map(teller.news, inbox.take().traces)))
    return said


def test_a_loop_is_told_once_while_its_agent_is_still_running():
    said = commentary(calls(5, 6), calls(7), calls(8, 4), [span(100)])
    assert said == ["", "run 1  HIGH AWI002  Same call failed 3 times · 3 calls, 2.0s\n", "", ""]


def test_names_are_shown_only_with_content():
    assert " · fetch · " in commentary(calls(1, 2, 3), content="strict")[0]


def test_a_finding_that_late_parents_disprove_is_withdrawn():
    one_each = [span(number, 100 + number, tool="fetch") for number in (1, 2, 3)]
    said = commentary(one_each, [span(101), span(102), span(103)], as_json=True)
    news = [json.loads(line) for line in said]
    assert [(each["type"], each["finding"]["ruleId"]) for each in news] == [
        ("finding", "AWI002"),
        ("withdrawn", "AWI002"),
    ]


def test_a_call_that_is_asked_for_and_still_running_is_no_news():
    asking = span(8, 100, **{"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [FETCH]}])})
    asking["attributes"][-1]["value"]["stringValue"] = "chat"
    asking["attributes"].append({"key": "gen_ai.usage.input_tokens", "value": {"intValue": 900}})
    assert "AWI006" not in "".join(commentary(calls(4, 5, 6, 7), [asking], calls(9)))


def test_a_retried_request_is_no_loop():
    assert commentary(calls(1), calls(1), calls(1)) == ["", "", ""]


def test_the_app_is_sent_only_the_traces_that_changed():
    inbox = Inbox()
    updates = Received(inbox, "http://127.0.0.1:1", TraceLoader()).updates(Event())
    assert "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1" in next(updates).status
    inbox.add(request(span(1, trace=1), span(1, trace=2)))
    assert len(next(updates).traces) == 2
    inbox.add(request(*calls(2, 3, 4, parent=1, trace=2)))
    (loaded,) = next(updates).traces
    assert (loaded.summary.trace_id, len(loaded.summary.diagnosis.findings)) == (f"{2:032x}", 1)
    assert inbox.take() is None


def test_the_app_takes_a_missing_parent_for_one_that_is_still_running():
    inbox = Inbox()
    updates = Received(inbox, "", TraceLoader()).updates(Event())
    next(updates)
    inbox.add(request(*calls(1)))
    early = next(updates).traces[0].summary.diagnosis
    inbox.add(request(span(100)))
    whole = next(updates).traces[0].summary.diagnosis
    assert (early.damage, "still to come" in early.warnings[-1]) == ([], True)
    assert (whole.damage, whole.warnings) == ([], [])


@pytest.mark.parametrize(("burst_ends", "resumes"), [(100, 30), (15, 15.75)])
def test_slow_analysis_rests_until_a_burst_has_had_its_share_or_ends(monkeypatch, burst_ends, resumes):
    inbox = Inbox()

    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds
            if self.now <= burst_ends:
                inbox.add(request(span(round(self.now * 100))))

    monkeypatch.setattr(inbox_module, "time", clock := Clock())
    arrivals = inbox.watch(Event())
    next(arrivals)
    clock.sleep(10)  # the analysis
    next(arrivals)
    assert clock.now == pytest.approx(resumes, abs=0.2)


def test_a_trace_that_was_only_anothers_call_is_taken_back():
    def call(library, number):
        made = span(1, trace=number, **{"gen_ai.response.id": "msg_1"}) | {"spanId": f"{number:016x}"}
        made["attributes"][-1]["value"]["stringValue"] = "chat"
        return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": library}, "spans": [made]}]}]}

    inbox, teller = Inbox(), Commentary(ReportJob(), as_json=False)
    updates = Received(inbox, "", TraceLoader()).updates(Event())
    next(updates)
    inbox.add(call("client", 2))
    teller.news(next(updates).traces[0].shape.trace)
    inbox.add(call("framework", 1))
    update = next(updates)
    assert update.present == [f"{1:032x}"]
    teller.forget(f"{2:032x}")
    teller.news(update.traces[0].shape.trace)
    assert len(teller.report([]).diagnoses) == 1


def test_twins_are_merged_only_when_asked_and_of_the_spans_that_had_come():
    inbox, chats = Inbox(), [span(1), span(2, 1), span(3)]
    for each in chats:
        each["attributes"][-1]["value"]["stringValue"] = "chat"
    inbox.add(request(*chats[:2]))
    [sketch] = inbox.take().sketches
    inbox.add(request(chats[2]))
    assert [each.type for each in sketch.rough.operations] == ["model", "model"]
    assert [each.type for each in sketch.finished().operations] == ["generic", "model"]
