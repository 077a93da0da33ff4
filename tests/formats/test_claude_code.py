import pytest
from claude_lines import assistant, line, result, said, use, user
from reading import damage, load, marks, models, tokens, tools, totals, tree, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import resolve
from awi_engine.core.times import SECOND


@pytest.fixture
def read(tmp_path):
    return lambda *lines: load(write(tmp_path / "s.jsonl", *lines))


def at(second):
    return {"timestamp": f"2026-05-04T10:00:{second:02d}.000Z"}


def test_reads_as_a_conversation(read):
    trace = read(
        {"type": "summary", "summary": "no uuid, no session"},
        user("Fix it."),
        assistant("m1", {"type": "thinking", "thinking": "Look first."}),
        assistant("m1", said("Looking.")),
        assistant("m1", use("a", command="ls")),
        result("a", [said("one"), said("two")]),
        assistant("m1", use("b", "Read", file_path="x")),  # a result came between the lines of one response
        result("b"),
        assistant("m2", said("Fixed."), stop="end_turn"),
        line("file-history-snapshot"),
        user("Thanks."),
    )
    assert tree(trace) == ["turn 1", " claude-sonnet-4-5", " Bash", " Read", " claude-sonnet-4-5", "turn 2"]
    first, second = models(trace)
    assert [call.issued_by for call in tools(trace)] == [first.id, first.id]
    assert (resolve(first.result)["reasoning"], resolve(first.result)["content"]) == ("Look first.", "Looking.")
    assert [message["content"] for message in resolve(second.messages)] == ["one\ntwo", "done"]
    assert (trace.cwd, trace.harness, trace.damage) == ("/repo", "Claude Code 2.1.170", [])


def test_usage_counts_once_for_a_response_at_its_largest(read):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 95}
    usage["cache_creation"] = {"ephemeral_5m_input_tokens": 15, "ephemeral_1h_input_tokens": 80}
    trace = read(*[assistant("m1", said("."), usage=usage | {"output_tokens": n}) for n in (1, 70, 3)])
    counts = models(trace)[0].usage
    assert tokens(trace) == (1000, 70)
    assert (counts.cache_read, counts.cache_write, counts.cache_write_1h) == (900, 95, 80)


@pytest.mark.parametrize(("output", "placeholder"), [(1, True), (400, False)])
def test_a_placeholder_count_is_a_lower_bound(read, output, placeholder):
    trace = read(assistant("m1", said("word " * 300), usage={"input_tokens": 9, "output_tokens": output}))
    assert models(trace)[0].usage.at_least is placeholder


@pytest.mark.parametrize(
    "text",
    [
        "The user doesn't want to proceed with this tool use.",
        "[Request interrupted by user for tool use]",
        "<tool_use_error>Sibling tool call errored</tool_use_error>",
        "<tool_use_error>Cancelled: parallel tool call Bash(ls) errored</tool_use_error>",
        "Claude requested permissions to use WebSearch, but you haven't granted it yet.",
        "This command requires approval",
        "ls in '/etc' was blocked. For security, Claude Code may only list the project.",
        "Permission to use Bash with command cat <<END\nhello\nEND has been denied.",
        "PreToolUse:mcp__db-admin__drop hook error: not here",
    ],
)
def test_declined(read, text):
    counts = totals(read(assistant("m1", use("a")), result("a", text, error=True)))
    assert (counts.declined_tool_calls, counts.failed_tool_calls) == (1, 0)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Exit code 2\nThis merge requires approval", 2),
        ("<tool_use_error>String to replace not found in file.\nString: # requires approval</tool_use_error>", None),
    ],
)
def test_failed_though_it_quotes_a_refusal(read, text, code):
    [call] = tools(read(assistant("m1", use("a")), result("a", text, error=True)))
    assert (call.failed, call.exit_code, resolve(call.error.message)) == (True, code, text)


def test_lines_that_recur_count_once(read):
    history = [user("Go."), assistant("m1", said("On it."), use("a")), result("a")]
    trace = read(*history, *[each | {"sessionId": "resumed"} for each in history], user("More."))
    assert tree(trace) == ["turn 1", " claude-sonnet-4-5", " Bash", "turn 2"]
    assert resolve(models(trace)[0].result)["content"] == "On it."
    assert (trace.id, tokens(trace)) == ("s", (100, 50))


def test_a_branched_session_leaves_out_its_copied_history(read):
    copied = {"forkedFrom": {"sessionId": "parent", "messageUuid": "u"}}
    trace = read(user("Go.", **copied), assistant("m1", use("a"), **copied), user("Else."), assistant("m2", said("Ok")))
    assert (tree(trace), tokens(trace)) == (["turn 1", " claude-sonnet-4-5"], (100, 50))


def test_a_call_id_may_be_used_again_by_a_later_response(read):
    trace = read(assistant("m1", use("0")), result("0", "x"), assistant("m2", use("0")), result("0", "y"))
    assert [resolve(call.result) for call in tools(trace)] == ["x", "y"]


def test_only_what_the_user_typed_is_a_turn(read):
    trace = read(
        user("Go."),
        user("Skill text", isMeta=True),
        user("<local-command-stdout>ok</local-command-stdout>"),
        user("<task-notification>done</task-notification>"),
        line("attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "Also this."}),
        user("Go."),
    )
    assert marks(trace) == ["turn"] * 3


def test_results_and_calls_may_lack_each_other(read):
    trace = read(result("early", "x"), assistant("m1", use("early"), use("hung")), result("lost"))
    assert [call.status for call in tools(trace)] == ["ok", "unknown"]
    assert damage(trace) == [(3, DamageKind.STRAY_RESULT)]


@pytest.mark.parametrize("block", [{"type": "tool_use", "id": "a"}, {"type": "future_use", "name": "x", "input": {}}])
def test_a_call_that_cannot_be_understood_is_damage(read, block):
    assert damage(read(assistant("m1", block))) == [(1, DamageKind.UNREADABLE_CALL)]


def test_a_message_on_a_line_of_unknown_type_is_damage(read):
    assert damage(read(user("Go."), user("More.") | {"type": "human"})) == [(2, DamageKind.UNREADABLE_MESSAGE)]


def test_file_order_beats_times_that_step_back(read):
    trace = read(user("Go.", **at(10)), assistant("m1", use("a"), **at(14)), result("a", **at(12)))
    assert tree(trace) == ["turn 1", " claude-sonnet-4-5", " Bash"]
    assert (models(trace)[0].duration, tools(trace)[0].duration, trace.damage) == (4 * SECOND, 0, [])


def test_compactions(read):
    trace = read(
        line("system", subtype="compact_boundary", compactMetadata={"preTokens": 9}),
        user("So far: nothing.", isCompactSummary=True),
        line("system", subtype="microcompact_boundary"),
    )
    assert marks(trace) == ["compaction", "compaction"]
    assert resolve(trace.operations[0].result) == "So far: nothing."


def test_retries_and_the_harness_speaking_are_no_model_calls(read):
    overloaded = {"status": 529, "error": {"error": {"type": "overloaded_error", "message": "Overloaded"}}}
    trace = read(
        line("system", subtype="api_error", error={}),
        line("system", subtype="api_error", error=overloaded),
        assistant("m1", said("No response requested."), model="<synthetic>"),
    )
    assert (marks(trace), models(trace)) == (["retry", "retry"], [])
    assert (trace.operations[1].error.code, trace.operations[1].error.message) == ("overloaded_error", "Overloaded")


def gave_up(text):
    return assistant("e", said(text), model="<synthetic>", isApiErrorMessage=True)


@pytest.mark.parametrize(
    ("last", "ending"),
    [
        ([assistant("m", said("Done."), stop="end_turn")], "completed"),
        ([assistant("m", said("And th"), stop="max_tokens")], "limit"),
        ([assistant("m", use("a"))], None),
        ([user([said("[Request interrupted by user]")])], "interrupted"),
        ([gave_up("API Error: 500")], "error"),
        ([gave_up("You've hit your limit")], "limit"),
        ([gave_up("API Error: 500"), user("<command-name>/exit</command-name>")], "error"),
        ([gave_up("API Error: 500"), user("Try again.")], None),
    ],
)
def test_ending(read, last, ending):
    found = read(user("Go."), *last).ending
    assert (found and found.kind) == ending


def test_polls_read_on_from_their_command_and_lose_their_clock(read):
    trace = read(
        assistant("m1", use("a", command="make", run_in_background=True)),
        result("a", toolUseResult={"backgroundTaskId": "b1"}),
        assistant("m2", use("p", "BashOutput", bash_id="b1")),
        result("p", "<exit_code>2</exit_code>\n\n<timestamp>2026-05-04T10:00:00Z</timestamp>"),
    )
    command, poll = tools(trace)
    assert (poll.poll, poll.continues, poll.exit_code) == (True, command.id, 2)
    assert resolve(poll.result) == "<exit_code>2</exit_code>"


def test_a_call_elsewhere_has_its_own_directory(read):
    trace = read(assistant("m1", use("a")), assistant("m2", use("b"), cwd="/repo/web"))
    assert [call.cwd for call in tools(trace)] == [None, "/repo/web"]


def test_a_provider_side_search_is_seen_but_is_no_tool_call(read):
    trace = read(assistant("m1", {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "x"}}))
    assert (trace.operations[1].tool, tools(trace)) == ("web_search", [])


def test_a_later_major_version_is_not_vouched_for(read):
    assert not read(user("Go.", version="3.0.0")).harness_known


def test_stream_json_as_lines_or_as_an_array(read):
    def streamed(each, parent=None):
        return {"type": each["type"], "message": each["message"], "session_id": "s", "parent_tool_use_id": parent}

    stream = [
        {"type": "system", "subtype": "init", "session_id": "s", "cwd": "/repo", "claude_code_version": "2.1.170"},
        streamed(assistant("m1", use("t", "Task", subagent_type="Explore"))),
        streamed(assistant("m2", use("a"), model="haiku"), "t"),
        {"type": "result", "subtype": "error_max_turns", "session_id": "s"},
    ]
    for trace in (read(*stream), read(stream)):
        assert tree(trace) == ["claude-sonnet-4-5", "Task", " Explore", "  haiku", "  Bash", "stopped"]
        assert trace.ending.kind == "limit"
