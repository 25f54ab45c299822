"""How an engine in Python answers compare.py: the twin of src/engine.rs and src/checksum.rs."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

Column = npt.NDArray[Any]
Table = dict[str, Column]
Result = TypeVar("Result")


def arguments() -> tuple[str, Path, int]:
    workload, data, runs = sys.argv[1:]
    return workload, Path(data), int(runs)


def load(workload: str, data: Path) -> dict[str, Table]:
    """The workload's tables, `a` and perhaps `b`, with columns `k` and perhaps `v`."""

    def column(name: str) -> Column:
        return np.fromfile(data / f"{name}.i64", "<i8")

    def pairs(name: str) -> Table:
        return {"k": column(f"{name}.key"), "v": column(f"{name}.value")}

    match workload:
        case "narrow" | "top":
            return {"a": {"k": column(workload)}}
        case "group_few" | "group_many" | "sort":
            return {"a": pairs(workload)}
        case "join":
            return {"a": pairs("join_left"), "b": pairs("join_right")}
        case "intersection" | "subtract":
            return {"a": {"k": column("set_left")}, "b": {"k": column("set_right")}}
        case "pagerank":
            return {"a": pairs("edges")}
    return {}


def digest(a: Column, b: Column) -> int:
    odd = np.uint64(0x9E3779B97F4A7C15)
    hashes = (a.astype(np.uint64) * odd + b.astype(np.uint64)) * odd
    return int((hashes ^ (hashes >> np.uint64(32))).sum())


def checksum(workload: str, columns: list[Column]) -> list[Any]:
    keys, values, rows = columns[0], columns[-1], len(columns[0])
    match workload:
        case "narrow" | "join":
            return [int(keys[0])]
        case "wordcount":
            return [cell for row in zip(keys.tolist(), values.tolist()) for cell in row]
        case "stations":
            weights = np.array([sum(name.encode()) for name in keys])
            return [rows, *(float(weights @ degrees) for degrees in columns[1:])]
        case "group_few" | "group_many":
            return [rows, digest(keys, values)]
        case "sort":
            return [rows, digest(keys, values), digest(keys, np.arange(rows))]
        case "intersection" | "subtract":
            return [rows, digest(keys, np.zeros_like(keys))]
        case "top":
            return [rows, digest(keys, np.arange(rows))]
        case "pagerank":
            return [rows, float(values.sum()), float((values * (keys & 1023)).sum())]
    raise ValueError(f"no workload is named {workload}")


def peak_mib() -> float:
    """The most memory that this process has had resident."""
    words = Path("/proc/self/status").read_text().split()
    return int(words[words.index("VmHWM:") + 1]) / 1024


def serve(work: Callable[[], Result], columns: Callable[[Result], list[Column]]) -> None:
    """Run `work` once for its memory, then RUNS times for its speed."""
    workload, _, runs = arguments()
    # Writing 5 lowers the process's peak to what it holds now.
    Path("/proc/self/clear_refs").write_text("5")
    loaded = peak_mib()
    result = work()
    work_mib = peak_mib() - loaded

    seconds = []
    for _ in range(runs):
        del result
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    found = checksum(workload, columns(result))
    print(json.dumps({"seconds": seconds, "work_mib": work_mib, "checksum": found}))
