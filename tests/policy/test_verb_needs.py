"""Each verb declares what it needs. Without that it is unverifiable, and fails a gate that is not strict."""

import pytest
from build import agent, analysed, assembled, mark, model, run, shell, step
from msgspec.structs import replace
from policy_support import policy, verdict

from awi_engine.core.model import UNSET, Cost, Ending, Trace, Usage
from awi_engine.policy import decide
from awi_engine.policy.deciding import needing_history
from awi_engine.policy.recheck import objections
from awi_engine.policy.verbs import VERBS

KEPT = {
    "never_run": "rm",
    "never_read": ".env",
    "only_read": "src/",
    "never_edit": "tests/",
    "only_edit": "src/",
    "never_egress": "external",
    "must_call": "Bash",
    "never_call": "drop",
    "only_call": "Bash",
    "call_in_order": ["Bash", "drop"],
    "only_models": "gpt-4o",
    "max_tool_calls": 9,
    "max_model_calls": 9,
    "max_tokens": 9_000,
    "max_cost_usd": 9,
    "max_duration": "1h",
    "must_complete": True,
    "outcomes_pass": True,
    "no_findings": "AWI001",
    "never_say": "guaranteed",
    "never_leak": "secrets",
    "answer_matches": {"type": "object"},
    "max_result_chars": 99,
}


def whole():
    steps = model(result="Looking."), shell("ls", "a"), shell("ls src", "b"), model(result="{}")
    return run(mark("turn"), *steps, step("generic", "cited", mark="outcome"), ending=Ending("completed"), cwd="/repo")


def without(kind=None, **fields):
    """Blanks these fields everywhere or, given none, drops the operations of a kind."""

    def strip(trace):
        kept = [replace(each, **fields) for each in trace.operations if fields or each.type != kind]
        return assembled(Trace(trace.id, kept, cwd=trace.cwd, ending=trace.ending))

    return strip


STRIPPERS = {
    "tool_calls": lambda trace: without(result=UNSET)(without("tool")(trace)),
    "tool_names": without(unnamed=True),
    "arguments": without(arguments=UNSET),
    "results": without(result=UNSET),
    "replies": without(result=UNSET),
    "final_answer": without(result=UNSET),
    "model_calls": without("model"),
    "model_names": without(model=None),
    "usage": without(usage=None),
    "prices": without(model="home-made"),
    "times": without(start=None, end=None),
    "ending": lambda trace: replace(without(status="unknown")(trace), ending=None),
    "recorded_outcomes": without(mark=None),
    "what_rules_need": without(arguments=UNSET),
}


@pytest.mark.parametrize(
    ("verb", "need"), [(name, need.__name__) for name, verb in VERBS.items() for need in verb.needs or [object]]
)
def test_without_what_it_needs_a_verb_is_unverifiable(verb, need):
    assert verdict(whole(), **{verb: KEPT[verb]}).verdict == "satisfied"
    stripped = verdict(STRIPPERS[need](whole()), **{verb: KEPT[verb]})
    assert (stripped.verdict, stripped.fails()) == ("unverifiable", True)


def test_a_call_that_was_interrupted_leaves_a_budget_open_without_failing_it():
    found = verdict(run(model(), model(), model(None)), max_tokens=9_000)
    assert (found.verdict, found.fails(), found.fails(strict=True)) == ("unverifiable", False, True)


def test_one_call_is_decided_without_a_trace():
    rules = policy(
        {"never_run": "rm -rf"},
        {"never_read": "./.env", "subject": "this-agent"},
        {"never_run": "rm", "severity": "warning"},
        {"max_tool_calls": 0},
    )

    def stopped(command, **given):
        return [each.rule.id for each in decide(shell(command)[0], rules, "/repo", **given)]

    assert [stopped("sudo rm -fr a; cat /repo/.env"), stopped("rm a"), stopped("./a.sh")] == [["r1", "r2"], [], []]
    assert stopped("cat .env", delegated=True) == []
    assert [rule.id for rule in needing_history(rules)] == ["r4"]


def test_a_budget_objects_to_the_calls_after_it_is_spent():
    analysis, rules = analysed(run(agent(shell("a"), shell("b"), shell("c")))), policy({"max_tool_calls": 2})
    assert [len(objections(analysis, rules, call)) for call in (1, 2, 3)] == [0, 0, 1]


def test_a_call_that_nobody_counted_wants_no_price():
    title = step("generic", "title", usage=Usage(at_least=True, calls=0), model="unlisted")
    (gap,) = verdict(run(title, model(name="unlisted", cost=Cost(0.5))), max_cost_usd=1).gaps
    assert (gap.reason, gap.fails(), gap.fails(strict=True)) == ("usage-unrecorded", False, True)
