"""One manifest on several nodes does what it does on one host."""

import json
import random

import pytest
import yaml
from gateway import Gateway, with_gateway
from harness import eventually
from nodes import STORE, on
from system import ROOT
from team import next_approval

pytestmark = pytest.mark.linux


def placed(config, **homes):
    manifest = yaml.safe_load((ROOT / "configs" / config).read_text())
    agents = manifest["agents"].items()
    return {
        "agents": {name: entry | {"node": homes[name.replace("-", "_")]} for name, entry in agents}
    }


def test_the_team_says_the_same_on_three_nodes(site, nodes):
    nodes.write(placed("team.yaml", manager="a", worker_1="b", worker_2="c", print="a"))
    alone = site.command("run").stdout.splitlines()
    for node in "abc":
        nodes.launch(node)
    nodes.wait(*"abc")
    spread = nodes.output("a").decode().splitlines()
    assert len(spread) == len(alone) == 22
    assert sorted(spread, key=lambda line: line[:8]) == sorted(alone, key=lambda line: line[:8])


def test_words_are_counted_the_same_on_three_nodes(site, nodes):
    source = site.folder / "words"
    source.write_bytes(b"".join(p.read_bytes() for p in sorted(ROOT.glob("host/kernel/*.cpp"))))
    nodes.write(placed("word-count.yaml", split=["a", "b", "c"], count="b", print="c"))
    alone = site.command("run", "--stdin", "split", input=source.read_bytes(), text=False).stdout
    nodes.join("b", "c")
    with open(source) as text:
        nodes.launch("a", "--stdin", "split", stdin=text)
    nodes.wait(*"abc")
    assert nodes.output("c") == alone != b""
    senders = {m["from_agent"] for m in site.lines("log", "--node", "b", "--agent", "count")}
    assert {"split.1", "split.2", "split.3", "split.4"} <= senders


def test_every_kind_of_address_reaches_another_node(site, nodes):
    far = on("b", "ledger", role="clerk", tags=["counts"], subscribe="news")
    nodes.start({"agents": {"near": on("a", "handler"), "far": far}})
    for count, address in enumerate(["far", "role:clerk", "tag:counts"], 1):
        assert nodes.ask("a", "near", f"forward {address} hello") == f"v1 {count}"
    assert nodes.ask("a", "near", "find role:clerk") == '["far"]'
    for count, address in enumerate(["topic:news", "broadcast"], 4):
        nodes.ask("a", "near", f"send {address} {count}")
        nodes.until("a", "far", last=count, count=count)
    nodes.ask("a", "far", "subscribe later")
    eventually(lambda: nodes.ask("a", "near", "find topic:later") == '["far"]')
    nodes.ask("a", "near", "send topic:later 6")
    nodes.until("a", "far", last=6)


def test_replies_streams_and_errors_come_back(site, nodes):
    nodes.start({"agents": {"near": on("a", "looper"), "far": on("b", "handler")}})
    parts = "".join(f"{i},|" for i in range(3000))
    assert nodes.ask("a", "near", "read far stream 3000") == parts + "end|"
    assert nodes.ask("a", "near", "ask-three far n") == "n2n1n0"
    assert nodes.ask("a", "far", "defer 10") == "later"
    assert "refused" in site.refusal("ask", "far", "refuse", "--node", "a")
    assert "the stream broke" in site.refusal(
        "ask", "far", "stream 3 cut", "--stream", "--node", "a"
    )


def test_urgent_mail_from_afar_goes_first(site, nodes):
    nodes.start({"agents": {"near": on("a", "echo"), "far": on("b", "print")}})
    site.command("pause", "far", "--node", "a")
    for priority in ("low", "normal", "urgent"):
        site.command("send", "far", priority, "--priority", priority, "--node", "a")
    nodes.until("a", "far", queued=3, state="paused")
    site.command("resume", "far", "--node", "a")
    eventually(lambda: nodes.output("b") == b"urgent\nnormal\nlow\n")


def test_a_deadline_or_a_cancellation_ends_the_work_afar(site, nodes):
    nodes.start({"agents": {"near": on("a", "handler"), "far": on("b", "handler")}})
    assert "time" in site.refusal("ask", "far", "spin", "--timeout", "300ms", "--node", "a")
    assert nodes.ask("a", "far", "free") == "free"
    asking = site.spawn("ask", "near", "forward far spin", "--node", "a")
    asked = eventually(lambda: site.lines("log", "--node", "b", "--agent", "near"))
    site.command("cancel", asked[0]["trace_id"], "--node", "a")
    assert asking.wait() == 1 and "cancel" in asking.stderr.read()
    assert nodes.ask("a", "far", "free") == "free"


def test_replicas_share_the_work(site, nodes):
    work = on(["b", "c"], "ledger", replicas=2)
    source = on("a", "spring", config={"count": 999}, outputs={"out": "work"})
    nodes.write({"agents": {"source": source, "work": work}})
    nodes.join(*"bca")

    def counts():
        return [nodes.ps("b", f"work.{i}")["stats"].get("count", 0) for i in (1, 2)]

    eventually(lambda: sum(counts()) == 1000)
    assert min(counts()) > 100


def test_local_mail_needs_no_server(site, nodes):
    agents = {"near": on("a", "handler"), "beside": on("a", "echo"), "far": on("b", "echo")}
    nodes.write({"agents": agents})
    nodes.server.kill()
    nodes.launch("a")
    eventually(lambda: "cannot connect" in nodes.errors("a") and site.spawn("ps").wait() == 0)
    assert nodes.ask("a", "near", "forward beside hello") == "hello"
    nodes.stop("a")
    site.start()
    assert site.ask("near", "forward far hello") == "hello"


def test_a_payload_past_the_servers_limit_arrives_whole(site, nodes):
    nodes.server.start(STORE + "max_payload: 64KB")
    far = on("b", "echo", outputs={"out": "near"})
    nodes.start({"agents": {"near": on("a", "print"), "far": far}})
    payload = random.Random(1).randbytes(1_500_000).hex()
    site.command("send", "far", "-", "--node", "a", input=payload)
    assert nodes.ask("a", "far", payload[:100_000]) == payload[:100_000]
    eventually(lambda: nodes.output("a").decode() == payload + "\n")


def test_a_slow_agent_slows_a_sender_afar(site, nodes):
    count = 30_000
    source = on("a", "spring", config={"count": count}, outputs={"out": "slow"})
    nodes.start({"agents": {"source": source, "slow": on("b", "ledger")}}, "b")
    site.command("pause", "slow")
    nodes.join("a")
    eventually(lambda: nodes.ps("b", "slow")["queued"] >= 1024)
    eventually(lambda: nodes.ps("a", "slow")["unshipped"] >= 1024)
    assert len(site.lines("log", "--node", "a")) < 10_000
    site.command("resume", "slow")
    nodes.until("b", "slow", last=count - 1, count=count + 1, disorder=1)


def test_commands_see_the_whole_system(site, nodes):
    agents = {"one": on("a", "handler"), "two": on("b", "handler"), "three": on("c", "ledger")}
    nodes.start(with_gateway({"agents": agents}), "abc")
    assert nodes.ask("a", "one", "forward two forward three hello") == "v1 1"
    for node in "abc":
        seen = nodes.ps(node)
        assert [seen[name]["node"] for name in agents] == ["a", "b", "c"]
        assert seen["three"]["handled"] == 1 and seen["three"]["plugin"] == "ledger"
    assert site.command("ps").stdout.startswith("NODE")
    trace = site.lines("log", "--node", "a")[0]["trace_id"]
    for node in "ac":
        tree = site.command("trace", trace, "--node", node).stdout
        assert tree.count("v1 1") == 3 and tree.count("hello") == 3, tree
    gateway = Gateway(site)
    assert agents.keys() <= {agent["name"] for agent in gateway.get("/api/agents")}
    assert len(gateway.get(f"/api/traces/{trace}")["messages"]) == 6


def test_an_agent_is_approved_and_reloaded_from_any_node(site, nodes):
    far = on("b", "ledger", approval="required")
    nodes.start({"agents": {"near": on("a", "echo"), "far": far}})
    for count in (1, 2):
        asking = site.spawn("ask", "far", "hello", "--node", "a")
        site.command("approve", next_approval(site)["id"], "--node", "a")
        assert asking.stdout.read() == f"v1 {count}\n"
        site.command("reload", "far", "--node", "a")


def test_a_tool_is_called_afar_or_on_each_node(site, nodes):
    tools = {"here": {"plugin": "calculator"}, "there": on("b", "calculator")}
    nodes.start({"agents": {"near": on("a", "echo")}, "tools": tools})
    for node, tool in [("a", "here"), ("b", "here"), ("a", "there")]:
        assert (
            site.command("call", tool, json.dumps({"expression": "6*7"}), "--node", node).stdout
            == "42\n"
        )
    assert nodes.ps("b", "there")["handled"] == 1


def test_a_node_replays_alone(site, nodes):
    source = on("a", "spring", config={"count": 100}, outputs={"out": "middle"})
    middle = on("b", "enricher", outputs={"out": "last"})
    others = {name: on("a", "stage") for name in ("oracle", "last")}
    nodes.start({"agents": {"source": source, "middle": middle, **others}}, "ba")
    nodes.until("a", "last", handled=101)
    nodes.stop(*"ab")
    nodes.server.kill()
    assert "last: the same over 101" in site.command("replay", "--node", "a").stdout
    said = site.command("replay", "--node", "b").stdout
    assert "middle: the same over" in said and "last: not in this run" in said


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ({"agents": {"x": on("b", "echo")}}, 'has no node "a"; it has b'),
        ({"agents": {"x": on("a", "echo"), "y": {"plugin": "echo"}}}, '"y" needs a `node`'),
        ({"agents": {"x": on("a", "echo")}, "journal": {"store": "memory"}}, "journal on disk"),
        ({"agents": {"x": on("a/b", "echo")}}, "a node's name"),
        ({"agents": {"x": on("a", "echo"), "y": on("A", "echo")}}, "case"),
    ],
)
def test_a_manifest_that_no_node_can_run_is_refused(site, manifest, words):
    site.write(manifest)
    assert words in site.command("run", "--node", "a", code=2).stderr


def test_check_says_what_runs_where(site):
    site.write({"agents": {"x": on("a", "echo"), "y": {"plugin": "echo"}}})
    said = site.command("check").stdout
    assert "on a: x" in said and "refuses: y" in said
