import json
import os
import signal
import subprocess
import sys

import pytest

from awi_tui.listen.environment import command_line, environment

ENDPOINT = "http://127.0.0.1:1"


def test_the_example_agents_loop_is_reported_and_saved(cli, examples, tmp_path):
    agent = [sys.executable, examples / "agent.py", "--pause", "0"]
    done = cli("record", "--json", "--save", saved := tmp_path / "run.jsonl", "--", *agent)
    assert (done.code, done.json["findings"][0]["ruleId"]) == (2, "AWI002")
    assert done.json == cli(saved, "--json").json
    assert cli("record", "--", *agent, "--behave").code == 0


def test_a_command_that_sends_nothing(cli):
    done = cli("record", "--json", sys.executable, "-c", "print('chatter')")
    assert (done.code, json.loads(done.out)["complete"]) == (1, False)
    assert "chatter" in done.err
    assert "sent no spans" in done.err


def test_the_commands_failure_is_not_hidden(cli, tmp_path):
    assert cli("record", "--", sys.executable, "-c", "raise SystemExit(7)").code == 7
    missing = cli("record", "--", tmp_path / "nothing")
    assert (missing.code, "could not be run" in missing.err) == (1, True)


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_the_command(number):
    child = "import signal, time; signal.signal(2, signal.SIG_DFL); print(flush=True); time.sleep(60)"
    main = "import signal; signal.signal(2, signal.default_int_handler); from awi_tui.cli import main; main()"
    command = [sys.executable, "-c", main, "record", "--", sys.executable, "-c", child]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True) as parent:
        parent.stdout.readline()
        parent.send_signal(number)
        assert parent.wait(30) == 128 + number


def test_content_goes_to_no_other_endpoint_and_through_no_proxy():
    theirs = {"OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": "elsewhere", "HTTP_PROXY": "proxy", "OTEL_LOG_USER_PROMPTS": "0"}
    given = environment(theirs, ENDPOINT)
    assert "elsewhere" not in given.values()
    assert (given["OTEL_EXPORTER_OTLP_ENDPOINT"], given["no_proxy"]) == (ENDPOINT, "127.0.0.1")
    assert (given["OTEL_LOG_USER_PROMPTS"], given["OTEL_LOG_TOOL_DETAILS"]) == ("0", "1")


def test_only_codex_is_given_flags():
    assert command_line(["agent", "exec"], ENDPOINT) == ["agent", "exec"]
    words = command_line(["/bin/codex", "exec", "Go."], ENDPOINT)
    assert (words[:3], words[-1], f"{ENDPOINT}/v1/traces" in words[3]) == (["/bin/codex", "exec", "-c"], "Go.", True)


def test_a_baseline_of_one_recording_knows_the_next(cli, examples, tmp_path):
    agent, saved = [sys.executable, examples / "agent.py", "--pause", "0"], tmp_path / "run.jsonl"
    assert cli("record", "--save", saved, "--", *agent).code == 2
    cli(saved, "--baseline", baseline := tmp_path / "baseline.json", "--update-baseline")
    done = cli("record", "--json", "--baseline", baseline, "--", *agent)
    assert (done.code, done.json["findings"], done.json["accepted"]["staleBaselineEntries"]) == (0, [], 0)


def test_a_report_that_could_not_be_written_is_refused_before_the_command_runs(cli, tmp_path):
    done = cli("record", "--save", path := tmp_path / "run", "--output", path, "--", sys.executable, "-c", "")
    assert (done.code, "same file" in done.err, path.exists()) == (1, True, False)
