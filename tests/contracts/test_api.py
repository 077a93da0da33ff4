import shutil

import pytest

import awi_engine as awi


def test_a_finding_leads_to_its_operations(examples):
    traces = awi.load(examples / "retries.json")
    worst = awi.analyze(traces).findings[0]
    assert (worst.rule_id, worst.severity, worst.trace_id) == ("AWI002", "high", "trace-1")
    assert {traces.operation(worst.trace_id, alias).name for alias in worst.operation_ids} == {"get_order"}
    assert traces.content(worst.trace_id, worst.operation_ids[0])["arguments"] == {"id": 1042}


@pytest.mark.parametrize("aliases", [("trace-2", "op-1"), ("trace-1", "op-0"), ("trace-1", "op-99"), ("1", "op-1")])
def test_an_alias_that_is_not_there(examples, aliases):
    with pytest.raises(KeyError):
        awi.load(examples / "retries.json").operation(*aliases)


def test_content_is_redacted(examples):
    traces = awi.load(examples / "support-agent.otlp.json")
    assert traces.content("trace-1", "op-5")["arguments"]["token"] == "[REDACTED]"


@pytest.mark.parametrize("form", ["text", "json", "sarif", "junit", "markdown"])
def test_it_renders_what_the_command_line_prints(cli, examples, form):
    paths, policy = [examples / "retries.json", examples / "cycle.json"], examples / "policy.yaml"
    for source in (paths, awi.load(paths)):
        assert awi.render(awi.analyze(source), form) == cli(*paths, "--format", form).out
        assert (
            awi.render(awi.check(source, policy), form)
            == cli("check", *paths, "--policy", policy, "--format", form).out
        )


def test_the_profile_of_the_load_is_that_of_the_analysis(examples):
    path = examples / "argument-drift.json"
    assert [finding.rule_id for finding in awi.analyze(awi.load(path)).findings] == ["AWI101"]
    assert awi.analyze(awi.load(path, profile="awi")).findings == []


def test_config_is_a_value_or_a_file(examples):
    path = examples / "argument-drift.json"
    for config in ({"rules": {"AWI007": {"enabled": True}}}, examples / "argument-drift.config.json"):
        report = awi.analyze(path, config=config)
        assert [finding.rule_id for finding in report.findings] == ["AWI007"]
        assert (report.reaches("medium"), report.reaches("high")) == (True, False)


def test_verdicts(examples, tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text("version: 1\nrules:\n- {id: few, max_tool_calls: 3}\n- {id: tidy, never_edit: src/}\n")
    result = awi.check(examples / "healthy.json", policy)
    assert [(each.rule_id, each.verdict) for each in result.verdicts] == [
        ("few", "satisfied"),
        ("tidy", "unverifiable"),
    ]
    assert result.passed
    assert not awi.check(examples / "healthy.json", policy, strict=True).passed
    assert not awi.check(examples / "retries.json", policy).passed


def test_a_folders_other_files_are_listed(examples, tmp_path):
    shutil.copy(examples / "healthy.json", tmp_path)
    (tmp_path / "notes.txt").write_text("hello")
    traces = awi.load(tmp_path)
    assert (len(traces), list(traces.left_out)) == (1, [str(tmp_path / "notes.txt")])


def test_bad_input_and_bad_arguments(examples):
    with pytest.raises(awi.AwiError, match=r"missing\.json"):
        awi.load(examples / "missing.json")
    report = awi.analyze(examples / "healthy.json")
    with pytest.raises(ValueError, match="severity"):
        report.reaches("HIGH")
    with pytest.raises(ValueError, match="format"):
        awi.render(report, "yaml")
    with pytest.raises(ValueError, match="redaction"):
        awi.analyze(examples / "healthy.json", redaction="none")
