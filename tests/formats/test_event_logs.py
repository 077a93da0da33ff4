"""AgentInspect and agentrt."""

import pytest
from reading import damage, found_in, load, models, tokens, tools, totals, tree, write

from awi_engine.core.model import UNSET, resolve
from awi_engine.core.times import SECOND


@pytest.fixture
def read(tmp_path):
    return lambda *rows: load(write(tmp_path / "log.jsonl", *rows))


def row(event_id, kind, name, legacy=None, attributes=None, **fields):
    attributes = (attributes or {}) | ({"legacyEvent": legacy} if legacy else {})
    identity = {"schemaVersion": "1.0", "runId": "r", "eventId": event_id, "kind": kind, "name": name}
    return identity | {"timestamp": "2026-05-04T10:00:00Z", "attributes": attributes} | fields


def test_a_migrated_end_row_does_not_rename_its_step(read):
    start = row("e1", "LLM", "llm:small", "step_started", {"stepId": "s", "metadata": {"tokens": {"input": 9}}})
    trace = read(start, row("e2", "LOGIC", "s", "step_completed", {"stepId": "s"}, status="ok", durationMs=1.5))
    [call] = models(trace)
    assert (call.model, call.status, call.duration, call.usage.input) == ("small", "ok", 1_500_000, 9)


def test_tokens_on_both_rows_and_on_the_run_count_once(read):
    usage = {"tokenUsage": {"input": 100, "output": 10, "cached": 40}}
    trace = read(
        row("run", "RUN", "support", "run_started"),
        row("m", "LLM", "step", "step_started", {"stepId": "bare"}, parentId="run", **usage),
        row("t", "TOOL", "tool:fetch", parentId="m", status="ok"),
        row("m", "LLM", "step", "step_completed", {"stepId": "bare"}, status="ok", **usage),
        row("run", "RUN", "support", "run_completed", status="error", **usage),
    )
    assert (tree(trace), tokens(trace)) == (["support", " step", "  tool:fetch"], (100, 10))
    assert (tools(trace)[0].tool, tools(trace)[0].issued_by) == ("fetch", models(trace)[0].id)
    assert trace.ending.kind == "error"


@pytest.mark.parametrize("parent", ["LangGraph", "unresolved:x", "t"])
def test_an_unknown_parent_means_the_top(read, parent):
    trace = read(row("t", "TOOL", "fetch", parentId=parent))
    assert (trace.parents, trace.damage, tools(trace)[0].status) == ([-1], [], "unknown")


@pytest.mark.parametrize(
    ("attributes", "arguments"),
    [
        ({"metadata": {"args": {"n": 1}}}, {"n": 1}),
        ({"inputPreview": '{"n": 1}'}, {"n": 1}),
        ({"inputPreview": '{"n": 1, "text": "lo…'}, UNSET),
        ({"argumentSummary": {"type": "object", "keyCount": 1}}, UNSET),
        ({"arguments": {"truncated": True, "reason": "size", "originalApproxBytes": 70000}}, UNSET),
    ],
)
def test_a_shape_or_a_cut_preview_is_no_argument(read, attributes, arguments):
    assert tools(read(row("t", "TOOL", "fetch", None, attributes)))[0].arguments == arguments


def test_an_outcome_is_an_assertion(read):
    [outcome] = read(row("o", "OUTCOME", "saved", None, {"outcomeStatus": "skipped"}, status="ok")).operations
    assert (outcome.mark, outcome.status) == ("outcome", "unknown")


def test_one_file_holds_several_runs_and_versions(tmp_path):
    old = {"schemaVersion": "0.1", "event": "step_completed", "runId": "q", "stepId": "s", "status": "success"}
    cut, whole = found_in(write(tmp_path / "log", row("t", "TOOL", "fetch"), old)).results
    assert (len(cut.damage), whole.damage) == (1, [])


def events(*steps):
    """Each is a type, a payload, and comes a second after the last."""
    return [
        {"seq": 3 * n, "run_id": "r", "step_id": "s", "at": f"2026-05-04T10:00:{n:02d}Z", "type": kind, "payload": data}
        for n, (kind, data) in enumerate(steps)
    ]


CALL = {"tool": "fetch", "args": {"n": 1}}
DECIDED = ("step.decided", {"kind": "tool_call"} | CALL)
FAILING = events(
    ("step.started", {}),
    DECIDED,
    ("step.policy", {"outcome": "allow"}),
    ("step.tool_started", CALL),
    ("step.tool_finished", {"duration_ms": 4000, "error": "down"}),
    ("step.failed", {"observation": "tool_error", "detail": "again"}),
)


@pytest.mark.parametrize("rows", [FAILING, FAILING[3:] + FAILING[:4]], ids=["in-order", "overlapping-pages"])
def test_a_failure_told_twice_is_one_and_has_its_own_time(read, rows):
    trace = read(*rows)
    [call] = tools(trace)
    assert (call.duration, call.error.message, call.decision, trace.damage) == (SECOND, "down", "allow", [])


@pytest.mark.parametrize(
    ("steps", "decision"),
    [
        ([("step.policy", {"outcome": "deny"}), ("step.failed", {"observation": "policy_denied"})], "deny"),
        (
            [
                ("step.policy", {"outcome": "require_approval"}),
                ("approval.requested", {"approval_id": "a"}),
                ("approval.decided", {"approval_id": "a", "status": "rejected"}),
            ],
            "require_approval",
        ),
    ],
)
def test_a_refused_call_is_declined(read, steps, decision):
    [call] = tools(read(*events(DECIDED, *steps)))
    assert (call.declined, call.decision) == (True, decision)


def test_a_result_is_its_hash_even_when_late(read):
    late = ("step.tool_finished", {"late": True, "observation": {"content_hash": "9f"}})
    trace = read(*events(DECIDED, ("run.finished", {"status": "CANCELLED"}), late))
    assert (resolve(tools(trace)[0].result), trace.ending.kind) == ({"content_hash": "9f"}, "interrupted")


def test_an_ambiguous_model_call_is_a_guess_and_zero_is_no_price(read):
    failed = {"status": "ambiguous", "usage": {"input_tokens": 5}, "cost_micros": 0, "error": "timeout"}
    trace = read(*events(("model.failed", failed), ("run.finished", {"status": "FAILED", "reason": "limit_cost"})))
    assert (totals(trace).unmetered, models(trace)[0].cost, trace.ending.kind) == (1, None, "limit")


def test_a_payload_that_is_no_json_is_kept_and_warned_of(read):
    trace = read(events(("step.tool_started", '{"tool": "fe'))[0] | {"invalid_payload": True})
    assert (tools(trace)[0].garbled, len(damage(trace))) == (True, 1)
