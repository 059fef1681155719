"""The `mcp` plugin, against a mock on stdio and against another host over HTTP."""

import json
import sys
from pathlib import Path

import pytest
from gateway import TOKEN, Gateway, with_gateway
from harness import PATIENCE, Site, eventually
from system import is_alive
from team import call, mistakes, next_approval, reasoner, refused, scripted

pytestmark = pytest.mark.linux

MOCK = [sys.executable, str(Path(__file__).parent / "mcp_mock.py")]
# With a command after it, the shell stays as the server's parent.
WRAPPER = ["sh", "-c", '"$@"; true', "sh"]


def manifest(*traits, command=MOCK, config=(), **keys):
    return {
        "tools": {
            "m": {
                "plugin": "mcp",
                "config": {"command": [*command, *traits], **dict(config)},
                **keys,
            }
        }
    }


def heard(site, method):
    messages = map(json.loads, (site.folder / "heard").read_text().splitlines())
    return [message for message in messages if message.get("method") == method]


def servers(site):
    return [int(pid) for pid in (site.folder / "pids").read_text().split()]


@pytest.mark.parametrize("trait", ["handshake", "stateless", "deaf", "fragile"])
def test_it_finds_the_revision_and_every_page_of_tools(site, trait):
    site.start(manifest(trait))
    assert site.ps("m")["stats"]["tools"] == 10
    params = call(site, "m/echo", a=1)["params"]
    assert params["arguments"] == {"a": 1}
    assert ("io.modelcontextprotocol/protocolVersion" in params["_meta"]) == (trait == "stateless")
    assert params["_meta"]["traceparent"][3:35] == site.lines("log")[0]["trace_id"].replace("-", "")


@pytest.mark.parametrize("isolation", ["none", "process"])
def test_calls_failures_and_changes_of_the_list(site, isolation):
    site.start(manifest(isolation=isolation))
    assert (
        '"n": 0.30000000000000004'
        in site.command("call", "m/echo", '{\n"n": 0.30000000000000004}').stdout
    )
    assert call(site, "m/ping_me") == {"jsonrpc": "2.0", "id": "p", "result": {}}
    assert "it is broken" in refused(site, "m/fail")
    assert "not valid JSON" in refused(site, "m/broken")
    assert "name one of its tools" in refused(site, "m")
    assert 'did you mean "grow"' in refused(site, "m/grown")
    call(site, "m/grow")
    eventually(lambda: site.spawn("call", "m/grown").wait() == 0)


def test_a_reasoner_is_offered_its_tools(site):
    model = scripted(
        {"role": "user", "tool_calls": [{"name": "m_fail", "arguments": {}}]}, {"text": "{{input}}"}
    )
    site.start(manifest() | {"agents": {"a": reasoner("m"), "model": model}})
    assert "it is broken" in site.ask("a", "?")


def test_a_tool_that_says_it_writes_waits_for_approval_even_across_a_restart(site):
    sends = [{"to": f"m/{name}", "payload": {}} for name in ("write", "echo")]
    site.start(manifest() | {"send": sends})
    site.until("m", handled=1)
    site.stop()
    site.start()
    assert [m["params"]["name"] for m in heard(site, "tools/call")] == ["echo"]
    site.command("approve", next_approval(site)["id"])
    site.until("m", handled=1, queued=0)
    site.write(manifest(approval="none") | {"send": sends})
    site.command("apply")
    assert call(site, "m/write")["params"]["name"] == "write"


def test_a_timeout_cancels_at_the_server(site):
    site.start(manifest())
    assert "timed out" in site.refusal("call", "m/hang", "--timeout", "1s")
    (cancel,) = eventually(lambda: heard(site, "notifications/cancelled"))
    assert cancel["params"]["requestId"] == heard(site, "tools/call")[0]["id"]


def test_a_server_that_floods_standard_error_still_serves(site):
    site.start(manifest())
    for _ in range(20):
        assert call(site, "m/noisy")["method"] == "tools/call"
    assert len(refused(site, "m/die")) < 3000 and len(site.errors()) < 6000


def test_a_server_that_exits_at_start_fails_the_start_with_its_last_words(site):
    (site.folder / "refuse").touch()
    assert "exited with code 7: no licence" in site.run(manifest(), code=1).stderr


def test_a_stop_does_not_wait_for_a_server_that_is_slow_to_start(site):
    site.write(manifest(command=["sh", "-c", "touch begun; sleep 600"]))
    site.launch("--drain", "1h")
    eventually((site.folder / "begun").exists)
    site.terminate()
    site.wait(1)
    assert "before its server was ready" in site.errors()


@pytest.mark.parametrize("trait", ["handshake", "stateless"])
@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", 'sleep 600 & exec "$@"', "sh"]])
def test_a_server_that_exits_mid_call_fails_its_calls_and_is_started_again(site, wrapper, trait):
    site.start(manifest(trait, command=[*wrapper, *MOCK]))
    waiting = site.spawn("call", "m/hang")
    eventually(lambda: heard(site, "tools/call"))
    (site.folder / "refuse").touch()
    assert "exited with code 3: out of cheese" in refused(site, "m/die")
    assert "out of cheese" in waiting.communicate(timeout=PATIENCE)[1]
    assert "no licence" in refused(site, "m/echo") and not site.ps("m")["healthy"]
    (site.folder / "refuse").unlink()
    site.until("m", healthy=True)
    assert call(site, "m/echo") and len(heard(site, "tools/call")) == 3


def test_a_server_that_never_ends_its_list_or_never_answers_fails_the_start(site):
    assert "more than 10,000" in site.run(manifest("endless"), code=1).stderr
    silent = manifest(command=["sleep", "600"], config={"start_timeout": "100ms"})
    assert "within start_timeout" in site.run(silent, code=1).stderr


@pytest.mark.parametrize("traits, reloads", [((), 20), (("stubborn",), 2)])
def test_no_descendant_is_left_by_reloads_and_a_stop(site, traits, reloads):
    site.start(manifest(*traits, command=[*WRAPPER, *MOCK]))
    for _ in range(reloads):
        site.command("reload", "m")
    assert call(site, "m/echo")
    site.stop()
    assert len(servers(site)) == reloads + 1
    eventually(lambda: not any(map(is_alive, servers(site))))


def test_no_descendant_is_left_by_a_kill_of_the_host(site):
    site.start(manifest("stubborn", command=[*WRAPPER, *MOCK]))
    site.host.kill()
    eventually(lambda: not any(map(is_alive, servers(site))))


def test_a_server_gets_only_the_variables_that_it_is_given(site):
    site.env |= {"PRIVATE": "x", "KEY": "for-the-server"}
    site.start(manifest(config={"environment": {"API_KEY": "${KEY}"}}))
    variables = call(site, "m/environment")
    assert variables["API_KEY"] == "for-the-server" and "PRIVATE" not in variables


def test_check_names_what_is_wrong_and_starts_no_server(site):
    for config, reason in [
        ({}, "either `command` or `url`"),
        ({"command": ["npx -y it"]}, "list its words"),
        ({"url": "localhost/mcp"}, "http://"),
        ({"command": MOCK, "token": "abcd"}, "it is for `url`"),
    ]:
        assert reason in mistakes(site, {"tools": {"m": {"plugin": "mcp", "config": config}}})
    site.write(manifest())
    site.command("check")
    assert not (site.folder / "pids").exists()


@pytest.fixture
def remote(site):
    (site.folder / "remote").mkdir()
    remote = Site(site.folder / "remote")
    yield remote
    remote.close()


SHOWCASE = {
    "tools": {"test": {"plugin": "showcase"}, "upper": {"plugin": "upper"}},
    "expose": "test",
}


def client_of(web, **config):
    return {
        "tools": {
            "m": {"plugin": "mcp", "config": {"url": web.url + "/mcp", "token": TOKEN, **config}}
        }
    }


@pytest.mark.parametrize("protocol", ["auto", "handshake"])
def test_over_http_it_calls_cancels_and_outlasts_a_restart_of_the_server(site, remote, protocol):
    web = Gateway(remote, SHOWCASE)
    site.start(client_of(web, protocol=protocol))
    assert call(site, "m/test_region", region=" é\n") == "done"
    assert call(site, "m/test_image_content")[0]["mimeType"] == "image/png"
    assert site.lines("log")[0]["trace_id"] == remote.lines("log")[0]["trace_id"]
    caller = site.spawn("call", "m/test_hold")
    remote.until("test", active=1)
    caller.kill()
    remote.until("test", active=0)

    remote.stop()
    site.until("m", healthy=False)
    assert refused(site, "m/test_echo")
    remote.start(with_gateway(SHOWCASE, listen=web.port))
    assert call(site, "m/test_echo", a=1) == {"a": 1}
    remote.write(with_gateway(SHOWCASE | {"expose": "upper"}, listen=web.port))
    remote.command("apply")
    eventually(lambda: site.ps("m")["stats"]["tools"] == 1)
    assert call(site, "m", message="a") == "A"


def test_a_wrong_token_fails_the_start_and_is_not_shown(site, remote):
    said = site.run(client_of(Gateway(remote, SHOWCASE), token="wrong-token"), code=1).stderr
    assert "401" in said and "wrong-token" not in said
