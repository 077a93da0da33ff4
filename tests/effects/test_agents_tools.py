"""The tools of coding agents other than Claude Code and Codex."""

import pytest

from awi_engine import effects
from awi_engine.core.model import Operation, Origin
from awi_engine.effects.calls import comparable_arguments
from awi_engine.effects.edits import Hunk, edits_of
from awi_engine.effects.observing import footprint_of


def call(tool, arguments):
    return Operation("1", "tool", tool, Origin("run"), status="ok", tool=tool, arguments=arguments)


def seen(tool, arguments):
    footprint = footprint_of(call(tool, arguments))
    assert not footprint.blind
    return [each.path for each in footprint.reads], [each.path for each in footprint.writes], footprint.hosts


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("run_shell_command", {"command": "rm a", "dir_path": "src"}),
        ("Shell", {"command": "rm a", "working_directory": "src"}),
        ("Execute", {"command": "rm src/a", "riskLevel": "low"}),
        ("monitor", {"command": "rm src/a"}),
        ("run_commands", {"commands": ["cd docs", "rm src/a"]}),
        ("run_commands", {"commands": [{"command": "rm", "args": ["src/a"]}]}),
        ("run_commands", {"commands": "rm src/a"}),
        ("run_commands", {"command": "rm src/a"}),
        ("run_commands", ["true", "rm src/a"]),
    ],
)
def test_commands(tool, arguments):
    assert seen(tool, arguments) == ([], ["src/a"], [])


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("view", {"path": ".env"}),
        ("read_files", {"files": [{"path": ".env"}]}),
        ("read_file", {"files": [{"path": ".env"}]}),
        ("grep", {"pattern": "KEY", "paths": ".env"}),
    ],
)
def test_reads(tool, arguments):
    assert seen(tool, arguments) == ([".env"], [], [])


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("web_fetch", {"prompt": "Compare https://a.example/x (and http://b.example)"}),
        ("fetch_web_content", {"requests": [{"url": "https://a.example"}, {"url": "https://b.example"}]}),
    ],
)
def test_fetches(tool, arguments):
    assert seen(tool, arguments) == ([], [], ["a.example", "b.example"])


@pytest.mark.parametrize(
    ("tool", "arguments", "action", "hunks"),
    [
        ("replace", {"file_path": "a", "old_string": "x", "new_string": "y"}, "update", [Hunk("x", "y")]),
        ("StrReplace", {"path": "a", "old_string": "x", "new_string": "y"}, "update", [Hunk("x", "y")]),
        ("editor", {"path": "a", "old_text": "x", "new_text": "y"}, "update", [Hunk("x", "y")]),
        ("editor", {"path": "a", "new_text": "y", "insert_line": 0}, "update", [Hunk("", "y")]),
        ("editor", {"path": "a", "new_text": "y"}, "create", [Hunk("", "y")]),
        ("create", {"path": "a", "file_text": "y"}, "create", [Hunk("", "y")]),
        ("Create", {"file_path": "a", "content": "y"}, "write", [Hunk("", "y")]),
        ("insert_content", {"path": "a", "line": "3", "content": "y"}, "update", [Hunk("", "y")]),
        (
            "search_and_replace",
            {"path": "a", "operations": [{"search": "x", "replace": "y"}]},
            "update",
            [Hunk("x", "y")],
        ),
        ("Delete", {"path": "a"}, "delete", []),
    ],
)
def test_edits(tool, arguments, action, hunks):
    assert [(each.path, each.action, each.hunks) for each in edits_of(call(tool, arguments))] == [("a", action, hunks)]
    assert seen(tool, arguments) == ([], ["a"], [])


@pytest.mark.parametrize("tool", ["create", "replace", "view", "find", "list", "submit", "monitor"])
def test_an_applications_tool_of_the_same_name_stays_unknown(tool):
    assert set(footprint_of(call(tool, {"order": 42})).blind.values()) == {"unknown-tool"}


def test_what_is_typed_into_a_shell_is_not_taken_for_nothing():
    assert footprint_of(call("write_bash", {"shellId": "1", "input": "rm a\n"})).blind
    assert effects.is_poll(call("read_bash", {"shellId": "1"}))


def test_a_checklist_that_comes_with_each_call_hides_no_repeat():
    assert comparable_arguments(call("read_file", {"path": "a", "task_progress": "- [x] Read"})) == {"path": "a"}
