"""Schemathesis, promtool and OpenTelemetry's own definitions."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest
from gateway import TOKEN, Gateway
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from provider import Provider
from team import reasoner, scripted

MANIFEST = {
    "agents": {"echo": {"plugin": "echo"}, "spare": {"plugin": "upper", "replicas": 2}},
    "expose": "echo",
}
# With these, what it makes up reaches real agents too.
REAL_NAMES = """
[[operations]]
include-path-regex = "^/api/agents/"
parameters = { name = "spare" }
[[operations]]
include-path-regex = "^/api/(send|ask)$"
parameters = { "body.to" = "echo" }
[[operations]]
include-path = "/v1/chat/completions"
parameters = { "body.model" = "echo" }
"""


@pytest.mark.parametrize("settings", ["", REAL_NAMES], ids=["alone", "with real names"])
def test_schemathesis_finds_nothing(site, settings):
    web = Gateway(site, MANIFEST)
    (site.folder / "schemathesis.toml").write_text(settings)
    command = [Path(sys.executable).parent / "schemathesis", "run", web.url + "/openapi.json"]
    options = [
        "--checks",
        "all",
        "--max-examples",
        "20",
        "--seed",
        "1",
        "-H",
        f"Authorization: Bearer {TOKEN}",
    ]
    done = subprocess.run([*command, *options], cwd=site.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not settings or site.ps("echo")["handled"] > 20


def test_promtool_passes_the_metrics(site):
    web = Gateway(site, {"agents": MANIFEST["agents"] | {"h": {"plugin": "handler"}}})
    web.post("/api/ask", {"to": "echo", "payload": ""})
    page = web.request("GET", "/metrics").text
    done = subprocess.run(
        ["promtool", "check", "metrics"], input=page, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout + done.stderr) == (0, "") and "_bucket" in page


def with_base64_ids(fields):
    """OTLP's JSON departs from protobuf's only in writing ids in hex."""
    return {
        k: base64.b64encode(bytes.fromhex(v)).decode() if k.endswith("Id") else v
        for k, v in fields.items()
    }


def test_spans_decode_with_the_official_definitions(site):
    collector = Provider()
    collector.answer = lambda body: {}
    model = scripted(
        {"role": "user", "tool_calls": [{"name": "calculator", "arguments": {}}]}, {"text": "no"}
    )
    flow = {"plugin": "workflow", "config": {"steps": {"s": {"ask": "a"}}}}
    agents = {
        "flow": flow,
        "a": reasoner("calculator", "memory"),
        "calculator": {"plugin": "calculator"},
    }
    services = {
        "model": model,
        "memory": {"plugin": "memory", "uses": "model"},
        "otlp": {"plugin": "otlp", "config": {"url": collector.url, "payloads": True}},
    }
    sends = [{"to": "memory/store", "payload": {"text": "a fact"}}, {"to": "flow", "payload": "?"}]
    site.run({"agents": agents, "services": services, "send": sends})
    collector.close()
    spans = []
    for body in collector.requests:
        decoded = ParseDict(
            json.loads(json.dumps(body), object_hook=with_base64_ids), ExportTraceServiceRequest()
        )
        spans += decoded.resource_spans[0].scope_spans[0].spans
    assert {
        "send flow",
        "invoke_agent a",
        "chat model",
        "embeddings model",
        "execute_tool calculator",
    } <= {s.name for s in spans}
    assert {s.parent_span_id for s in spans} <= {b"", *(s.span_id for s in spans)}
    for span in spans:
        assert (len(span.trace_id), len(span.span_id)) == (16, 8)
        assert 0 < span.start_time_unix_nano <= span.end_time_unix_nano
        assert span.status.code == (2 if span.name.endswith("calculator") else 0)
