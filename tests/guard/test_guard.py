import io
import json
import shlex
import sys

import pytest

from awi_engine.guard import transcript
from awi_engine.guard.hooks import AGENTS

KEY = "sk-test-FAKE0000000000000000000000000000"
MAKE = ("Bash", {"command": "make deploy"})
WAIT = ("Bash", {"command": "sleep 30"})
EDIT = ("Edit", {"file_path": "/repo/Makefile", "old_string": "a", "new_string": "b"})


class Session:
    """A Claude Code transcript."""

    def __init__(self, **marks):
        self.lines, self.marks = [], marks
        self.add("user", "Deploy.")

    def add(self, role, content):
        message = {"id": f"m{len(self.lines)}", "role": role, "content": content}
        line = {"type": role, "uuid": f"u{len(self.lines)}", "sessionId": "s", "cwd": "/repo", "message": message}
        self.lines.append(json.dumps(line | self.marks) + "\n")
        return self

    def ask(self, *calls, ids=("next",)):
        blocks = zip(ids, calls, strict=True)
        return self.add("assistant", [{"type": "tool_use", "id": i, "name": c[0], "input": c[1]} for i, c in blocks])

    def ran(self, call, said="ok", times=1):
        for _ in range(times):
            self.ask(call, ids=[call_id := f"t{len(self.lines)}"])
            failed = said.startswith(("Exit code", "PreToolUse"))
            self.add("user", [{"type": "tool_result", "tool_use_id": call_id, "content": said, "is_error": failed}])
        return self

    def failed(self, times=3, call=MAKE):
        return self.ran(call, "Exit code 2\nno rule to make target", times)

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(self.lines))


@pytest.fixture
def hook(cli, monkeypatch, tmp_path):
    def send(event, *flags, rules=None):
        if rules is not None:
            (tmp_path / "p.yaml").write_text(f"version: 1\nrules:\n  - {{id: ours, {rules}}}\n")
            flags = (*flags, "--policy", tmp_path / "p.yaml")
        data = event if type(event) is bytes else json.dumps(event).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return cli("guard", *flags)

    return send


@pytest.fixture
def guard(hook, tmp_path):
    def before(session, call=MAKE, *flags, rules=None, **fields):
        if session:
            session.save(tmp_path / "s.jsonl")
        event = {"hook_event_name": "PreToolUse", "transcript_path": str(tmp_path / "s.jsonl"), "cwd": "/repo"}
        event |= {"tool_name": call[0], "tool_input": call[1], "tool_use_id": "next"}
        return hook(event | fields, *flags, rules=rules)

    return before


def read(name):
    return "Read", {"file_path": f"/repo/{name}"}


def rounds(*names):
    session = Session()
    for name in names:
        session.ran(read(name), f"text of {name}")
    return session


@pytest.mark.parametrize("written", [False, True])
@pytest.mark.parametrize(
    ("session", "call", "rule"),
    [
        (lambda: Session().failed(), MAKE, "AWI002"),
        (lambda: Session().failed(), ("Bash", {"command": "make deploy", "description": "Once more"}), "AWI002"),
        (lambda: Session().failed().ran(read("Makefile")), MAKE, "AWI002"),
        (lambda: Session().failed().ran(MAKE, "PreToolUse:Bash hook error: stopped", 2), MAKE, "AWI002"),
        (lambda: rounds(*"aaaa"), read("a"), "AWI001"),
        (lambda: rounds(*"abcabcabc"), read("a"), "AWI003"),
        (lambda: rounds(*"abcabcabca"), read("b"), "AWI001|AWI003"),
        (lambda: Session().failed(2), MAKE, None),
        (lambda: Session().failed(), read("Makefile"), None),
        (lambda: Session().failed().ran(EDIT), MAKE, None),
        (lambda: Session().failed().ran(("Bash", {"command": "git pull"})), MAKE, None),
        (lambda: Session().failed().ran(("Agent", {"prompt": "Mend the Makefile."})), MAKE, None),
        (lambda: Session().failed().add("user", "Try now."), MAKE, None),
        (lambda: Session().failed().ran(MAKE, "Exit code 1\nanother fault"), MAKE, None),
        (lambda: rounds(*"abcabcabc"), read("b"), None),
        (lambda: rounds(*"abcabcabcd"), read("a"), None),
        (lambda: Session().ran(WAIT, times=20), WAIT, None),
    ],
)
def test_only_a_call_that_goes_on_with_a_finding_is_stopped(guard, session, call, rule, written):
    done = guard(session().ask(call) if written else session(), call)
    assert (done.code, done.out) == (2 if rule else 0, "")
    assert any(each in done.err for each in rule.split("|")) if rule else done.err == ""


def test_an_edit_in_the_same_response_counts_only_if_it_comes_first(guard):
    assert guard(Session().failed().ask(EDIT, MAKE, ids=["edit", "next"])).code == 0
    assert guard(Session().failed().ask(MAKE, EDIT, ids=["next", "edit"])).code == 2


def test_the_reason_names_the_call_and_no_secret(guard):
    call = "Bash", {"command": f"deploy --key {KEY}\x1b[2J"}
    said = guard(Session().failed(call=call), call).err
    assert "deploy --key [REDACTED]" in said
    assert "\x1b" not in said


def test_the_config_sets_thresholds_and_ignores(guard, tmp_path):
    for settings, times, code in (
        ({"rules": {"AWI002": {"threshold": 2}}}, 2, 2),
        ({"ignore": [{"rule": "AWI002", "tool": "Bash", "reason": "It is flaky."}]}, 3, 0),
    ):
        (tmp_path / "c.json").write_text(json.dumps({"version": 1} | settings))
        assert guard(Session().failed(times), MAKE, "--config", tmp_path / "c.json")[0] == code


def test_a_subagent_is_judged_by_its_own_file(guard, tmp_path):
    Session(isSidechain=True, agentId="a1").failed().save(tmp_path / "s/subagents/agent-a1.jsonl")
    assert guard(Session(), agent_id="a1").code == 2
    assert guard(Session()).code == 0
    assert guard(Session().failed(), agent_id="a2").code == 0


def test_loops_are_found_in_the_tail_and_budgets_count_it_all(guard, tmp_path, monkeypatch):
    monkeypatch.setattr(transcript, "_BLOCK", 1000)
    session = rounds(*map(str, range(600))).failed()
    assert "AWI002" in guard(session).err
    assert len(transcript.recent(str(tmp_path / "s.jsonl")).operations) < 500
    assert guard(session, read("x"), rules="max_tool_calls: 604").code == 0
    assert "Rule ours" in guard(session, read("x"), rules="max_tool_calls: 603").err


def test_a_lost_line_may_have_been_the_fix(guard):
    session = Session().failed().ran(EDIT).ran(read("a"))
    session.lines[-4] = session.lines[-4][:-30] + "\n"
    assert guard(session).code == 0


def test_a_policys_paths_start_from_the_project_after_a_cd(guard):
    call = "Bash", {"command": "echo x > a.py"}
    assert guard(rounds("a"), call, rules="never_edit: src/gen/", cwd="/repo/src/gen").code == 2
    assert guard(rounds("a"), call, rules="never_edit: src/gen/", cwd="/repo/src").code == 0


def test_an_unreadable_transcript_stops_a_call_only_where_the_policy_needs_it(guard, tmp_path):
    assert guard(None, rules="max_tool_calls: 5").code == 0
    (tmp_path / "s.jsonl").write_bytes(b"\x01\x02 not a transcript\n")
    assert [guard(None, rules=rules).code for rules in (None, "never_run: rm", "max_tool_calls: 5")] == [0, 0, 2]


def test_a_hook_that_is_set_up_wrongly_stops_the_call(guard, hook):
    assert guard(None, MAKE, "--polcy", "p.yaml").code == 2
    assert "gone.yaml" in guard(None, MAKE, "--policy", "gone.yaml").err
    assert [hook(b"[", rules=rules).code for rules in (None, "never_run: rm")] == [0, 2]
    assert hook(b"", "--polcy").code == 1


def test_another_kind_of_event_is_left_alone(guard):
    assert guard(Session().failed(), MAKE, "--policy", "gone.yaml", hook_event_name="Stop") == (0, "", "")


def test_codex_is_judged_by_what_its_rollout_calls_the_tool(hook, tmp_path):
    items = [("session_meta", {"id": "t", "cwd": "/repo", "cli_version": "0.177.3"})]
    failure = "Process exited with code 1\nOutput:\nno such file"
    for number, output in enumerate([failure] * 3 + ["Command blocked by PreToolUse hook: stopped", None]):
        call = {"call_id": f"c{number}", "name": "exec_command", "arguments": '{"cmd": "cat a"}'}
        items.append(("response_item", call | {"type": "function_call"}))
        items += [("response_item", call | {"type": "function_call_output", "output": output})] if output else []
    (path := tmp_path / "rollout-t.jsonl").write_text(
        "".join(json.dumps({"type": kind, "payload": item}) + "\n" for kind, item in items)
    )
    event = {"transcript_path": str(path), "tool_name": "Bash", "tool_input": {"command": "cat a"}, "tool_use_id": "c4"}
    assert "AWI002" in hook(event).err
    assert "Rule ours" in hook(event, rules="never_call: exec_command").err
    patch = {"command": "*** Begin Patch\n*** Add File: tests/a.py\n+x\n*** End Patch"}
    event = {"transcript_path": None, "cwd": "/repo", "tool_name": "apply_patch", "tool_input": patch}
    assert hook(event, rules="never_edit: tests/").code == 2


def test_gemini_names_no_call_id(hook, tmp_path):
    lines = [{"sessionId": "s", "projectHash": "h", "startTime": "2026-01-01T00:00:00Z"}]
    for number, status in enumerate(["error"] * 3 + ["scheduled"]):
        call = {"id": f"c{number}", "name": "read_file", "args": {"file_path": "a"}, "status": status}
        call["result"] = [{"functionResponse": {"id": f"c{number}", "response": {"error": "File not found"}}}]
        lines.append({"id": f"m{number}", "type": "gemini", "content": "", "toolCalls": [call]})
    (path := tmp_path / "session-1.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    event = {"hook_event_name": "BeforeTool", "transcript_path": str(path), "tool_name": "read_file"}
    assert "AWI002" in hook(event | {"tool_input": {"file_path": "a"}}).err
    assert hook(event | {"tool_input": {"file_path": "a"}}, rules="max_tool_calls: 4").err.count("Rule ours") == 0


def test_copilot_is_answered_in_json_and_its_session_is_found_at_home(hook, home):
    events = [("session.start", {"sessionId": "s"})]
    for number in range(3):
        call = {"toolCallId": f"c{number}", "toolName": "view", "arguments": {"path": "a"}}
        events += [("tool.execution_start", call)]
        events += [("tool.execution_complete", call | {"success": False, "error": {"message": "No such file"}})]
    events += [("tool.execution_start", call | {"toolCallId": "next"})]
    lines = ({"type": kind, "data": data, "id": str(at), "timestamp": None} for at, (kind, data) in enumerate(events))
    (folder := home / ".copilot/session-state/s").mkdir(parents=True)
    (folder / "events.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    done = hook({"sessionId": "s", "cwd": "/repo", "toolName": "view", "toolArgs": '{"path": "a"}'})
    assert (done.code, done.json["permissionDecision"]) == (2, "deny")
    assert "AWI002" in done.json["permissionDecisionReason"]
    assert hook({"sessionId": "s", "cwd": "/repo", "toolName": "view", "toolArgs": {"path": "b"}}) == (0, "", "")
    as_for_claude_code = {"session_id": "s", "timestamp": "", "tool_name": "Read", "tool_input": {"path": "a"}}
    assert "AWI002" in hook(as_for_claude_code).json["permissionDecisionReason"]


@pytest.mark.parametrize("agent", AGENTS)
def test_the_printed_hook_names_its_policy_from_any_folder(cli, examples, monkeypatch, home, agent):
    monkeypatch.chdir(examples)
    ((entry,),) = cli("guard", "--print-hook", "--agent", agent, "--policy", "policy.yaml").json["hooks"].values()
    command = entry.get("hooks", [entry])[0]["command"]
    assert shlex.split(command)[-3:] == ["guard", "--policy", (examples / "policy.yaml").as_posix()]
    assert not list(home.iterdir())
