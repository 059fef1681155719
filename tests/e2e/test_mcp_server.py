"""`plugbay mcp` and /mcp, message by message. The official clients are in ../interop."""

import json
import subprocess

import pytest
from gateway import HELLO, META, Gateway, events, rpc, stateless
from harness import PATIENCE, eventually

MANIFEST = {
    "agents": {"upper": {"plugin": "upper"}, "hidden": {"plugin": "echo"}},
    "tools": {"calculator": {"plugin": "calculator"}, "test": {"plugin": "showcase"}},
    "expose": ["calculator", "upper", "test"],
}
CHANGED = "notifications/tools/list_changed"


class Stdio:
    def __init__(self, site, manifest=MANIFEST):
        site.write(manifest)
        site.launch(command="mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        self.host = site.host

    def send(self, message):
        self.host.stdin.write((message if isinstance(message, str) else json.dumps(message)) + "\n")
        self.host.stdin.flush()

    def read(self):
        return json.loads(self.host.stdout.readline())

    def ask(self, method, **params):
        self.send(rpc(method, **{"_meta": META} | params))
        return self.read()

    def call(self, name, **arguments):
        return self.ask("tools/call", name=name, arguments=arguments)["result"]


def test_tools_and_agents_are_called_and_failures_go_to_the_model(site):
    server = Stdio(site)
    names = [tool["name"] for tool in server.ask("tools/list")["result"]["tools"]]
    assert names[:3] == ["calculator", "upper", "test_simple_text"] and "hidden" not in names
    assert server.call("calculator", expression="6*7")["content"] == [
        {"type": "text", "text": "42"}
    ]
    assert server.call("upper", message="hé")["content"][0]["text"] == "Hé"
    assert server.call("test_echo", a=[1])["structuredContent"] == {"a": [1]}
    assert server.call("test_bytes")["content"][0]["resource"]["blob"] == "/wE="
    for name in ("calculator", "upper", "test_error_handling"):
        assert server.call(name)["isError"]
    assert server.ask("tools/call", name="hidden")["error"]["code"] == -32602
    assert server.ask("tools/list", cursor="")["error"]["code"] == -32602


@pytest.mark.parametrize("isolation", ["none", "process"])
def test_what_a_plugin_prints_goes_to_standard_error(site, isolation):
    tools = {"test": {"plugin": "showcase", "isolation": isolation}, "print": {"plugin": "print"}}
    server = Stdio(
        site, {"tools": tools, "expose": "test", "send": [{"to": "print", "payload": "early"}]}
    )
    assert server.call("test_noise")["content"][0]["text"] == "done"
    assert server.host.communicate(timeout=PATIENCE)[0] == "" and server.host.returncode == 0
    assert "a stray line" in site.errors() and "early" in site.errors()


def test_piped_input_is_all_answered_however_it_was_saved(site):
    site.write(MANIFEST)
    calls = [
        rpc("tools/call", n, name="calculator", arguments={"expression": f"{n}+1"})
        for n in range(1, 6001)
    ]
    text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, [rpc("initialize", 0, **HELLO), *calls]))
    first, *rest = map(
        json.loads, site.command("mcp", input=text.encode(), text=False).stdout.splitlines()
    )
    assert first["result"]["protocolVersion"] == "2025-11-25"
    assert {(r["id"], r["result"]["content"][0]["text"]) for r in rest} == {
        (n, str(n + 1)) for n in range(1, 6001)
    }


def test_bad_lines_get_errors_and_it_goes_on(site):
    server = Stdio(site)
    for line, code in [
        ("not json", -32700),
        ("[]", -32600),
        ("7", -32600),
        ('{"jsonrpc": "2.0", "id": null, "method": "ping"}', -32600),
        ("x" * 34_000_000, -32600),
        (rpc("tools/list"), -32602),
        (rpc("nonsense", _meta=META), -32601),
        (rpc("tools/list", _meta=META | {"io.modelcontextprotocol/protocolVersion": "1"}), -32022),
    ]:
        server.send(line)
        assert server.read()["error"]["code"] == code
    assert server.ask("server/discover")["result"]["supportedVersions"][0] == "2026-07-28"


def test_a_cancelled_call_ends_and_is_not_answered(site):
    server = Stdio(site)
    server.send(rpc("tools/call", "x", name="test_hold", _meta=META))
    eventually(lambda: site.spawn("ps").wait() == 0)
    site.until("test", active=1)
    server.send(rpc("notifications/cancelled", None, requestId="x"))
    site.until("test", active=0)
    assert server.ask("tools/list")["id"] == 1


def test_parts_are_progress_and_add_up(site):
    server = Stdio(site)
    first = server.ask(
        "tools/call", name="test_tool_with_progress", _meta=META | {"progressToken": 7}
    )
    *notes, last = [first, *(server.read() for _ in range(3))]
    assert [note["params"] for note in notes] == [
        {"progress": n + 1, "message": f"{n},", "progressToken": 7} for n in range(3)
    ]
    assert last["result"] == server.call("test_tool_with_progress")


def test_a_change_of_the_manifest_reaches_those_who_listen(site):
    server = Stdio(site)
    wanted = {"toolsListChanged": True, "promptsListChanged": True}
    agreed = server.ask("subscriptions/listen", notifications=wanted)["params"]["notifications"]
    assert agreed == {"toolsListChanged": True}
    site.write(MANIFEST | {"expose": "hidden"})
    site.command("apply")
    assert server.read()["method"] == CHANGED
    assert [tool["name"] for tool in server.ask("tools/list")["result"]["tools"]] == ["hidden"]


def test_its_plugin_serves_no_other_command(site):
    assert (
        "standard streams" in site.run({"services": {"s": {"plugin": "mcp-stdio"}}}, code=1).stderr
    )


def test_over_http_the_headers_must_match_the_body(site):
    web = Gateway(site, MANIFEST)
    body, headers = stateless("tools/call", name="test_region", arguments={"region": "é"})
    headers["Mcp_Param_Region"] = "=?base64?w6k=?="
    assert web.post("/mcp", body, **headers)["result"]["resultType"] == "complete"
    for name in headers:
        for wrong in (None, "other"):
            assert web.post("/mcp", body, 400, **headers | {name: wrong})["error"]["code"] == -32020


def test_over_http_a_hang_up_cancels_only_without_a_session(site):
    web = Gateway(site, MANIFEST)
    body, headers = stateless("tools/call", name="test_hold")
    mine, other = (
        {
            "Mcp_Session_Id": web.request("POST", "/mcp", rpc("initialize", **HELLO)).headers[
                "Mcp-Session-Id"
            ]
        }
        for _ in range(2)
    )
    calls = [
        web.begin("POST", "/mcp", body, **headers),
        web.begin("POST", "/mcp", rpc("tools/call", name="test_hold"), **mine),
    ]
    site.until("test", active=2)
    for call in calls:
        call.close()
    cancel = rpc("notifications/cancelled", None, requestId=1)
    assert web.request("POST", "/mcp", cancel, **other).status == 202
    eventually(lambda: site.ps("web")["stats"]["connections"] == 0)
    site.until("test", active=1)
    web.request("POST", "/mcp", cancel, **mine)
    site.until("test", active=0)


def test_a_session_hears_of_changes_until_it_is_ended(site):
    web = Gateway(site, MANIFEST)
    session = {
        "Mcp_Session_Id": web.request("POST", "/mcp", rpc("initialize", **HELLO)).headers[
            "Mcp-Session-Id"
        ]
    }
    stream = events(web.begin("GET", "/mcp", **session).getresponse())
    manifest = json.loads((site.folder / "plugbay.yaml").read_text())
    site.write(manifest | {"expose": []})
    site.command("apply")
    assert next(stream)[1]["method"] == CHANGED
    assert web.request("DELETE", "/mcp", **session).status == 200 and not list(stream)
    assert web.request("POST", "/mcp", rpc("ping"), **session).status == 404
