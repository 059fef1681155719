"""How a Python peer learns its scenario and reports. scenario.py says what the numbers mean."""

import json
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace

VALUE_BYTES = 8
VALUE_DIGITS = 20

# A large payload is text, since AutoGen's messages must be fit for JSON.
Payload = int | str


def read_arguments() -> tuple[str, SimpleNamespace]:
    """Reads `PROGRAM SHAPE NAME=NUMBER...`."""
    pairs = (argument.split("=") for argument in sys.argv[2:])
    return sys.argv[1], SimpleNamespace(**{name: int(number) for name, number in pairs})


def payload_of(value: int, size: int) -> Payload:
    return value if size == VALUE_BYTES else str(value).zfill(VALUE_DIGITS).ljust(size, "x")


@dataclass
class Tally:
    """What one receiver has seen."""

    received: int = 0
    total: int = 0
    first: Payload = 0  # kept alive, so that no copy can reuse its address

    def add(self, payload: Payload) -> None:
        if self.received == 0:
            self.first = payload
        self.received += 1
        self.total += payload if isinstance(payload, int) else int(payload[:VALUE_DIGITS])


def print_report(start_ns: int, tallies: Sequence[Tally]) -> None:
    report = {
        "elapsed_ns": time.monotonic_ns() - start_ns,
        "received": sum(tally.received for tally in tallies),
        "sum": sum(tally.total for tally in tallies),
        "copies": len({id(tally.first) for tally in tallies}),
    }
    print(json.dumps(report))
