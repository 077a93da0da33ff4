import os
import re
from pathlib import Path

import pytest
from reading import SAMPLES, write

from awi_engine.formats.sessions import list_sessions


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "my.app").mkdir()
    return folder


def aged(path, seconds):
    os.utime(path, (seconds, seconds))
    return path


def claude(top, project, name, when, **fields):
    folder = top / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))
    line = {"type": "user", "uuid": "u", "sessionId": name, "cwd": str(project)} | fields
    return aged(write(folder / f"{name}.jsonl", {"type": "summary"}, line), when)


def codex(top, project, name, when, **fields):
    line = {"type": "session_meta", "payload": {"id": name, "cwd": str(project)} | fields}
    return aged(write(top / f"sessions/2026/05/04/rollout-{name}.jsonl", line), when)


def paths(project=None):
    return [Path(session.path) for session in list_sessions(project)]


def test_both_agents_newest_first(home, project):
    old, new = claude(home / ".claude", project, "a", 100), claude(home / ".claude", project, "b", 300)
    between = codex(home / ".codex", project, "c", 200)
    assert paths(project) == [new, between, old]


def test_every_projects_sessions_without_subagents(home, project):
    here, there = claude(home / ".claude", project, "a", 100), codex(home / ".codex", project.parent, "b", 200)
    claude(home / ".claude", project, "agent-1", 300, isSidechain=True)
    codex(home / ".codex", project, "child", 300, source={"subagent": "review"})
    listed = [(each.agent, each.path, each.modified, each.size) for each in list_sessions()]
    assert listed == [
        ("codex", str(there), 200 * 10**9, there.stat().st_size),
        ("claude-code", str(here), 100 * 10**9, here.stat().st_size),
    ]


def test_a_session_that_begins_in_a_subfolder_is_still_the_projects(home, project):
    session = claude(home / ".claude", project, "a", 100, cwd=str(project / "src"))
    assert (paths(project), paths(project / "src")) == ([session], [])


def test_only_this_projects_own_sessions(home, project):
    session = claude(home / ".claude", project, "a", 100)
    claude(home / ".claude", project, "agent-1", 200, isSidechain=True)
    claude(home / ".claude", project.with_name("my-app"), "same-folder-name", 200)
    write(session.with_name("summary-only.jsonl"), {"type": "summary"})
    write(session.with_name("empty.jsonl"))
    codex(home / ".codex", project, "child", 200, source={"subagent": "review"})
    codex(home / ".codex", project.parent, "elsewhere", 200)
    assert paths(project) == [session]


def test_homes_that_were_moved(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "c"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "x"))
    made = [claude(tmp_path / "c", project, "a", 200), codex(tmp_path / "x", project, "b", 100)]
    assert paths(project) == made


def test_latest_opens_the_newest_or_says_that_there_is_none(cli, home, project, monkeypatch):
    monkeypatch.chdir(project)
    assert cli("--latest", "--json").code == 1
    claude(home / ".claude", project, "old", 100)
    newest = claude(home / ".claude", project, "new", 200)
    write(newest, newest.read_bytes(), (SAMPLES / "claude-code.jsonl").read_bytes())
    assert cli("--latest", "--json").json["summaries"][0]["toolCalls"] == 2


@pytest.mark.parametrize("command", ["stats", "events", "check", "recheck", "export"])
def test_other_commands_take_latest_in_place_of_a_path(cli, examples, home, project, monkeypatch, command):
    monkeypatch.chdir(project)
    (project / ".anatrace.yaml").write_bytes((examples / "policy.yaml").read_bytes())
    words = [command, *["--to", "awi"] * (command == "export")]
    assert "--latest" in cli(*words).err
    path = claude(home / ".claude", project, "a", 100, message={"role": "user", "content": "Hello"})
    assert (done := cli(*words, "--latest")).out
    assert done == cli(*words, path)
