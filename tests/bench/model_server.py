"""A model on loopback that has a calculator called a few times, and then answers.

Usage: model_server.py SECONDS_BEFORE_EACH_REPLY TOOL_CALLS. It prints its port.
"""

import asyncio
import json
import random
import resource
import sys
from typing import Any

DELAY = float(sys.argv[1])
TOOL_CALLS = int(sys.argv[2])
GENERATOR = random.Random(1)
# Four of these make a vector of 384 numbers.
QUARTERS = [",".join(f"{GENERATOR.gauss(0, 1):.4f}" for _ in range(96)) for _ in range(2000)]
counts = {"calls": 0, "at once": 0, "most at once": 0}


def completion(messages: list[dict[str, Any]]) -> str:
    results = [message["content"] for message in messages if message["role"] == "tool"]
    message: dict[str, Any] = {"role": "assistant", "content": " ".join(results)}
    if len(results) < TOOL_CALLS:
        function = {"name": "calculator", "arguments": f'{{"expression": "{len(results)}+1"}}'}
        call = {"id": f"call_{len(results)}", "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    finish = "stop" if message["content"] else "tool_calls"
    usage = {"prompt_tokens": 50, "completion_tokens": 10, "total_tokens": 60}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return json.dumps({"model": "m", "choices": [choice], "usage": usage})


def embeddings(texts: list[str]) -> str:
    vectors = (",".join(random.Random(text).choices(QUARTERS, k=4)) for text in texts)
    return '{"data": [' + ",".join(f'{{"embedding": [{it}]}}' for it in vectors) + "]}"


async def answer(body: dict[str, Any]) -> str:
    if not body:
        return json.dumps(counts)
    counts["calls"] += 1
    counts["at once"] += 1
    counts["most at once"] = max(counts["most at once"], counts["at once"])
    if DELAY > 0:
        await asyncio.sleep(DELAY)
    counts["at once"] -= 1
    return embeddings(body["input"]) if "input" in body else completion(body["messages"])


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            size = int(head.partition(b"content-length:")[2].partition(b"\r")[0])
            body = (await answer(json.loads(await reader.readexactly(size)))).encode()
            writer.write(
                b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
                b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
            )
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main() -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
