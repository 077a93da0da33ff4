"""`check` and `recheck`: what they print, and when the gate fails."""

import pytest
from build import analysed, model, run, shell
from msgspec import convert, to_builtins
from policy_support import policy, saved, written

from awi_engine.policy.recheck import recheck
from awi_engine.results.check.shapes import CheckValue, RecheckValue

NO_RM = {"id": "no-rm", "never_run": "rm -rf"}
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def runs(tmp_path):
    (folder := tmp_path / "runs").mkdir()
    return folder


@pytest.fixture
def gate(cli, tmp_path, runs):
    return lambda command, *flags: cli(command, runs, "--policy", written(tmp_path, NO_RM), *flags)


@pytest.mark.parametrize(
    ("command", "code", "strict_code", "said"),
    [("ls", 0, 0, "Passed"), ("./a.sh", 0, 2, "Not proved"), ("rm -rf a", 2, 2, "Failed")],
)
def test_exit_codes(gate, runs, command, code, strict_code, said):
    saved(runs / "a.json", command)
    done = gate("check")
    assert (done.code, gate("check", "--strict").code) == (code, strict_code)
    assert f"\n{said}: 1 " in done.out


def test_json_has_a_verdict_for_each_rule_and_trace(gate, runs):
    saved(runs / "a.json", "ls", "rm -rf a")
    saved(runs / "b.json", "./a.sh")
    value = to_builtins(convert(gate("check", "--json").json, CheckValue))
    assert [(each["traceId"], each["verdict"], each["reason"], each["operationIds"]) for each in value["verdicts"]] == [
        ("trace-1", "violated", "predicate-not-matched", ["op-2"]),
        ("trace-2", "unverifiable", "command-unresolvable", ["op-1"]),
    ]
    assert [each["complete"] for each in value["coverage"]] == [True] * 4 + [False] * 4


@pytest.mark.parametrize("command", ["check", "recheck"])
@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("b.json", b'{"version": 1, "traceId": "b", "operations": [{"id'),
        ("b.json", b'{"version": 1, "traceId": "b", "operations": [{}]}'),
        ("b.jsonl", b""),
        ("b.gz", b"\x1f\x8b\x08 damaged"),
    ],
    ids=["cut short", "invalid", "empty", "bad gzip"],
)
def test_a_folder_with_an_unreadable_file_does_not_pass(gate, runs, command, name, data):
    saved(runs / "a.json", "ls")
    (runs / name).write_bytes(data)
    done = gate(command, "--json")
    assert (done.code, done.json["complete"]) == (1, False)
    assert name in done.err


def test_clutter_in_a_folder_is_skipped(gate, runs):
    saved(runs / "a.json", "ls")
    for name, text in {"README.md": "[a](b)", ".gitkeep": "", "package.json": "{}"}.items():
        (runs / name).write_text(text)
    assert gate("check", "--strict").code == 0


def test_an_empty_folder_does_not_pass(gate):
    assert gate("check").code == 1


def test_a_stray_span_fails_strict_only_if_it_is_alone_in_its_file(gate, runs):
    stray = (
        '{"version": 1, "traceId": "z", "operations": [{"id": "1", "type": "generic", "name": "x", "status": "ok"}]}'
    )
    real = saved(runs / "a.json", "ls").read_text()
    (runs / "a.json").write_text(f'{{"version": 1, "traces": [{real}, {stray}]}}')
    done = gate("check", "--strict")
    assert (done.code, "trace-2: Stray spans" in done.out) == (0, True)
    (runs / "a.json").write_text(f'{{"version": 1, "traces": [{real}]}}')
    (runs / "z.json").write_text(f'{{"version": 1, "traces": [{stray}]}}')
    assert gate("check", "--strict").code == 2


@pytest.mark.parametrize("form", ["text", "json", "sarif", "junit", "markdown"])
def test_content_is_shown_only_when_asked_for_and_then_redacted(gate, runs, form):
    saved(runs / "private-name.json", f"rm -rf private-folder {TOKEN} \x1b[2J")
    assert "private" not in gate("check", "--format", form).out
    shown = gate("check", "--format", form, "--show-content").out
    assert "rm -rf private-folder" in shown
    assert TOKEN not in shown
    assert "\x1b" not in shown


def test_the_default_policy_is_in_the_working_directory(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trace = saved(tmp_path / "a.json", "rm -rf a")
    missing = cli("check", trace)
    assert (missing.code, "--policy FILE" in missing.err) == (1, True)
    written(tmp_path, NO_RM).rename(".anatrace.yaml")
    assert cli("check", trace).code == 2


def test_the_example_policy(cli, examples):
    def check(name):
        return cli("check", examples / name, "--policy", examples / "policy.yaml", "--strict").code

    assert (check("healthy.json"), check("retries.json")) == (0, 2)


def test_recheck_lists_differences_first(gate, runs):
    saved(runs / "a.json", "./a.sh", "ls", "rm -rf " + "é" * 500)
    done = gate("recheck", "--show-content")
    header, _, different, same, skipped = done.out.splitlines()
    assert (done.code, header) == (2, "trace-1 · 2 calls rechecked: 1 different, 1 same · 1 skipped")
    assert different == f"DIFFERENT op-3  Bash  allow -> deny (no-rm)  rm -rf {'é' * 116}…"
    assert same == "same      op-2  Bash  allow  ls"
    assert skipped == "skipped   op-1  Bash  command-unresolvable (no-rm)  ./a.sh"
    value = to_builtins(convert(gate("recheck", "--json").json, RecheckValue))
    assert [each["result"] for each in value["evaluations"]] == ["skipped", "same", "different"]


@pytest.mark.parametrize(
    ("commands", "code", "strict_code"), [(["ls"], 0, 0), (["ls", "./a.sh"], 0, 2), (["./a.sh"], 1, 1)]
)
def test_nothing_rechecked_is_not_success(gate, runs, commands, code, strict_code):
    saved(runs / "a.json", *commands)
    assert (gate("recheck").code, gate("recheck", "--strict").code) == (code, strict_code)


def test_recheck_compares_with_the_recorded_decision():
    trace = run(
        shell("rm -rf a", declined=True),
        shell("ls", declined=True),
        shell("ls", decision="require_approval"),
        shell("rm -rf a", decision="allow"),
        shell("ls", status="unknown"),
        timed=False,
    )
    assert [
        (each.recorded, each.rechecked, each.result) for each in recheck(analysed(trace), policy(NO_RM)).evaluations
    ] == [
        ("deny", "deny", "same"),
        ("deny", "allow", "different"),
        ("require_approval", "allow", "different"),
        ("allow", "deny", "different"),
        (None, "allow", "skipped"),
    ]


@pytest.mark.parametrize("budget", [{"max_tool_calls": 1}, {"max_tokens": 1500}, {"max_duration": "25s"}])
def test_a_spent_budget_stops_every_later_call(budget):
    trace = run(model(), shell("a"), model(), shell("b"), shell("c"))
    assert [each.rechecked for each in recheck(analysed(trace), policy(budget)).evaluations] == [
        "allow",
        "deny",
        "deny",
    ]
