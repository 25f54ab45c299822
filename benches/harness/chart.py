"""Draws compare.py's results: `python -m harness.chart RESULTS.json CHART.svg`."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

from harness.report import Row, best_peer, median

COLOURS = {
    "rdd": "#d55e00",
    "rayon": "#0072b2",
    "polars": "#56b4e9",
    "duckdb": "#009e73",
    "spark": "#999999",
}


def draw(rows: dict[str, Row], path: Path) -> None:
    peers = {workload: peer for workload, row in rows.items() if (peer := best_peer(row))}
    engines = [name for name in COLOURS if any(name in row for row in rows.values())]
    height = 0.8 / len(engines)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "rdd"})
    figure, axes = plt.subplots(figsize=(8, 1.2 + 0.6 * len(peers)), layout="constrained")
    for index, engine in enumerate(engines):
        speeds = {
            place - 0.4 + (index + 0.5) * height: median(rows[name][peer]) / median(reply)
            for place, (name, peer) in enumerate(peers.items())
            if (reply := rows[name].get(engine))
        }
        bars = axes.barh(
            list(speeds), list(speeds.values()), height, label=engine, color=COLOURS[engine]
        )
        if engine == "rdd":
            axes.bar_label(bars, fmt="%.1f×", padding=3, fontsize=9)
    axes.axvline(1, color="black", linewidth=0.6)
    axes.set_yticks(range(len(peers)), list(peers))
    axes.set_ylim(len(peers) - 0.5, -0.5)
    axes.set_xlabel("Speed relative to the best peer (longer is faster)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(engines), frameon=False)
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    draw(json.loads(Path(sys.argv[1]).read_text())["workloads"], Path(sys.argv[2]))
