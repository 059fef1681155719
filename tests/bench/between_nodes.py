"""Mail between two nodes, beside JetStream alone. Each run has a new server."""

import contextlib
import json
import subprocess
from collections.abc import Iterator

import manifests
from harness import Site
from nodes import Nodes
from processes import PATIENCE, check_report, scratch_folder
from rows import Sample
from scenario import Scenario
from systems import BUILT
from trials import Plan

STREAMS = {
    f"nodes: payloads of {name}": Scenario(
        "stream", count=count, senders=1, bytes=size, window=window
    )
    for name, size, count, window in (
        ("128 bytes", 128, 100_000, 512),
        ("4 KiB", 4 << 10, 40_000, 512),
        ("64 KiB", 64 << 10, 4_000, 64),
        ("512 KiB", 512 << 10, 500, 16),
    )
}
SCENARIOS = {**STREAMS, "nodes: round trips": Scenario("ring", count=1000, agents=2, window=1)}
FAR = ("r0", "m1")


def through_plugbay(nodes: Nodes, scenario: Scenario) -> str:
    manifest = manifests.SHAPES[scenario.shape](scenario)
    for name, entry in manifest["agents"].items():
        entry["node"] = "b" if name in FAR else "a"
    nodes.start({**manifest, "plugin_dirs": [str(BUILT / "plugins")]}, "b")
    nodes.launch("a")
    nodes.wait("a")
    return nodes.output("a").decode()


def through_jetstream(nodes: Nodes, scenario: Scenario) -> str:
    nodes.server.start()
    command = [BUILT / "bin/jetstream_peer", *scenario.arguments()]
    return subprocess.check_output(
        command, env={"NATS_URL": nodes.server.url}, text=True, timeout=PATIENCE
    )


def measure(_: str, plan: Plan) -> Iterator[Sample]:
    ways = {"plugbay": through_plugbay, "jetstream": through_jetstream}
    for name, scenario in [*SCENARIOS.items()] * plan.rounds:
        for system in filter(plan.systems.__contains__, ways):
            with scratch_folder() as folder, contextlib.closing(Nodes(Site(folder))) as nodes:
                report = json.loads(ways[system](nodes, scenario))
            check_report(system, scenario, report)
            yield Sample(name, 2, system, scenario.count / report["elapsed_ns"] * 1e9, "messages/s")
