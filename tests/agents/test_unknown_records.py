"""A kind of record that an agent adds later is warned of if it looks like a call, and only then."""

import json

import pytest
from agent_logs import kinds
from reading import SAMPLES, load, write

from awi_engine.core.damage import DamageKind

LOGS = ["gemini-stream", "qwen-code", "qwen-stream", "opencode-stream", "copilot-cli", "pi", "cursor"]
CALL = {"toolName": "deploy", "arguments": {"to": "prod"}}
ENVELOPE = ("sessionId", "sessionID", "session_id", "timestamp")


def extended(name, kind, data, tmp_path):
    content = (SAMPLES / f"{name}.jsonl").read_bytes()
    last = json.loads(content.splitlines()[-1])
    line = {key: last[key] for key in ENVELOPE if key in last} | {"type": kind, "data": data}
    return load(write(tmp_path / "log.jsonl", content, line))


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize(("data", "warned"), [(CALL, [DamageKind.UNREADABLE_CALL]), ({"theme": "dark"}, [])])
def test_a_new_kind_of_line(name, data, warned, tmp_path):
    assert kinds(extended(name, "novelty", data, tmp_path)) == warned


@pytest.mark.parametrize(("kind", "warned"), [("assistant.novelty", 1), ("session.novelty", 1), ("hook.novelty", 0)])
def test_a_new_kind_in_one_of_copilots_families(kind, warned, tmp_path):
    assert kinds(extended("copilot-cli", kind, CALL, tmp_path)) == [DamageKind.UNREADABLE_CALL] * warned
