"""An MCP server on stdio that misbehaves as its arguments and its tools' names say."""

import json
import os
import signal
import sys
import time

TRAITS = sys.argv[1:]
tools = [
    "echo",
    "noisy",
    "die",
    "hang",
    "grow",
    "fail",
    "ping_me",
    "broken",
    "environment",
    "write",
]


def say(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


def page(cursor):
    """One tool on each, and the first cursor is the empty string."""
    index = 0 if cursor is None else int(cursor or 1)
    tool = {"name": tools[index], "inputSchema": {"type": "object"}}
    if tool["name"] == "write":
        tool["annotations"] = {"readOnlyHint": False}
    more = {"nextCursor": str(index + 1) if index else ""} if index + 1 < len(tools) else {}
    return {"tools": [tool], **({"nextCursor": "1"} if "endless" in TRAITS else more)}


def call(request, line):
    name = request["params"]["name"]
    if name == "die":
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(3)
    if name == "noisy":
        print("x" * 1_000_000, file=sys.stderr, flush=True)
    if name == "grow":
        tools.append("grown")
        say(method="notifications/tools/list_changed")
    if name == "ping_me":
        say(id="p", method="ping")
        return text(sys.stdin.readline())
    if name == "broken":
        print(f'{{"id": {request["id"]}, "result": NaN}}', flush=True)
    if name in ("hang", "broken"):
        return None
    if name == "environment":
        return text(json.dumps(dict(os.environ)))
    return text("it is broken", isError=True) if name == "fail" else text(line)


def result_for(request, line):
    method, is_modern = request["method"], "stateless" in TRAITS
    capabilities = {"capabilities": {"tools": {"listChanged": True}}}
    if method == "server/discover" and "fragile" in TRAITS:
        sys.exit("expected initialize")
    if method == "subscriptions/listen" or (method == "server/discover" and "deaf" in TRAITS):
        return None
    if method == ("server/discover" if is_modern else "initialize"):
        return capabilities | {"supportedVersions": ["2026-07-28"], "protocolVersion": "2025-06-18"}
    if method == "tools/list":
        return page(request["params"].get("cursor"))
    if method == "tools/call":
        return call(request, line)
    return say(id=request["id"], error={"code": -32601, "message": "no such method"})


def main():
    with open("pids", "a") as file:
        print(os.getpid(), file=file)
    if os.path.exists("refuse"):
        print("no licence", file=sys.stderr)
        sys.exit(7)
    if "stubborn" in TRAITS:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print("Welcome to the mock", flush=True)
    for line in sys.stdin:
        with open("heard", "a") as file:
            file.write(line)
        request = json.loads(line)
        if "id" in request and (result := result_for(request, line)) is not None:
            say(id=request["id"], result=result)
    if "stubborn" in TRAITS:
        time.sleep(600)


main()
