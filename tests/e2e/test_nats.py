"""The `nats` plugin's dealings with its server, and with other clients of that."""

import subprocess

import pytest
from harness import eventually
from nodes import STORE, on, publish
from team import mistakes

pytestmark = pytest.mark.linux
PAIR = {"agents": {"near": on("a", "echo"), "far": on("b", "handler")}}
SECRET = "s3cr3t-of-the-server"


def test_a_plain_client_asks_and_sends(site, nodes):
    nodes.start(PAIR)
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    headers, body = eventually(
        lambda: publish(
            nodes.server, "plugbay.ask.far", b"hello", traceparent=f"00-{trace}-00f067aa0ba902b7-01"
        )
    )
    assert body == b"hello" and headers["Plugbay-Trace"].replace("-", "") == trace
    binary = "application/octet-stream"
    headers, body = publish(nodes.server, "plugbay.ask.near", b"\xff\0", Content_Type=binary)
    assert body == b"\xff\0" and headers["Content-Type"] == binary
    for address, text, error in [("far", b"refuse", "invalid"), ("nobody", b"", "not_found")]:
        assert publish(nodes.server, f"plugbay.ask.{address}", text)[0]["Plugbay-Error"] == error
    assert "Plugbay-Error" not in publish(nodes.server, "plugbay.send.far", b"sicken")[0]
    nodes.until("a", "far", healthy=False)


def test_one_host_serves_clients_too(site, nodes):
    nodes.write({"agents": {"echo": {"plugin": "echo"}}}, namespace="solo")
    site.start()
    assert eventually(lambda: publish(nodes.server, "solo.ask.echo", b"hello"))[1] == b"hello"
    site.stop()


def test_namespaces_keep_two_systems_apart(site, nodes):
    agents = {"agents": {"near": on("a", "echo"), "far": on("b", "ledger")}}
    nodes.start(agents, namespace="${SPACE:-first}")
    site.env["SPACE"] = "second"
    for node in "ab":
        site.spawn("run", "--node", node, "--state-dir", node)
    assert [nodes.ask("a", "far", "hello") for _ in range(2)] == ["v1 1", "v1 2"]
    assert eventually(lambda: publish(nodes.server, "second.ask.far", b"hello"))[1] == b"v1 1"


@pytest.mark.parametrize("keys", [{"token": SECRET}, {"user": "node", "password": SECRET}])
def test_credentials_are_given_and_kept_secret(site, nodes, keys):
    rules = ", ".join(f'{key}: "{value}"' for key, value in keys.items())
    nodes.server.start(STORE + f"authorization {{{rules}}}")
    nodes.write(PAIR, **{key: value + "x" for key, value in keys.items()})
    nodes.launch("a")
    eventually(lambda: "uthorization" in nodes.errors("a"))
    nodes.kill("a")
    nodes.start(PAIR, **keys)
    assert nodes.ask("a", "far", "hello") == "hello"
    shown = site.command("ps", "--json").stdout
    nodes.stop(*"ab")
    stored = b"".join(path.read_bytes() for path in site.folder.glob(".plugbay/*/[jd]*/*"))
    assert stored and SECRET not in nodes.errors() + shown and SECRET.encode() not in stored


def certify(site, name, host):
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        f" -subj /CN={name}"
        f" -addext subjectAltName={host} -keyout {name}.key -out {name}.pem".split(),
        cwd=site.folder,
        check=True,
    )


@pytest.mark.parametrize(
    ("host", "name"), [("IP:127.0.0.1", "127.0.0.1"), ("DNS:localhost", "localhost")]
)
def test_tls_is_mutual(site, nodes, host, name):
    certify(site, "server", host)
    certify(site, "node", "DNS:node")
    files = 'cert_file: "../server.pem", key_file: "../server.key", ca_file: "../node.pem"'
    nodes.server.start(STORE + f"tls {{{files}, verify: true}}")
    url = f"tls://{name}:{nodes.server.port}"
    nodes.start(PAIR, url=url, ca_file="server.pem", cert_file="node.pem", key_file="node.key")
    assert nodes.ask("a", "far", "hello") == "hello"


@pytest.mark.parametrize(
    ("host", "trusted"),
    [("IP:127.0.0.1", {}), ("DNS:other", {"ca_file": "server.pem"}), (None, {})],
)
def test_a_server_that_cannot_prove_itself_is_not_used(site, nodes, host, trusted):
    certify(site, "server", host or "DNS:none")
    nodes.server.start(
        STORE + ('tls {cert_file: "../server.pem", key_file: "../server.key"}' if host else "")
    )
    nodes.write(PAIR, url=f"tls://127.0.0.1:{nodes.server.port}", **trusted)
    nodes.launch("a")
    eventually(lambda: "cannot connect" in nodes.errors("a") or "joined" in nodes.errors("a"))
    assert "joined" not in nodes.errors("a")


def test_a_server_without_jetstream_is_named_as_the_cause(site, nodes):
    nodes.server.start("")
    nodes.write(PAIR)
    nodes.launch("a")
    eventually(lambda: "has no JetStream" in nodes.errors("a"))


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"url": f"nats://me:{SECRET}@127.0.0.1"}, "put its secret in"),
        ({"url": "http://127.0.0.1"}, "nats:// or tls://"),
        ({"namespace": "a.b"}, "namespace"),
        ({"ca_file": "missing.pem"}, "no such file"),
        ({"user": "me"}, "both user and password"),
    ],
)
def test_wrong_settings_are_refused(site, config, words):
    said = mistakes(site, {"services": {"nats": {"plugin": "nats", "config": config}}})
    assert words in said and SECRET not in said


def test_a_server_that_is_not_there_is_named_without_its_secret(site, nodes):
    nodes.write(PAIR)
    nodes.server.kill()
    site.env["NATS_URL"] = nodes.server.url.replace("//", f"//node:{SECRET}@")
    nodes.launch("a")
    eventually(lambda: f"at 127.0.0.1:{nodes.server.port}," in nodes.errors("a"))
    assert SECRET not in nodes.errors()
