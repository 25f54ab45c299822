"""Builds, installs and runs the engines. All that it makes goes under Cargo's target folder."""

import functools
import json
import math
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

BENCHES = Path(__file__).resolve().parent.parent
PEERS = BENCHES / "peers"
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", BENCHES.parent / "target")).resolve()
OUTPUT = TARGET / "compare"

Command = list[str | Path]
Reply = dict[str, Any]


def call(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


@functools.cache
def rust(binary: str, *, peer: bool = False, feature: str = "") -> Path:
    """Build a program of this package: as a user would, or with a peer's advantages."""
    profile = "peer" if peer else "release"
    features = ["--no-default-features", "--features=peer"] if peer else [f"--features={feature}"]
    package = [f"--manifest-path={BENCHES / 'Cargo.toml'}", f"--target-dir={TARGET}"]
    call("cargo", "build", *package, f"--profile={profile}", f"--bin={binary}", *features)
    return TARGET / profile / binary


@functools.cache
def python(requirements: str = "requirements.txt") -> Path:
    """The interpreter of a virtual environment that has these packages."""
    interpreter = OUTPUT / "venv" / "bin" / "python"
    if not interpreter.exists():
        call(sys.executable, "-m", "venv", OUTPUT / "venv")
    call(interpreter, "-m", "pip", "install", "--quiet", "-r", PEERS / requirements)
    return interpreter


def spark(threads: int) -> Command:
    """Compile the Spark engine, with the Scala compiler that comes with Spark."""
    home = next(python("requirements-spark.txt").parent.parent.glob("lib/*/site-packages/pyspark"))
    source, jar = PEERS / "SparkEngine.scala", OUTPUT / "spark-engine.jar"
    if not jar.exists() or jar.stat().st_mtime < source.stat().st_mtime:
        scalac = ["java", "-cp", f"{home}/jars/*", "scala.tools.nsc.Main", "-usejavacp"]
        call(*scalac, "-d", jar, source)
    jvm = "-Xms12g -XX:+UseParallelGC -XX:+UseTransparentHugePages"
    return [
        *("env", f"SPARK_HOME={home}", "SPARK_LOCAL_IP=127.0.0.1"),
        *("SPARK_LOCAL_HOSTNAME=localhost", home / "bin" / "spark-submit"),
        *("--master", f"local[{threads}]", "--driver-memory", "12g", "--driver-java-options", jvm),
        *("--class", "SparkEngine", jar),
    ]


def ask(command: Command, threads: int) -> Reply:
    """Run an engine on this many cores, and read the JSON on its last line."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:threads]))
    names = ["RDD_THREADS", "RAYON_NUM_THREADS", "POLARS_MAX_THREADS", "DUCKDB_THREADS"]
    environment = os.environ | dict.fromkeys(names, str(threads))
    output = subprocess.check_output(["taskset", "-c", cores, *command], env=environment)
    reply: Reply = json.loads(output.splitlines()[-1])
    return reply


def agree(a: Any, b: Any) -> bool:
    """Equality of checksums, but for the rounding that the order of a float sum causes."""
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(agree, a, b))
    return math.isclose(a, b) if isinstance(a, float) and isinstance(b, float) else bool(a == b)


def markdown(header: list[str], rows: list[list[str]]) -> str:
    """A table whose first column is names and whose others are figures."""
    widths = [max(4, *map(len, column)) for column in zip(header, *rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = [
        [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        for name, *figures in [header, rule, *rows]
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
