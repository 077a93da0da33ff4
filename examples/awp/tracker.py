"""A toy MCP server over stdio, with made-up changes. It sends nothing anywhere."""

from mcp.server import MCPServer

server = MCPServer("tracker", version="1.0.0")


@server.tool()
def list_changes(version: str) -> str:
    """The changes that went into a version, one a line."""
    return "Search finds words with accents\nExports keep their column order\nStart-up takes half as long"


@server.tool()
def send_announcement(text: str) -> str:
    """Tells the mailing list of a release."""
    return "sent"


if __name__ == "__main__":
    server.run()
