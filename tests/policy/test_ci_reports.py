"""SARIF, JUnit XML and Markdown, for findings and for verdicts."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from policy_support import saved, written

HOSTILE = "</failure> ]]> <img src=x> [a](http://example.test) ``` | *b* {0} \uffff"


@pytest.fixture
def check(cli, tmp_path, monkeypatch):
    """One rule of each verdict, with markup in the policy and in the trace."""
    monkeypatch.chdir(tmp_path)
    rules = [
        {"id": "held", "max_tool_calls": 5},
        {"id": "unseen", "never_read": "a"},
        {"id": HOSTILE, "never_run": "rm"},
    ]
    trace, policy = saved(tmp_path / "a.json", f"rm '{HOSTILE}\n```\n# c'; make"), written(tmp_path, *rules)
    return lambda form, *flags: cli("check", trace, "--policy", policy, "--show-content", "--format", form, *flags)


def tally(done):
    root = ElementTree.fromstring(done.out)
    return [int(root.get(key)) for key in ("tests", "failures", "skipped", "errors")]


def test_sarif_of_findings(cli, examples):
    done = cli(examples / "retries.json", "--format", "sarif")
    (run,) = done.json["runs"]
    findings = cli(examples / "retries.json", "--json").json["findings"]
    assert (done.code, done.json["version"]) == (2, "2.1.0")
    assert [(each["ruleId"], each["properties"]["operationIds"]) for each in run["results"]] == [
        (each["ruleId"], each["operationIds"]) for each in findings
    ]
    assert all(run["tool"]["driver"]["rules"][each["ruleIndex"]]["id"] == each["ruleId"] for each in run["results"])
    assert "retries" not in run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]


def test_sarif_of_verdicts_points_at_the_policy(check, tmp_path):
    violated, unseen = check("sarif").json["runs"][0]["results"]
    place = unseen["locations"][0]["physicalLocation"]
    assert (violated["level"], unseen["level"], place["artifactLocation"]["uri"]) == ("error", "warning", "policy.yaml")
    assert "unseen" in (tmp_path / "policy.yaml").read_text().splitlines()[place["region"]["startLine"]]
    assert r"\[a\](http://example.test) ``` | *b* {{0}}" in violated["message"]["text"]


def test_junit_of_findings_fails_as_the_gate_does(cli, examples):
    assert tally(cli(examples / "retries.json", "--format", "junit")) == [1, 1, 0, 0]
    assert tally(cli(examples / "retries.json", "--format", "junit", "--fail-on", "none")) == [1, 0, 0, 0]
    assert tally(cli(examples / "healthy.json", "--format", "junit")) == [1, 0, 0, 0]


def test_junit_of_verdicts(check):
    assert (tally(check("junit")), tally(check("junit", "--strict"))) == ([3, 1, 1, 0], [3, 2, 0, 0])
    assert HOSTILE[:-1] in ElementTree.fromstring(check("junit").out).find(".//failure").text


def test_an_unreadable_file_is_an_error_in_each_report(cli, tmp_path):
    saved(tmp_path / "a.json", "ls")
    (tmp_path / "b.json").write_text('{"version": 1, "tra')
    assert tally(cli(tmp_path, "--format", "junit"))[3] == 1
    assert not cli(tmp_path, "--format", "sarif").json["runs"][0]["invocations"][0]["executionSuccessful"]
    assert "could not be read" in cli(tmp_path, "--format", "markdown").out


def test_markdown_keeps_text_as_text(check):
    page = MarkdownIt("commonmark").enable("table").render(check("markdown").out)
    assert (page.count("<td>"), page.count("<pre>")) == (8, 2)
    assert not any(tag in page for tag in ("<img", "<a ", "<em>", "<h1>"))
    assert "&lt;img src=x&gt; [a](http://example.test) ``` | *b*" in page


def test_markdown_of_findings(cli, examples):
    page = cli(examples / "retries.json", "--format", "markdown").out
    assert "| **high** | AWI002 AWI004 Same call failed 5 times |" in page
    assert "get_order" not in page
    assert "get_order" in cli(examples / "retries.json", "--format", "markdown", "--show-content").out
