import pytest
from formats.claude_lines import assistant, said, user
from history.past_runs import lines, save, shell
from reading import SAMPLES


@pytest.fixture
def session(examples):
    return examples / "claude-code.jsonl"


def test_the_sources_add_up_to_stats(cli, session):
    (trace,), totals = cli("cost", session, "--json").json["traces"], cli("stats", session, "--json").json["totals"]
    assert sum(source["carriedTokens"] for source in trace["sources"]) == totals["inputTokens"]
    assert sum(source["costUsd"] for source in trace["sources"]) == pytest.approx(totals["estimatedCostUsd"], abs=1e-6)


def test_folded_stacks_weigh_the_input(cli, session):
    lines = cli("cost", session, "--format", "folded").out.splitlines()
    total = cli("stats", session, "--json").json["totals"]["inputTokens"]
    assert sum(int(line.rpartition(" ")[2]) for line in lines) == total


@pytest.mark.parametrize("by", ["file", "command"])
def test_names_from_arguments_need_content(cli, session, by):
    shown = [group["name"] for group in cli("cost", session, "--by", by, "--json", "--show-content").json["groups"]]
    hidden = cli("cost", session, "--by", by).out
    assert shown
    assert not any(f" {name} " in hidden for name in shown)


@pytest.mark.parametrize("command", ["cost", "changes"])
def test_workers_give_the_same_bytes(cli, examples, command):
    paths = examples / "claude-code.jsonl", examples / "pydantic-ai.otlp.json"
    alone = cli(command, *paths, "--json", "--jobs", "1")
    assert len(alone.json["traces"]) == 2
    assert cli(command, *paths, "--json", "--jobs", "2").out == alone.out


def test_the_demo_has_a_fault_and_a_cost_worth_explaining(cli, examples):
    assert [each["ruleId"] for each in cli("--demo", "--json").json["findings"]] == ["AWI002", "AWI004"]
    (trace,) = cli("cost", examples.parent / "src/awi_tui/demo.jsonl", "--json").json["traces"]
    assert (trace["sources"][0]["kind"], trace["cacheMisses"][0]["cause"]) == ("tool", "idle")


@pytest.mark.parametrize("by", ["model", "token", "turn"])
def test_a_call_that_a_fork_repeats_is_paid_for_once(cli, home, by):
    parent = lines("parent", shell("ls"), shell("pwd"))
    folder = save(home, "parent", parent).parent
    save(home, "fork", [*parent, *lines("fork", shell("date"), start="2026-03-02T11:00:00")])
    cost, totals = cli("cost", folder, "--by", by, "--json").json, cli("stats", folder, "--json").json["totals"]
    sources = [source for trace in cost["traces"] for source in trace["sources"]]
    assert [(trace["copiedCalls"], trace["inputTokens"]) for trace in cost["traces"]] == [(3, 2000), (0, 3000)]
    assert sum(source["carriedTokens"] for source in sources) == totals["inputTokens"] == 5000
    for parts in (sources, cost["groups"]):
        assert sum(part["costUsd"] for part in parts) == pytest.approx(totals["estimatedCostUsd"], abs=1e-6)


def test_a_run_among_several_is_marked_as_a_lower_bound(cli, tmp_path):
    save(tmp_path, "whole", lines("whole", shell("ls")))
    partial = lines("partial", shell("ls"))
    partial[1]["message"] = partial[1]["message"] | {"model": "acme-1"}
    save(tmp_path, "partial", partial)
    rows = {row.rpartition("/")[2]: row for row in cli("cost", tmp_path / ".claude").out.splitlines()}
    assert "≥$" in rows["partial.jsonl"]
    assert "~$" in rows["whole.jsonl"]


def test_the_user_of_a_coding_agent_is_not_told_to_instrument_it(cli):
    out = cli("cost", SAMPLES / "cursor.jsonl").out
    assert "No token usage is recorded" in out
    assert "OpenTelemetry" not in out


def test_stats_cost_and_usage_agree_on_which_run_is_the_fork(cli, home):
    parent = lines("parent", shell("ls"))
    unlogged = {"claude-sonnet-4-5": {"inputTokens": 2500, "outputTokens": 200}}
    totals = {"type": "cost-state", "startTime": 1_772_445_600_000, "modelUsage": unlogged}
    folder = save(home, "parent", [*parent, totals]).parent
    save(home, "fork", [*parent, *lines("fork", shell("date"), start="2026-03-02T11:00:00")])
    assert sum(trace["inputTokens"] for trace in cli("cost", folder, "--json").json["traces"]) == 4500
    assert cli("stats", folder, "--json").json["totals"]["inputTokens"] == 4500
    assert cli("usage", "--json").json["totals"]["inputTokens"] == 4500


@pytest.mark.parametrize("command", ["cost", "stats"])
@pytest.mark.parametrize(
    ("counts", "told"),
    [
        ({"input_tokens": 5000}, True),
        ({"input_tokens": 5000, "cache_read_input_tokens": 0}, False),
        ({"input_tokens": 1000}, False),  # too short for a cache
    ],
)
def test_an_estimate_says_when_it_assumes_no_cache(cli, home, command, counts, told):
    reply = assistant("m", said("Done."), usage=counts | {"output_tokens": 10}, stop="end_turn")
    warnings = cli(command, save(home, "s", [user("Go."), reply]), "--json").json["warnings"]
    assert any("Cache use is not recorded for 1 model call" in each for each in warnings) == told
