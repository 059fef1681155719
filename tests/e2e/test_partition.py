"""Three nodes and a server, each in a network namespace, under load and under faults.

PLUGBAY_FAULT_ROUNDS sets how often each fault is repeated.
"""

import os
import random
import subprocess

import pytest
from harness import eventually
from nodes import Server, on

pytestmark = [pytest.mark.linux, pytest.mark.toolchain]
ROUNDS = int(os.environ.get("PLUGBAY_FAULT_ROUNDS", "1"))
HUB = "10.0.0.1"


class Network:
    """Namespaces that are joined only to that of the server, each by a veth pair."""

    def __init__(self, site, names):
        self.holders = {}
        for name in ("hub", *names):
            # Within a user namespace, so that it needs no root.
            making = (
                ["unshare", "--user", "--map-root-user"]
                if name == "hub"
                else [*self.inside("hub"), "unshare"]
            )
            holder = subprocess.Popen(
                [*making, "--net", "sh", "-c", "echo; exec sleep infinity"], stdout=subprocess.PIPE
            )
            site.processes.append(holder)
            if not holder.stdout.readline():
                pytest.skip("this system does not let us make namespaces")
            self.holders[name] = holder.pid
        self.ip("hub", "link set lo up", f"address add {HUB}/32 dev lo")
        for number, name in enumerate(names, 1):
            self.ip(
                "hub",
                f"link add to-{name} type veth peer name out netns {self.holders[name]}",
                f"address add 10.0.{number}.1/24 dev to-{name}",
                f"link set to-{name} up",
            )
            self.ip(
                name,
                f"address add 10.0.{number}.2/24 dev out",
                "link set out up",
                f"route add default via 10.0.{number}.1",
            )

    def inside(self, name):
        return [
            "nsenter",
            "--target",
            str(self.holders[name]),
            "--user",
            "--net",
            "--preserve-credentials",
        ]

    def ip(self, name, *commands):
        environment = {"PATH": os.environ["PATH"] + ":/usr/sbin"}
        subprocess.run(
            [*self.inside(name), "ip", "-batch", "-"],
            input="\n".join(commands) + "\n",
            text=True,
            check=True,
            env=environment,
        )


def test_every_effect_is_seen_once_through_kills_restarts_and_partitions(site, nodes):
    network = Network(site, "abc")
    nodes.server = Server(site.folder / "server", HUB, network.inside("hub"))
    nodes.inside = {node: network.inside(node) for node in "abc"}
    agents = {
        "source": on(
            "a", "spring", config={"count": 10**12}, outputs={"out": ["beside", "relay", "direct"]}
        ),
        "beside": on("a", "ledger"),
        "home": on("a", "ledger"),
        "relay": on("b", "echo", outputs={"out": ["last", "home"]}),
        "direct": on("c", "ledger"),
        "last": on("c", "ledger"),
    }
    nodes.start({"agents": agents}, "cba")

    def flows():
        before = nodes.ps("c", "last")["stats"]["count"]
        eventually(lambda: nodes.ps("c", "last")["stats"]["count"] > before + 20_000)

    def kill(node):
        nodes.kill(node)
        nodes.join(node)

    def restart_server(ending):
        ending(nodes.server)
        nodes.server.start()

    def cut(node):
        before = nodes.errors(node).count("has lost its server")
        network.ip("hub", f"link set to-{node} down")
        eventually(lambda: nodes.errors(node).count("has lost its server") > before)
        network.ip("hub", f"link set to-{node} up")

    faults = [(fault, node) for fault in (kill, cut) for node in "abc"]
    faults += [(restart_server, Server.kill), (restart_server, Server.stop)]
    for fault, victim in random.Random(ROUNDS).sample(faults * ROUNDS, len(faults) * ROUNDS):
        flows()
        fault(victim)
    flows()
    site.command("stop", "source", "--node", "a")

    def is_drained():
        seen = nodes.ps("a")
        return (
            all(
                seen[name]["stats"] == seen["beside"]["stats"]
                for name in ("direct", "last", "home")
            )
            and not any(seen[name]["queued"] + seen[name].get("unshipped", 0) for name in agents)
            and seen
        )

    seen = eventually(is_drained)
    stats = seen["last"]["stats"]
    print(stats["count"], "messages")
    # Each number came straight after the one before. The greeting and the first have none.
    assert (stats["count"], stats["disorder"]) == (stats["last"] + 2, 1)
    assert not any(site.lines("dead-letters", "--node", node) for node in "abc")
