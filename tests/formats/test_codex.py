import json

import pytest
from codex_lines import call, child_of, context, counted, event, exited, header, item, line, message, output, prompt
from reading import damage, found_in, load, marks, models, tokens, tools, tree, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import resolve

EARLIER, THREAD, LATER = (f"0199a21{n}-81c0-7800-8aa1-bbab2a035a53" for n in (1, 2, 3))


@pytest.fixture
def read(tmp_path):
    return lambda *lines: load(write(tmp_path / "rollout.jsonl", *lines))


def test_events_that_mirror_items_and_injected_context_add_nothing(read):
    trace = read(
        header(),
        message("user", "<environment_context>/repo</environment_context>"),
        *prompt("Go."),
        context(),
        event("agent_message", message="On it."),
        message("assistant", "On it."),
        call("a", cmd="ls"),
        call("b", cmd="pwd"),
        output("a", exited(0)),
        output("b", exited(0)),
        counted(100, 100),
        header(),
        *prompt("Go."),
    )
    assert tree(trace) == ["turn 1", " gpt-5", " exec_command", " exec_command", "turn 2"]
    assert {each.issued_by for each in tools(trace)} == {models(trace)[0].id}


def test_usage_is_added_whenever_the_total_changes(read):
    totals = [counted(100, 100), counted(100, 100), event("token_count", info=None), counted(300, 200), counted(50, 50)]
    trace = read(header(), *totals)
    assert (tokens(trace), len(models(trace))) == ((350, 35), 3)


def test_early_versions_count_a_response_before_its_items(read):
    trace = read(header(), context(), counted(100, 100), call("a"), output("a", "x"), context(), counted(300, 200))
    assert [each.usage.input for each in models(trace)] == [100, 200]
    assert tools(trace)[0].issued_by == models(trace)[0].id


@pytest.mark.parametrize(
    ("text", "code", "state", "body"),
    [
        (exited(0, "Process exited with code 9"), 0, "ok", "Process exited with code 9"),
        (exited(2, "no"), 2, "failed", "no"),
        ("Command: cat <<END\nExit code: 7\nEND\n" + exited(0, "hi"), 0, "ok", "hi"),
        ("Exit code: 1\nWall time: 0 seconds\nOutput:\nbad patch", 1, "failed", "bad patch"),
        (json.dumps({"output": "no", "metadata": {"exit_code": 1, "duration_seconds": 0.1}}), 1, "failed", "no"),
        ([{"text": "Script failed\nWall time 0.1 seconds\nOutput:\n"}, {"text": "oops"}], None, "failed", "oops"),
        ("apply_patch verification failed: x", None, "failed", "apply_patch verification failed: x"),
        ("Total output lines: 9\n\nfailed in sandbox: x", None, "failed", "failed in sandbox: x"),
        ("aborted by user after 2.0s", None, "declined", "aborted by user after 2.0s"),
    ],
)
def test_the_outcome_is_in_the_header_and_the_result_is_without_it(read, text, code, state, body):
    [made] = tools(read(header(), call("a"), output("a", text)))
    found = "declined" if made.declined else "failed" if made.failed else made.status
    assert (made.exit_code, found, resolve(made.result)) == (code, state, body)


def test_polls(read):
    script = 'await tools.write_stdin({session_id: 7, chars: ""})'
    trace = read(
        header(),
        call("a", cmd="make"),
        output("a", "Wall time: 1.0 seconds\nProcess running with session ID 7\nOutput:\n"),
        call("b", "write_stdin", session_id=7, chars="y\n"),
        call("c", "write_stdin", session_id=7),
        item("custom_tool_call", call_id="d", name="exec", input=script),
        call("e", "wait_agent"),
    )
    command, *rest = tools(trace)
    assert [each.poll for each in rest] == [False, True, True, True]
    assert [each.continues for each in rest] == [None, command.id, command.id, None]


def test_arguments(read):
    trace = read(
        header(),
        item("function_call", call_id="a", name="query", namespace="mcp__db__", arguments='{"sql": "sel'),
        item("custom_tool_call", call_id="b", name="apply_patch", input="*** Begin Patch"),
        item("local_shell_call", call_id="c", action={"command": ["ls"], "working_directory": "web"}),
        item("web_search_call", action={"query": "x"}),
        item("teleport_call", call_id="e"),
    )
    assert [(each.tool, each.arguments, each.garbled, each.cwd) for each in tools(trace)] == [
        ("mcp__db__query", '{"sql": "sel', True, None),
        ("apply_patch", "*** Begin Patch", False, None),
        ("local_shell", {"command": ["ls"], "working_directory": "web"}, False, "/repo/web"),
    ]
    assert (trace.operations[-1].tool, damage(trace)) == ("web_search", [(6, DamageKind.UNREADABLE_CALL)])


def test_a_compaction_repeats_no_history(read):
    trace = read(header(), call("a"), line("compacted", message="", replacement_history=[call("a")["payload"]]))
    assert (marks(trace), len(tools(trace))) == (["compaction"], 1)


@pytest.mark.parametrize(
    ("last", "ending"),
    [
        ([event("stream_error", message="retrying 1/5"), event("task_complete")], "completed"),
        ([event("turn_aborted")], "interrupted"),
        ([event("error", message="stream closed"), event("task_complete")], "error"),
        ([event("task_complete", error={"message": "No.", "codex_error_info": "usage_limit_exceeded"})], "limit"),
    ],
)
def test_ending(read, last, ending):
    assert read(header(), *prompt("Go."), *last).ending.kind == ending


def test_newer_versions_wrap_prompts_and_ends_as_completed_items(read):
    def completed(kind, **fields):
        return event("item_completed", item={"type": kind} | fields)

    usage = {"input_tokens": 90, "cached_input_tokens": 10, "cache_write_input_tokens": 70, "output_tokens": 5}
    trace = read(
        header(),
        message("user", "Skills on offer: none."),
        message("user", "<b>Go.</b>"),
        completed("UserMessage", content=[{"type": "text", "text": "<b>Go.</b>"}]),
        call("a", "query"),
        line("token_usage_record", usage=usage),
        completed("McpToolCall", id="a", status="failed"),
        output("a", "No such table."),
        event("token_count", info={"total_token_usage": usage, "last_token_usage": usage}),
    )
    assert (marks(trace), resolve(trace.operations[0].messages)[0]["content"]) == (["turn"], "<b>Go.</b>")
    assert (tools(trace)[0].failed, tokens(trace), models(trace)[0].usage.cache_write) == (True, (90, 5), 70)


def test_the_earliest_rollouts_have_no_envelope(read):
    items = [each["payload"] for each in (message("user", "Go."), call("a", "shell"), output("a", "x"))]
    trace = read(
        {"id": "old", "timestamp": "2025-09-01T10:00:00Z", "instructions": None}, {"record_type": "state"}, *items
    )
    assert (trace.id, tree(trace), tokens(trace)) == ("old", ["turn 1", " model", " shell"], (None, None))


COPY = [header("parent"), *prompt("Old."), call("old", "stale"), output("old", "x"), counted(900, 900)]


def own(second):
    return [*prompt("New.", second), call("new", "fresh", second), counted(1000, 100, second)]


@pytest.mark.parametrize(
    "lines",
    [
        [header(THREAD, forked_from_id="parent"), *COPY, output("s", "You are the newly spawned agent."), *own(0)],
        [header(THREAD, forked_from_id="parent"), *COPY, *own(5)],
        [
            header(THREAD, forked_from_id="parent"),
            event("task_started", turn_id=EARLIER),
            *COPY,
            event("task_started", turn_id=LATER),
            *own(0),
        ],
        [
            each | {"ordinal": place}
            for place, each in enumerate([header(THREAD, subagent_history_start_ordinal=7), *COPY, *own(0)])
        ],
    ],
    ids=["notice", "pause", "turn-id", "ordinal"],
)
def test_a_fork_leaves_out_its_copied_history(read, lines):
    trace = read(*lines)
    assert (trace.id, [each.name for each in tools(trace)], tokens(trace)) == (THREAD, ["fresh"], (100, 10))


def test_a_subagent_is_found_in_the_next_day_and_hangs_under_its_call(tmp_path):
    spawn = [call("s", "spawn_agent"), output("s", '{"agent_id": "child"}'), counted(100, 100)]
    parent = write(tmp_path / "2026/05/04/rollout-1.jsonl", header(), context(), *spawn)
    write(tmp_path / "2026/05/04/rollout-2.jsonl", header("unrelated"), call("x"))
    assert "subagent's record was not found" in load(parent).damage[0].what
    child = [header("child", source=child_of("main")), context(), call("a"), counted(50, 50)]
    write(tmp_path / "2026/05/05/rollout-3.jsonl", *child)
    trace = load(parent)
    assert tree(trace) == ["gpt-5", "spawn_agent", " explorer", "  gpt-5", "  exec_command"]
    assert (tokens(trace), trace.damage) == ((150, 15), [])
    assert [each.id for each in found_in(tmp_path).results] == ["main", "unrelated"]


def streamed(*items, last):
    done = [{"type": "item.completed", "item": each} for each in items]
    return [{"type": "thread.started", "thread_id": "t"}, {"type": "turn.started"}, *done, last]


def test_exec_output_has_running_totals_and_no_patch_text(read):
    patch = {"id": "item_0", "type": "file_change", "changes": [{"path": "a.py"}], "status": "completed"}
    query = {"id": "item_0", "type": "mcp_tool_call", "server": "db", "tool": "query", "arguments": {"sql": "1"}}
    trace = read(
        *streamed(patch, last={"type": "turn.completed", "usage": {"input_tokens": 100, "output_tokens": 10}}),
        *streamed(query | {"status": "failed", "error": {"message": "locked"}}, last={"type": "turn.failed"}),
        *streamed(last={"type": "turn.completed", "usage": {"input_tokens": 250, "output_tokens": 30}}),
    )
    assert [(each.tool, each.arguments, each.failed) for each in tools(trace)] == [
        ("apply_patch", {"changes": [{"path": "a.py"}], "number": 1}, False),
        ("mcp__db__query", {"sql": "1"}, True),
    ]
    assert (tokens(trace), marks(trace)) == ((250, 30), ["turn"] * 3)


def test_exec_output_that_fails_or_holds_an_unknown_item(read):
    trace = read(*streamed({"type": "teleport"}, last={"type": "turn.failed", "error": {"message": "quota used up"}}))
    assert (trace.ending.kind, damage(trace)) == ("limit", [(3, DamageKind.UNREADABLE_CALL)])
