import json
import subprocess
import sys

import pytest
from reading import SAMPLES, load, write

LOADED = """
import json, sys
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey
survey([sys.argv[1]], id, Options())
print(json.dumps([name for name in sys.modules if name.startswith("awi_engine.formats")]))
"""
CHAT = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello"}]


@pytest.mark.parametrize("document", [CHAT, {"model": "gpt-4o", "messages": CHAT}], ids=["bare", "wrapped"])
def test_a_list_of_chat_messages_loads_no_other_reader(document, tmp_path):
    path = write(tmp_path / "chat.json", document)
    loaded = json.loads(subprocess.run([sys.executable, "-c", LOADED, path], capture_output=True, check=True).stdout)
    assert len(loaded) <= 15, loaded
    assert not [name for name in loaded if ".agents" in name or ".spans" in name]


def test_a_trace_says_which_agent_wrote_it():
    agents = [load(SAMPLES / name).agent for name in ("claude-code.jsonl", "codex-exec.jsonl", "awi.json")]
    assert agents == ["claude-code", "codex", None]
