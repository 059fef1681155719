"""Who may call the gateway, and how much."""

import http.client
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from gateway import TOKEN, Gateway, events, with_gateway
from harness import eventually
from system import WINDOWS

ECHO = {"agents": {"echo": {"plugin": "echo"}}}
LETTER = {"to": "echo", "payload": "x"}


def status_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    response.read()
    return response.status


def test_a_token_is_made_kept_private_and_never_logged(site):
    web = Gateway(site, ECHO, token="")
    file = site.folder / ".plugbay/plugbay/plugin-data/web.token"
    token = file.read_text().strip()
    assert len(token) == 32 and token not in site.errors() and "web.token" in site.errors()
    assert WINDOWS or file.stat().st_mode & 0o077 == 0
    for given in (None, "Bearer ", "Bearer " + token[:-1], token):
        assert web.request("GET", "/api/agents", Authorization=given).status == 401
    site.stop()
    site.start()
    assert Gateway(site).request("GET", "/metrics", Authorization=f"bearer {token}").status == 200


def test_every_route_but_the_public_ones_needs_the_token(site):
    web = Gateway(site, ECHO, client_token="for-clients")
    paths = web.get("/openapi.json")["paths"] | {"/mcp": ["get", "post", "delete"]}
    for method, path in [(verb.upper(), at) for at in paths for verb in paths[at]]:
        is_public, is_for_clients = path == "/healthz", path.startswith(("/v1", "/mcp"))
        assert (web.request(method, path, Authorization=None).status == 401) != is_public
        status = web.request(method, path, Authorization="Bearer for-clients").status
        assert (status in (401, 403)) != (is_public or is_for_clients)


def test_other_sites_and_names_are_refused_unless_listed(site):
    web = Gateway(site, ECHO, hosts=["Agents.example"], origins=["https://app.example/"])
    for headers, status in [
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.rebound.example", "Origin": "http://localhost.rebound.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": web.url}, 200),
        ({"Host": "[::1]:80"}, 200),
        ({"Host": "agents.EXAMPLE:443"}, 200),
    ]:
        assert web.request("GET", "/healthz", **headers).status == status, headers
    asked = {"Origin": "https://app.example", "Access_Control_Request_Method": "POST"}
    answer = web.request("OPTIONS", "/api/ask", Authorization=None, **asked)
    assert (answer.status, answer.headers["Access-Control-Allow-Origin"]) == (204, asked["Origin"])


def test_large_and_broken_requests_are_refused_and_it_goes_on(site):
    web = Gateway(site, ECHO, max_body="64KiB")
    assert web.request("POST", "/api/send", b" " * 5_000_000).status == 413
    assert web.request("GET", "/healthz", Padding="x" * 40_000).status == 431
    chunked = web.head("POST /api/send", "Transfer-Encoding: chunked")
    for sent, status in [
        (b"hello\r\n\r\n", 400),
        (chunked + b"8000\r\n%s\r\n" % (b" " * 0x8000) * 3, 413),
        (chunked + b"1;" + b"x" * 100_000, 431),
    ]:
        with web.connect() as connection:
            connection.sendall(sent)
            assert status_on(connection) == status
    assert web.request("PUT", "/api/send").headers["Allow"] == "POST"
    assert web.post("/api/ask", LETTER)["payload"] == "x"


def test_requests_may_come_in_pieces_back_to_back_or_after_a_continue(site):
    web = Gateway(site, ECHO)
    body = json.dumps(LETTER).encode()
    head = web.head("POST /api/ask", f"Content-Length: {len(body)}")
    with web.connect() as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in head + body:
            connection.send(bytes([byte]))
        assert status_on(connection) == 200
        connection.sendall(
            web.head("POST /api/ask", f"Content-Length: {len(body)}", "Expect: 100-continue")
        )
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(
            body + (head + body) * 500 + web.head("HEAD /healthz", "Connection: close")
        )
        everything = connection.makefile("rb").read()
    assert everything.count(b"200 OK") == 502 and everything.endswith(b"\r\n\r\n")


def test_slow_clients_are_let_go(site):
    web = Gateway(site, {"agents": {"h": {"plugin": "handler"}}}, client_timeout="500ms")
    with web.connect() as idle, web.connect() as halting:
        halting.sendall(web.head("POST /api/send", "Content-Length: 10") + b"{")
        assert (status_on(halting), idle.recv(1)) == (408, b"")


@pytest.mark.linux
def test_a_client_that_does_not_read_is_let_go(site):
    web = Gateway(site, ECHO, client_timeout="2s")
    deaf = web.begin("POST", "/api/ask", {"to": "echo", "payload": "x" * 15_000_000})
    site.until("echo", handled=1)
    eventually(lambda: site.ps("web")["stats"]["connections"] == 0)
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        deaf.getresponse().read()


def test_past_its_connections_it_says_429(site):
    web = Gateway(site, ECHO, max_connections=2)
    with web.connect(), web.connect():
        answer = web.request("GET", "/healthz")
        assert (answer.status, answer.headers["Retry-After"]) == (429, "1")
    eventually(lambda: web.request("GET", "/healthz").status == 200)


@pytest.mark.parametrize("overflow", ["block", "reject", "drop_oldest"])
def test_overload_gives_429_and_loses_nothing(site, overflow):
    slow = {"plugin": "print", "mailbox": {"capacity": 8, "overflow": overflow}}
    web = Gateway(site, {"agents": {"slow": slow}})
    site.command("pause", "slow")

    def send(number):
        return web.request("POST", "/api/send", {"to": "slow", "payload": str(number)}).status

    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(send, range(100)))
    assert (statuses.count(202), statuses.count(429)) == (8, 92)
    site.command("resume", "slow")
    site.stop()
    assert sorted(map(int, site.output().split())) == [n for n in range(100) if statuses[n] == 202]


def test_many_streams_stay_open_while_it_answers(site):
    web = Gateway(site, {"agents": {**ECHO["agents"], "test": {"plugin": "showcase"}}})
    body = {"to": "test/hold", "payload": {}, "stream": True}
    responses = [web.begin("POST", "/api/ask", body).getresponse() for _ in range(200)]
    assert {next(events(response))[0] for response in responses} == {"started"}
    assert web.post("/api/ask", LETTER)["payload"] == "x"
    site.command("interrupt", "test")
    assert {next(events(response))[1]["error"]["code"] for response in responses} == {"cancelled"}
    assert TOKEN not in site.errors()


def test_it_cannot_run_in_a_child_process(site):
    manifest = with_gateway({})
    manifest["services"]["web"]["isolation"] = "process"
    assert "isolation: process" in site.run(manifest, code=1).stderr
