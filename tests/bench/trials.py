"""Runs scenarios in rounds, so that a slow minute on the machine hits every system alike."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from calibration import aimed_at
from processes import Result, run_checked
from rows import Sample
from scenario import Scenario
from systems import BUILT, UNBOUNDED_MAILBOXES, manifest, thread_counts

# Takes a trial's name and its result, and yields (workload, value, unit).
Measures = Callable[[str, Result], Iterable[tuple[str, float, str]]]


@dataclass(frozen=True)
class Plan:
    systems: Sequence[str]
    rounds: int

    def entrants(self, able: Iterable[str]) -> list[tuple[str, int]]:
        """The chosen ones among those systems, with each of their thread counts."""
        chosen = [system for system in able if system in self.systems]
        return [(system, threads) for system in chosen for threads in thread_counts(system)]


@dataclass
class Trial:
    name: str
    system: str
    scenario: Scenario
    measures: Measures
    seconds: float | None = None  # if given, each run corrects the count for the next

    def run(self) -> list[Sample]:
        result = run_checked(self.system, self.scenario)
        details = {"count": self.scenario.count, "seconds": result.seconds}
        if self.scenario.senders > 0 and self.system in UNBOUNDED_MAILBOXES:
            details["window"] = min(self.scenario.window, self.scenario.count)
        if self.seconds:
            self.scenario = aimed_at(self.seconds, result)
        return [
            Sample(workload, self.scenario.threads, self.system, value, unit, details)
            for workload, value, unit in self.measures(self.name, result)
        ]

    def keep_manifest(self) -> None:
        """For running it again by hand, under a profiler."""
        path = BUILT / "manifests" / (re.sub(r"\W+", "-", self.name.replace(",", "")) + ".yaml")
        path.parent.mkdir(exist_ok=True)
        path.write_text(manifest(self.system, self.scenario))


def interleave(trials: Sequence[Trial], plan: Plan) -> Iterator[Sample]:
    for _ in range(plan.rounds):
        for trial in trials:
            yield from trial.run()
    for trial in trials:
        if trial.system == "plugbay":
            trial.keep_manifest()
