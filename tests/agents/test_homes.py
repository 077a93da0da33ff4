"""Each agent's sessions are found where it keeps them, on every system and wherever a variable moves them."""

import json

import pytest
from layout import unpack
from reading import SAMPLES, load, write

from awi_engine.formats import AGENTS
from awi_engine.formats.sessions import list_sessions, project_of

EXTENSION = "User/globalStorage/"
# The agent, a sample or a layout, where it goes, and the variable that names the folder marked `$`.
PLACES = [
    ("gemini-cli", "gemini-cli", ".gemini/tmp/shop", None),
    ("gemini-cli", "gemini-cli", "$/.gemini/tmp/shop", "GEMINI_CLI_HOME"),
    ("qwen-code", "qwen-code", ".qwen/projects/-shop", None),
    ("qwen-code", "qwen-code", "$/projects/-shop", "QWEN_HOME"),
    ("opencode", "opencode-database", ".local/share/opencode", None),
    ("opencode", "opencode-database.2", "$/opencode", "XDG_DATA_HOME"),
    ("opencode", "opencode-tree", ".local/share/opencode", None),
    ("copilot-cli", "copilot-cli.jsonl", ".copilot/session-state/s-1/events.jsonl", None),
    ("copilot-cli", "copilot-cli.jsonl", "$/session-state/s-1.jsonl", "COPILOT_HOME"),
    ("pi", "pi.jsonl", ".pi/agent/sessions/--shop--/1_s-1.jsonl", None),
    ("pi", "pi.jsonl", "$/1_s-1.jsonl", "PI_CODING_AGENT_SESSION_DIR"),
    ("openclaw", "pi.jsonl", ".openclaw/agents/main/sessions/s-1.jsonl", None),
    ("openclaw", "openclaw-database", "$/agents/main/agent", "OPENCLAW_STATE_DIR"),
    ("cline", "cline", ".cline/data/sessions", None),
    ("cline", "cline", "$/sessions", "CLINE_DATA_DIR"),
    ("cline", "cline-task", ".cline/data", None),
    ("cline", "cline-task", f".config/Code/{EXTENSION}saoudrizwan.claude-dev", None),
    ("cline", "cline-task", f".vscode-server/data/{EXTENSION}saoudrizwan.claude-dev", None),
    ("roo-code", "cline-task", f"Library/Application Support/Cursor/{EXTENSION}rooveterinaryinc.roo-cline", None),
    ("kilo-code", "cline-task", f"$/Code/{EXTENSION}kilocode.kilo-code", "APPDATA"),
    ("cursor", "cursor.jsonl", ".cursor/projects/shop/agent-transcripts/s-1/s-1.jsonl", None),
    ("amp", "amp.json", ".local/share/amp/threads/T-1.json", None),
    ("amp", "amp.json", "$/amp/threads/T-1.json", "LOCALAPPDATA"),
    ("inspect-ai", "inspect-ai", "$", "INSPECT_LOG_DIR"),
    ("droid", "droid", ".factory/sessions/-shop", None),
]


def put(name, path):
    if (SAMPLES / name).exists():
        return write(path, (SAMPLES / name).read_bytes())
    return unpack(json.loads((SAMPLES.with_name("layouts") / f"{name}.json").read_bytes()), path)


@pytest.mark.parametrize(("agent", "name", "place", "variable"), PLACES)
def test_found_once_and_without_its_subagents(home, tmp_path, monkeypatch, agent, name, place, variable):
    if variable:
        monkeypatch.setenv(variable, str(tmp_path))
    put(name, home / place.replace("$", str(tmp_path)))
    [session] = list_sessions()
    trace = load(session.path)
    assert (session.agent, trace.agent, project_of(session)) == (agent, agent, trace.cwd)


def test_every_agent_has_a_place():
    assert {place[0] for place in PLACES} == AGENTS.keys() - {"claude-code", "codex"}


def test_a_session_that_opencode_moved_into_its_database_is_listed_once(home):
    put("opencode-tree", home / ".local/share/opencode")
    database = put("opencode-database", home / ".local/share/opencode")
    assert [session.path for session in list_sessions()] == [f"{database}#ses_1"]


def test_a_database_that_a_variable_names_and_kilos(home, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCODE_DB", str(put("opencode-database", tmp_path).rename(tmp_path / "mine.sqlite")))
    (kilo := put("opencode-database", home / ".local/share/kilo")).rename(kilo.with_name("kilo.db"))
    assert {(each.agent, load(each.path).agent) for each in list_sessions()} == {("opencode",) * 2, ("kilo-code",) * 2}


@pytest.mark.parametrize(
    ("agent", "folder", "variable"), [("opencode", "opencode", "OPENCODE_DB"), ("kilo-code", "kilo", "KILO_DB")]
)
def test_a_variable_may_hold_a_name_in_the_data_folder(home, monkeypatch, agent, folder, variable):
    (database := put("opencode-database", home / ".local/share" / folder)).rename(database.with_name("work.db"))
    monkeypatch.setenv(variable, "work.db")
    assert [(each.agent, load(each.path).agent) for each in list_sessions()] == [(agent, agent)]


def test_inspects_logs_are_those_of_the_current_folder(home, tmp_path, monkeypatch):
    log = put("inspect-ai.json", tmp_path / "logs/2026-05-04T09-00-00+00-00_orders_abc.json")
    write(tmp_path / "logs/server.json", {"level": "info"})
    monkeypatch.chdir(tmp_path)
    assert [session.path for session in list_sessions(tmp_path)] == [str(log)]
