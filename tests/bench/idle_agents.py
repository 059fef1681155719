"""What agents cost while they wait."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from processes import FailedRun, scratch_folder, started
from rows import Sample
from scenario import Scenario
from system import PROGRAM
from systems import NATIVE_PEERS, command
from trials import Plan

AGENTS = 100_000
SETTLING_SECONDS = 0.5
IDLE_SECONDS = 2

MEMORY = "idle-agents: memory per agent"
CPU = f"idle-agents: CPU in {IDLE_SECONDS} s"


@dataclass(frozen=True)
class Waiting:
    pid: int
    folder: Path

    def resident_bytes(self) -> int:
        lines = Path(f"/proc/{self.pid}/smaps_rollup").read_text().splitlines()
        return 1024 * next(int(line.split()[1]) for line in lines if line.startswith("Rss:"))

    def cpu_ns(self) -> int:
        """From the process's own CPU clock, which is much finer than the ticks in /proc."""
        return time.clock_gettime_ns((~self.pid << 3) | 2)  # as clock_getcpuclockid(3) makes it


def start(stack: ExitStack, system: str, threads: int, agents: int) -> Waiting:
    folder = stack.enter_context(scratch_folder())
    arguments = command(system, Scenario("idle", threads, agents=agents), folder)
    process = stack.enter_context(started(arguments, folder))
    if process.stdout.readline() != "ready\n":
        raise FailedRun(f"{system} did not start {agents:,} agents")
    return Waiting(process.pid, folder)


def check_plugbay(host: Waiting) -> None:
    ps = [PROGRAM, "ps", "--json", "--state-dir", host.folder / "state"]
    agents = json.loads(subprocess.check_output(ps, cwd=host.folder))
    running = sum(agent["state"] == "running" for agent in agents if agent["name"] != "print")
    if running != AGENTS:
        raise FailedRun(f"plugbay runs {running:,} agents, not {AGENTS:,}")


def one_round(entrants: list[tuple[str, int]], is_checked: bool) -> Iterator[Sample]:
    """All wait through the same seconds, since each has its own CPU clock."""
    with ExitStack() as stack:
        lone = {entrant: start(stack, *entrant, agents=1) for entrant in entrants}
        crowded = {entrant: start(stack, *entrant, agents=AGENTS) for entrant in entrants}
        time.sleep(SETTLING_SECONDS)
        before = {entrant: process.cpu_ns() for entrant, process in crowded.items()}
        time.sleep(IDLE_SECONDS)
        used = {entrant: process.cpu_ns() - before[entrant] for entrant, process in crowded.items()}
        for (system, threads), process in crowded.items():
            growth = process.resident_bytes() - lone[system, threads].resident_bytes()
            yield Sample(MEMORY, threads, system, growth / (AGENTS - 1), "bytes")
            yield Sample(CPU, threads, system, used[system, threads] / 1e6, "ms")
            if is_checked and system == "plugbay":
                check_plugbay(process)


def measure(_workload: str, plan: Plan) -> Iterator[Sample]:
    if entrants := plan.entrants(("plugbay", *NATIVE_PEERS)):
        for number in range(plan.rounds):
            # Listing so many agents takes seconds.
            yield from one_round(entrants, is_checked=number == 0)
