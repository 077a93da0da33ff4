import re

from agent_logs import iso, kinds, millis, outcomes, prompts, results
from layout import unpack
from reading import load, models, tokens, totals, tree, write


def text(said):
    return {"type": "text", "text": said}


def use(name, call_id=None, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments} | ({"id": call_id} if call_id else {})


def cursor(role, *blocks):
    return {"role": role, "message": {"content": list(blocks)}}


def droid(second, role, *blocks):
    return {
        "type": "message",
        "id": f"m{second}",
        "timestamp": iso(second),
        "message": {"role": role, "content": blocks},
    }


DROID_START = {"type": "session_start", "id": "s-1", "title": "Orders", "cwd": "/shop"}


def test_cursor_records_no_results_and_no_tokens(tmp_path):
    asked = cursor("user", text("<timestamp>Monday</timestamp>\n<user_query>\nGo\n</user_query>"))
    trace = load(write(tmp_path / "t.jsonl", asked, cursor("assistant", use("Shell", command="make"))))
    assert (prompts(trace), outcomes(trace), tokens(trace), kinds(trace)) == (["Go"], ["unknown"], (None, None), [])


def test_cursors_folder_and_subagents_are_told_by_paths(tmp_path):
    (project := tmp_path / "my.shop").mkdir()
    top = f"projects/{re.sub('[^A-Za-z0-9]+', '-', str(project)).strip('-')}/agent-transcripts/s-1"
    layout = {
        f"{top}/s-1.jsonl": [cursor("user", text("Go")), cursor("assistant", use("Task", prompt="Look"))],
        f"{top}/subagents/a-1.jsonl": [cursor("user", text("Look")), cursor("assistant", use("Read", path="a"))],
    }
    trace = load(unpack(layout, tmp_path))
    assert (trace.id, trace.cwd) == ("s-1", str(project))
    assert tree(trace) == ["turn 1", " model", " Task", "  subagent", "   model", "   Read"]


def test_amp(tmp_path):
    runs = [
        {"status": "done", "result": {"output": "yes", "exitCode": 0}},
        {"status": "done", "result": {"output": "no", "exitCode": 2}},
        {"status": "error", "error": {"message": "broke"}},
        {"status": "rejected-by-user", "reason": "stop"},
    ]
    usage = {"model": "claude", "inputTokens": 10, "cacheReadInputTokens": 60, "cacheCreationInputTokens": 30}
    messages = [
        {"role": "user", "content": [text("Go")], "meta": {"sentAt": millis(0)}},
        {"role": "assistant", "content": [use("Bash", each) for each in "abcd"], "usage": usage | {"outputTokens": 20}},
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "toolUseID": own, "run": run} for own, run in zip("abcd", runs, strict=True)
            ],
        },
    ]
    env = {"initial": {"trees": [{"uri": "file:///c%3A/my%20shop"}]}}
    trace = load(write(tmp_path / "t.json", {"v": 3, "id": "T-1", "messages": messages, "env": env}))
    assert (outcomes(trace), results(trace)) == (["ok", "error", "error", "declined"], ["yes", "no", "broke", "stop"])
    assert (trace.agent, tokens(trace), prompts(trace), trace.cwd) == ("amp", (100, 20), ["Go"], "c:/my shop")


def test_droids_tokens_and_model_are_in_its_settings(tmp_path):
    lines = [
        DROID_START,
        droid(1, "user", text("<system-reminder>Linux"), text("Go")),
        droid(2, "assistant", text("Ok")),
    ]
    settings = {"model": "gpt-5", "tokenUsage": {"inputTokens": 60, "cacheReadTokens": 40, "outputTokens": 20}}
    assert tokens(load(unpack({"s-1.jsonl": lines}, tmp_path))) == (None, None)
    unpack({"s-1.settings.json": settings}, tmp_path)
    trace = load(tmp_path)
    assert (tokens(trace), totals(trace).unmetered, models(trace)[0].model, prompts(trace)) == (
        (100, 20),
        0,
        "gpt-5",
        ["Go"],
    )


def test_droids_outcomes(tmp_path):
    said = [
        "yes\n[Process exited with code 0]",
        "Error: Command failed (exit code: 2)",
        "Tool execution cancelled by user",
    ]
    answers = [
        {"type": "tool_result", "tool_use_id": own, "content": each} for own, each in zip("abc", said, strict=True)
    ]
    asking = droid(1, "assistant", *(use("Execute", each) for each in "abc"))
    trace = load(write(tmp_path / "s.jsonl", DROID_START, asking, droid(2, "user", *answers)))
    assert outcomes(trace) == ["ok", "error", "declined"]


def test_droids_subagent_lies_beside_it_with_totals_of_its_own(tmp_path):
    settings = {"model": "gpt-5", "tokenUsage": {"inputTokens": 100, "outputTokens": 20}}
    called = DROID_START | {"id": "s-2", "callingSessionId": "s-1", "callingToolUseId": "c"}
    layout = {
        "s-1.jsonl": [DROID_START, droid(1, "assistant", use("Task", "c"))],
        "s-2.jsonl": [called, droid(2, "user", text("Look")), droid(3, "assistant", text("Seen"))],
        "s-1.settings.json": settings,
    }
    assert totals(load(unpack(layout, tmp_path))).tokens_are_floor
    trace = load(unpack(layout | {"s-2.settings.json": settings}, tmp_path))
    assert (tree(trace)[:4], tokens(trace)) == (["gpt-5", "Task", " subagent", "  gpt-5"], (200, 40))
    assert not totals(trace).tokens_are_floor


def test_cursors_changes_are_those_asked_for_and_say_so(cli, tmp_path):
    editing = cursor("assistant", use("StrReplace", path="a.py", old_string="x", new_string="y"))
    value = cli("changes", write(tmp_path / "t.jsonl", editing, cursor("assistant", text("Done"))), "--json").json
    assert [(file["added"], file["removed"]) for file in value["traces"][0]["files"]] == [(1, 1)]
    assert "were asked for" in value["warnings"][0]
