"""Times one job on generated pairs: the twin of src/bin/rdd_out_of_core.rs."""

import json
import os
import sys
import time

import duckdb

from duckdb_engine import connect
from protocol import peak_mib

MACROS = """
    CREATE MACRO mixed(id) AS (id * 1103515245) & 4294967295;
    CREATE MACRO key(id) AS
        ((xor(mixed(id), mixed(id) >> 16) * 1597334677) & 4294967295) * 2147483647;"""
DIGEST_MASK = 0xFF_FFFF
PIECES = int(os.environ["DUCKDB_THREADS"])


def numbers(count: int) -> str:
    """A table of `i` from 0, in pieces, because one range is scanned by one thread."""
    pieces = (
        f"FROM range({count * piece // PIECES}, {count * (piece + 1) // PIECES}) piece(i)"
        for piece in range(PIECES)
    )
    return f"({' UNION ALL '.join(pieces)})"


def sort(db: duckdb.DuckDBPyConnection, n: int) -> list[int] | None:
    rows, digest, last = 0, 0, 0
    result = db.sql(f"SELECT key(i) AS k, i FROM {numbers(n)} ORDER BY k")
    for batch in result.to_arrow_reader(1 << 16):
        keys, values = (column.to_numpy() for column in batch.columns)
        if keys[0] < last or (keys[1:] < keys[:-1]).any():
            return None
        rows, last = rows + len(keys), keys[-1]
        digest += int(((keys ^ values) & DIGEST_MASK).sum())
    return [rows, digest]


def tally(db: duckdb.DuckDBPyConnection, job: str, n: int) -> list[int]:
    pairs = {
        "distinct": f"SELECT DISTINCT key(id), id FROM (SELECT i % {n // 2} id FROM {numbers(n)})",
        "reduce_by_key": f"""
            SELECT key(id) AS k, sum(i)::BIGINT
            FROM (SELECT i, i % {n // 4} AS id FROM {numbers(n)}) GROUP BY k""",
        "join": f"""
            SELECT l.i, r.i
            FROM (SELECT key(i) AS k, i FROM {numbers(n // 2)}) l
            JOIN (SELECT key(i + {n // 20}) AS k, i FROM {numbers(n // 2)}) r USING (k)""",
    }[job]
    query = f"SELECT count(*), sum(xor(a, b) & {DIGEST_MASK}) FROM ({pairs}) pairs(a, b)"
    return list(db.sql(query).fetchall()[0])


def main() -> None:
    job, rows = sys.argv[1:]
    db = connect().execute(MACROS)
    db.execute("SET memory_limit = ?", [os.environ["DUCKDB_MEMORY"]])
    db.execute("SET temp_directory = ?", [os.environ["RDD_SPILL_DIR"]])
    idle_mib, start = peak_mib(), time.perf_counter()
    checksum = sort(db, int(rows)) if job == "sort" else tally(db, job, int(rows))
    seconds = time.perf_counter() - start
    reply = {"seconds": seconds, "idle_mib": idle_mib, "peak_mib": peak_mib(), "checksum": checksum}
    print(json.dumps(reply))


if __name__ == "__main__":
    main()
