"""Measures Plugbay beside other runtimes: medians, with their spread, of checked runs."""

import argparse
import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import between_nodes
import endurance
import gateways
import idle_agents
import latency
import scale
import start_up
import tables
import teams
import throughput
from processes import FailedRun
from rows import HEADLINE_WORKLOADS, Row, summarise
from systems import SYSTEMS, VENV_PYTHON
from trials import Plan
from versions import hardware, version

HERE = Path(__file__).resolve().parent

COMPARISONS = {
    **dict.fromkeys((*HEADLINE_WORKLOADS, "cpu-bound", "large", "isolated"), throughput.measure),
    "latency": latency.measure,
    "idle-agents": idle_agents.measure,
    "start-up": start_up.measure,
    "scale": scale.measure,
    "react": teams.react,
    "conversations": teams.conversations,
    "search": teams.search,
    "mcp": gateways.mcp,
    "streams": gateways.streams,
    "nodes": between_nodes.measure,
}


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add(
        "workloads",
        nargs="*",
        metavar="WORKLOAD",
        help=f"{', '.join(COMPARISONS)}; and only if named: {', '.join(endurance.WORKLOADS)}",
    )
    add("--all", action="store_true", help="run every workload")
    add("--json", action="store_true", help="print one JSON row on each line")
    add("--systems", metavar="A,B", default=",".join(SYSTEMS), help=", ".join(SYSTEMS))
    add("--rounds", metavar="N", type=int, default=5, help="runs behind each median (default: 5)")
    add("--chart", metavar="FILE.svg", type=Path, help="draw the first four workloads")
    add("--from", metavar="FILE", dest="saved", type=Path, help="use rows saved from --json")
    add("--no-build", action="store_true", help="install and build nothing")
    options = parser.parse_intermixed_args()

    options.systems = options.systems.split(",")
    every = [*COMPARISONS, *endurance.WORKLOADS]
    for unknown in set(options.workloads) - set(every):
        parser.error(f"there is no workload {unknown}")
    for unknown in set(options.systems) - set(SYSTEMS):
        parser.error(f"there is no system {unknown}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.all or (options.saved and not options.workloads):
        options.workloads = every
    options.workloads = options.workloads or list(COMPARISONS)
    return options


def install(options: argparse.Namespace) -> None:
    parts = ["chart"] if options.chart else []
    if not options.saved and COMPARISONS.keys() & options.workloads:
        parts += options.systems
    if not options.saved and {*endurance.WORKLOADS, "search"} & {*options.workloads}:
        parts.append("endurance")
    if not options.saved and "nodes" in options.workloads:
        parts.append("nats-server")
    subprocess.run([HERE / "install.sh", *parts], stdout=sys.stderr, check=True)


def measured_rows(options: argparse.Namespace) -> Iterator[list[Row]]:
    plan = Plan(options.systems, options.rounds)
    for name in options.workloads:
        samples = COMPARISONS[name](name, plan) if name in COMPARISONS else endurance.measure(name)
        rows = summarise(samples)
        yield [{**row, "version": version(row["system"]), "hardware": hardware()} for row in rows]


def saved_rows(options: argparse.Namespace) -> list[Row]:
    try:
        rows = [json.loads(line) for line in options.saved.read_text().splitlines() if line.strip()]
        return [
            row
            for row in rows
            if row["system"] in options.systems
            and row["workload"].partition(":")[0] in options.workloads
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"scripts/bench: cannot read rows from {options.saved}: {error}")


def main() -> None:
    options = read_options()
    # Runs have process groups of their own, so they end only if this unwinds.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    if not options.no_build:
        install(options)
    rows: list[Row] = []
    for batch in [saved_rows(options)] if options.saved else measured_rows(options):
        rows += batch
        if options.json:
            for row in batch:
                print(json.dumps(row), flush=True)
        else:
            tables.print_figures(batch)
    if not options.json:
        tables.print_targets(rows)
        tables.print_versions(rows)
    if options.chart:
        draw = [VENV_PYTHON, HERE / "chart.py", options.chart]
        subprocess.run(draw, input=json.dumps(rows), text=True, check=True)


if __name__ == "__main__":
    try:
        main()
    except (FailedRun, subprocess.CalledProcessError) as failure:
        sys.exit(f"scripts/bench: {failure}")
