"""Reloads under load, for a test and for the benchmark."""

import json
import os
import subprocess
import time
from pathlib import Path

from harness import ledger
from system import LAUNCH

BROKEN = ["crashes-in-init", "throws-in-start", "throws-in-restore", "crashes-in-load", "cut"]


def footprint(pid):
    """Descriptors, and KiB of memory other than the journal's mapped segment."""
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return len(os.listdir(f"/proc/{pid}/fd")), int(status["RssAnon"].split()[0])


def start_load(site, rate, *args):
    site.put("ledger", ledger("v0"))
    source = {"plugin": "metronome", "outputs": {"out": "counter"}}
    site.start({"agents": {"source": source, "counter": {"plugin": "ledger"}}}, *args)
    site.ask("source", f"rate {rate}")


def reload_under_load(site, reloads, rate):
    """Every tenth build is broken."""
    start_load(site, rate)
    began = time.monotonic()
    holds, refused = [], 0
    for number in range(1, reloads + 1):
        trait = BROKEN[number // 10 % len(BROKEN)] if number % 10 == 0 else f"v{number}"
        site.put("ledger", ledger(trait)[: 9000 if trait == "cut" else None])
        done = subprocess.run(
            [*LAUNCH, "reload", "counter", "--json"], cwd=site.folder, capture_output=True
        )
        if done.returncode == 0:
            holds.append(json.loads(done.stdout)["held_ns"] / 1e6)
        else:
            refused += 1
        if number == reloads // 5:
            early = footprint(site.host.pid)
    late = footprint(site.host.pid)
    maps = Path(f"/proc/{site.host.pid}/maps").read_text().splitlines()
    sent = int(site.ask("source", "rate 0"))
    seconds = time.monotonic() - began
    site.until("counter", queued=0)
    counter = site.ps("counter")
    site.stop()
    return {
        "sent": sent,
        "rate": sent / seconds,
        "counted": counter["stats"]["count"],
        "last": counter["stats"]["last"],
        "disorder": counter["stats"]["disorder"],
        "reloads": counter["reloads"],
        "refused": refused,
        "holds_ms": holds,
        "descriptor_growth": late[0] - early[0],
        "memory_growth_kib": late[1] - early[1],
        "mapped_builds": len({line.split(None, 5)[-1] for line in maps if "/ledger-" in line}),
    }
