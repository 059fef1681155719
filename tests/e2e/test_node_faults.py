"""The promises, when a node or the server fails."""

import contextlib
import random
import signal
import socket
import time

import kills
import pytest
from harness import eventually
from nodes import STORE, Server, on, publish

pytestmark = pytest.mark.linux
PAIR = {"agents": {"near": on("a", "handler"), "far": on("b", "ledger")}}


def test_mail_waits_for_a_node_that_is_not_there(site, nodes):
    nodes.start(PAIR, "a")
    for number in (1, 2):
        site.command("send", "far", str(number))
    nodes.until("a", "far", state="unreachable", unshipped=0)
    nodes.server.kill()
    site.command("send", "far", "3")
    nodes.kill("a")
    nodes.server.start()
    nodes.join("a", "b")
    nodes.until("a", "far", count=3, last=3, disorder=0)


def test_a_request_to_a_dead_node_ends_in_a_typed_error(site, nodes):
    nodes.start({"agents": {"near": on("a", "handler"), "far": on("b", "handler")}}, patience="2s")
    asking = site.spawn("ask", "near", "forward far defer 1000000", "--node", "a")
    eventually(lambda: site.lines("log", "--node", "b", "--agent", "near"))
    nodes.kill("b")
    assert asking.wait() == 1
    assert 'the node "b" of "far" cannot be reached' in asking.stderr.read()
    assert publish(nodes.server, "plugbay.ask.far", b"")[0]["Plugbay-Error"] == "unreachable"
    nodes.join("b")
    eventually(lambda: site.spawn("ask", "far", "hello", "--node", "a").wait() == 0)


def test_a_request_outlasts_a_restart_of_its_receiver(site, nodes):
    nodes.start(PAIR, patience="10min")
    site.command("pause", "far")
    asking = site.spawn("ask", "near", "forward far hello", "--node", "a")
    nodes.until("b", "far", queued=1)
    nodes.kill("b")
    nodes.join("b")
    site.spawn("resume", "far").wait()
    assert asking.stdout.read() == "v1 1\n"


def test_a_long_task_is_not_run_twice(site, nodes):
    nodes.start(PAIR)
    asking = site.spawn("ask", "far", "emit-and-wait gate", "--node", "a", "--timeout", "10min")
    eventually(
        lambda: any(m["payload"] == "gate" for m in site.lines("log", "--node", "b"))
        or nodes.ps("b", "far")["active"]
    )
    for _ in range(2):
        before = nodes.errors().count("nats: connected")
        nodes.server.kill()
        nodes.server.start()
        eventually(lambda before=before: nodes.errors().count("nats: connected") == before + 2)
    (site.folder / "gate").touch()
    assert asking.stdout.read() == "v1 1\n"
    assert nodes.ask("a", "far", "hello") == "v1 2"


def test_a_parcel_that_the_server_brings_back_is_not_taken_twice(site, nodes):
    nodes.start({"agents": {**PAIR["agents"], "far": on("b", "ledger", persist=True)}}, "a")
    site.command("send", "far", "1")
    nodes.until("a", "far", unshipped=0)
    nodes.server.stop()
    store = nodes.server.folder / "store"
    earlier = {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}
    nodes.server.start()
    nodes.join("b")
    nodes.until("b", "far", count=1)
    nodes.stop("b")
    nodes.server.stop()
    for path, content in earlier.items():
        path.write_bytes(content)
    nodes.server.start()
    nodes.join("b")
    site.command("send", "far", "2", "--node", "a")
    nodes.until("b", "far", count=2, last=2, disorder=0)


def test_replicas_on_a_dead_node_are_passed_over(site, nodes):
    agents = {"near": on("a", "echo"), "work": on(["b", "c"], "echo", replicas=2)}
    nodes.start({"agents": agents}, "abc", patience="2s")
    nodes.kill("b")
    eventually(lambda: 'nothing has been heard of the node "b"' in nodes.errors("a"))
    assert [nodes.ask("a", "work", "hello") for _ in range(4)] == ["hello"] * 4


def test_a_second_host_cannot_be_the_same_node(site, nodes):
    nodes.start(PAIR)
    assert (
        "running already"
        in site.command("run", "--node", "a", "--state-dir", "other", code=1).stderr
    )
    assert nodes.ask("b", "near", "hello") == "hello"


def test_the_link_is_reloaded_under_load(site, nodes):
    count = 30_000
    source = on("a", "spring", config={"count": count}, outputs={"out": "far"})
    nodes.start({"agents": {"source": source, **PAIR["agents"]}}, "ba")
    for node in "abab":
        site.command("reload", "nats", "--node", node)
    nodes.until("b", "far", last=count - 1, count=count + 1, disorder=1)


@pytest.mark.heavy
def test_a_pipeline_ends_the_same_however_often_its_parts_are_killed(site, nodes):
    count = 1500
    manifest = kills.pipeline(count)
    del manifest["send"]
    for entry, node in zip(manifest["agents"].values(), "abcabb", strict=True):
        entry["node"] = node
    expected = kills.undisturbed(site, manifest)
    nodes.start(manifest, "abc", patience="10min")
    generator = random.Random(1)
    for victim in generator.sample("abcs" * 4, 16):
        time.sleep(generator.uniform(0, 0.3))
        if victim == "s":
            nodes.server.process.send_signal(generator.choice([signal.SIGKILL, signal.SIGTERM]))
            nodes.server.process.wait()
            nodes.server.start()
        else:
            nodes.kill(victim)
            nodes.launch(victim)
    nodes.kill("a")
    nodes.launch("a", "--until-idle")
    nodes.wait(*"abc")
    assert kills.results(nodes.errors()) == expected


@pytest.fixture
def three_servers(site):
    servers = [Server(site.folder / f"server-{number}") for number in range(3)]
    with contextlib.ExitStack() as held:
        ports = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for _ in servers
        ]
    routes = ", ".join(f"nats://127.0.0.1:{port}" for port in ports)
    for server, port in zip(servers, ports, strict=True):
        cluster = f"cluster {{name: three, listen: 127.0.0.1:{port}, routes: [{routes}]}}"
        server.start(f"{STORE}server_name: s{port}\n{cluster}")
    yield servers
    for server in servers:
        server.kill()


@pytest.mark.heavy
@pytest.mark.parametrize("lost", range(3))
def test_one_of_three_servers_is_lost_with_the_mail_on_it(site, nodes, three_servers, lost):
    count = 30_000
    source = on("a", "spring", config={"count": count}, outputs={"out": "far"})
    nodes.server = three_servers[0]
    urls = ",".join(server.url for server in three_servers)
    nodes.start({"agents": {"source": source, **PAIR["agents"]}}, "b", url=urls, replicas=3)
    site.command("pause", "far")
    nodes.join("a")
    eventually(lambda: nodes.ps("b", "far")["queued"])
    three_servers[lost].kill()
    site.command("resume", "far", "--node", "b")
    nodes.until("b", "far", last=count - 1, count=count + 1, disorder=1)
