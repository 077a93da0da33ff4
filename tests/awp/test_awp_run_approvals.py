"""Approvals, through a pseudo-terminal."""

import json
import re
import signal
from pathlib import Path

import pytest
from awp_manifests import command, workflow
from awp_runs import (
    DONE,
    RECORD,
    OnTerminal,
    arguments,
    bindings,
    check_ending,
    events,
    needs_sandbox,
    ran,
    scripted_model,
)
from generated import ROOT

from awi_engine.awp.run.approvals import login_name

REVIEWER = {"version": 1, "users": {login_name(): ["reviewer"]}}
OUTCOMES = ("approval.granted", "approval.rejected", "approval.expired")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def gate(**approval):
    return {"id": "gate", "type": "approval", "approval": {"approvers": [{"role": "reviewer"}]} | approval}


def started(document, bound=REVIEWER, *flags):
    return OnTerminal("-m", "awi_tui", *arguments(document, bound, *flags))


def outcomes():
    return [event["type"].removeprefix("approval.") for event in events(*OUTCOMES)]


@pytest.mark.parametrize(
    ("typed", "code", "outcome"), [("y\n", 0, "granted"), ("\n", 11, "rejected"), ("\x04", 11, "rejected")]
)
def test_an_approval_step(cli, typed, code, outcome):
    with started(workflow(gate(message="Ship \x1b]0;title\x07it?"))) as terminal:
        terminal.type("y\n")  # typed ahead, so it answers nothing
        terminal.prompted()
        terminal.type(typed)
        assert (terminal.ended(), outcomes()) == (code, [outcome])
        assert "Ship \\x1b]0;title\\x07it?" in terminal.shown
        assert "step 1 of 1: gate" in terminal.shown
    assert events(*OUTCOMES)[0]["actor"] == {"type": "human", "id": f"user:{login_name()}"}
    assert events()[-1]["data"].get("reason") == ("approvalRejected" if code else None)
    check_ending(cli)


@pytest.mark.parametrize("step", [gate(timeout="200ms"), gate() | {"timeout": "200ms"}])
def test_an_approval_expires(cli, step):
    with started(workflow(step)) as terminal:
        assert (terminal.ended(), outcomes()) == (11, ["expired"])
    assert events()[-1]["data"]["reason"] == "approvalExpired"
    check_ending(cli)


def test_an_open_approval_expires_with_its_run(cli):
    with started(workflow(gate())) as terminal:
        terminal.prompted()
        terminal.process.send_signal(signal.SIGINT)
        assert (terminal.ended(), outcomes(), events()[-1]["type"]) == (11, ["expired"], "workflow.cancelled")
    check_ending(cli)


def test_a_closed_terminal_is_nobodys_rejection(cli):
    with started(workflow(gate())) as terminal:
        terminal.prompted()
        terminal.hang_up()
    assert (outcomes(), events()[-1]["type"]) == (["expired"], "workflow.cancelled")
    check_ending(cli)


@pytest.mark.parametrize(
    ("bound", "flags", "why"), [({"version": 1}, [], "no such role"), (REVIEWER, ["--no-wait"], "--no-wait")]
)
def test_only_a_matching_user_who_waits_is_asked(bound, flags, why):
    with started(workflow(gate()), bound, *flags) as terminal:
        assert terminal.ended() == 11
        assert why in terminal.shown
        assert "[y/N]" not in terminal.shown
    assert events()[-1]["type"] == "approval.requested"
    assert json.loads(Path(RECORD).read_text())["status"] == "waitingForApproval"


def test_a_critical_risk_waits_before_its_first_step(cli):
    done = ran(cli, workflow(gate(), metadata={"risk": {"level": "critical"}}), REVIEWER)
    assert (done.code, [event["type"] for event in events()]) == (11, ["workflow.started", "approval.requested"])


def test_each_call_of_a_tool_needs_its_own_approval(cli):
    with scripted_model() as model:
        odd = "\x1b[2J" + "long" * 20
        model.script = [[("desk__touch", {"name": name, odd: 1}) for name in ("first", "second")], DONE]
        with started(workflow(approval={"requiredFor": ["desk.touch"]}), bindings(model)) as terminal:
            terminal.prompted()
            assert re.search(r"Action: +desk.touch\s+name: +first", terminal.shown)
            assert f"\\x1b{odd[1:]}: 1" in terminal.shown
            assert not Path("first").exists()
            terminal.type("yes\n")
            terminal.prompted(2)
            terminal.type("n\n")
            assert terminal.ended() == 0
    assert (Path("first").exists(), Path("second").exists()) == (True, False)
    assert model.told()[1].startswith("Refused: the approval was rejected")
    check_ending(cli)


@pytest.mark.parametrize(("on_timeout", "code"), [("reject", 0), ("fail", 11)])
def test_an_expired_call_is_refused_or_fails_its_step(cli, on_timeout, code):
    approval = {"requiredFor": ["desk.*"], "timeout": "100ms", "onTimeout": on_timeout}
    with scripted_model() as model:
        model.script = [("desk__touch", {}), DONE]
        with started(workflow(approval=approval), bindings(model)) as terminal:
            assert (terminal.ended(), outcomes(), Path("touched").exists()) == (code, ["expired"], False)
    check_ending(cli)


@needs_sandbox
def test_a_rejected_command_is_neither_run_nor_asked_about_again(cli):
    with started(workflow(command("a", retries=2), approval={"requiredFor": ["shell.execute"]})) as terminal:
        terminal.prompted()
        terminal.type("no\n")
        assert (terminal.ended(), outcomes(), events("tool.executed")) == (11, ["rejected"], [])
    check_ending(cli)


@needs_sandbox
def test_the_demo(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with OnTerminal(ROOT / "examples/awp/demo.py") as terminal:
        terminal.prompted()
        assert "File these 3 notes?" in terminal.shown
        terminal.type("y\n")
        assert terminal.ended() == 0
        assert "Result: verified" in terminal.shown
    (notes,) = tmp_path.glob("awp-demo-*/workspace/NOTES.md")
    assert notes.read_text().startswith("- Search finds")
