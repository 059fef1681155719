"""A hello program from start to exit, on a thread for each core."""

import os
import subprocess
import time
from collections.abc import Iterator

from processes import FailedRun, run_to_end, scratch_folder, started
from rows import Sample
from scenario import Scenario
from system import PROGRAM
from systems import NATIVE_PEERS, PYTHON_PEERS, command
from trials import Plan

SECONDS_A_ROUND = 0.25  # a system is started again and again for this long

TIME = "start-up: start to exit"
MEMORY = "start-up: peak memory"
SIZE = "start-up: stripped program"


def milliseconds(system: str, hello: Scenario) -> float:
    with scratch_folder() as folder:
        arguments = command(system, hello, folder)
        began = time.perf_counter()
        with started(arguments, folder) as process:
            output, _ = process.communicate()
            elapsed = time.perf_counter() - began
    if (process.returncode, output) != (0, "HELLO MOSESAIC\n"):
        raise FailedRun(f"{system}'s hello gave {output!r} and status {process.returncode}")
    return 1000 * elapsed


def stripped_mib() -> float:
    with scratch_folder() as folder:
        subprocess.run(["strip", "-o", folder / "plugbay", PROGRAM], check=True)
        return (folder / "plugbay").stat().st_size / (1 << 20)


def measure(_workload: str, plan: Plan) -> Iterator[Sample]:
    hello = Scenario("hello", threads=len(os.sched_getaffinity(0)))
    able = ("plugbay", *NATIVE_PEERS, "mofa", *PYTHON_PEERS)
    systems = [system for system in able if system in plan.systems]
    threads = {system: 1 if system in PYTHON_PEERS else hello.threads for system in systems}
    for _ in range(plan.rounds):
        for system in systems:
            yield Sample(MEMORY, threads[system], system, run_to_end(system, hello).peak_mib, "MiB")
            deadline = time.monotonic() + SECONDS_A_ROUND
            while time.monotonic() < deadline:
                yield Sample(TIME, threads[system], system, milliseconds(system, hello), "ms")
    if "plugbay" in systems:
        yield Sample(SIZE, hello.threads, "plugbay", stripped_mib(), "MiB")
