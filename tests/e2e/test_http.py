"""The gateway's API."""

import json
import re

import pytest
from gateway import Gateway, with_gateway
from harness import eventually, ledger
from system import ROOT
from team import mistakes, next_approval, reasoner, scripted

BASICS = {
    "agents": {
        "upper": {"plugin": "upper"},
        "h": {"plugin": "handler", "config": {"token": "hush-1234"}},
    },
    "tools": {"calculator": {"plugin": "calculator"}, "test": {"plugin": "showcase"}},
}


def ask(web, to, payload, status=200, **keys):
    return web.post("/api/ask", {"to": to, "payload": payload, **keys}, status)


def test_agents_are_listed_and_inspected_without_their_secrets(site):
    web = Gateway(site, BASICS)
    assert {each["name"] for each in web.get("/api/agents")} == site.ps().keys()
    assert web.get("/api/agents/calculator")["tools"][0]["schema"]["required"] == ["expression"]
    for name, secret in {"h": "hush-1234", "web": "a-token-for"}.items():
        assert secret not in json.dumps(web.get(f"/api/agents/{name}"))
    assert 'did you mean \\"upper' in web.request("GET", "/api/agents/uper").text


def test_ask_gives_text_json_bytes_and_typed_errors(site):
    web = Gateway(site, BASICS)
    assert ask(web, "upper", "héllo\n")["payload"] == "HéLLO\n"
    assert ask(web, "calculator", {"expression": "6*7"})["payload"] == 42
    assert (
        ask(web, "test/bytes", {}).items() >= {"content_type": "binary", "payload": "/wE="}.items()
    )
    exact = "[0.30000000000000004, 123456789012345678901234567890]"
    body = f'\ufeff{{"payload":\r\n{{"a": {exact}}}, "to": "test/echo"}}'.encode()
    assert exact in web.request("POST", "/api/ask", body).text
    for to, payload, status, code in [
        ("nobody", "x", 404, "not_found"),
        ("calculator", {}, 422, "invalid"),
        ("h", "throw", 502, "failed"),
    ]:
        error = ask(web, to, payload, status)["error"]
        assert error["code"] == code and "hush" not in error["message"]
    assert ask(web, "h", "ignore", 504, timeout_ms=20)["error"]["code"] == "timed_out"
    assert {m["from_agent"] for m in site.lines("log") if m["type"] == "task"} == {"external"}


@pytest.mark.parametrize(
    "body, reason",
    [
        (b"{", "not valid JSON"),
        (b"[" * 1000, "not valid JSON"),
        ([], "not a JSON object"),
        ({"to": "upper"}, '"payload" is missing'),
        ({"to": "upper", "text": "x"}, 'no key "text"'),
        ({"to": "upper", "payload": "", "priority": "top"}, "low, normal"),
    ],
)
def test_a_bad_body_is_named(site, body, reason):
    assert reason in Gateway(site, BASICS).post("/api/send", body, 400)["error"]["message"]


def test_a_stream_has_its_parts_in_order_and_ends_in_a_reply_or_an_error(site):
    web = Gateway(site, BASICS)

    def stream(to, payload):
        return list(web.stream("/api/ask", {"to": to, "payload": payload, "stream": True}))

    started, *parts, last = stream("h", "stream 5000")
    assert (started[0], last[0], last[1]["payload"]) == ("started", "reply", "end")
    assert [data["payload"] for _, data in parts] == [f"{i}," for i in range(5000)]
    assert stream("h", "stream 2 cut")[-1][0] == "error"
    assert "".join(data["payload"] for _, data in stream("test/halves", {})[1:]) == "日done"


def test_a_caller_that_leaves_cancels_its_request(site):
    web = Gateway(site, BASICS)
    connection = web.begin("POST", "/api/ask", {"to": "test/hold", "payload": {}})
    site.until("test", active=1)
    connection.close()
    site.until("test", active=0, open_requests=0)


def test_what_was_accepted_outlasts_a_kill(site):
    manifest = {
        "agents": {
            "u": {"plugin": "upper", "outputs": {"out": "print"}},
            "print": {"plugin": "print"},
        }
    }
    web = Gateway(site, manifest)
    web.post("/api/agents/u/pause")
    for number in range(20):
        web.post("/api/send", {"to": "u", "payload": f"n{number}"}, 202)
    site.host.kill()
    site.host.wait()
    assert site.command("run", "--until-idle").stdout.split() == [
        f"N{number}" for number in range(20)
    ]


def test_lifecycle_and_wiring(site):
    site.put("ledger", ledger("v1"))
    agents = {
        "a": {"plugin": "ledger", "uses": "b"},
        "b": {"plugin": "echo", "replicas": 2, "outputs": {"out": "topic:t"}},
        "c": {"plugin": "handler", "subscribe": "t"},
    }
    web = Gateway(site, {"agents": agents})
    for verb, state in {"pause": "paused", "resume": "running"}.items():
        web.post(f"/api/agents/b/{verb}")
        assert site.ps("b.1")["state"] == site.ps("b.2")["state"] == state
    site.put("ledger", ledger("v2"))
    assert web.post("/api/agents/a/reload")["changes"][0].startswith("~ a")
    web.post("/api/agents/a/rollback")
    assert site.ps("a")["reloads"] == 2
    assert "itself" in web.post("/api/agents/web/stop", status=409)["error"]["message"]
    web.post("/api/agents/role:gateway/stop", status=404)
    ask(web, "c", "send a x")
    edges = {(e["from"], e["to"], e["kind"]) for e in web.get("/api/wiring")["edges"]}
    assert edges == {
        ("a", "b", "uses"),
        ("b", "topic:t", "output"),
        ("topic:t", "c", "subscription"),
        ("c", "a", "seen"),
    }
    for name, status in {"a": 200, "b": 200, "c": 409}.items():
        web.post(f"/api/agents/{name}/stop", status=status)


def test_approvals_dead_letters_and_traces(site):
    model = scripted(
        {
            "role": "user",
            "tool_calls": [{"name": "calculator", "arguments": {"expression": "6*7"}}],
        },
        {"text": "It is {{input}}"},
    )
    guarded = {"plugin": "calculator", "approval": "required"}
    web = Gateway(
        site, {"agents": {"a": reasoner("calculator"), "model": model, "calculator": guarded}}
    )
    waiting = web.begin("POST", "/api/ask", {"to": "a", "payload": "?"})
    approval = next_approval(site)
    assert web.get("/api/approvals") == [approval]
    web.post(f"/api/approvals/{approval['id']}/approve")
    reply = json.load(waiting.getresponse())
    assert reply["payload"] == "It is 42"
    trace = web.get(f"/api/traces/{reply['trace_id']}")
    assert [m["id"] for m in trace["messages"]] == [m["id"] for m in site.lines("log")]
    assert [(t["id"], t["messages"]) for t in web.get("/api/traces")] == [
        (trace["id"], trace["total"])
    ]

    ask(web, "calculator", {"expression": "1"}, 504, timeout_ms=50)
    site.until("calculator", queued=0)
    long = {"expression": "1+" * 9000 + "1"}
    web.post("/api/send", {"to": "calculator", "payload": long}, 202)
    web.post(f"/api/approvals/{next_approval(site)['id']}/deny", {"reason": "too long"})
    letter, _ = web.get("/api/dead-letters")["letters"]
    assert letter["payload_cut"] and letter["reason"].endswith("too long")
    assert web.post("/api/dead-letters/retry")["sent"] == 2
    assert web.post(f"/api/traces/{next_approval(site)['trace_id']}/cancel")["ended"] == 1


def test_health_follows_the_agents(site):
    web = Gateway(site, BASICS)
    assert web.request("GET", "/healthz", Authorization=None).json == {"status": "ok"}
    ask(web, "h", "abort")
    eventually(lambda: web.request("GET", "/healthz").status == 503)


def test_a_stop_lets_the_answers_under_way_out(site):
    web = Gateway(site, BASICS)
    waiting = web.begin("POST", "/api/ask", {"to": "h", "payload": "defer 300"})
    eventually(lambda: web.get("/api/agents/h")["accepted"] > 0)
    site.stop()
    assert json.load(waiting.getresponse())["payload"] == "later"


def test_a_reload_of_the_gateway_answers_those_it_cuts_off(site):
    web = Gateway(site, BASICS)
    waiting = web.begin("POST", "/api/ask", {"to": "test/hold", "payload": {}})
    site.until("test", active=1)
    site.command("reload", "web")
    assert waiting.getresponse().status == 503
    site.until("test", active=0)
    assert ask(Gateway(site), "upper", "a")["payload"] == "A"


def test_the_description_has_every_route(site):
    source = (ROOT / "plugins/gateways/http/routes.cpp").read_text()
    routes = set(re.findall(r'\{"(GET|POST)", "(/(?:api|v1|metrics|healthz)[^"]*)"', source))
    paths = Gateway(site, BASICS).get("/openapi.json")["paths"]
    assert {(method.upper(), path) for path in paths for method in paths[path]} == routes


def test_mistakes_in_its_config_are_named(site):
    for config, reason in [
        ({"listen": "example.com:80"}, "IP address and a port"),
        ({"listen": "127.0.0.1:99999"}, "IP address and a port"),
        ({"listen": "0.0.0.0:80", "token": "", "require_token": False}, "only while"),
        ({"origins": ["*"]}, "write a site"),
        ({"hosts": ["http://a"]}, "a name alone"),
    ]:
        assert reason in mistakes(site, with_gateway({}, **config))


def test_a_port_in_use_fails_the_start(site):
    port = Gateway(site, BASICS).port
    site.write(with_gateway({}, listen=port))
    assert f"cannot listen on 127.0.0.1:{port}" in site.refusal("run", "--state-dir", "other")
