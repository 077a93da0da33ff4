import json

import msgspec
import pytest

from awi_engine.core.result import to_dict
from awi_engine.results.diff.shapes import DiffValue

KEY = "sk-" + "FAKE0000" * 4


@pytest.fixture
def save(tmp_path):
    def write(name, *runs):
        traces = [
            {
                "version": 1,
                "traceId": f"{name}{number}",
                "operations": [each | {"id": f"{name}{at}"} for at, each in enumerate(run)],
            }
            for number, run in enumerate(runs)
        ]
        (path := tmp_path / f"{name}.json").write_text(json.dumps({"version": 1, "traces": traces}))
        return path

    return write


def fetch(url):
    return {"type": "tool", "name": "fetch", "status": "ok", "arguments": {"url": url, "note": KEY}}


def test_a_new_finding_exits_2_and_one_that_is_gone_or_kept_does_not(cli, examples):
    healthy, retries = examples / "healthy.json", examples / "retries.json"
    worse = cli("diff", healthy, retries)
    assert (worse.code, "New in B\n  HIGH AWI002" in worse.out) == (2, True)
    better = cli("diff", retries, healthy)
    assert (better.code, "Gone from A\n  HIGH AWI002" in better.out) == (0, True)
    assert cli("diff", retries, retries).code == cli("diff", healthy, retries, "--fail-on", "none").code == 0


def test_the_json_has_its_declared_shape(cli, examples):
    result = cli("diff", examples / "claude-code.jsonl", examples / "pydantic-ai.otlp.json", "--json", "--show-content")
    assert to_dict(msgspec.convert(result.json, DiffValue)).keys() == result.json.keys()
    a, b, delta = (result.json[key]["inputTokens"] for key in ("a", "b", "delta"))
    assert delta == b - a != 0
    assert result.json["firstDifference"] == result.json["differences"][0]


@pytest.mark.parametrize("form", ["text", "json"])
def test_content_is_opt_in_and_redacted(cli, save, form):
    a, b = save("a", [fetch("/one")]), save("b", [fetch("/two\x1b[2J")])
    quiet, shown = (cli("diff", a, b, "--format", form, *flags).out for flags in ([], ["--show-content"]))
    assert "op-1" in quiet
    assert not any(word in quiet for word in ("fetch", "/one", "a.json"))
    assert all(word in shown for word in ("fetch", "/one", "/two", "[REDACTED]"))
    assert KEY not in shown
    assert "\x1b" not in shown


def test_a_change_late_in_a_long_value_is_in_view(cli, save):
    a, b = (save(name, [fetch("x" * 900 + end)]) for name, end in (("a", "left"), ("b", "right")))
    assert "xright" in cli("diff", a, b, "--show-content").out


def test_an_unrecorded_measure_has_no_change(cli, save, examples):
    result = cli("diff", save("a", [fetch("/")]), examples / "healthy.json", "--json").json
    assert result["delta"]["inputTokens"] is result["delta"]["durationMs"] is None


def test_one_of_several_traces_must_be_chosen(cli, save):
    a, b = save("a", [fetch("/one")], [fetch("/two")]), save("b", [fetch("/two")])
    refused = cli("diff", a, b)
    assert (refused.code, refused.out, "--trace-a" in refused.err) == (1, "", True)
    assert cli("diff", a, b, "--trace-a", "trace-2", "--json").json["differences"] == []
    assert "trace-1 to trace-2" in cli("diff", a, b, "--trace-a", "trace-3").err


def test_a_stray_span_beside_the_run_is_passed_over(cli, save):
    a = save("a", [{"type": "generic", "name": "start-up"}], [fetch("/")])
    done = cli("diff", a, save("b", [fetch("/")]), "--json")
    assert (done.json["differences"], "took trace-2" in done.err) == ([], True)


@pytest.mark.parametrize(
    ("args", "cause"),
    [(["-", "-"], "standard input"), (["missing.json", "other.json"], "missing.json"), (["one"], "B")],
)
def test_bad_use_exits_1(cli, args, cause):
    done = cli("diff", *args)
    assert (done.code, cause in done.err) == (1, True)


def test_an_unpriced_model_does_not_make_tokens_a_lower_bound(cli, examples):
    runs = examples / "healthy.json", examples / "retries.json"
    assert "≥" not in cli("diff", *runs).out
    assert cli("diff", *runs, "--json").json["a"]["tokensAreLowerBound"] is False


def test_a_trace_is_chosen_by_its_number_alone(cli, save):
    both = save("both", [fetch("a")], [fetch("a"), fetch("b")])
    assert cli("diff", both, both, "--trace-a", "1", "--trace-b", "2", "--json").json["counts"]["added"] == 1
