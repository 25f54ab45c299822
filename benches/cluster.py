#!/usr/bin/env python3
"""Time two processes of one thread, over loopback, beside one process of two threads."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from harness import report, tools
from harness.tools import Command, Reply

# Each workload, and the files that have one value for each of its input records.
RECORDS = {
    "wordcount": "words.txt",
    "group_many": "group_many.key.i64",
    "join": "join_*.key.i64",
    "sort": "sort.key.i64",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="*", choices=RECORDS, default=list(RECORDS))
    add("--runs", type=int, default=5, help="timed runs")
    add("--data", type=Path, default=tools.OUTPUT / "data-1", help="as for compare.py")
    return parser.parse_args()


def build() -> tuple[Path, Path]:
    """The engine and the launcher. They get a folder of their own, as their features differ."""
    target = tools.TARGET / "cluster"
    tools.call(
        *("cargo", "build", "--release", f"--manifest-path={tools.BENCHES / 'Cargo.toml'}"),
        *(f"--target-dir={target}", "--package=rdd-benches", "--package=rdd-runtime"),
        *("--features=rdd-runtime/cluster", "--bin=rdd_engine", "--bin=rdd-local"),
    )
    return target / "release" / "rdd_engine", target / "release" / "rdd-local"


def ask_cluster(launcher: Path, command: Command) -> list[Reply]:
    """Each host's reply. A host has one core for everything, its network threads included."""
    first, second, *_ = sorted(os.sched_getaffinity(0))
    pin = f'exec taskset -c $((RDD_RANK ? {second} : {first})) "$@"'
    output = subprocess.check_output(
        [launcher, "2", "sh", "-c", pin, "sh", *command],
        env=os.environ | {"RDD_THREADS": "1"},
        text=True,
    )
    replies: dict[str, Reply] = {}
    for rank, text in (line.split(" ", 1) for line in output.splitlines()):
        replies.setdefault(rank, {}).update(json.loads(text))
    return list(replies.values())


def count_records(path: Path) -> int:
    if path.suffix == ".i64":
        return path.stat().st_size // 8
    with path.open("rb") as lines:
        return sum(len(line.split()) for line in lines)


def main() -> None:
    arguments = parse_arguments()
    engine, launcher = build()
    if not all(any(arguments.data.glob(files)) for files in RECORDS.values()):
        tools.call(tools.rust("generate", peer=True), arguments.data, "1")

    lines = []
    for workload in arguments.workloads:
        command: Command = [engine, workload, arguments.data, str(arguments.runs)]
        alone, hosts = tools.ask(command, 2), ask_cluster(launcher, command)
        if any(host["checksum"] != alone["checksum"] for host in hosts):
            sys.exit(f"the answers to {workload} differ")
        one, two = report.median(alone), max(map(report.median, hosts))
        sent = sum(host["bytes_sent"] for host in hosts)
        records = sum(map(count_records, arguments.data.glob(RECORDS[workload])))
        figures = [f"{one * 1000:.0f}", f"{two * 1000:.0f}", f"{two / one:.2f}"]
        lines.append([workload, *figures, f"{sent / 1e6:.1f}", f"{sent / records:.2f}"])
    header = ["1 process ms", "2 processes ms", "ratio", "MB sent", "bytes for each input record"]
    print(tools.markdown(["workload", *header], lines))


if __name__ == "__main__":
    main()
