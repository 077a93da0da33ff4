import shutil


def test_totals_of_an_example(cli, examples):
    (trace,) = cli("stats", examples / "support-agent.otlp.json", "--json").json["traces"]
    assert (trace["toolCalls"], trace["failedToolCalls"], trace["modelCalls"]) == (12, 5, 14)
    assert [model["name"] for model in trace["models"]] == ["gpt-4o", "gpt-4o-mini"]
    assert [agent["name"] for agent in trace["subagents"]] == ["policy-agent"]
    assert 0 < trace["waste"]["estimatedCostUsd"] < trace["estimatedCostUsd"]


def test_what_is_not_recorded_is_unknown(cli, examples):
    totals = cli("stats", examples / "healthy.json", "--json").json["totals"]
    assert (totals["inputTokens"], totals["cacheReadTokens"], totals["estimatedCostUsd"]) == (4640, None, None)
    assert "$0" not in cli("stats", examples / "healthy.json").out


def test_test_runs_are_listed_in_order(cli, examples):
    (trace,) = cli("stats", examples / "claude-code.jsonl", "--json").json["traces"]
    assert (trace["tests"][-1]["runner"], trace["tests"][-1]["outcome"]) == ("pytest", "fail")


def test_a_folder_answers_for_the_fleet(cli, examples, tmp_path):
    for name in ("healthy", "retries", "cycle"):
        shutil.copy(examples / f"{name}.json", tmp_path)
    stats = cli("stats", tmp_path, "--json").json
    fleet, files = stats["fleet"], {trace["traceId"]: trace["file"] for trace in stats["traces"]}
    assert [files[alias] for alias in fleet["worstTraces"]] == [f"{tmp_path}/retries.json", f"{tmp_path}/cycle.json"]
    assert [entry["ruleId"] for entry in fleet["wasteByRule"]] == ["AWI002", "AWI003"]
    assert [entry["name"] for entry in fleet["wasteByTool"]] == ["get_order", "assign_ticket"]
    durations = sorted(trace["durationMs"] for trace in stats["traces"])
    assert fleet["durationMs"] == {"runs": 3, "p50": durations[1], "p95": durations[2]}
    assert fleet["errorRate"] == 0
    assert "get_order" in cli("stats", tmp_path).out
