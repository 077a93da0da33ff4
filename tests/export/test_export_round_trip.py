"""An export, opened again, gives the same findings and totals."""

import pytest
from build import EPOCH, agent, mark, model, run, shell, step, tool, wrapper
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import asdict, replace

from awi_engine.config_file import parse_config
from awi_engine.core.damage import Damage, DamageKind, Loss
from awi_engine.core.model import UNSET, Cost, Ending, Failure, Operation, Origin, Request, TestRun, Trace, Usage
from awi_engine.core.profiles import DEFAULT
from awi_engine.export.exporter import Exporter
from awi_engine.loading.run import Options
from awi_engine.loading.survey import Survey, survey
from awi_engine.sources.inputs import Input
from awi_engine.trace_analysis import Analyzer

KEYS = [f"sk-test-FAKE{number:028}" for number in (1, 2)]
EAGER = parse_config({"rules": {f"AWI{rule}": {"threshold": 2} for rule in ("001", "002", 101, 102, 107)}}, DEFAULT)
WAYS = [(target, level) for target in ("awi", "otlp") for level in ("strict", "secrets")]


def exported(traces, target, level):
    exporter = Exporter(Survey(list(traces), ["run.json"]), level, generator="test", analyzer=Analyzer())
    return exporter.write(target)


def reopened(traces, target, level):
    data, _ = exported(traces, target, level)
    assert b"FAKE0000" not in data
    return survey([Input("export", data=data)], lambda trace: trace, Options()).results


def analysis(trace):
    run = Analyzer(config=EAGER)(trace)
    diagnosis = run.priced_diagnosis
    findings = [replace(finding, sources=[]) for finding in diagnosis.findings]
    return findings, diagnosis.summary, run.totals, run.test_runs


def assert_same(trace):
    for target, level in WAYS:
        assert list(map(analysis, reopened([trace], target, level))) == [analysis(trace)], (target, level)
    return {finding.rule_id for finding in analysis(trace)[0]}


texts = st.sampled_from(
    ["", " ", "Exit code 1", "port 1 busy", "port 2 busy", "no ann@a.test", "no bob@a.test", "1 failed in 0.1s", "7"]
    + [f"bad key {key}" for key in KEYS]
    + ["[REDACTED]", "[REDACTED:1]", '{"a":1}', "\ud800"]
)
values = texts | st.sampled_from([UNSET, None, 7, [], {"a": 1}, {"output": "", "pid": 1}, {"output": "", "pid": 2}])
calls = st.sampled_from(
    [
        *(("fetch", {key: value}) for key in ("token", "prompt") for value in (*KEYS, "[REDACTED]")),
        *(("Edit", {"file_path": f"/home/{name}/a.py"}) for name in ("ann", "bob")),
        *(("Bash", {"command": line}) for line in ("pytest", "sleep 1", f"TOKEN={KEYS[0]} touch /home/ann/x")),
        ("fetch", UNSET),
        ("BashOutput", {}),
    ]
)


@st.composite
def streaks(draw):
    """One call a few times, as that is where findings are won and lost."""
    name, arguments = draw(calls)
    results, errors = draw(st.lists(values, min_size=1, max_size=2)), draw(st.lists(st.none() | texts, min_size=1))
    return [
        tool(name, arguments, draw(st.sampled_from(results)), error=draw(st.sampled_from(errors)))
        for _ in range(draw(st.integers(1, 4)))
    ]


others = st.sampled_from([[model()], [model(None, error=Failure("RateLimit"))], [mark("turn")], [mark("compaction")]])
lanes = st.lists(streaks() | streaks() | others, min_size=1, max_size=6).map(lambda parts: sum(parts, []))  # noqa: RUF017


@settings(max_examples=150)
@given(lanes, lanes, st.booleans(), st.booleans())
def test_any_run(outer, inner, timed, ordered):
    assert_same(run(agent(*outer, wrapper(agent(*inner))), timed=timed, ordered=ordered, conversational=ordered))


def test_every_example_and_a_sample_of_every_format(examples):
    traces = survey([examples, examples.parent / "tests" / "samples"], lambda trace: trace, Options()).results
    assert len(traces) > 4
    for target, level in [*WAYS, ("bundle", "strict")]:
        assert list(map(analysis, reopened(traces, target, level))) == list(map(analysis, traces))


@pytest.mark.parametrize(
    ("errors", "expected"),
    [(["port 1 busy", "port 2 busy"], {"AWI101"}), (["no ann@a.test", "no bob@a.test"], set())],
)
def test_errors_keep_their_kind(errors, expected):
    assert assert_same(run(*(tool("fetch", {"n": n}, error=text) for n, text in enumerate(errors)))) == expected


@pytest.mark.parametrize(("second", "expected"), [("Error: 2 fields", {"AWI101"}), ("Error: no such tool", set())])
def test_calls_that_left_no_operation(second, expected):
    def answer(call_id, text):
        return [{"role": "tool", "content": f"{text} in {call_id}", "tool_call_id": call_id, "is_error": True}]

    trace = run(
        model(requests=(Request("book", {"n": 1}, "one"),)),
        model(requests=(Request("book", {"n": 2}, "two"),), messages=answer("one", "Error: 1 fields")),
        model(messages=answer("two", second)),
    )
    assert assert_same(trace) == expected


def test_a_failed_test_run_outlives_its_output():
    assert assert_same(run(shell("pytest | tail", "2 failed, 5 passed in 0.3s"))) == {"AWI106"}


def test_ids_that_hold_secrets_are_replaced_in_order():
    traces = [run(tool("a"), tool("b"), trace_id=name) for name in ("ann@a.test", KEYS[0])]
    traces[1].operations[1].id = KEYS[1]
    for target, level in WAYS:
        again = reopened(traces, target, level)
        assert [[each.name for each in trace.operations] for trace in again] == [["a", "b"]] * 2
        assert b"ann@" not in exported(traces, target, level)[0]


@pytest.mark.parametrize("kind", [kind for kind in DamageKind if kind.loss is Loss.NONE])
def test_a_lower_bound_stays_one(kind):
    assert_same(replace(run(model(usage=Usage(10, 5))), damage=[Damage(kind, Origin("run.json"))]))


def test_an_export_of_an_export():
    trace = run(*(tool("fetch", {"token": key}, error=f"port {n} busy") for n, key in enumerate(KEYS)), shell("ls"))
    assert assert_same(reopened([trace], "awi", "strict")[0]) == {"AWI101"}


def test_the_deepest_value_that_opens_still_opens():
    value = []
    for _ in range(198):
        value = [value]
    assert assert_same(run(tool("a", value), tool("a", value))) == {"AWI001"}


def test_a_finding_that_masking_changes_is_warned_of():
    trace = run(*[tool("read", {}), shell('echo "-----BEGIN PRIVATE KEY-----" > key.pem')] * 4)
    assert "trace-1: masking hid something" in exported([trace], "awi", "strict")[1].warnings[0]
    assert exported([run(*[tool("read", {})] * 4)], "awi", "strict")[1].warnings == []


@pytest.mark.parametrize("target", ["awi", "otlp"])
def test_every_field_of_the_model_travels(target):
    """Fails when the model gains a field that the exports do not carry."""
    first, second = "0000000000000001", "0000000000000002"
    fields = {
        "status": "error",
        "start": 0,
        "end": EPOCH,
        "tool": "t",
        "arguments": "7",
        "result": [1],
        "cwd": "/w",
        "error": Failure("E", "text", "1"),
        "usage": Usage(1, 2, 3, 4, 5, 6, True),
        "cost": Cost(0.5, "EUR", (0.1, 0.0, 0.0, 0.4, 0.0)),
        "extra": {"metadata": {"a": 1}},
        "model": "m",
        "provider": "p",
        "call_id": "c",
        "mark": "turn",
        "messages": [{"role": "user", "content": "hi"}],
        "requests": (Request("t", None, "c"),),
        "exit_code": 0,
        "worked": 5,
        "instructions": "Be brief.",
        "tool_definitions": [{"name": "t"}],
        "finish_reason": "length",
        "issued_by": first,
        "continues": first,
        "decision": "deny",
        "tests": TestRun("go", "fail", 1, 2, 3),
        **dict.fromkeys(("poll", "delegates", "garbled", "unnamed"), True),
    }
    facts = {
        "name": "n",
        "ordered": True,
        "conversational": True,
        "cwd": "/w",
        "ending": Ending("limit", second),
        "harness": "h 1",
        "harness_known": False,
        "metadata": {"a": 1},
        "totalled": True,
        "stated_cost": 0.5,
    }
    placing = {"id", "type", "name", "origin", "index", "parent_id"}
    assert set(Operation.__struct_fields__) - placing == {*fields, "declined", "reading"}
    derived = {"id", "operations", "files", "agent", "parents", "depths", "capture_hint"}
    assert set(Trace.__struct_fields__) - derived == {*facts, "damage"}

    lost = [Damage(DamageKind.INVALID_LINE, Origin("run.json"))]
    trace = run(tool("a", declined=True), step("tool", "b", **fields), damage=lost, **facts)
    trace.operations[0].id, trace.operations[1].id = first, second
    (again,) = reopened([trace], target, "secrets")
    assert asdict(again.operations[1]).items() >= fields.items()
    assert asdict(again).items() >= facts.items()
    assert again.operations[0].declined
    assert [each.lossy for each in again.damage] == [True]
