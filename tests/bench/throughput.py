"""The workloads that count messages against the clock."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from calibration import FLOOD, calibrate, with_best_window
from processes import Result
from rows import HEADLINE_WORKLOADS, RATE, Sample
from scenario import Scenario
from systems import NATIVE_PEERS, PLUGBAYS, PYTHON_PEERS, UNBOUNDED_MAILBOXES
from trials import Measures, Plan, Trial, interleave

SECONDS = 0.4
SECONDS_PAST_THE_CAP = 2.0  # so that trimming the journal is part of Plugbay's figure
STEPS_IN_100_US = 22_500  # on an AMD EPYC core; the same count for every system

COMPILED = ("plugbay", *NATIVE_PEERS, "mofa")
EVERY_RUNTIME = (*PLUGBAYS, *NATIVE_PEERS, "mofa", *PYTHON_PEERS)


def rate_and_cpu(name: str, result: Result, operations: int) -> Iterator[tuple[str, float, str]]:
    yield name, operations / result.seconds, RATE
    cpu = f"{name}{',' if ':' in name else ':'} CPU per operation"
    yield cpu, 1e9 * result.process.cpu_seconds / operations, "ns"


def per_message(name: str, result: Result) -> Iterator[tuple[str, float, str]]:
    yield from rate_and_cpu(name, result, result.scenario.messages())


def per_lap(name: str, result: Result) -> Iterator[tuple[str, float, str]]:
    yield from rate_and_cpu(name, result, result.scenario.count)


def with_copies(name: str, result: Result) -> Iterator[tuple[str, float, str]]:
    yield from per_message(name, result)
    yield f"{name}: copies of a payload", result.report["copies"], "copies"
    yield f"{name}: peak memory", result.process.peak_mib, "MiB"


def lap_time(name: str, result: Result) -> Iterator[tuple[str, float, str]]:
    yield name, 1e6 * result.seconds / result.scenario.count, "µs"
    yield f"{name}, CPU", 1e6 * result.process.cpu_seconds / result.scenario.count, "µs"


@dataclass(frozen=True)
class Case:
    name: str
    scenario: Scenario  # with the count that calibration starts from
    systems: tuple[str, ...]
    measures: Measures = per_message
    windows: tuple[int, ...] = ()  # a system with unbounded mailboxes gets the fastest of these

    def trial(self, system: str, threads: int) -> Trial:
        is_headline = system == "plugbay" and self.name in HEADLINE_WORKLOADS
        seconds = SECONDS_PAST_THE_CAP if is_headline else SECONDS
        scenario = calibrate(system, replace(self.scenario, threads=threads), seconds)
        if self.windows and system in UNBOUNDED_MAILBOXES:
            scenario = with_best_window(system, scenario, self.windows)
        return Trial(self.name, system, scenario, self.measures, seconds)


PING_PONG = Scenario("ring", count=500, agents=2)
RING = Scenario("ring", agents=1000)
ONE_TO_ONE = Scenario("stream", count=1000, senders=1)
FAN_IN = Scenario("stream", count=100, senders=8)
FAN_OUT = Scenario("stream", count=10, senders=1, agents=100, topics=1)
LARGE = replace(FAN_OUT, bytes=1 << 20, window=4)
WINDOWS = (32, 256, 2048, FLOOD)
ISOLATING = ("plugbay", "socketpair")

CASES = (
    Case("ping-pong", PING_PONG, EVERY_RUNTIME, per_lap),
    Case("ring", RING, EVERY_RUNTIME),
    Case("fan-in", FAN_IN, EVERY_RUNTIME, windows=WINDOWS),
    Case("fan-out", FAN_OUT, EVERY_RUNTIME, windows=WINDOWS),
    # In Python, this would time only the interpreter's arithmetic.
    Case("cpu-bound", replace(FAN_OUT, agents=8, steps=STEPS_IN_100_US), COMPILED),
    Case("large", LARGE, EVERY_RUNTIME, with_copies, windows=(1, 4, 16)),
    Case("isolated: round trip", replace(PING_PONG, is_isolated=True), ISOLATING, lap_time),
    Case("isolated: into a sink", replace(ONE_TO_ONE, is_isolated=True), ISOLATING),
    Case(
        "isolated: through a relay",
        replace(ONE_TO_ONE, shape="relay", is_isolated=True),
        ISOLATING,
    ),
)


def measure(workload: str, plan: Plan) -> Iterator[Sample]:
    cases = [case for case in CASES if case.name.partition(":")[0] == workload]
    trials = [case.trial(*entrant) for case in cases for entrant in plan.entrants(case.systems)]
    return interleave(trials, plan)
