import asyncio
import os
import sys

import pytest
from history.past_runs import session, shell
from mcp import Client, StdioServerParameters

from awi_engine.core.run_ids import run_id
from awi_engine.history.catalog import refreshed
from awi_engine.loading.survey import Survey
from awi_engine.trace_analysis import Analyzer
from awi_tui.mcp.history import HISTORY_TOOLS, Past
from awi_tui.mcp.server import server_of

SHOP, BLOG = run_id("shop"), run_id("blog")


@pytest.fixture(autouse=True)
def sessions(home):
    session(home, "shop", *[shell("make deploy", "Exit code 1\nsaturn-7 is down")] * 4, prompt="Deploy the shop.")
    session(home, "blog", shell("ls drafts"), cwd="/code/blog", start="2026-03-09T10:00:00")


def replies(server, *calls):
    async def talk():
        async with Client(server) as client:
            got = [await client.call_tool(name, arguments) for name, arguments in calls]
            return [each.content[0].text if each.is_error else each.structured_content for each in got]

    return asyncio.run(talk())


def ask(*calls, content=None):
    return replies(server_of(Survey([], []), Analyzer(), None, content, Past(refreshed)), *calls)


def test_past_runs_are_out_of_reach_unless_asked_for():
    async def names():
        async with Client(server_of(Survey([], []), Analyzer(), None, "secrets")) as client:
            return {tool.name for tool in (await client.list_tools()).tools}

    assert asyncio.run(names()).isdisjoint(HISTORY_TOOLS)


def test_runs_are_listed_and_filtered():
    everything, flagged, later = ask(
        ("list_runs", {}), ("list_runs", {"flagged": True}), ("list_runs", {"since": "2026-03-05"})
    )
    assert [run["id"] for run in everything["items"]] == [BLOG, SHOP]
    assert [run["id"] for run in flagged["items"]] == [SHOP]
    assert [run["project"] for run in later["items"]] == ["/code/blog"]
    assert "Deploy" not in str(everything)
    assert ask(("list_runs", {"project": "shop"}), content="secrets")[0]["items"][0]["title"] == "Deploy the shop."


def test_a_search_finds_only_what_the_level_shows():
    calls = ("search_runs", {"text": "saturn"}), ("search_runs", {"text": "make deploy"})
    assert all("--show-content" in reply for reply in ask(*calls))
    assert [reply["total"] for reply in ask(*calls, content="strict")] == [0, 4]
    assert [reply["total"] for reply in ask(*calls, content="secrets")] == [4, 4]


def test_an_opened_run_answers_the_other_tools_and_keeps_its_alias():
    before, first, clean, second, again, findings = ask(
        ("stats", {}),
        ("open_run", {"run_id": BLOG}),
        ("list_findings", {}),
        ("open_run", {"run_id": SHOP}),
        ("open_run", {"run_id": BLOG}),
        ("list_findings", {}),
    )
    assert "open_run" in before
    assert [each["traceId"] for each in (first, second, again)] == ["trace-1", "trace-2", "trace-1"]
    assert clean["total"] == 0
    assert {each["traceId"] for each in findings["items"]} == {"trace-2"}


def test_the_command_keeps_to_its_project():
    arguments = ["-m", "awi_tui", "mcp", "--history", "--project", "blog", "--show-content"]
    listed, found, opened = replies(
        StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)),
        ("list_runs", {}),
        ("search_runs", {"text": "make", "project": "shop"}),
        ("open_run", {"run_id": SHOP}),
    )
    assert [run["id"] for run in listed["items"]] == [BLOG]
    assert found["total"] == 0
    assert "no such run" in opened
