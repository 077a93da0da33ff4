"""Each rule declares what it needs. Without that it finds nothing, and a gate on it does not pass."""

import pytest
from build import agent, analysed, assembled, mark, model, run, shell, tool
from msgspec.structs import replace
from surface import ROOT

import awi_engine
from awi_engine.analysis.needs import Need
from awi_engine.core.model import UNSET, Usage
from awi_engine.export.exporter import Exporter
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey
from awi_engine.policy import load_policy
from awi_engine.policy.judging import judge
from awi_engine.rules.ruleset import builtin_rules
from awi_engine.trace_analysis import Analyzer

STRIPPED = {
    Need.ARGUMENTS: ("tool", {"arguments": UNSET}),
    Need.RESULTS: ("tool", {"result": UNSET}),
    Need.OUTCOMES: ("tool", {"status": "unknown", "error": None}),
    Need.TIMES: ("tool", {"start": None, "end": None}),
    Need.MODEL_CALLS: ("model", {"type": "generic"}),
    Need.REPLIES: ("model", {"result": UNSET}),
    Need.USAGE: ("model", {"usage": None}),
    Need.ENDING: ("agent", {"status": "unknown"}),
}
WHOLE = run(
    agent(
        model(result="Looking.", usage=Usage(9, 1)),
        *(shell(f"cat {name}", name) for name in "ab"),
        *(tool(name, {}, error="down") for name in "cd"),
        mark("compaction"),
    )
)


def without(need):
    kind, fields = STRIPPED[need]
    operations = [replace(each, **(fields if each.type == kind else {})) for each in WHOLE.operations]
    return assembled(replace(WHOLE, operations=operations))


@pytest.mark.parametrize("rule", builtin_rules(), ids=lambda rule: rule.id)
def test_a_rule_lacks_just_what_is_stripped(rule):
    assert analysed(WHOLE).unmet_needs(rule) == []
    for need in rule.needs:
        assert need in analysed(without(need)).unmet_needs(rule)


@pytest.mark.parametrize("rule", builtin_rules(), ids=lambda rule: rule.id)
def test_a_gate_on_a_rule_is_unverifiable_without_what_it_needs(rule, tmp_path):
    (path := tmp_path / "policy.yaml").write_text(f"version: 1\nrules:\n- {{id: quiet, no_findings: {rule.id}}}\n")

    def verdict(trace):
        (only,) = judge(analysed(trace, {"rules": {rule.id: {"enabled": True}}}), load_policy(path)).verdicts
        return only.verdict

    assert verdict(WHOLE) == "satisfied"
    assert [verdict(without(need)) for need in rule.needs] == ["unverifiable"] * len(rule.needs)


def test_only_the_rules_on_a_runs_shape_need_nothing():
    assert [rule.id for rule in builtin_rules() if not rule.needs] == ["AWI005", "AWI105"]


@pytest.mark.parametrize("example", sorted((ROOT / "examples/rules").iterdir()), ids=lambda path: path.stem)
def test_an_example_shows_its_rule_alone_and_so_does_its_masked_export(example, tmp_path):
    data, _ = Exporter(
        survey([example], lambda trace: trace, Options()), "strict", generator="test", analyzer=Analyzer()
    ).write("awi")
    (copy := tmp_path / "copy.json").write_bytes(data)
    for path in (example, copy):
        report = awi_engine.analyze(path)
        assert [finding.rule_id for finding in report.findings if finding.severity != "low"] == [example.stem]
