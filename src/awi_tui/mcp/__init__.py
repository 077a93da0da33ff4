"""A read-only MCP server. Only `server.py` needs the SDK."""
