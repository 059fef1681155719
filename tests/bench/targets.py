"""The figures that Plugbay aims for, held against a run's rows."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass

import between_nodes
import gateways
import idle_agents
import scale
import start_up
import teams
from rows import HEADLINE_WORKLOADS, RATE, Row
from systems import PYTHON_PEERS

RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}
NO_CPU_MS = 2  # a thousandth of the idle time


@dataclass(frozen=True)
class Target:
    name: str
    threads: int
    measured: float | None  # None if the run lacks a figure that it needs
    relation: str
    bound: float
    unit: str = "x"

    def holds(self) -> bool:
        return RELATIONS[self.relation](self.measured, self.bound)


class Figures:
    def __init__(self, rows: list[Row]) -> None:
        self.values = {(r["workload"], r["threads"], r["system"]): r["value"] for r in rows}

    def ours(self, workload: str, threads: int) -> float | None:
        return self.values.get((workload, threads, "plugbay"))

    def against(self, workload: str, threads: int, *peers: str) -> float | None:
        """Plugbay's figure over the largest of the peers'."""
        theirs = [self.values.get((workload, threads, peer)) for peer in peers]
        return None if None in theirs else ratio(self.ours(workload, threads), max(theirs))


def ratio(above: float | None, below: float | None) -> float | None:
    return None if above is None or not below else above / below


def speed(figures: Figures) -> Iterator[Target]:
    for name in HEADLINE_WORKLOADS:
        for threads in (1, 2):
            lead = figures.against(name, threads, "caf", "erlang")
            bound = 1.3 if name == "fan-in" else 2
            yield Target(f"{name} over the faster of caf, erlang", threads, lead, "at least", bound)
    for peer, bound in {"tokio": 1, **dict.fromkeys(PYTHON_PEERS, 200)}.items():
        for name in HEADLINE_WORKLOADS:
            for threads in (1, 2):
                lead = figures.against(name, threads, peer)
                yield Target(f"{name} over {peer}", threads, lead, "at least", bound)


def second_thread(figures: Figures, rows: list[Row]) -> Iterator[Target]:
    for name, unit in {row["workload"]: row["unit"] for row in rows}.items():
        one, two = figures.ours(name, 1), figures.ours(name, 2)
        if unit == RATE:
            gain = ratio(two, one)
        elif name == "isolated: round trip" or name.startswith("scale"):
            gain = ratio(one, two)
        else:
            continue
        bound = 1.8 if name == "cpu-bound" else 0.85
        yield Target(f"{name}, speed over one thread", 2, gain, "at least", bound)


def large_and_isolated(figures: Figures, threads: int) -> Iterator[Target]:
    name = "large: copies of a payload"
    yield Target(name, threads, figures.ours(name, threads), "at most", 1, "")
    name = "isolated: round trip"
    cost = ratio(figures.ours(name, threads), figures.values.get((name, 1, "socketpair")))
    yield Target(f"{name} over socketpair", threads, cost, "at most", 1.5)
    for name in ("isolated: into a sink", "isolated: through a relay"):
        yield Target(name, threads, figures.ours(name, threads), "at least", 1e6, "/s")


def footprint(figures: Figures, threads: int) -> Iterator[Target]:
    for name, relation, bound in (
        (idle_agents.MEMORY, "under", 0.5),
        (start_up.TIME, "at most", 3),
    ):
        cost = figures.against(name, threads, "caf")
        yield Target(f"{name} over caf", threads, cost, relation, bound)
    for name, bound, unit in (
        (idle_agents.CPU, NO_CPU_MS, " ms"),
        (start_up.MEMORY, 10, " MiB"),
        (start_up.SIZE, 3, " MiB"),
    ):
        yield Target(name, threads, figures.ours(name, threads), "under", bound, unit)


def growth(figures: Figures, threads: int) -> Iterator[Target]:
    for what, large, small in (
        ("agents", scale.LARGE_RING, scale.SMALL_RING),
        ("topics", scale.MANY_TOPICS, scale.FEW_TOPICS),
        ("messages", scale.LONG_RING, scale.SMALL_RING),
    ):
        cost = ratio(figures.ours(large, threads), figures.ours(small, threads))
        yield Target(f"scale: cost per message with 10x the {what}", threads, cost, "at most", 1.5)


def team_costs(figures: Figures, threads: int) -> Iterator[Target]:
    for name in teams.STEP_CPU.values():
        cost = figures.against(name, threads, "langgraph")
        yield Target(f"{name}, over langgraph", threads, cost, "under", 0.05)
    for name, bound, unit in ((teams.PEAK, 150, " MiB"), (teams.SEARCH, 50, " ms")):
        yield Target(name, threads, figures.ours(name, threads), "under", bound, unit)


def gateway_costs(figures: Figures, threads: int) -> Iterator[Target]:
    for names, relation, bound in (
        (gateways.CALLS, "at least", 5),
        (gateways.MEMORY, "at most", 0.2),
    ):
        for name in names.values():
            lead = figures.against(name, threads, "mcp-python")
            yield Target(f"{name}, over mcp-python", threads, lead, relation, bound)
    yield Target(gateways.OPEN, threads, figures.ours(gateways.OPEN, threads), "at least", 2000, "")


def node_speed(figures: Figures, threads: int) -> Iterator[Target]:
    for name in between_nodes.STREAMS:
        yield Target(
            f"{name}, over jetstream",
            threads,
            figures.against(name, threads, "jetstream"),
            "at least",
            0.7,
        )


def measured_targets(rows: list[Row]) -> list[Target]:
    figures = Figures(rows)
    targets = [*speed(figures), *second_thread(figures, rows)]
    for group in (large_and_isolated, footprint, growth, team_costs, gateway_costs, node_speed):
        for threads in sorted({row["threads"] for row in rows}):
            targets += group(figures, threads)
    return [target for target in targets if target.measured is not None]
