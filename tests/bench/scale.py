"""Plugbay's cost per message with ten times the agents, topics or messages."""

from collections.abc import Iterator
from dataclasses import replace

from calibration import calibrate
from processes import Result
from rows import Sample
from throughput import ONE_TO_ONE, RING
from trials import Plan, Trial, interleave

SECONDS = 0.6  # past the journal's cap, and long enough that the first laps count for little

SMALL_RING = "scale: ring of 1,000"
LARGE_RING = "scale: ring of 10,000"
LONG_RING = "scale: ring of 1,000, 10x the messages"
FEW_TOPICS = "scale: 100 topics"
MANY_TOPICS = "scale: 1,000 topics"


def cost(name: str, result: Result) -> Iterator[tuple[str, float, str]]:
    yield name, 1e9 * result.seconds / result.scenario.messages(), "ns/message"


def trials_on(system: str, threads: int) -> list[Trial]:
    ring = calibrate(system, replace(RING, threads=threads), SECONDS)
    topics = calibrate(system, replace(ONE_TO_ONE, threads=threads, topics=100), SECONDS)
    scenarios = {
        SMALL_RING: ring,
        LARGE_RING: replace(ring, agents=10 * ring.agents, count=max(ring.count // 10, 1)),
        LONG_RING: replace(ring, count=10 * ring.count),
        FEW_TOPICS: topics,
        MANY_TOPICS: replace(topics, topics=10 * topics.topics),
    }
    return [Trial(name, system, scenario, cost) for name, scenario in scenarios.items()]


def measure(_workload: str, plan: Plan) -> Iterator[Sample]:
    entrants = plan.entrants(["plugbay"])
    return interleave([trial for entrant in entrants for trial in trials_on(*entrant)], plan)
