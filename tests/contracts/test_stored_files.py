"""Files as the first release read or wrote them. Exports, bundles and captures are tested beside their commands."""

import json
from pathlib import Path

from jsonschema import validate

import awi_engine as awi
from awi_engine.config_file import read_config
from awi_engine.schemas import schema

STORED = Path(__file__).parent.parent / "stored"


def test_a_config_keeps_every_setting():
    written, config = json.loads((STORED / "config-1.json").read_text()), read_config(STORED / "config-1.json")
    assert config.rules == written["rules"]
    assert config.ignore_paths == ("meta.requestId",)
    assert (*config.exempt_tools, *config.polling_tools, *config.state_changing_tools) == (
        "mcp__docs__*",
        "job_status",
        "reindex",
    )


def test_a_policy_keeps_every_rule():
    verdicts = awi.check(STORED / "trace-1.json", STORED / "policy-1.yaml", role="fixer").to_dict()["verdicts"]
    assert len(verdicts) == 19
    assert all(verdict["ruleId"] == verdict["verb"] for verdict in verdicts)
    violated = [verdict["ruleId"] for verdict in verdicts if verdict["verdict"] == "violated"]
    assert violated == ["max_tool_calls", "max_tokens", "no_findings"]


def test_a_report_still_fits_its_schema_and_its_aliases_still_lead_to_the_same_calls():
    stored = json.loads((STORED / "report-2.json").read_text())
    validate(stored, schema("report"))
    fresh = awi.analyze(STORED / "trace-1.json").to_dict()
    assert fresh["summaries"] == stored["summaries"]
    assert fresh["findings"][0]["operationIds"] == stored["findings"][0]["operationIds"]


def test_the_log_of_an_awp_run_still_verifies_and_opens_with_its_calls_tokens_and_cost(cli):
    log, record = STORED / "awp-run-1.events.jsonl", STORED / "awp-run-1.record.json"
    checks = ("--record", record, "--payload", "metadata", "--integrity", "hash-chain", "--strict")
    assert cli("awp", "audit", "--log", log, *checks).code == 0
    totals = cli("stats", log, "--json").json["totals"]
    assert (totals["modelCalls"], totals["toolCalls"], totals["inputTokens"], totals["outputTokens"]) == (
        3,
        4,
        1059,
        60,
    )
    assert round(totals["estimatedCostUsd"], 6) == 0.004077


def test_a_baseline_still_knows_the_same_faults():
    trace, baseline = STORED / "trace-1.json", STORED / "baseline-1.json"
    assert not awi.analyze(trace, baseline=baseline).reaches("high")
    check = awi.check(trace, STORED / "policy-1.yaml", role="fixer", baseline=baseline)
    assert [each.known for each in check.verdicts if each.verdict == "violated"][:2] == [True, True]
