"""Runs release-notes.workflow.yaml with no key, and verifies its log.

The model is a SCRIPT on a loopback port: three fixed replies, with made-up token counts and prices. The runtime, the
MCP server, the sandbox and the approval are real.
"""

import json
import os
import pwd
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
VERSION = "1.4.0"
STOPPED = 11  # the exit code of a run that was not approved


def scripted_call(messages):
    results = [message["content"] for message in messages if message["role"] == "tool"]
    if not results:
        return "tracker__list_changes", {"version": VERSION}
    notes = "\n".join(f"- {line}" for line in results[0].splitlines())
    if len(results) == 1:
        return "tracker__send_announcement", {"text": notes}  # which the policy denies
    return "complete_step", {"notes": notes}


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        messages = json.loads(request)["messages"]
        name, arguments = scripted_call(messages)
        function = {"name": name, "arguments": json.dumps(arguments)}
        message = {
            "role": "assistant",
            "tool_calls": [{"id": f"c{len(messages)}", "type": "function", "function": function}],
        }
        given, made = len(request) // 4, len(function["arguments"]) // 4
        reply = {
            "id": "scripted",
            "object": "chat.completion",
            "created": 1,
            "model": "scripted-demo",
            "choices": [{"index": 0, "finish_reason": "tool_calls", "message": message}],
            "usage": {"prompt_tokens": given, "completion_tokens": made, "total_tokens": given + made},
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


def bindings(port):
    prices = {"scripted-demo": {"input": 3, "output": 15}}
    tracker = {"command": [sys.executable, str(HERE / "tracker.py")], "resources": {"list_changes": "version"}}
    return {
        "version": 1,
        "providers": {"demo": {"api": "openai", "baseUrl": f"http://127.0.0.1:{port}/v1", "prices": prices}},
        "servers": {"tracker": tracker},
        "users": {pwd.getpwuid(os.getuid()).pw_name: ["release-manager"]},
    }


def awp(*words):
    with subprocess.Popen([sys.executable, "-m", "awi_tui", "awp", *map(str, words)]) as process:
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:  # the run has had it too, and is ending
                continue


def main():
    print("The model in this demo is a script, not a language model. Its tokens and prices are made up.\n", flush=True)
    folder = Path(tempfile.mkdtemp(prefix="awp-demo-"))
    log, workspace = folder / "run.events.jsonl", folder / "workspace"
    workspace.mkdir()
    with HTTPServer(("127.0.0.1", 0), ScriptedModel) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        (folder / "bindings.json").write_text(json.dumps(bindings(model.server_port), indent=2))
        code = awp(
            *("run", HERE / "release-notes.workflow.yaml", "--bindings", folder / "bindings.json"),
            *("--input", f"version={VERSION}", "--workspace", workspace, "--audit-out", log),
        )
        model.shutdown()
    if code == 0:
        print(f"The notes: {workspace / 'NOTES.md'}\n", flush=True)
        checks = ("--record", folder / "run.record.json", "--payload", "metadata", "--integrity", "hash-chain")
        code = awp("audit", "--log", log, *checks)
    if log.exists():
        print(f"\nOpen the run: {Path(sys.executable).with_name('awi-tui')} {log}")
    return 0 if code == STOPPED else code


if __name__ == "__main__":
    sys.exit(main())
