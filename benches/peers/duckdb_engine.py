"""The workloads on DuckDB's own tables, with results in Arrow, on DUCKDB_THREADS threads."""

import os

import duckdb
import pyarrow as pa

import protocol

PLAIN = "header = false, auto_detect = false, quote = '', escape = ''"
SUM_BY_KEY = "SELECT k, sum(v)::BIGINT FROM a GROUP BY k"
LINKS = """
    CREATE OR REPLACE TABLE links AS
        SELECT k, list(v) AS targets, count(*) AS degree FROM a GROUP BY k;
    CREATE OR REPLACE TABLE ranks AS SELECT k, 1::DOUBLE AS rank FROM links;"""
ROUND = """
    CREATE OR REPLACE TABLE ranks AS
        SELECT target AS k, 0.15 + 0.85 * sum(share) AS rank
        FROM (
            SELECT unnest(targets) AS target, rank / degree AS share
            FROM links JOIN ranks USING (k))
        GROUP BY target;"""

QUERIES = {
    "narrow": "SELECT sum(xor(x, x >> 3)) FROM (SELECT k * 3 + 1 AS x FROM a) WHERE x % 7 <> 0",
    # The text has no whitespace but spaces and line ends, and no unit separator.
    "wordcount": f"""
        SELECT k, count(*) AS v
        FROM (
            SELECT unnest(string_split(line, ' ')) AS k
            FROM read_csv('words.txt', {PLAIN}, delim = chr(31), columns = {{line: 'TEXT'}}))
        WHERE k <> '' GROUP BY k ORDER BY v DESC, k DESC LIMIT 10""",
    "stations": f"""
        SELECT k, min(v), avg(v), max(v)
        FROM read_csv('stations.txt', {PLAIN}, delim = ';', columns = {{k: 'TEXT', v: 'DOUBLE'}})
        GROUP BY k""",
    "group_few": SUM_BY_KEY,
    "group_many": SUM_BY_KEY,
    "join": "SELECT sum(a.v * b.v) FROM a JOIN b USING (k)",
    "sort": "SELECT k, v FROM a ORDER BY k",
    "intersection": "SELECT DISTINCT k FROM a SEMI JOIN b USING (k)",
    "subtract": "SELECT k FROM a ANTI JOIN b USING (k)",
    "top": "SELECT k FROM a ORDER BY k DESC LIMIT 100",
    "pagerank": LINKS + 10 * ROUND + "SELECT k, rank FROM ranks",
}


def connect() -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(
        config={
            "threads": os.environ["DUCKDB_THREADS"],
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
    )
    return db.execute("SET enable_progress_bar = false")


def main() -> None:
    workload, data, _ = protocol.arguments()
    db = connect().execute("SET file_search_path = ?", [str(data)])
    for name, table in protocol.load(workload, data).items():
        db.from_arrow(pa.table(table)).create(name)
    protocol.serve(
        lambda: db.sql(QUERIES[workload]).to_arrow_table(),
        lambda result: [column.to_numpy() for column in result.columns],
    )


if __name__ == "__main__":
    main()
