"""Our client against the reference servers, and one on the official Python SDK."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest
from harness import eventually
from team import call, next_approval, reasoner, refused, scripted

PYTHON_SERVER = [sys.executable, str(Path(__file__).parent / "python_server.py")]


def client(**config):
    return {"tools": {"m": {"plugin": "mcp", "config": config}}}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def serve(site, command, port):
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    server = subprocess.Popen(command, env=site.env | {"PORT": str(port)})
    site.processes.append(server)
    eventually(listens)
    return server


def test_a_reasoner_reads_through_the_filesystem_server_and_writes_once_approved(site):
    (site.folder / "note.txt").write_text("the key is under the mat")
    read = {"name": "m_read_text_file", "arguments": {"path": "note.txt"}}
    write = {"name": "m_write_file", "arguments": {"path": "new.txt", "content": "milk"}}
    model = scripted(
        {"role": "user", "contains": "read", "tool_calls": [read]},
        {"role": "user", "tool_calls": [write]},
        {"text": "It says: {{input}}"},
    )
    site.start(
        client(command=["mcp-server-filesystem", "."])
        | {"agents": {"a": reasoner("m"), "model": model}}
    )
    assert site.ask("a", "read it") == "It says: the key is under the mat"
    assert "Access denied" in refused(site, "m/list_directory", path=str(site.folder.parent))
    caller = site.spawn("ask", "a", "write it")
    approval = next_approval(site)
    assert not (site.folder / "new.txt").exists()
    site.command("approve", approval["id"])
    assert caller.wait() == 0 and (site.folder / "new.txt").read_text() == "milk"


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_everything_server(site, transport):
    if transport == "stdio":
        site.start(client(command=["mcp-server-everything", "stdio"]))
    else:
        command = ["mcp-server-everything", "streamableHttp"]
        server = serve(site, command, port := free_port())
        site.start(client(url=f"http://127.0.0.1:{port}/mcp"))
        server.kill()
        server.wait()
        serve(site, command, port)
    assert call(site, "m/echo", message="hé") == "Echo: hé"
    assert "image" in [block["type"] for block in call(site, "m/get-tiny-image")]
    assert "temperature" in call(site, "m/get-structured-content", location="Chicago")
    assert refused(site, "m/get-sum", a="one")


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("protocol", ["auto", "handshake", "stateless"])
def test_a_server_on_the_python_sdk(site, transport, protocol):
    if transport == "stdio":
        site.start(client(command=PYTHON_SERVER, protocol=protocol))
    else:
        port = free_port()
        serve(site, [*PYTHON_SERVER, str(port)], port)
        site.start(client(url=f"http://127.0.0.1:{port}/mcp", protocol=protocol))
    assert call(site, "m/add", a=2, b=3) == "5"
    assert "valid integer" in refused(site, "m/add", a="x", b=3)
