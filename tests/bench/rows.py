"""Single measurements, and the rows that sum them up."""

import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]

RATE = "operations/s"
HEADLINE_WORKLOADS = ("ping-pong", "ring", "fan-in", "fan-out")


@dataclass(frozen=True)
class Sample:
    workload: str
    threads: int
    system: str
    value: float
    unit: str
    details: Row = field(default_factory=dict)


def summarise(samples: Iterable[Sample]) -> list[Row]:
    groups: dict[tuple[str, int, str], list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[sample.workload, sample.threads, sample.system].append(sample)
    return [median_row(group) for group in groups.values()]


def median_row(group: list[Sample]) -> Row:
    values = [sample.value for sample in group]
    last = group[-1]
    return {
        "workload": last.workload,
        "threads": last.threads,
        "system": last.system,
        "value": statistics.median(values),
        "unit": last.unit,
        "min": min(values),
        "max": max(values),
        "runs": len(values),
        **last.details,
    }
