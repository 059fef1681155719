"""Finds the count that makes a run last about as long as is wanted."""

from dataclasses import replace

from processes import Result, run_checked
from scenario import Scenario

LONG_ENOUGH = 0.05  # seconds, to predict a longer run from
FLOOD = 1 << 40  # a window that no sender fills


def aimed_at(seconds: float, result: Result) -> Scenario:
    count = round(result.scenario.count * seconds / result.seconds)
    return replace(result.scenario, count=max(count, 1))


def short_run(system: str, scenario: Scenario) -> Result:
    result = run_checked(system, scenario)
    while result.seconds < LONG_ENOUGH:
        result = run_checked(system, aimed_at(2 * LONG_ENOUGH, result))
    return result


def calibrate(system: str, scenario: Scenario, seconds: float) -> Scenario:
    return aimed_at(seconds, short_run(system, scenario))


def with_best_window(system: str, scenario: Scenario, windows: tuple[int, ...]) -> Scenario:
    """Tries them at the full count, since flooding slows down as mailboxes grow."""

    def seconds(candidate: Scenario) -> float:
        return run_checked(system, candidate).seconds

    candidates = [replace(scenario, window=window) for window in windows]
    # On two threads a run's speed can depend on where the scheduler happens to put the agents.
    tries = 1 if scenario.threads == 1 else 2
    return min(candidates, key=lambda candidate: sum(seconds(candidate) for _ in range(tries)))
