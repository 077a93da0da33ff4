"""Finding a service's runs: fields, attributes and recorded ids, and news of other traces."""

import json
from queue import SimpleQueue

import pytest
from build import agent, model, run, shell, tool
from driving import opened

from awi_tui.feed.loaded import TraceLoader
from awi_tui.feed.source import Source, Update


def export(number, service, user):
    def listed(**attributes):
        return [{"key": key.replace("_", "."), "value": {"stringValue": value}} for key, value in attributes.items()]

    spans = [
        {
            "traceId": f"{number:02x}" * 16,
            "spanId": f"{number:02x}ab00000000000{place}",
            "name": name,
            "startTimeUnixNano": str(10**18 + place),
            "attributes": listed(user_id=user, password="hunter22") if place == 2 else [],
        }
        for place, name in enumerate(("accept", "answer"), 1)
    ]
    resource = {"attributes": listed(service_name=service)}
    return json.dumps({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]})


@pytest.fixture(params=[3, 10], ids=["in memory", "only listed"])
def runs(tmp_path, request):
    for number in range(1, request.param + 1):
        (tmp_path / f"r{number}.json").write_text(export(number, "search" if number == 2 else "checkout", f"u{number}"))
    return tmp_path


def listed(user):
    return [listing.file[-7:] for listing in user.app.session.library.rows]


def kept(user):
    return [user.app.session.view.loaded.outline.indices[place] + 1 for place in user.app.session.view.tree.rows]


def test_the_list_is_filtered_by_attribute_or_pasted_id(runs):
    with opened(runs) as user:
        assert listed(user.enter("f", "user=u3")) == ["r3.json"]
        assert listed(user.press("escape").enter("f", "02AB000000000001")) == ["r2.json"]
        assert "No trace passes" in user.press("escape").enter("f", "user=nobody").screen
        assert (
            "Unknown field usr: no run records it. Did you mean user"
            in user.press("escape").enter("f", "usr=u3").screen
        )
        assert "Unknown field user" in user.press("escape").enter("f", "user:u3").screen
        assert "is masked" in user.press("escape").enter("f", "password=hunter22").screen


def test_the_list_is_grouped_by_an_attribute(runs):
    with opened(runs) as user:
        assert listed(user.enter("b", "service"))[-1] == "r2.json"
        assert "search · 1 trace" in user.press("G").screen
    with opened(runs, private=True) as user:
        assert "checkout" not in user.enter("b", "service").screen


@pytest.mark.parametrize("at", ["user=u3", "id=03ab000000000002", "03ab000000000002"])
def test_at_takes_an_attribute_or_a_recorded_id(runs, at):
    with opened(runs, at=at) as user:
        assert "trace-3" in user.screen
        assert user.cursor == "op-2"


def test_search_finds_a_recorded_id(tmp_path):
    (tmp_path / "run.json").write_text(export(1, "checkout", "u1"))
    with opened(tmp_path / "run.json") as user:
        assert user.enter("/", "01ab000000000002").cursor == "op-2"
        assert kept(user.enter("f", "user=u1")) == [2]
        assert "Unknown field tenant" in user.press("f", "ctrl+u", *"tenant=a").screen


def test_the_tree_is_filtered_by_tool_model_cost_and_tokens():
    with opened(run(model((1_000, 10)), shell("ls"), model((90_000, 10), "gpt-4.1"), tool("fetch"))) as user:
        terms = {"tool:bash": [2], "model:4.1": [3], "cost:>0.05": [3], "cost:<$0.05": [1], "tokens:>20k": [3]}
        assert {term: kept(user.press("f", "ctrl+u", *term, "enter")) for term in terms} == terms
        assert "Unknown field size" in user.press("f", "ctrl+u", *"size:3").screen


class Arriving(Source):
    live = True

    def __init__(self):
        self.traces = SimpleQueue()

    def updates(self, stop):
        while trace := self.traces.get():
            yield Update(traces=[TraceLoader().load_priced(trace)], status="", settled=True)

    def close(self):
        self.traces.put(None)


def test_a_finding_in_another_trace_is_announced_and_the_open_one_keeps_its_number():
    source = Arriving()
    source.traces.put(run(tool("calm"), trace_id="z"))
    with opened(source) as user:
        user.wait_for("calm")
        source.traces.put(run(agent(*[tool("fetch", {}, error="503")] * 3), trace_id="a"))
        assert "trace-2: HIGH AWI002" in user.wait_for("! goes there").screen
        assert user.press("j").screen.startswith(" trace-1")
        assert "! high in trace-2" in user.screen
        assert user.press("!").cursor == "op-2"
        assert user.screen.startswith(" trace-2")
        assert "! high" not in user.screen
