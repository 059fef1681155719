"""How long after it was due a message arrives, at a fixed offered rate."""

import math
from collections.abc import Iterator
from dataclasses import replace

from processes import Result
from rows import Sample
from scenario import Scenario
from systems import NATIVE_PEERS
from throughput import STEPS_IN_100_US
from trials import Plan, Trial, interleave

SCENARIOS = {
    "latency: 10,000 a second": Scenario("latency", rate=10_000, count=4_000),
    "latency: 100,000 a second": Scenario("latency", rate=100_000, count=40_000),
    # A microsecond of work on each message of the flood keeps the mailbox full.
    "latency: urgent behind a flood": Scenario(
        "latency", rate=10_000, count=4_000, senders=1, window=1024, steps=STEPS_IN_100_US // 100
    ),
}


def percentiles(name: str, result: Result) -> Iterator[tuple[str, float, str]]:
    ordered = sorted(result.report["latencies_ns"])
    for percent in (50, 99, 99.9):
        rank = math.ceil(len(ordered) * percent / 100)
        yield f"{name}, p{percent}", ordered[rank - 1] / 1000, "µs"


def measure(_workload: str, plan: Plan) -> Iterator[Sample]:
    trials = [
        Trial(name, system, replace(scenario, threads=threads), percentiles)
        for name, scenario in SCENARIOS.items()
        for system, threads in plan.entrants(("plugbay", *NATIVE_PEERS))
    ]
    return interleave(trials, plan)
