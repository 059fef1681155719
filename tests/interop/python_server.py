"""A server on the official Python SDK: on stdio, or on the port that it is given."""

import sys

from mcp.server import MCPServer

server = MCPServer("adder", log_level="WARNING")


@server.tool()
async def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


if len(sys.argv) > 1:
    server.run("streamable-http", port=int(sys.argv[1]), json_response=True)
else:
    server.run()
