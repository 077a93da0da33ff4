import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import validate
from otlp_requests import post, request, span

from awi_engine.schemas import schema

posix = pytest.mark.skipif(os.name != "posix", reason="stops the command with a signal")
KEY = "sk-ant-api03-FAKE0000aaaabbbbccccddddeeeeffff0000"


@pytest.fixture
def listen():
    """Starts the command on a free port, and gives its process and its endpoint."""
    started = []

    def start(*flags):
        command = [sys.executable, "-c", "from awi_tui.cli import main; main()", "listen", "--port", "0", *flags]
        started.append(process := subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return process, re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]

    yield start
    for process in started:
        with process:
            process.kill()


def ended(process, how=signal.SIGINT):
    process.send_signal(how)
    return process.wait(60), process.stdout.read(), process.stderr.read()


def run_agent(examples, endpoint, *flags):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}
    environment |= {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "no_proxy": "127.0.0.1"}
    command = [sys.executable, examples / "agent.py", "--pause", "0", *flags]
    subprocess.run(command, env=environment, check=True, capture_output=True)


@posix
def test_the_example_agents_loop_is_told_and_the_capture_gives_the_same_report(listen, examples, cli, tmp_path):
    process, endpoint = listen("--json", "--save", saved := tmp_path / "run.jsonl")
    run_agent(examples, endpoint)
    run_agent(examples, endpoint, "--behave")
    code, out, err = ended(process)
    opening, *news, closing = lines = list(map(json.loads, out.splitlines()))
    for line in lines:
        validate(line, schema("listen"))
    assert (code, err.endswith(f"To open them: awi-tui {saved}\n"), opening["endpoint"]) == (2, True, endpoint)
    assert [(each["run"], each["finding"]["ruleId"]) for each in news] == [(1, "AWI002"), (1, "AWI004")]
    assert closing["report"] == cli(saved, "--json").json


@posix
def test_a_finding_is_printed_before_the_end_and_without_secrets(listen):
    process, endpoint = listen("--show-content", "--redaction", "secrets", "--fail-on", "none")
    post(endpoint, request(*(span(number, 9, tool=f"fetch {KEY}") for number in (1, 2, 3))))
    first = process.stdout.readline()
    code, out, _ = ended(process, signal.SIGTERM)
    assert first.startswith("run 1  HIGH AWI002  Same call failed 3 times · fetch [REDACTED]")
    assert (code, "1 finding (1 high)" in out, "FAKE0000" in out) == (0, True, False)
    assert "PATH" not in out


@posix
def test_hearing_nothing_is_said(listen):
    assert ended(listen()[0]) == (1, "", "No spans were received.\n")


@posix
def test_a_refused_request_leaves_the_report_and_the_capture_incomplete(listen, cli, tmp_path):
    process, endpoint = listen("--json", "--save", saved := tmp_path / "run.jsonl")
    assert [post(endpoint, request(span(1)), form).status for form in ("text/plain", "application/json")] == [415, 200]
    post(endpoint, request(span(2)), "text/plain")
    code, out, _ = ended(process)
    assert (code, json.loads(out.splitlines()[-1])["report"]["complete"]) == (1, False)
    reopened = cli(saved, "--json")
    assert (reopened.code, "refused a request" in reopened.out) == (1, True)


def test_a_kill_loses_no_acknowledged_span(listen, cli, tmp_path):
    process, endpoint = listen("--save", saved := tmp_path / "run.jsonl")
    assert [post(endpoint, request(span(number))).status for number in range(1, 21)] == [200] * 20
    process.kill()
    assert cli("stats", saved, "--json").json["totals"]["operations"] == 20


def test_the_help_says_that_a_capture_is_unredacted(cli):
    assert "unredacted" in cli("listen", "--help").out.lower()


def test_a_stored_capture_still_opens(cli):
    report = cli(Path(__file__).parent.parent / "stored" / "listen-capture-v1.jsonl", "--json").json
    assert sorted(summary["operations"] for summary in report["summaries"]) == [8, 17]
    assert [(each["ruleId"], len(each["operationIds"])) for each in report["findings"]] == [
        ("AWI002", 7),
        ("AWI004", 7),
    ]
    assert report["warnings"] == []


def test_a_stored_capture_with_log_events_and_a_refusal_still_opens(cli):
    stats = cli("stats", Path(__file__).parent.parent / "stored" / "listen-capture-v2.jsonl", "--json").json
    assert (stats["complete"], stats["totals"]["failedToolCalls"], stats["totals"]["inputTokens"]) == (False, 1, 100)
