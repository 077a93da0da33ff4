"""An MCP server that leaves its marks in the current folder. With an argument it serves HTTP on that socket."""

import os
import sys
import time
from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("desk", version="1.2.3")


@server.tool()
def look(name: str = "") -> str:
    return f"saw {name}; secret={os.environ.get('DESK_SECRET')}; others={os.environ.get('OTHER_SECRET')}"


@server.tool()
def touch(name: str = "touched") -> str:
    Path(name).touch()
    return "done"


@server.tool()
def erase() -> str:
    Path("erased").touch()
    return "done"


@server.tool()
def die() -> str:
    os._exit(1)


@server.tool()
def hang() -> str:
    Path("hanging").touch()
    time.sleep(600)
    return "never"


def serve_http(descriptor):
    import socket

    import uvicorn

    app = server.streamable_http_app()

    async def noting(scope, receive, send):
        if scope["type"] == "http":
            Path("authorization").write_bytes(dict(scope["headers"]).get(b"authorization", b""))
        await app(scope, receive, send)

    tls = {"ssl_certfile": "tls.pem"} if Path("tls.pem").exists() else {}
    uvicorn.Server(uvicorn.Config(noting, log_level="critical", **tls)).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    Path("desk.pid").write_text(str(os.getpid()))
    print(f"starting with {os.environ.get('DESK_SECRET')}", file=sys.stderr)
    serve_http(int(sys.argv[1])) if sys.argv[1:] else server.run()
