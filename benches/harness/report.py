"""Turns the engines' replies into Markdown."""

import statistics

from harness.tools import Reply, markdown

PEERS = ["rayon", "polars", "duckdb", "spark"]
ONE_THREAD = "rdd, 1 thread"

Row = dict[str, Reply]
"""One workload's replies, by engine."""


def median(reply: Reply) -> float:
    return float(statistics.median(reply["seconds"]))


def best_peer(row: Row) -> str | None:
    return min((name for name in PEERS if name in row), key=lambda n: median(row[n]), default=None)


def speed_table(rows: dict[str, Row]) -> str:
    engines = [name for name in ["rdd", *PEERS] if any(name in row for row in rows.values())]
    lines, ratios = [], []
    for workload, row in rows.items():
        times = [f"{median(row[name]) * 1000:.1f}" if name in row else "" for name in engines]
        best, ratio = best_peer(row), ""
        if best and "rdd" in row:
            lead = median(row[best]) / median(row["rdd"])
            ratio = f"{lead:.2f}"
            # Word count enters the mean once, with the slower splitter.
            if workload != "wordcount_words":
                ratios.append(lead)
        lines.append([workload, *times, best or "", ratio])
    if ratios:
        mean = f"{statistics.geometric_mean(ratios):.2f}"
        lines.append([f"geometric mean of {len(ratios)}", *[""] * (len(engines) + 1), mean])
    header = ["workload", *(f"{name} ms" for name in engines), "best peer", "best peer / rdd"]
    return markdown(header, lines)


def resource_table(rows: dict[str, Row], input_bytes: dict[str, int], bandwidth: float) -> str:
    engines = [name for name in ["rdd", "polars"] if any(name in row for row in rows.values())]
    lines = []
    for workload, row in rows.items():
        if "rdd" in row:
            seconds = median(row["rdd"])
            speed_up = f"{median(row[ONE_THREAD]) / seconds:.2f}" if ONE_THREAD in row else ""
            over_read = f"{seconds / (input_bytes[workload] / bandwidth):.2f}"
            memory = [f"{row[name]['work_mib']:.0f}" if name in row else "" for name in engines]
            lines.append([workload, speed_up, over_read, *memory])
    header = ["workload", "speed-up over 1 thread", "rdd / plain read"]
    return markdown([*header, *(f"{name} MiB" for name in engines)], lines)
