"""Starts a system's program, and sees what it used."""

import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scenario import Scenario
from systems import BUILT, Command, command

PATIENCE = 60  # seconds; a run that has lost a message never ends


class FailedRun(Exception):
    pass


@dataclass(frozen=True)
class Finished:
    output: str
    cpu_seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    report: dict[str, Any]
    process: Finished

    @property
    def seconds(self) -> float:
        return self.report["elapsed_ns"] / 1e9


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In the build folder, since /tmp may be in memory."""
    with tempfile.TemporaryDirectory(prefix="run-", dir=BUILT) as folder:
        yield Path(folder)


@contextmanager
def started(arguments: Command, folder: Path) -> Iterator[subprocess.Popen[str]]:
    """Kills the program and its children on leaving, or if it hangs."""

    def kill() -> None:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(arguments, cwd=folder, text=True, process_group=0, **pipes) as process:
        watchdog = threading.Timer(PATIENCE, kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            kill()


def run_to_end(system: str, scenario: Scenario) -> Finished:
    with scratch_folder() as folder:
        # A child of Python inherits its peak memory, so a small program stands in between.
        meter = ["/usr/bin/time", "-f", "%M", "-o", folder / "peak"]
        with started([*meter, *command(system, scenario, folder)], folder) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise FailedRun(f"{system} ended with status {process.returncode} in {scenario}")
        peak_kib = int((folder / "peak").read_text())
    return Finished(output, usage.ru_utime + usage.ru_stime, peak_kib / 1024)


def check_report(system: str, scenario: Scenario, report: dict[str, Any]) -> None:
    for name, expected in scenario.expected().items():
        if report[name] != expected:
            raise FailedRun(f"{system} gave {name} {report[name]}, not {expected}, in {scenario}")


def run_checked(system: str, scenario: Scenario) -> Result:
    finished = run_to_end(system, scenario)
    try:
        report = json.loads(finished.output)
    except ValueError:
        raise FailedRun(f"{system} gave no report in {scenario}: {finished.output!r}") from None
    check_report(system, scenario, report)
    return Result(scenario, report, finished)
