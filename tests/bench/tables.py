"""Rows, targets and versions as text."""

from collections.abc import Sequence

from rows import Row
from targets import measured_targets


def number(value: float) -> str:
    if abs(value) >= 1e6:
        return f"{value / 1e6:,.2f}M"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def print_columns(lines: Sequence[Sequence[str]], indent: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        print((indent + "   ".join(cells)).rstrip())
    print(flush=True)


def with_spread(row: Row) -> str:
    spread = f" ({number(row['min'])}..{number(row['max'])})" if row["runs"] > 1 else ""
    return number(row["value"]) + spread


def print_figures(rows: list[Row]) -> None:
    for workload, unit in {row["workload"]: row["unit"] for row in rows}.items():
        cells = {(r["system"], r["threads"]): r for r in rows if r["workload"] == workload}
        counts = sorted({threads for _, threads in cells})
        lines = [["", *(f"{count} thread{'s' * (count > 1)}" for count in counts)]]
        for system in dict.fromkeys(system for system, _ in cells):
            found = (cells.get((system, count)) for count in counts)
            lines.append([system, *(with_spread(row) if row else "" for row in found)])
        print(f"{workload} [{unit}]")
        print_columns(lines, indent="  ")


def print_targets(rows: list[Row]) -> None:
    lines = [
        [
            target.name,
            str(target.threads),
            number(target.measured) + target.unit,
            f"{target.relation} {number(target.bound)}{target.unit}",
            "holds" if target.holds() else "MISSES",
        ]
        for target in measured_targets(rows)
    ]
    if lines:
        print_columns([["Target", "Threads", "Measured", "Wanted", ""], *lines])


def print_versions(rows: list[Row]) -> None:
    versions = dict.fromkeys((row["system"], row["version"]) for row in rows)
    machines = dict.fromkeys(("hardware", row["hardware"]) for row in rows)
    print_columns([*versions, *machines])
