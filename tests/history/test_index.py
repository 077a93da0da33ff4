import os
import sqlite3
from datetime import UTC, datetime

import pytest
from formats import codex_lines as codex
from formats.claude_lines import assistant, of_agent, said
from past_runs import session, settle, shell
from reading import write

from awi_engine import capture
from awi_engine.config_file import parse_config
from awi_engine.core.storage import cache_folder
from awi_engine.history.catalog import indexed, refreshed


def read_again(*args):
    """How many files a refresh reads, and what it finds."""
    settle()
    counts = []
    history = refreshed(*args, progress=lambda done, total, runs: counts.append(done))
    return len(counts), history


def test_only_what_changed_is_read(home):
    session(home, "a"), session(home, "b")
    assert indexed().runs == []
    assert [read_again()[0], read_again()[0]] == [2, 0]
    session(home, "a", shell("ls"))
    assert sum(run.totals.tool_calls for run in indexed().runs) == 0
    count, history = read_again()
    assert (count, sum(run.totals.tool_calls for run in history.runs)) == (1, 1)


def test_a_rewrite_that_keeps_size_and_time_is_seen(home):
    path = session(home, "a")
    read_again()
    before = path.stat()
    path.write_text(path.read_text().replace('"output_tokens": 100', '"output_tokens": 900'))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert read_again()[1].runs[0].totals.output_tokens == 900


def test_a_deleted_session_leaves_the_index(home):
    path = session(home, "a")
    read_again()
    path.unlink()
    assert (read_again()[1].runs, indexed().runs) == ([], [])


def test_a_subagents_file_that_comes_or_grows_is_seen(home):
    path = session(home, "s", ("Task", {"prompt": "Look."}, "Found."))
    outputs = [read_again()[1].runs[0].totals.output_tokens]
    for count in (1, 2):
        replies = [assistant(f"sub-{number}", said("Hm.")) for number in range(count)]
        write(path.parent / "s/subagents/agent-x.jsonl", *of_agent("x", *replies))
        outputs.append(read_again()[1].runs[0].totals.output_tokens)
    assert outputs == [200, 250, 300]


def test_other_prices_have_entries_of_their_own(home):
    session(home, "a")
    config = parse_config({"prices": {"claude-*": {"input": 1000, "output": 0}}})
    listed, own = read_again()[1].runs[0].totals.cost, read_again((), config)[1].runs[0].totals.cost
    assert (own, listed < 0.01, read_again()[0]) == (1, True, 0)


@pytest.mark.parametrize(
    "harm", ["UPDATE entries SET entry = substr(entry, 1, 50)", "ALTER TABLE entries DROP COLUMN checksum"]
)
def test_a_damaged_index_is_made_again(home, harm):
    session(home, "a")
    read_again()
    with sqlite3.connect(cache_folder() / "history.sqlite") as database:
        database.execute(harm)
    database.close()
    assert [(count, len(history.runs)) for count, history in (read_again(), read_again())] == [(1, 1), (0, 1)]


def test_it_is_private_and_holds_no_content(home):
    session(home, "a", shell("cat pelican", "Exit code 1\nno walrus was found anywhere"), prompt="Find the ocelot.")
    read_again()
    index = cache_folder() / "history.sqlite"
    assert index.stat().st_mode & 0o077 == 0
    assert not [word for word in (b"pelican", b"walrus", b"ocelot") if word in index.read_bytes()]


def test_an_interrupted_indexing_keeps_what_it_read(home):
    session(home, "a"), session(home, "b")
    settle()

    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        refreshed(progress=stop)
    assert read_again()[0] == 1


def test_a_session_is_running_while_it_is_written_to(home):
    path = session(home, "a", start=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}")
    assert refreshed().runs[0].running
    os.utime(path, (0, path.stat().st_mtime - 3600))
    assert not refreshed().runs[0].running


def test_a_copy_of_a_finished_session_is_not_running(home):
    session(home, "a")
    assert not refreshed().runs[0].running


def test_a_captured_run_is_running_until_it_ends(home):
    path = str(home / "runs.jsonl")
    with capture.run("first", path=path), capture.tool_call("look", {}):
        pass
    with capture.run("second", path=path), capture.tool_call("look", {}):
        assert {run.name: run.running for run in refreshed([path]).runs} == {"first": False, "second": True}


def test_a_run_that_was_only_counted_is_read_again_for_its_findings(home):
    session(home, "a", *[shell("make", "Exit code 2\nno rule to make target")] * 6)
    settle()
    [counted] = refreshed(findings=False).runs
    assert (counted.diagnosed, indexed().runs) == (False, [])
    count, history = read_again()
    [run] = history.runs
    assert (count, run.diagnosed, bool(run.findings)) == (1, True, True)
    assert (counted.slots, counted.totals.failed_tool_calls) == (run.slots, 6)
    assert refreshed(findings=False).runs == [run]


def test_a_subagent_that_no_session_brings_still_counts_and_one_that_is_brought_is_read_once(home):
    def rollout(name, *lines):
        write(home / f".codex/sessions/2026/05/04/rollout-{name}.jsonl", *lines)

    rollout("p", codex.header("p"), codex.call("1", "spawn_agent"), codex.output("1", "{}"), codex.counted(100, 100))
    rollout("kid", codex.header("kid", source=codex.child_of("p")), codex.counted(20, 20))
    rollout("orphan", codex.header("orphan", source=codex.child_of("gone")), codex.counted(3, 3))
    count, history = read_again()
    assert (count, sorted(run.totals.input_tokens for run in history.runs)) == (2, [3, 120])
    assert read_again()[0] == 0


def test_an_unlinked_subagent_of_claude_code_joins_its_session(home):
    session(home, "s")
    write(home / ".claude/projects/p/agent-1.jsonl", *of_agent("1", assistant("warm-up", said("Ready."))))
    for _ in range(2):
        assert [run.totals.input_tokens for run in read_again()[1].runs] == [1100]
    assert [run.totals.input_tokens for run in indexed().runs] == [1100]
