"""Command steps, in the real sandbox."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from awp_manifests import allowing, codes, command, workflow
from awp_runs import LOG, RECORD, arguments, bindings, check_ending, events, needs_sandbox, ran, scripted_model, until

from awi_engine.formats.logs.awp import STEP_FINISHED

NOTHING = {"version": 1}
FULL = {"payload": "full"}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def statuses():
    return {event["stepId"]: event["data"]["status"] for event in events(STEP_FINISHED)}


def confined(*steps, **limits):
    return workflow(*steps, permissions=allowing("shell.execute", **limits))


def test_with_no_sandbox_a_command_is_refused_and_never_run_on_the_host(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = cli(*arguments(workflow(command("a", f": > {tmp_path}/ran")), NOTHING))
    assert (done.code, Path("ran").exists(), Path(LOG).exists()) == (3, False, False)
    assert "Install bubblewrap" in done.out


def test_an_image_is_refused(cli):
    done = ran(cli, workflow(command("a", image="node:22")), NOTHING)
    assert done.code == 3
    assert "x-awi-tui.unsupported" in codes(done)


@pytest.mark.parametrize("taken", [LOG, RECORD])
def test_a_run_never_overwrites(cli, taken):
    Path(taken).write_text("mine")
    assert ran(cli, workflow(workflow=[]), NOTHING).code == 3
    assert ([path.name for path in Path().glob("run.*")], Path(taken).read_text()) == ([taken], "mine")


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        ({"type": "integer"}, "1.5"),
        ({"type": "number"}, "NaN"),
        ({"type": "object"}, "[]"),
        ({"type": "integer", "enum": [True]}, "1"),
        ({"type": "string", "pattern": "^a$"}, "a\n"),
    ],
)
def test_an_invalid_input_stops_the_start(cli, declared, given):
    done = ran(cli, workflow(workflow=[], inputs=[{"name": "x"} | declared]), NOTHING, "--input", f"x={given}")
    assert (done.code, codes(done)) == (1, ["x-awi-tui.input-invalid"])


@needs_sandbox
def test_only_listed_paths_can_be_read_or_written(cli, tmp_path):
    for name in ("open", "out"):
        (tmp_path / name).mkdir()
    (tmp_path / "open/note").write_text("x"), (tmp_path / "unlisted").write_text("x")
    tries = {
        "read-listed": f"cat {tmp_path}/open/note",
        "write-listed": f"echo x > {tmp_path}/out/new",
        "read-unlisted": f"cat {tmp_path}/unlisted",
        "write-read-only": f"echo x > {tmp_path}/open/new",
        "write-workspace": "echo x > new",
    }
    paths = {"read": [f"{tmp_path}/open"], "write": [f"{tmp_path}/out"]}
    ran(cli, confined(*(command(name, text) for name, text in tries.items()), filesystem=paths), NOTHING)
    assert [name for name, status in statuses().items() if status == "succeeded"] == ["read-listed", "write-listed"]
    assert (tmp_path / "out/new").exists()


@needs_sandbox
def test_a_command_has_no_privilege_and_nothing_of_the_host_unless_asked(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("AMBIENT", "x")
    text = f'test -z "$AMBIENT" && test ! -e {tmp_path} && test ! -w /usr && grep -q "CapEff:.0*$" /proc/self/status'
    assert ran(cli, workflow(command("a", text)), NOTHING).code == 0


@needs_sandbox
@pytest.mark.skipif(not os.path.exists("/bin/bash"), reason="awp run: bash is needed to open a connection")
@pytest.mark.parametrize(("egress", "reached"), [("allow", ["/probe"]), ("deny", [])])
def test_egress(cli, egress, reached):
    with scripted_model() as ours:
        script = (
            f'exec 3<>/dev/tcp/127.0.0.1/{ours.server_port} && printf "GET /probe HTTP/1.0\\r\\n\\r\\n" >&3 && cat <&3'
        )
        done = ran(cli, confined(command("a", f"bash -c '{script}'"), network={"egress": egress}), NOTHING)
        assert (done.code, ours.requests) == (0 if reached else 10, reached)


@needs_sandbox
def test_a_link_in_the_workspace_is_not_followed_to_the_host(cli, tmp_path):
    (tmp_path / "space").mkdir(), (tmp_path / "private").mkdir()
    (tmp_path / "space/out").symlink_to(tmp_path / "private")
    done = ran(
        cli, confined(command("a", "touch out/new"), filesystem={"write": ["out"]}), NOTHING, "--workspace", "space"
    )
    assert (done.json["result"]["x-reason"], os.listdir("private")) == ("sandboxError", [])


@needs_sandbox
def test_a_command_cannot_change_the_log_or_the_manifest_in_its_workspace(cli):
    text = (
        f"touch made; for file in {LOG} {RECORD} w.yaml b.json; do echo >> $file || rm $file || continue; exit 1; done"
    )
    assert ran(cli, workflow(command("a", f"bash -c '{text}'")), NOTHING, "--workspace", ".").code == 0
    assert Path("made").exists()


@needs_sandbox
def test_a_command_cannot_move_the_folder_of_the_log(cli):
    os.makedirs("logs/today")
    step = command("a", "touch logs/today/made && ! mv logs/today logs/old && ! mv logs old")
    done = cli(*arguments(workflow(step), NOTHING, "--workspace", ".", "--audit-out", f"logs/today/{LOG}"))
    assert (done.code, sorted(os.listdir("logs/today"))) == (0, ["made", LOG, RECORD])


@needs_sandbox
def test_commands_may_not_write_where_unsandboxed_servers_start(cli):
    with scripted_model() as model:
        done = ran(cli, workflow(command("a"), {"id": "b", "agent": "clerk"}), bindings(model), "--workspace", ".")
    assert (done.code, codes(done)) == (3, ["x-awi-tui.unsupported"])


@needs_sandbox
def test_outputs_and_inputs_are_data(cli):
    first = command(
        "a", 'printf "%s\\n\\n" "$X" > "$AWP_OUTPUTS/y"', env={"X": "${{ inputs.x }}"}, outputs=[{"name": "y"}]
    )
    second = command("b", 'printf "<%s>" "$Y"', env={"Y": "${{ steps.a.outputs.y }}"}, dependsOn=["a"])
    document = workflow(second, first, inputs=[{"name": "x", "type": "string"}], audit=FULL)
    assert ran(cli, document, NOTHING, "--input", "x=$(exit 1) é", payload="full").code == 0
    assert events("tool.executed")[1]["data"]["result"] == "<$(exit 1) é\n>"


@needs_sandbox
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("head -c 262144 /dev/zero > $Y; echo >> $Y", None),
        ("head -c 262145 /dev/zero > $Y", "invalidOutput"),
        ("true", "missingOutput"),
        ("ln -s $LOG $Y", "invalidOutput"),
        ("mkfifo $Y", "invalidOutput"),
        ("mkdir $Y", "invalidOutput"),
        ("printf '\\377' > $Y", "invalidOutput"),
    ],
)
def test_an_output_is_a_plain_file_of_text(cli, tmp_path, text, reason):
    step = command("a", f"Y=$AWP_OUTPUTS/y; {text}", env={"LOG": str(tmp_path / LOG)}, outputs=[{"name": "y"}])
    assert ran(cli, workflow(step), NOTHING).json["result"].get("x-reason") == reason


@needs_sandbox
@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ({"env": {"X": "${{ inputs.x }}"}}, "missingValue"),
        ({"env": {"X": "a\0--share-net"}}, "invalidValue"),
        ({"env": {"X": "a" * 2**17}}, "invalidValue"),
        ({"workingDir": "nowhere"}, "sandboxError"),
    ],
)
def test_a_command_that_cannot_start_is_not_tried_again(cli, step, reason):
    document = workflow(command("a", retries=3) | step, inputs=[{"name": "x", "type": "string"}])
    done = ran(cli, document, NOTHING)
    assert (done.code, done.json["result"]["x-reason"]) == (10, reason)
    assert len(events("tool.requested")) <= 1


@needs_sandbox
def test_a_failure_skips_its_dependants_and_no_others(cli):
    flaky = command("flaky", "test -e tried || { touch tried; false; }", retries=1)
    steps = command("a", "false"), command("b", dependsOn=["a"]), command("c", dependsOn=["b"]), flaky
    assert ran(cli, workflow(*steps), NOTHING).code == 10
    assert statuses() == {"a": "failed", "b": "skipped", "c": "skipped", "flaky": "succeeded"}


@needs_sandbox
def test_a_secret_reaches_commands_in_its_scope_and_no_output(cli, monkeypatch):
    monkeypatch.setenv("HELD", "quiet-horse-battery")
    secrets = [
        {"name": name, "source": "env", "key": "k", "scope": scope} for name, scope in (("A", ["command"]), ("B", []))
    ]
    # So much is printed that the part which is kept begins within one of the copies.
    text = 'test ${#A} = 19 && test -z "$B" && echo $A > $AWP_OUTPUTS/y && yes $A | head -c 200000'
    document = workflow(command("a", text, outputs=[{"name": "y"}]), secrets=secrets, audit=FULL)
    done = ran(cli, document, NOTHING | {"secrets": {"env": {"k": "HELD"}}}, payload="full")
    assert done.code == 0
    assert "tery" not in Path(LOG).read_text()
    assert events("artifact.created")[0]["data"]["content"] == "[REDACTED]"


@needs_sandbox
@pytest.mark.parametrize("ending", ["timeout", signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_run(cli, tmp_path, ending):
    """The command's child holds a pipe open, which ends only when the child does."""
    os.mkdir("space"), os.mkfifo("space/held")
    held = os.open("space/held", os.O_RDONLY | os.O_NONBLOCK)
    step = command("a", "exec 3> held; setsid sleep 600 & touch begun; sleep 600")
    words = arguments(
        workflow(step | ({"timeout": "3s"} if ending == "timeout" else {})), NOTHING, "--workspace", "space"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-m", "awi_tui", *words], stdout=subprocess.DEVNULL, env=environment
    ) as process:
        until(Path("space/begun").exists)
        if ending != "timeout":
            process.send_signal(ending)
    os.set_blocking(held, True)
    assert os.read(held, 1) == b""
    os.close(held)
    if ending == signal.SIGKILL:
        assert [event["type"] for event in events()[-2:]] == ["tool.requested", "policy.evaluated"]
    else:
        assert process.returncode == (10 if ending == "timeout" else 11)
        assert not list(tmp_path.glob("awi-*"))
        check_ending(cli)
