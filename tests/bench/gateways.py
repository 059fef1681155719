"""An MCP tool beside the official Python SDK's, and the gateway with many streams open."""

import contextlib
import json
import resource
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from gateway import META, REVISION, Gateway, events, rpc
from harness import Site, eventually
from rows import Sample
from system import LAUNCH, ROOT
from systems import BUILT, MCP_PYTHON
from trials import Plan

TRANSPORTS = ("stdio", "HTTP")
WIDTHS = (1, 16)
CALLS = {
    (way, width): f"mcp: calls on {way}, {width} at once" for way in TRANSPORTS for width in WIDTHS
}
MEMORY = {way: f"mcp: peak memory on {way}" for way in TRANSPORTS}
OPEN = "streams: open at once"
SECONDS = 1
SECONDS_TO_FILL_JOURNAL = 12
STREAMS = 2000

MANIFEST = {
    "plugin_dirs": [str(BUILT / "plugins")],
    "tools": {"add": {"plugin": "add"}},
    "expose": "add",
}
PYTHON_SERVER = [MCP_PYTHON, ROOT / "tests/interop/python_server.py"]

# Sends a call, and reads a result. The clients are bare, so that the server is what is measured.
Channel = tuple[Callable[[bytes], object], Callable[[], bytes]]


@contextlib.contextmanager
def new_site() -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Site(Path(folder))) as site:
        yield site


def peak_memory(process: subprocess.Popen) -> float:
    return (
        int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0])
        / 1024
    )


def on_stdio(site: Site, system: str) -> tuple[subprocess.Popen, Callable[[], Channel]]:
    site.write(MANIFEST)
    command = [*LAUNCH, "mcp"] if system == "plugbay" else PYTHON_SERVER
    server = subprocess.Popen(
        command, cwd=site.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    site.processes.append(server)
    return server, lambda: (
        lambda body: server.stdin.raw.write(body + b"\n"),
        server.stdout.readline,
    )


def read_body(stream: IO[bytes]) -> bytes:
    length = 0
    while line := stream.readline().strip().lower():
        if line.startswith(b"content-length:"):
            length = int(line[15:])
    return stream.read(length)


def on_http(site: Site, system: str) -> tuple[subprocess.Popen, Callable[[], Channel]]:
    if system == "plugbay":
        port, server = Gateway(site, MANIFEST, token="", require_token=False).port, site.host
    else:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        server = subprocess.Popen([*PYTHON_SERVER, str(port)])
        site.processes.append(server)
    head = (
        f"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Type: application/json\r\n"
        f"Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: {REVISION}\r\n"
        "Mcp-Method: tools/call\r\nMcp-Name: add\r\nContent-Length: %d\r\n\r\n%s"
    ).encode()

    def connect() -> Channel:
        def attempt() -> socket.socket | None:
            with contextlib.suppress(ConnectionRefusedError):
                return socket.create_connection(("127.0.0.1", port))
            return None

        connection = eventually(attempt)
        stream = connection.makefile("rb")
        return lambda body: connection.sendall(head % (len(body), body)), lambda: read_body(stream)

    return server, connect


def rate(channels: list[Channel], seconds: float) -> float:
    call = json.dumps(
        rpc("tools/call", "%d", name="add", arguments={"a": 2, "b": 3}, _meta=META)
    ).encode()
    began, count = time.perf_counter(), 0
    for number, (send, _) in enumerate(channels):
        send(call % -(number + 1))
    while time.perf_counter() - began < seconds:
        for send, read in channels:
            assert b'"text":"5"' in read()
            send(call % (count := count + 1))
    for _, read in channels:
        assert b'"text":"5"' in read()
    return (count + len(channels)) / (time.perf_counter() - began)


def mcp(_: str, plan: Plan) -> Iterator[Sample]:
    for system in [
        name for name in ("plugbay", "mcp-python") if name in plan.systems
    ] * plan.rounds:
        for way, start in zip(TRANSPORTS, (on_stdio, on_http), strict=True):
            with new_site() as site:
                server, connect = start(site, system)
                rate([connect()], 0)
                rate([connect()], SECONDS / 5)
                for width in WIDTHS:
                    channels = [connect() for _ in range(width)]
                    yield Sample(CALLS[way, width], 2, system, rate(channels, SECONDS), "calls/s")
                rate(channels, SECONDS_TO_FILL_JOURNAL if system == "plugbay" else 0)
                yield Sample(MEMORY[way], 2, system, peak_memory(server), "MiB")


def streams(_: str, plan: Plan) -> Iterator[Sample]:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    for _round in range(plan.rounds if "plugbay" in plan.systems else 0):
        with new_site() as site:
            web = Gateway(
                site, {"agents": {"held": {"plugin": "upper"}, "echo": {"plugin": "echo"}}}
            )
            site.command("pause", "held")
            bodies = [{"to": "held", "payload": f"n{n}", "stream": True} for n in range(STREAMS)]
            waiting = [events(web.begin("POST", "/api/ask", body).getresponse()) for body in bodies]
            assert all(next(stream)[0] == "started" for stream in waiting)
            times = []
            for _ in range(200):
                began = time.perf_counter()
                assert web.post("/api/ask", {"to": "echo", "payload": "x"})["payload"] == "x"
                times.append((time.perf_counter() - began) * 1000)
            site.command("resume", "held")
            answered = sum(
                next(stream)[1]["payload"] == f"N{n}" for n, stream in enumerate(waiting)
            )
            yield Sample(OPEN, 2, "plugbay", answered, "streams")
            yield Sample(
                "streams: another request meanwhile, median",
                2,
                "plugbay",
                statistics.median(times),
                "ms",
            )
            yield Sample("streams: peak memory", 2, "plugbay", peak_memory(site.host), "MiB")
