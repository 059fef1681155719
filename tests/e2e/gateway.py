"""A client of the `http` plugin, on nothing but the standard library."""

import http.client
import json
import socket
from dataclasses import dataclass

from harness import PATIENCE

TOKEN = "a-token-for-tests"
REVISION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
}
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}


def with_gateway(manifest, **config):
    entry = {"plugin": "http", "config": {"listen": "127.0.0.1:0", "token": TOKEN, **config}}
    return {**manifest, "services": {**manifest.get("services", {}), "web": entry}}


def rpc(method, id=1, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params} | (
        {} if id is None else {"id": id}
    )


def events(response):
    """Yields the name and the data of each, as it comes."""
    name = None
    while line := response.readline().decode():
        if line.startswith("event: "):
            name = line[7:].strip()
        elif line.startswith("data: "):
            yield name, "[DONE]" if line == "data: [DONE]\n" else json.loads(line[6:])
            name = None


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Gateway:
    def __init__(self, site, manifest=None, *args, **config):
        if manifest is not None:
            site.start(with_gateway(manifest, **config), *args)
        self.url = site.ps("web")["stats"]["url"]
        self.port = int(self.url.rpartition(":")[2])

    def begin(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        fields = {"Authorization": f"Bearer {TOKEN}", **named}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, path, data, {k: v for k, v in fields.items() if v is not None})
        return connection

    def request(self, *args, **headers):
        connection = self.begin(*args, **headers)
        response = connection.getresponse()
        answer = Answer(response.status, response.headers, response.read().decode())
        connection.close()
        return answer

    def get(self, path):
        answer = self.request("GET", path)
        assert answer.status == 200, answer.text
        return answer.json

    def post(self, path, body=None, status=200, **headers):
        answer = self.request("POST", path, body, **headers)
        assert answer.status == status, answer.text
        return answer.json

    def stream(self, path, body, **headers):
        return events(self.begin("POST", path, body, **headers).getresponse())

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE)

    def head(self, line, *fields):
        lines = [f"{line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {TOKEN}", *fields]
        return "\r\n".join([*lines, "", ""]).encode()


def stateless(method, **params):
    """The body and the headers of a request."""
    headers = {
        "MCP_Protocol_Version": REVISION,
        "Mcp_Method": method,
        "Mcp_Name": params.get("name"),
    }
    return rpc(method, **params | {"_meta": META | params.get("_meta", {})}), headers
