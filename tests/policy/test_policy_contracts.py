"""Budgets, contracts, and what must be in sight for a clean answer."""

import json

import pytest
from build import ORIGIN, agent, mark, model, run, shell, step, tool, wrapper
from policy_support import answer, verdict

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.errors import AwiError
from awi_engine.core.model import Cost, Ending, Request, Usage


def calls(*names):
    return run(*(tool(name, {}) for name in names))


def delegate(*work, name="a1"):
    return tool("Agent", {}, "done", agent(*work, call_id=name), delegates=True)


def outcome(name, status):
    return step("generic", name, mark="outcome", status=status)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"must_call": ["search", "mcp__*"]}, "satisfied"),
        ({"must_call": ["search", "cite"]}, "violated"),
        ({"never_call": "mcp__db__*"}, "violated"),
        ({"never_call": "sear"}, "satisfied"),
        ({"only_call": ["search", "mcp__*"]}, "satisfied"),
        ({"only_call": "search"}, "violated"),
        ({"call_in_order": ["search", "mcp__db__drop"]}, "satisfied"),
        ({"call_in_order": ["search", "cite"]}, "satisfied"),
        ({"call_in_order": ["mcp__db__drop", "search"]}, "violated"),
        ({"call_in_order": ["log_in", "search"]}, "violated"),
        ({"max_tool_calls": 3}, "satisfied"),
        ({"max_tool_calls": 2}, "violated"),
    ],
)
def test_tools(rule, expected):
    assert answer(calls("search", "mcp__db__drop", "search"), **rule) == expected


def test_an_attempt_breaks_a_ban_but_meets_no_demand():
    for trace in (run(tool("drop", declined=True)), run(model(requests=(Request("drop"),)))):
        assert [answer(trace, never_call="drop"), answer(trace, must_call="drop")] == ["violated", "violated"]


def test_what_is_absent_is_no_violation_while_part_of_the_record_is_lost():
    torn = run(tool("search", {}), damage=[Damage(DamageKind.INVALID_LINE, ORIGIN)])
    assert answer(torn, must_call="cite") == "session-parse-suspect"
    assert answer(torn, must_call="search") == "satisfied"
    assert answer(torn, never_call="search") == "violated"
    assert answer(torn, max_tool_calls=5) == "session-parse-suspect"


def test_spans_without_tools_prove_nothing_about_tools():
    assert answer(run(agent(model())), never_call="drop") == "tools-unrecorded"
    assert answer(run(agent(model(result="Hello"))), never_call="drop") == "satisfied"


def test_an_unknown_harness_allows_hits_but_no_clean_answer():
    trace = run(shell("rm a"), harness_known=False)
    assert [answer(trace, never_run=each) for each in ("rm", "mv")] == ["violated", "harness-version-unrecognized"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gpt-4o", "satisfied"),
        ("openai/gpt-4o-2024-08-06", "satisfied"),
        ("gpt-4o-mini", "violated"),
    ],
)
def test_only_models(name, expected):
    assert answer(run(model(name=name)), only_models="gpt-4o") == expected


def test_a_token_budget_counts_usage_once_and_names_the_call_that_crossed_it():
    trace = run(agent(model((1000, 60)), model((1000, 60)), usage=Usage(2000, 120)))
    assert answer(trace, max_tokens=2120) == "satisfied"
    assert verdict(trace, max_tokens=2119).operations == [2]


def test_a_total_that_is_larger_than_its_recorded_parts_counts():
    steps = agent(usage=Usage(total=100), cost=Cost(1)), agent(status="error")
    trace = run(step("workflow", "all", *steps, usage=Usage(total=900), cost=Cost(9)))
    assert verdict(trace, max_tokens=500).operations == verdict(trace, max_cost_usd=5).operations == [0]


@pytest.mark.parametrize("unmetered", [None, Usage(input=5), Usage(5, 1, at_least=True)])
def test_a_lower_bound_can_break_a_budget_but_not_meet_it(unmetered):
    trace = run(model((100, 10)), model(None, usage=unmetered))
    assert [answer(trace, max_tokens=limit) for limit in (100, 1000)] == ["violated", "usage-unrecorded"]


def test_a_cost_budget_needs_a_price_for_every_call():
    million = run(model((1_000_000, 0)))
    assert [answer(million, max_cost_usd=limit) for limit in (0.5, 100)] == ["violated", "satisfied"]
    assert answer(run(model(), model(name="home-made")), max_cost_usd=100) == "cost-unpriced"
    assert answer(run(model(None, name="home-made", cost=Cost(0.25))), max_cost_usd=0.25) == "satisfied"


def test_a_time_budget():
    trace = calls("a", "b")
    assert [answer(trace, max_duration=limit) for limit in ("15s", "14s")] == ["satisfied", "violated"]
    assert answer(run(tool("a"), timed=False), max_duration="1h") == "duration-unrecorded"


def test_a_call_with_no_end_leaves_the_time_open_unless_the_run_ended():
    assert answer(run(tool("finish", start=1)), max_duration="1h") == "duration-unrecorded"
    assert answer(run(tool("finish", start=1), ending=Ending("completed")), max_duration="1h") == "satisfied"


@pytest.mark.parametrize(
    ("ending", "expected"),
    [(Ending("completed"), "satisfied"), (Ending("limit"), "violated"), (None, "ending-unrecorded")],
)
def test_must_complete(ending, expected):
    assert answer(run(mark("turn"), model(), conversational=True, ending=ending), must_complete=True) == expected


def test_outcomes():
    trace = run(outcome("cited", "ok"), outcome("polite", "error"), outcome("fast", "unknown"))
    answers = [answer(trace, outcomes_pass=each) for each in ("cited", True, "fast", "absent")]
    assert answers == ["satisfied", "violated", "outcome-unrecorded", "outcome-unrecorded"]


def test_no_findings():
    looping = run(*[tool("fetch", {"id": 1}, error="503")] * 5)
    assert verdict(looping, no_findings="awi002").operations == [0, 1, 2, 3, 4]
    assert answer(looping, no_findings="AWI003") == "satisfied"
    assert answer(run(*[tool("fetch")] * 5), no_findings="AWI001") == "rule-could-not-see"


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ({"subject": "this-agent"}, "satisfied"),
        ({"subject": "this-agent-and-all-delegates"}, "violated"),
        ({}, "violated"),
        ({"subject": "role:fixer"}, "satisfied"),
        ({"subject": "role:fixer", "delegates": "include"}, "violated"),
        ({"subject": "role:other"}, "subject-unresolvable"),
    ],
)
def test_subjects(subject, expected):
    assert answer(run(delegate(wrapper(shell("rm a")))), role="fixer", never_run="rm", **subject) == expected


def test_a_missing_delegate_blocks_only_rules_that_cover_it():
    trace = run(shell("ls"), tool("Agent", {}, "done", delegates=True))
    assert answer(trace, never_run="rm", subject="this-agent") == "satisfied"
    blocked = verdict(trace, never_run="rm")
    assert (blocked.reason, blocked.operations) == ("delegate-coverage-incomplete", [1])


@pytest.mark.parametrize(
    ("launched", "source", "expected"),
    [
        (["a1"], "trusted-launcher", "satisfied"),
        (["a1"], "hearsay", "delegate-coverage-incomplete"),
        (["a1", "a2"], "trusted-launcher", "delegate-coverage-incomplete"),
        ([], "trusted-launcher", "delegate-coverage-incomplete"),
    ],
)
def test_a_capture_manifest_must_agree_with_the_record(tmp_path, launched, source, expected):
    agents = [{"kind": "subagent", "subagentId": name} for name in launched]
    lanes = [{"agent": {"kind": "root"}, "expectedDelegates": agents}]
    lanes += [{"agent": each, "expectedDelegates": []} for each in agents]
    manifest = tmp_path / "capture.json"
    manifest.write_text(json.dumps({"kind": "expected-launch-boundary", "source": source, "lanes": lanes}))
    assert answer(run(delegate(shell("ls"))), manifest=manifest, never_run="rm") == expected


def test_a_bad_manifest_is_named(tmp_path):
    (manifest := tmp_path / "capture.json").write_text('{"lanes": [7]}')
    with pytest.raises(AwiError, match=r"capture.json.*lanes\[0\].agent"):
        answer(calls("a"), manifest=manifest, never_run="rm")
