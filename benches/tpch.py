#!/usr/bin/env python3
"""Time TPC-H queries 1, 3 and 6 on rdd, Polars and DuckDB, and check that all answers agree."""

import argparse
import json
import sys

from harness import report, tools
from harness.tools import Command

WORKLOADS = [f"{query}_{form}" for form in ["csv", "parquet"] for query in ["q1", "q3", "q6"]]
PEERS = ["polars", "duckdb"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    add("--scale", type=float, default=1.0, help="the scale factor")
    add("--threads", type=int, default=2)
    add("--runs", type=int, default=5)
    add("--prepare", action="store_true", help="build, install and generate, but time nothing")
    arguments = parser.parse_args()
    if min(arguments.threads, arguments.runs) <= 0 or arguments.scale < 0.001:
        parser.error("--threads and --runs must be above 0, and --scale at least 0.001")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    rdd = tools.rust("rdd_tpch", feature="parquet")
    peers: Command = [tools.python(), tools.PEERS / "tpch_engines.py"]
    data = tools.OUTPUT / f"tpch-{arguments.scale:g}"
    if not data.exists():
        unfinished = data.with_name(f"{data.name}-unfinished")
        unfinished.mkdir(parents=True, exist_ok=True)
        tools.call(rdd, "generate", unfinished, str(arguments.scale))
        tools.call("env", f"DUCKDB_THREADS={arguments.threads}", *peers, "convert", unfinished)
        unfinished.rename(data)
    if arguments.prepare:
        return

    commands: dict[str, Command] = {"rdd": [rdd]}
    commands |= {peer: [*peers, peer] for peer in PEERS}
    results, lines = {}, []
    for workload in arguments.workloads:
        row = results[workload] = {
            engine: tools.ask([*command, workload, data, str(arguments.runs)], arguments.threads)
            for engine, command in commands.items()
        }
        answers = {engine: reply["checksum"] for engine, reply in row.items()}
        if not all(tools.agree(answers["rdd"], answer) for answer in answers.values()):
            sys.exit(f"the answers to {workload} differ: {answers}")
        seconds = {engine: report.median(reply) for engine, reply in row.items()}
        ratio = min(seconds[peer] for peer in PEERS) / seconds["rdd"]
        lines.append([workload, *(f"{s * 1000:.0f}" for s in seconds.values()), f"{ratio:.2f}"])

    print(tools.markdown(["query", *(f"{e} ms" for e in commands), "best peer / rdd"], lines))
    (tools.OUTPUT / "tpch.json").write_text(json.dumps(results) + "\n")


if __name__ == "__main__":
    main()
