#!/usr/bin/env python3
"""Time jobs many times larger than the memory limit on rdd and DuckDB, and check their answers."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from typing import Any

from harness import tools
from harness.tools import Command, Reply

JOBS = ["sort", "distinct", "reduce_by_key", "join"]
ENGINES = ["rdd", "duckdb"]
PAIR_BYTES = 16
MOST_ROWS = 1 << 32


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--jobs", nargs="+", choices=JOBS, default=JOBS)
    add("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    add("--limit", type=int, default=128, help="the memory limit in MiB")
    add("--duckdb-limit", type=int, help="another limit for DuckDB, where it cannot finish")
    add("--times", type=int, default=20, help="the input's size, in limits")
    add("--threads", type=int, default=2)
    add("--runs", type=int, default=3)
    add("--prepare", action="store_true", help="build and install, but time nothing")
    arguments = parser.parse_args()
    arguments.rows = (arguments.limit * arguments.times << 20) // PAIR_BYTES
    if min(arguments.limit, arguments.times, arguments.threads, arguments.runs) <= 0:
        parser.error("--limit, --times, --threads and --runs must be above 0")
    if arguments.rows > MOST_ROWS:
        parser.error(f"the input may have at most {MOST_ROWS} rows, not {arguments.rows}")
    return arguments


def run_once(program: Command, job: str, arguments: argparse.Namespace) -> Reply:
    with tempfile.TemporaryDirectory(dir=tools.OUTPUT) as spill_dir:
        settings = [f"RDD_MEMORY={arguments.limit}MiB", f"RDD_SPILL_DIR={spill_dir}"]
        settings.append(f"DUCKDB_MEMORY={arguments.duckdb_limit or arguments.limit}MiB")
        command = ["env", *settings, *program, job, str(arguments.rows)]
        return tools.ask(command, arguments.threads)


def measure(program: Command, job: str, arguments: argparse.Namespace) -> Reply | None:
    """The median time and the highest peak; or nothing if the engine fails, which it explains."""
    try:
        replies = [run_once(program, job, arguments) for _ in range(arguments.runs)]
    except subprocess.CalledProcessError:
        return None
    seconds = statistics.median(reply["seconds"] for reply in replies)
    return max(replies, key=lambda reply: reply["peak_mib"]) | {"seconds": seconds}


def cells(reply: Reply | None) -> list[str]:
    if not reply:
        return ["failed", ""]
    return [f"{reply['seconds']:.1f}", f"{reply['peak_mib']:.0f} ({reply['idle_mib']:.0f})"]


def main() -> None:
    arguments = parse_arguments()
    programs: dict[str, Command] = {
        engine: [tools.rust("rdd_out_of_core")]
        if engine == "rdd"
        else [tools.python(), tools.PEERS / "duckdb_out_of_core.py"]
        for engine in arguments.engines
    }
    if arguments.prepare:
        return
    tools.OUTPUT.mkdir(parents=True, exist_ok=True)

    results: dict[str, Any] = {}
    lines = []
    for job in arguments.jobs:
        row = results[job] = {e: measure(programs[e], job, arguments) for e in programs}
        rdd, duckdb = row.get("rdd"), row.get("duckdb")
        if rdd and duckdb and rdd["checksum"] != duckdb["checksum"]:
            sys.exit(f"the answers to {job} differ: {row}")
        ratio = f"{duckdb['seconds'] / rdd['seconds']:.2f}" if rdd and duckdb else ""
        lines.append([job, *(cell for reply in row.values() for cell in cells(reply)), ratio])

    header = [f"{engine} {unit}" for engine in programs for unit in ["s", "peak (idle) MiB"]]
    print(tools.markdown(["job", *header, "duckdb / rdd"], lines))
    (tools.OUTPUT / "out_of_core.json").write_text(json.dumps(results) + "\n")
    if any(row.get("rdd", True) is None for row in results.values()):
        sys.exit("rdd failed a job")


if __name__ == "__main__":
    main()
