import errno
import io
import os
import stat
import subprocess
import sys

import pytest

from awi_tui import __version__
from awi_tui.cli import COMMANDS

MAIN = [sys.executable, "-c", "from awi_tui.cli import main; main()"]


@pytest.mark.parametrize(
    ("name", "flags", "code"),
    [
        ("healthy", ["--fail-on", "low"], 0),
        ("retries", [], 2),
        ("retries", ["--fail-on", "none"], 0),
        ("cycle", [], 0),
        ("cycle", ["--fail-on", "MEDIUM"], 2),
        ("cycle", ["--fail-on", "sometimes"], 1),
        ("cycle", ["--no-such-flag"], 1),
        ("cycle", ["--json", "--format", "text"], 1),
        ("cycle", ["--input-format", "otel"], 1),
        ("missing", [], 1),
    ],
)
def test_exit_codes(cli, examples, name, flags, code):
    done = cli(examples / f"{name}.json", *flags)
    assert done.code == code
    assert (bool(done.out), bool(done.err)) == (code != 1, code != 0)


def test_the_text_has_the_worst_first_with_its_cost_and_advice(cli, examples):
    text = cli(examples / "cycle.json", examples / "retries.json").out
    assert text.index("HIGH AWI002 AWI004") < text.index("MEDIUM AWI003")
    assert "5 calls, 5.4k tokens" in text
    assert "trace-1: op-5 op-7 op-9 op-11 op-13" in text
    assert "Try  " in text


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_report_has_no_recorded_text_or_path_unless_asked(cli, examples, form):
    plain = cli(examples / "retries.json", "--format", form).out
    assert not any(word in plain for word in ("get_order", "503", "order-status", "retries.json"))
    assert "get_order" in cli(examples / "retries.json", "--format", form, "--show-content").out


def test_prices_are_in_a_report_only_with_cost(cli, examples):
    assert "$" not in cli(examples / "support-agent.otlp.json").out
    assert "~$0.0" in cli(examples / "support-agent.otlp.json", "--cost").out


def test_redaction_is_strict_unless_asked(cli, examples):
    strict, secrets = (
        cli(examples / "support-agent.otlp.json", "--json", "--show-content", *flags).out
        for flags in ([], ["--redaction=secrets"])
    )
    assert "has not arrived" in secrets
    assert "has not arrived" not in strict
    assert "demo-not-a-real-token" not in strict + secrets


def test_the_order_of_paths_does_not_matter(cli, examples):
    paths = [examples / "cycle.json", examples / "retries.json"]
    assert cli(*paths, "--json").out == cli(*reversed(paths), *paths, "--json").out


def test_standard_input(cli, examples, monkeypatch):
    path = examples / "retries.json"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert cli("-", "--json").out == cli(path, "--json").out


def test_a_file_named_like_a_command(cli, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stats").write_bytes((examples / "retries.json").read_bytes())
    assert cli("./stats").code == 2


def test_no_path_says_how_to_get_a_trace(cli):
    assert "--demo" in cli().err
    assert "No coding agent's session" in cli("--latest").err


def test_an_invalid_trace_is_refused_by_place_and_without_its_content(cli, tmp_path):
    path = tmp_path / "run.json"
    path.write_text('{"version": 1, "traceId": "t", "operations": [{"id": "a", "type": "hunter2", "name": "x"}]}')
    error = cli(path).err
    assert "run.json" in error
    assert "operations[0].type: expected tool, agent" in error
    assert "hunter2" not in error


def test_output_is_private_and_never_overwrites(cli, examples, tmp_path):
    target = tmp_path / "report.json"
    assert cli(examples / "retries.json", "--json", "--output", target)[:2] == (2, "")
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert cli(examples / "healthy.json", "--output", target).code == 1
    assert target.read_text() == cli(examples / "retries.json", "--json").out


@pytest.mark.parametrize(
    ("fault", "code", "said"),
    [(OSError(errno.ENOSPC, "No space left on device"), 1, "No space left"), (KeyboardInterrupt(), 130, "")],
)
def test_a_write_that_is_cut_short_leaves_no_file(cli, examples, tmp_path, monkeypatch, fault, code, said):
    def fail(_):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    done = cli(examples / "retries.json", "--output", tmp_path / "report.txt")
    assert (done.code, list(tmp_path.iterdir())) == (code, [])
    assert said in done.err


def test_a_closed_pipe_is_no_traceback_and_keeps_the_exit_code(examples):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*MAIN, examples / "retries.json"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr.splitlines()[0], b"Error" in done.stderr) == (
        2,
        b"To open each failing run:",
        False,
    )


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_standard_output_is_an_error(examples):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*MAIN, examples / "healthy.json"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"Standard output could not be written: No space left on device.\n")


def test_awi_inspect_is_the_awi_profile(cli, examples):
    path = examples / "retries.json"
    assert cli("inspect", path, "--format", "json", program="awi") == cli(path, "--json", "--profile", "awi")


def test_version(cli):
    assert cli("--version").out == f"awi-tui {__version__}\n"


def test_rules_lists_all_and_explains_one(cli):
    assert len(cli("rules", "--json").json["rules"]) == 20
    assert "threshold" in cli("rules", "awi002").out
    assert cli("rules", "AWI999").code == 1


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS if name != "awp"), ["awp", "audit"]], ids=str)
def test_every_help_has_an_example(cli, words):
    assert "Example" in cli(*words, "--help").out


def test_help_lists_the_commands_by_job_before_the_options(cli):
    lines = [line.split()[0] for line in cli("--help").out.partition("Options:")[0].splitlines() if line.strip()]
    assert lines.index("cost") < lines.index("ls") < lines.index("Fail") < lines.index("check") < lines.index("schema")


@pytest.mark.parametrize(
    ("line", "offered"),
    [("sta", "stats"), ("stats --js", "--json"), ("rules AWI10", "AWI107"), ("--fail", "--fail-on")],
)
def test_shell_completion(line, offered):
    asked = {
        "_AWI_TUI_COMPLETE": "complete_bash",
        "COMP_WORDS": f"awi-tui {line}",
        "COMP_CWORD": str(len(line.split())),
    }
    assert offered in subprocess.run(MAIN, env=os.environ | asked, capture_output=True, text=True).stdout.split()


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        (["stat", "x"], "stats"),
        (["--json", "check"], "check"),
        (["help"], "--help"),
        (["list"], "ls"),
        (["demo"], "--demo"),
    ],
)
def test_a_mistyped_or_misplaced_command_is_told_from_a_missing_file(cli, words, meant):
    done = cli(*words)
    assert (done.code, f"Did you mean `awi-tui {meant}`?" in done.err) == (1, True)
    assert "Did you mean" not in cli("stats.json").err


def test_output_to_a_dash_is_standard_output(cli, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli(examples / "cycle.json", "--json", "--output", "-").out == cli(examples / "cycle.json", "--json").out
    assert cli("export", examples / "cycle.json", "--to", "awi", "--output", "-", "--json").code == 1
    assert os.listdir() == []


@pytest.mark.parametrize(("name", "said"), [("", "an empty one"), ("nowhere/report", "folder does not exist")])
def test_an_impossible_output_is_refused_before_any_reading(cli, name, said):
    assert said in cli("missing.json", "--output", name).err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_help_on_a_full_disk_is_no_traceback():
    with open("/dev/full", "wb") as full:
        done = subprocess.run([sys.executable, "-m", "awi_tui", "--help"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"awi-tui: No space left on device.\n")


def test_ctrl_c_during_start_up_is_no_traceback(cli, monkeypatch):
    def interrupted(name):
        raise KeyboardInterrupt

    monkeypatch.setattr("awi_tui.cli.import_module", interrupted)
    assert cli("stats") == (130, "", "")


@pytest.mark.parametrize(("typed", "offered"), [("ev", ["events"]), ("ex", [])])
def test_completion_leaves_a_files_name_to_the_shell(examples, typed, offered):
    asking = {"_AWI_TUI_COMPLETE": "complete_bash", "COMP_WORDS": f"awi-tui --version {typed}", "COMP_CWORD": "2"}
    done = subprocess.run(MAIN, env=os.environ | asking, cwd=examples.parent, capture_output=True, text=True)
    assert done.stdout.split() == offered
