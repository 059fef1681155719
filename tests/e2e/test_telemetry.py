"""Metrics, spans, trace context and JSON logs. The official checkers are in ../interop."""

import json

import pytest
from gateway import Gateway
from harness import eventually
from provider import Provider, call, completion, refusal
from team import reasoner

TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
ECHO = {"agents": {"echo": {"plugin": "echo"}}}


@pytest.fixture
def collector():
    collector = Provider()
    collector.answer = lambda body: {}
    yield collector
    collector.close()


def exporter(collector, **config):
    return {
        "otlp": {"plugin": "otlp", "config": {"url": collector.url, "interval": "10ms", **config}}
    }


def spans_in(requests):
    spans = [s for body in requests for s in body["resourceSpans"][0]["scopeSpans"][0]["spans"]]
    return [s | {a["key"]: next(iter(a["value"].values())) for a in s["attributes"]} for s in spans]


def test_metrics_follow_the_agents_and_the_requests(site):
    web = Gateway(site, {"agents": {"h": {"plugin": "handler"}}})
    web.post("/api/ask", {"to": "h", "payload": "throw"}, 502)
    site.until("h", dead_letters=1)
    assert {
        'plugbay_agent_dead_letters_total{agent="h"} 1',
        'plugbay_agent_stat{agent="h",name="ticks"} 0',
        'plugbay_http_requests_total{route="/api/ask",code="502"} 1',
        'plugbay_http_request_duration_seconds_bucket{route="/api/ask",le="+Inf"} 1',
    } <= set(web.request("GET", "/metrics").text.splitlines())


@pytest.mark.parametrize(
    "header, joins",
    [
        (f"00-{TRACE}-{SPAN}-03", True),
        (f"01-{TRACE}-{SPAN}-00-more", True),
        (f"00-{TRACE}-{SPAN}-00-more", False),
        (f"ff-{TRACE}-{SPAN}-01", False),
        (f"00-{TRACE.upper()}-{SPAN}-01", False),
        (f"00-{TRACE}-{'0' * 16}-01", False),
    ],
)
def test_only_a_valid_traceparent_is_joined(site, header, joins):
    answer = Gateway(site, ECHO).request(
        "POST", "/api/send", {"to": "echo", "payload": ""}, traceparent=header
    )
    trace = answer.json["trace_id"]
    assert (trace.replace("-", "") == TRACE) == joins
    assert answer.headers["traceparent"][3:35] == trace.replace("-", "")
    site.stop()
    assert "external -> echo" in site.command("trace", trace.replace("-", "")).stdout
    site.command("replay", "echo")


@pytest.mark.linux
def test_a_conversation_is_one_tree_of_spans_without_its_words(site, provider, collector):
    provider.answer = [
        completion(calls=[call("calculator", {"expression": "6*7"})]),
        "private answer",
    ]
    agents = {
        "a": reasoner("calculator"),
        "model": provider.model(),
        "calculator": {"plugin": "calculator"},
    }
    web = Gateway(site, {"agents": agents, "services": exporter(collector)})
    web.post(
        "/api/ask", {"to": "a", "payload": "private question"}, traceparent=f"00-{TRACE}-{SPAN}-01"
    )
    site.stop()
    *children, root = spans_in(collector.requests)
    assert (root["name"], root["parentSpanId"]) == ("invoke_agent a", SPAN)
    assert [span["name"] for span in children] == ["chat m", "execute_tool calculator", "chat m"]
    assert {(span["traceId"], span["parentSpanId"]) for span in children} == {
        (TRACE, root["spanId"])
    }
    usage = [
        children[0][f"gen_ai.{key}"]
        for key in ("usage.input_tokens", "usage.output_tokens", "provider.name")
    ]
    assert usage == ["7", "3", "openai"]
    assert provider.heads[0]["traceparent"] == f"00-{TRACE}-{children[0]['spanId']}-01"
    assert collector.heads[0]["path"] == "/v1/traces"
    assert not any(word in json.dumps(collector.requests) for word in ("private", "6*7"))


@pytest.mark.linux
@pytest.mark.parametrize("payloads", [False, True])
def test_an_errors_reason_counts_as_a_payload(site, collector, payloads):
    site.start(
        {"agents": {"h": {"plugin": "handler"}}, "services": exporter(collector, payloads=payloads)}
    )
    site.refusal("ask", "h", "throw")
    (span,) = eventually(lambda: spans_in(collector.requests))
    assert (span["status"], span["error.type"]) == ({"code": 2}, "failed")
    assert ("thrown" in json.dumps(span)) == payloads


@pytest.mark.linux
@pytest.mark.parametrize("store", ["disk", "memory"])
def test_each_span_arrives_once_after_the_collector_was_busy(site, collector, store):
    collector.answer = lambda body: refusal(503) if len(collector.requests) < 3 else {}
    first = {"send": [{"to": "echo", "payload": "first"}], "journal": {"store": store}}
    site.start(ECHO | first | {"services": exporter(collector)})
    site.command("send", "echo", "-", input="x\n" * 5000)
    eventually(lambda: site.ps("otlp")["stats"]["exported"] == 5001)
    ids = [span["spanId"] for span in spans_in(collector.requests[2:])]
    assert len(ids) == len(set(ids)) == 5001 and site.errors().count("503") == 1


@pytest.mark.linux
def test_a_collector_that_refuses_or_hangs_holds_up_nothing(site, collector):
    collector.answer = [refusal(400)]
    site.start(ECHO | {"services": exporter(collector)})
    site.ask("echo", "a")
    eventually(lambda: site.ps("otlp")["stats"]["refused"] == 1)
    collector.answer = lambda body: collector.gate.wait() and {}
    assert site.ask("echo", "b") == "b"
    site.stop()


def test_every_line_of_a_json_log_is_json(site):
    entry = {"plugin": "handler", "config": {"fail_in": "stop", "token": "hush-1234"}}
    said = site.run({"agents": {"h": entry}}, "--log-format", "json", code=1).stderr
    lines = [json.loads(line) for line in said.splitlines()]
    assert lines[0].items() >= {"level": "info", "agent": "h", "message": "hook init"}.items()
    assert (lines[-1]["level"], lines[-1]["agent"]) == ("error", None) and "hush" not in said
    said = site.run("agents: 3", "--log-format", "json", code=2).stderr
    assert "plugbay.yaml:1" in json.loads(said)["message"]
