#!/usr/bin/env python3
"""Time the workloads on rdd and its peers, and check that all give the same answers."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from harness import report, tools
from harness.report import ONE_THREAD, Row
from harness.tools import Command, Reply

# Each workload, and the files that it reads.
INPUTS = {
    "narrow": "narrow.i64",
    "wordcount": "words.txt",
    "wordcount_words": "words.txt",
    "stations": "stations.txt",
    "group_few": "group_few.*.i64",
    "group_many": "group_many.*.i64",
    "join": "join_*.i64",
    "sort": "sort.*.i64",
    "intersection": "set_*.i64",
    "subtract": "set_*.i64",
    "top": "top.i64",
    "pagerank": "edges.*.i64",
}
ENGINES = ["rdd", *report.PEERS]
SPARK_RUNS = 2


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="*", choices=INPUTS, default=list(INPUTS))
    add("--engines", nargs="+", choices=ENGINES, default=ENGINES[:-1], help="default: not spark")
    add("--threads", type=int, default=2)
    add("--runs", type=int, default=5, help=f"timed runs (Spark does at most {SPARK_RUNS})")
    add("--scale", type=float, default=1.0, help="of the inputs' sizes")
    add("--data", type=Path, help="the folder of inputs; those that it lacks are generated")
    add("--output", type=Path, default=tools.OUTPUT, help="the folder for the results")
    add("--prepare", action="store_true", help="build, install and generate, but time nothing")
    add("--resume", action="store_true", help="keep earlier results that this run does not redo")
    arguments = parser.parse_args()
    if min(arguments.threads, arguments.runs, arguments.scale) <= 0:
        parser.error("--threads, --runs and --scale must be above 0")
    return arguments


def command_of(engine: str, threads: int) -> Command:
    match engine:
        case "rdd":
            return [tools.rust("rdd_engine")]
        case "rayon":
            return [tools.rust("rayon_engine", peer=True)]
        case "spark":
            return tools.spark(threads)
    return [tools.python(), tools.PEERS / f"{engine}_engine.py"]


def measure(
    commands: dict[str, Command], data: Path, arguments: argparse.Namespace
) -> dict[str, Row]:
    """Each workload's replies. The engines take turns, so that all meet the same conditions."""
    replies: dict[tuple[str, str, int], Reply] = {}

    def ask(engine: str, workload: str, threads: int) -> Reply:
        # Only rdd has a second way to count words.
        workload = workload if engine == "rdd" else workload.removesuffix("_words")
        if (engine, workload, threads) not in replies:
            runs = min(arguments.runs, SPARK_RUNS) if engine == "spark" else arguments.runs
            reply = tools.ask([*commands[engine], workload, data, str(runs)], threads)
            print(f"{workload}, {engine} x{threads}: {report.median(reply):.4f} s", file=sys.stderr)
            replies[engine, workload, threads] = reply
        return replies[engine, workload, threads]

    rows = {"read": {e: ask(e, "read", arguments.threads) for e in ENGINES[:2] if e in commands}}
    for workload in arguments.workloads:
        rows[workload] = {engine: ask(engine, workload, arguments.threads) for engine in commands}
        if "rdd" in commands:
            rows[workload][ONE_THREAD] = ask("rdd", workload, 1)
    return rows


def describe(rows: dict[str, Row], reads: Row, data: Path) -> str:
    sizes = {name: sum(f.stat().st_size for f in data.glob(INPUTS[name])) for name in INPUTS}
    bandwidth = {engine: sizes["top"] / report.median(reply) for engine, reply in reads.items()}
    parts = [report.speed_table(rows)]
    if "rdd" in bandwidth:
        parts.append(report.resource_table(rows, sizes, max(bandwidth.values())))
        rates = (f"{rate / 1e9:.1f} GB/s in {name}'s process" for name, rate in bandwidth.items())
        parts.append(f"A plain read of memory runs at {' and '.join(rates)}.\n")
    return "\n".join(parts)


def main() -> None:
    arguments = parse_arguments()
    data = (arguments.data or tools.OUTPUT / f"data-{arguments.scale:g}").resolve()
    commands = {engine: command_of(engine, arguments.threads) for engine in arguments.engines}
    tools.call(tools.rust("generate", peer=True), data, str(arguments.scale))
    python = tools.python()
    if arguments.prepare:
        return

    output = arguments.output.resolve()
    output.mkdir(parents=True, exist_ok=True)
    results = output / "results.json"
    settings = {"scale": arguments.scale, "threads": arguments.threads, "data": data.name}
    earlier: dict[str, Row] = {}
    if arguments.resume and results.exists():
        saved = json.loads(results.read_text())
        if saved["settings"] != settings:
            sys.exit(f"cannot resume: {results} was measured with {saved['settings']}")
        earlier = saved["workloads"] | {"read": saved["read"]}
    new = measure(commands, data, arguments)
    rows = {n: row for n in ["read", *INPUTS] if (row := earlier.get(n, {}) | new.get(n, {}))}
    reads = rows.pop("read", {})

    for workload, row in rows.items():
        checksums = {engine: reply["checksum"] for engine, reply in row.items()}
        if not all(tools.agree(a, b) for a in checksums.values() for b in checksums.values()):
            sys.exit(f"the answers to {workload} differ: {checksums}")

    results.write_text(json.dumps({"settings": settings, "read": reads, "workloads": rows}) + "\n")
    text = describe(rows, reads, data)
    (output / "results.md").write_text(text)
    print(text)
    if any(map(report.best_peer, rows.values())):
        chart: Command = [python, "-m", "harness.chart", results, output / "results.svg"]
        subprocess.run(chart, check=True, cwd=tools.BENCHES)
    print(f"The results are in {output}.", file=sys.stderr)


if __name__ == "__main__":
    main()
