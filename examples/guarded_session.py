"""Plays Claude Code's part: writes a transcript, and asks `awi-tui guard` before each call. No command is run.

python examples/guarded_session.py
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

POLICY = "{version: 1, rules: [{id: no-secrets, never_read: .env}]}"
COMMANDS = [*["make deploy"] * 4, "cat .env", "cat Makefile"]

with TemporaryDirectory() as folder, open(path := Path(folder, "session.jsonl"), "w", buffering=1) as transcript:
    (policy := Path(folder, "policy.yaml")).write_text(POLICY)
    guard = [sys.executable, "-m", "awi_tui", "guard", "--policy", policy]

    def write(role, number, block):
        message = {"id": f"message-{number}", "role": role, "content": [block]}
        line = {"type": role, "uuid": f"{role}-{number}", "sessionId": "demo", "cwd": "/repo", "message": message}
        print(json.dumps(line), file=transcript)

    for number, command in enumerate(COMMANDS):
        call_id, arguments = f"call-{number}", {"command": command}
        write("assistant", number, {"type": "tool_use", "id": call_id, "name": "Bash", "input": arguments})
        event = {"hook_event_name": "PreToolUse", "transcript_path": str(path), "cwd": "/repo"}
        event |= {"tool_name": "Bash", "tool_input": arguments, "tool_use_id": call_id}
        verdict = subprocess.run(guard, input=json.dumps(event), capture_output=True, text=True)
        if verdict.returncode == 2:
            print(f"stopped  {command}", *verdict.stderr.splitlines(), sep="\n    ")
            result = f"PreToolUse:Bash hook error: {verdict.stderr}"
        else:
            print(f"ran      {command}")
            result = "Exit code 2\nmake: *** No rule to make target 'deploy'."
        write("user", number, {"type": "tool_result", "tool_use_id": call_id, "content": result, "is_error": True})
