"""What the conformance suite runs as our client: a host whose `mcp` plugin calls each tool."""

import json
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
from gateway import Gateway
from harness import Site

with tempfile.TemporaryDirectory() as folder:
    site = Site(Path(folder))
    try:
        entry = {"plugin": "mcp", "config": {"url": sys.argv[-1]}, "approval": "none"}
        web = Gateway(site, {"tools": {"m": entry}})
        every = [
            {"name": tool["name"], "arguments": {"a": 1, "b": 2}}
            for tool in web.get("/api/agents/m")["tools"]
        ]
        for call in json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}")).get(
            "toolCalls", every
        ):
            print(
                web.request(
                    "POST", "/api/ask", {"to": f"m/{call['name']}", "payload": call["arguments"]}
                ).text
            )
        site.stop()
    finally:
        site.close()
