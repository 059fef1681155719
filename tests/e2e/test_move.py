"""`plugbay move`."""

import random
import shutil
import time

import pytest
from harness import eventually, ledger
from nodes import on

pytestmark = pytest.mark.linux
SPARE = {"nodes": ["c"], "agents": {"near": on("a", "handler"), "far": on("b", "ledger")}}


def flow(count):
    source = on("a", "spring", config={"count": count}, outputs={"out": "far"})
    return {**SPARE, "agents": {"source": source, **SPARE["agents"]}}


def test_an_agent_moves_with_its_state_mail_timers_and_topics(site, nodes):
    nodes.start(SPARE, "abc")
    for order in ("every 5", "subscribe news"):
        nodes.ask("a", "far", order)
    count = nodes.ps("b", "far")["stats"]["count"]

    # Other nodes learn of a new subscription with the next news.
    def hears_from_afar():
        nodes.ask("a", "near", "send topic:news 0")
        return nodes.ps("b", "far")["stats"]["count"] > count

    eventually(hears_from_afar)
    nodes.ask("a", "far", "hello")  # behind those
    count = nodes.ps("b", "far")["stats"]["count"]
    site.command("pause", "far")
    for number, node in enumerate("aab", 1):
        site.command("send", "far", str(number), "--node", node)
        eventually(lambda: nodes.ps("a", "far")["unshipped"] == 0)
    asking = site.spawn("ask", "near", "forward far last", "--node", "a")
    eventually(lambda: "last" in [each["payload"] for each in site.lines("log", "--node", "b")])
    site.command("move", "far", "c")
    for node in "abc":
        nodes.until(node, "far", node="c", state="paused")
    ticks = nodes.ps("c", "far")["stats"]["ticks"]
    site.command("resume", "far")
    assert asking.stdout.read() == "3\n"
    nodes.ask("a", "near", "send topic:news 4")
    nodes.until("a", "far", count=count + 4, last=4)
    eventually(lambda: nodes.ps("c", "far")["stats"]["ticks"] > ticks + 2)


def test_a_move_outlasts_a_restart_of_every_node(site, nodes):
    nodes.start(SPARE, "abc")
    assert nodes.ask("a", "far", "hello") == "v1 1"
    site.command("move", "far", "c")
    for node in "abc":
        nodes.kill(node)
    nodes.join(*"abc")
    assert nodes.ask("b", "far", "hello") == "v1 2"
    assert nodes.ps("a", "far")["node"] == "c"


def test_nothing_is_lost_or_out_of_order_while_it_moves_about(site, nodes):
    count = 60_000
    nodes.start(flow(count), "bca")
    for node in "cabacb":
        site.command("move", "far", node)
    nodes.until("a", "far", last=count - 1, count=count + 1, disorder=1, node="b")


@pytest.mark.heavy
@pytest.mark.parametrize("victim", "abc")
def test_a_crash_during_a_move_loses_nothing(site, nodes, victim):
    count = 150_000
    nodes.start(flow(count), "bca", patience="10min")
    generator = random.Random(1)
    for target in "cbc":
        moving = site.spawn("move", "far", target, "--node", victim)
        time.sleep(generator.uniform(0, 0.15))
        nodes.kill(victim)
        nodes.join(victim)
        moving.wait()
        eventually(lambda target=target: site.spawn("move", "far", target).wait() == 0)
    nodes.until("a", "far", count=count + 1, node="c")
    assert nodes.ps("a", "far")["stats"]["last"] == count - 1


def test_a_move_that_cannot_be_made_leaves_the_agent_at_work(site, nodes):
    site.put("ledger", ledger("v1"))
    nodes.start(
        {
            **SPARE,
            "plugin_dirs": ["plugins"],
            "agents": {"near": on("a", "echo"), "far": on("b", "ledger")},
        }
    )
    assert 'no node "d"' in site.refusal("move", "far", "d")
    assert '"c" is not running' in site.refusal("move", "far", "c")
    assert "cannot move" in site.refusal("move", "nats", "b")
    site.put("ledger", ledger("v2"))
    nodes.join("c")
    assert "version v2" in site.refusal("move", "far", "c")
    assert nodes.ask("a", "far", "hello") == "v1 1"


def test_one_host_has_nowhere_to_move_to(site):
    site.start(SPARE)
    assert "--node" in site.refusal("move", "far", "c")


def test_the_word_counts_move_along_and_replay(site, nodes):
    agents = {"count": on("a", "count-words", outputs={"out": "print"}), "print": on("b", "print")}
    nodes.start({"agents": agents})
    assert nodes.ask("a", "count", "x\ny\nx") == "3"
    site.command("move", "count", "b")
    assert nodes.ask("b", "count", "x") == "4"
    assert "the same over 1" in site.command("replay", "count", "--node", "b").stdout
    site.command("stop", "count")
    eventually(lambda: nodes.output("b") == b"3 x\n1 y\n")


def test_it_stays_if_the_other_node_cannot_take_its_state(site, nodes):
    site.put("ledger", ledger("throws-in-restore"))
    nodes.start(SPARE, "abc")
    assert "thrown in restore" in site.refusal("move", "far", "c")
    assert nodes.ask("a", "far", "hello") == "throws-in-restore 1"


def test_the_manifest_can_follow_a_move_but_not_make_one(site, nodes):
    def placing(node):
        far = on(node, "ledger", persist=True)
        return {"nodes": ["b"], "agents": {"near": on("a", "echo"), "far": far}}

    nodes.start(placing("b"))
    assert nodes.ask("a", "far", "hello") == "v1 1"
    nodes.write(placing("a"))
    assert "give --node with one of a, b" in site.command("apply", code=2).stderr
    assert "plugbay move" in site.command("apply", "--node", "a", code=2).stderr
    nodes.stop(*"ab")
    assert "has its state on this node" in site.refusal("run", "--node", "b")
    nodes.start(placing("b"))
    site.command("move", "far", "a")
    nodes.write(placing("a"))
    for node in "ab":
        assert "far" not in site.command("apply", "--node", node).stdout
    nodes.stop(*"ab")
    nodes.join(*"ab")
    assert nodes.ask("b", "far", "hello") == "v1 2"


def test_nodes_without_their_folders_start_if_the_agent_is_home_again(site, nodes):
    nodes.start(SPARE)
    for node in "ab":
        site.command("move", "far", node)
    nodes.stop(*"ab")
    shutil.rmtree(site.folder / ".plugbay")
    nodes.join(*"ab")
    assert nodes.ask("a", "far", "hello") == "v1 1"
