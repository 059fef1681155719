"""Draws the first four workloads. Usage: chart.py FILE.svg, with a JSON list of rows as input."""

import json
import sys

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from rows import HEADLINE_WORKLOADS, Row

# Middle tones on no background, which show on light and dark pages alike.
INK = "#7d8590"
OURS = "#2f81f7"
OPACITY = {1: 1.0, 2: 0.5}  # by thread count
BAR = 0.4


def short(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= 0.9995 * size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.0f}"


def draw_panel(axes: Axes, rows: list[Row], systems: list[str]) -> None:
    for row in rows:
        place = systems.index(row["system"]) + BAR * (row["threads"] - 1.5)
        colour = OURS if row["system"].startswith("plugbay") else INK
        bar = axes.barh(place, row["value"], BAR, color=colour, alpha=OPACITY[row["threads"]])
        axes.bar_label(bar, [short(row["value"])], padding=3, fontsize=7.5)
    axes.set_yticks(range(len(systems)), systems)
    axes.set_ylim(len(systems) - 0.5, -0.5)
    axes.set_xticks([])
    axes.margins(x=0.15)
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def main() -> None:
    rows = [row for row in json.load(sys.stdin) if row["workload"] in HEADLINE_WORKLOADS]
    if not rows:
        sys.exit(f"The chart needs one of these workloads: {', '.join(HEADLINE_WORKLOADS)}")
    rcParams.update(dict.fromkeys(("text.color", "ytick.color", "axes.edgecolor"), INK))
    rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "plugbay"})
    systems = list(dict.fromkeys(row["system"] for row in rows))
    figure = Figure(figsize=(8, 1.2 + 0.6 * len(systems)), layout="constrained")
    for axes, name in zip(figure.subplots(2, 2).flat, HEADLINE_WORKLOADS, strict=True):
        axes.set_title(name, loc="left", fontweight="bold")
        draw_panel(axes, [row for row in rows if row["workload"] == name], systems)
    keys = [Patch(facecolor=INK, alpha=opacity) for opacity in OPACITY.values()]
    figure.legend(
        keys,
        ["1 thread", "2 threads"],
        title="Operations a second (median; longer is better)",
        loc="outside lower center",
        ncols=2,
        frameon=False,
    )
    figure.savefig(sys.argv[1], transparent=True, metadata={"Date": None, "Creator": None})


main()
