"""An MCP server that starts at once, as it imports no SDK, and answers no call of its tool."""

import json
import os
import sys
from pathlib import Path

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "desk", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "hang", "inputSchema": {"type": "object"}}]},
}
UNKNOWN = {"error": {"code": -32601, "message": "no such method"}}

Path("desk.pid").write_text(str(os.getpid()))
for request in map(json.loads, sys.stdin):
    if "id" in request and (method := request["method"]) != "tools/call":
        answer = {"result": RESULTS[method]} if method in RESULTS else UNKNOWN
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)
