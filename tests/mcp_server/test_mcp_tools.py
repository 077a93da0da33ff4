import asyncio
import json
import shutil
import sys

import pytest
from build import agent, model, run, shell, tool
from mcp import Client, StdioServerParameters

from awi_engine.loading.survey import Survey
from awi_engine.policy import load_policy
from awi_engine.trace_analysis import Analyzer
from awi_tui.mcp.replies import MOST_CHARACTERS
from awi_tui.mcp.server import server_of
from awi_tui.mcp.tools import TOOLS

KEY = "sk-test-FAKE0000000000000000000000000000"
FETCH = tool("fetch", {"url": "https://shop.test/orders", "api_key": KEY}, error=f"upstream refused {KEY}")
LOOPING = run(agent(model(), FETCH, model(), FETCH, model(), FETCH, shell("rm -rf build", "removed")), trace_id="b")
HEALTHY = run(agent(model(), tool("fetch", {"url": "https://shop.test/orders"}, "three orders")), trace_id="a")
EVERY_CALL = [
    ("list_traces", {}),
    ("list_findings", {}),
    ("operations_around", {"trace_id": "trace-2", "operation_id": "op-5"}),
    ("get_operation", {"trace_id": "trace-2", "operation_id": "op-5"}),
    ("search", {"text": "e"}),
    ("stats", {}),
    ("cost", {"trace_id": "trace-2"}),
    ("changes", {"trace_id": "trace-2"}),
    ("diff", {"trace_a": "trace-1", "trace_b": "trace-2"}),
    ("check", {}),
]


def replies(calls, traces=(HEALTHY, LOOPING), content=None, policy=None):
    async def talk():
        async with Client(server_of(Survey(list(traces), ["run.json"]), Analyzer(), policy, content)) as client:
            return [await client.call_tool(name, arguments) for name, arguments in calls]

    return asyncio.run(talk())


def ask(name, traces=(HEALTHY, LOOPING), content=None, policy=None, **arguments):
    (reply,) = replies([(name, arguments)], traces, content, policy)
    assert not reply.is_error, reply.content[0].text
    return reply.structured_content


def aliases(page):
    return [item["operationId"] for item in page["items"]]


@pytest.fixture
def policy(tmp_path):
    rules = "version: 1\nrules:\n  - {id: few, max_tool_calls: 9}\n  - {id: no-rm, never_run: rm -rf}\n"
    (tmp_path / "policy.yaml").write_text(rules)
    return load_policy(tmp_path / "policy.yaml")


def test_the_command_serves_read_only_tools_over_stdio(examples, tmp_path, home, cli):
    trace = shutil.copy(examples / "retries.json", tmp_path)
    program = ["-c", "from awi_tui.cli import main; main()", "mcp", str(trace)]

    async def talk(mode):
        server = StdioServerParameters(command=sys.executable, args=program, env={"HOME": str(home)})
        async with Client(server, mode=mode) as client:
            return (await client.list_tools()).tools, await client.call_tool("list_findings")

    expected = [(each["ruleId"], each["operationIds"]) for each in cli(trace, "--json").json["findings"]]
    for mode in ("auto", "legacy"):
        tools, reply = asyncio.run(talk(mode))
        assert [each.name for each in tools] == list(TOOLS)
        assert all(each.annotations.read_only_hint and each.description for each in tools)
        assert [(each["ruleId"], each["operationIds"]) for each in reply.structured_content["items"]] == expected


def test_without_content_only_names_are_told(policy):
    assert [name for name, _ in EVERY_CALL] == list(TOOLS)
    said = replies(EVERY_CALL, policy=policy)
    assert not any(reply.is_error for reply in said)
    text = "".join(reply.model_dump_json() for reply in said)
    assert "fetch" in text
    assert not [word for word in ("shop.test", "upstream", "three orders", "rf build", "FAKE") if word in text]


@pytest.mark.parametrize("level", ["strict", "secrets"])
def test_content_is_redacted_at_its_level(policy, level):
    text = "".join(reply.model_dump_json() for reply in replies(EVERY_CALL, content=level, policy=policy))
    assert "shop.test" in text
    assert "FAKE" not in text
    assert ("upstream" in text) == (level == "secrets")


def test_a_search_cannot_spell_out_what_is_hidden():
    assert ask("search", text="FAKE0", content="secrets")["total"] == 0
    assert ask("search", text="upstream", content="strict")["total"] == 0
    assert ask("search", text="shop.test")["total"] == 0
    hit = ask("search", text="UPSTREAM", content="secrets")["items"][0]
    assert (hit["matchedIn"], hit["excerpt"]) == ("error", "upstream refused [REDACTED]")


def test_filters_combine():
    assert aliases(ask("search", rule_id="awi002")) == ["op-3", "op-5", "op-7"]
    assert aliases(ask("search", trace_id="trace-2", type="tool", status="ok")) == ["op-8"]


def test_the_worst_trace_and_verdict_come_first(policy):
    assert [each["traceId"] for each in ask("list_traces")["items"]] == ["trace-2", "trace-1"]
    first = ask("check", policy=policy)["items"][0]
    assert (first["ruleId"], first["verdict"], first["operationIds"]) == ("no-rm", "violated", ["op-8"])


def test_an_operation_among_its_neighbours():
    around = ask("operations_around", trace_id="trace-2", operation_id="OP-5", before=1, after=2)
    assert aliases(around) == ["op-4", "op-5", "op-6", "op-7"]
    assert around["about"] == {"earlier": 2, "later": 1}
    why = ask("get_operation", trace_id="trace-2", operation_id="op-5")["findings"][0]["why"]
    assert why == "call 2 of 3: same arguments and same error as op-3"


def test_diff_and_stats():
    assert "AWI002" in [each["ruleId"] for each in ask("diff", trace_a="1", trace_b="2")["about"]["findings"]["new"]]
    assert ask("stats")["totals"]["toolCalls"] == 5
    assert ask("stats", trace_id="trace-1")["toolCalls"] == 1


def test_pages_cover_a_list_once_and_stay_small():
    traces = [run(*(tool("t" * 150, {"query": "q" * 500}) for _ in range(130)))]
    seen, offset = [], 0
    while offset is not None:
        page = ask("search", traces, "secrets", offset=offset, limit=100)
        assert len(json.dumps(page["items"], separators=(",", ":"), ensure_ascii=False)) < MOST_CHARACTERS + 200
        seen, offset = seen + aliases(page), page["nextOffset"]
    assert seen == [f"op-{number}" for number in range(1, 131)]


def test_large_content_is_cut_with_a_note_and_can_be_read_whole():
    result = "".join(f"line {number}\n" for number in range(5000))
    wide = {f"key{a}": {f"key{b}": ["x" * 50] * 3 for b in range(70)} for a in range(70)}
    traces = [run(tool("read", {"odd": "\ud800\x1b[2J"}, result), tool("wide", wide))]
    content = ask("get_operation", traces, "secrets", operation_id="op-1")["content"]
    assert content["result"].endswith("more characters)")
    assert content["arguments"] == {"odd": "\ufffd\\x1b[2J"}
    assert len(json.dumps(ask("get_operation", traces, "secrets", operation_id="op-2"))) < 2 * MOST_CHARACTERS
    whole, offset = "", 0
    while offset is not None:
        page = ask("get_operation", traces, "secrets", operation_id="op-1", part="result", offset=offset)
        whole, offset = whole + page["text"], page["nextOffset"]
    assert whole == result


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("get_operation", {"operation_id": "op-1"}, "Give a trace_id"),
        ("get_operation", {"trace_id": "trace-1", "operation_id": "op-0"}, "Expected op-1 to op-3"),
        ("get_operation", {"trace_id": "trace-1", "operation_id": "op-3", "part": "result"}, "--show-content"),
        ("stats", {"trace_id": "../other.json"}, "Expected trace-1 to trace-2"),
        ("search", {"limit": 1000}, "less than or equal to 100"),
        ("check", {}, "--policy"),
    ],
)
def test_a_bad_call_says_what_to_do(name, arguments, message):
    (reply,) = replies([(name, arguments)])
    assert reply.is_error
    assert message in reply.content[0].text


def test_a_missing_extra_says_what_to_install(cli, examples, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    monkeypatch.delitem(sys.modules, "awi_tui.mcp.server")
    done = cli("mcp", examples / "retries.json")
    assert done.code == 1
    assert 'pip install "mcp' in done.err


def test_standard_input_is_no_trace(cli):
    assert "carries the protocol" in cli("mcp", "-").err


def test_an_unknown_argument_is_an_error():
    (reply,) = replies([("search", {"ruleId": "AWI002"})])
    assert reply.is_error
    assert "no argument ruleId" in reply.content[0].text
    assert "rule_id" in reply.content[0].text


def test_cost_lists_sources_or_groups():
    traces = [run(model((1000, 100)), tool("fetch", {}, "rows"), model((9100, 50)), model((9150, 50)))]
    dearest = ask("cost", traces)["items"][0]
    assert (dearest["operationId"], dearest["tokens"], dearest["carriedTokens"]) == ("op-2", 8000, 16000)
    assert [group["name"] for group in ask("cost", traces, by="model")["items"]] == ["gpt-4o"]


def test_changes_name_their_files_only_with_content():
    traces = [run(tool("Edit", {"file_path": "cart.py", "old_string": "a", "new_string": "b"}))]
    assert "cart.py" not in json.dumps(ask("changes", traces))
    (file,) = ask("changes", traces, content="strict")["items"]
    assert (file["path"], file["changes"][0]["hunks"]) == ("cart.py", ["-a\n+b\n"])
