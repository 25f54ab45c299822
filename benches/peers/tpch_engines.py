"""TPC-H on Polars or DuckDB, for tpch.py. Both are told the CSV columns' types."""

import json
import sys
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

Rows = list[tuple[Any, ...]]

TABLES = ["customer", "orders", "lineitem"]
# Each type, and how the names of its columns end. The rest are text.
ENDINGS = {
    "BIGINT": ("key", "linenumber", "shippriority"),
    "DOUBLE": ("quantity", "price", "discount", "tax", "acctbal"),
    "DATE": ("date",),
}
SQL = {
    "q1": """
        SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
            sum(l_extendedprice * (1 - l_discount)),
            sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
            avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
        FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2""",
    "q3": """
        SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)), o_orderdate, o_shippriority
        FROM customer, orders, lineitem
        WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
            AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
        GROUP BY 1, 3, 4 ORDER BY 2 DESC, 3 LIMIT 10""",
    "q6": """
        SELECT sum(l_extendedprice * l_discount) FROM lineitem
        WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
            AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""",
}


def columns(path: Path) -> dict[str, str]:
    with path.open() as file:
        names = file.readline().strip().split(",")
    return {n: next((t for t, ends in ENDINGS.items() if n.endswith(ends)), "TEXT") for n in names}


def duckdb_with_views(form: str, data: Path) -> Any:
    from duckdb_engine import connect

    db = connect()
    for name in TABLES:
        path = data / f"{name}.{form}"
        if form == "csv":
            types = columns(path)
            table = db.read_csv(path, header=True, auto_detect=False, columns=types, quotechar='"')
        else:
            table = db.read_parquet(str(path))
        table.create_view(name)
    return db


def on_duckdb(query: str, form: str, data: Path) -> Callable[[], Rows]:
    db = duckdb_with_views(form, data)
    return lambda: list(db.sql(SQL[query]).fetchall())


def on_polars(query: str, form: str, data: Path) -> Callable[[], Rows]:
    import polars as pl

    types = {"BIGINT": pl.Int64(), "DOUBLE": pl.Float64(), "DATE": pl.Date(), "TEXT": pl.String()}

    def scan(name: str) -> pl.LazyFrame:
        path = data / f"{name}.{form}"
        if form == "parquet":
            return pl.scan_parquet(path)
        return pl.scan_csv(path, schema={n: types[t] for n, t in columns(path).items()})

    quantity, price = pl.col("l_quantity"), pl.col("l_extendedprice")
    discount, shipped = pl.col("l_discount"), pl.col("l_shipdate")
    revenue = price * (1 - discount)

    def q1() -> pl.LazyFrame:
        keys = ["l_returnflag", "l_linestatus"]
        sums = [e.sum() for e in [quantity, price, revenue, revenue * (1 + pl.col("l_tax"))]]
        figures = [*sums, quantity.mean(), price.mean(), discount.mean(), pl.len()]
        groups = scan("lineitem").filter(shipped <= date(1998, 9, 2)).group_by(keys)
        return groups.agg(e.alias(str(n)) for n, e in enumerate(figures)).sort(keys)

    def q3() -> pl.LazyFrame:
        day = date(1995, 3, 15)
        builders = scan("customer").filter(pl.col("c_mktsegment") == "BUILDING")
        orders = scan("orders").filter(pl.col("o_orderdate") < day)
        return (
            builders.join(orders, left_on="c_custkey", right_on="o_custkey")
            .join(
                scan("lineitem").filter(shipped > day), left_on="o_orderkey", right_on="l_orderkey"
            )
            .group_by("o_orderkey", "o_orderdate", "o_shippriority")
            .agg(revenue=revenue.sum())
            .select("o_orderkey", "revenue", "o_orderdate", "o_shippriority")
            .sort("revenue", "o_orderdate", descending=[True, False])
            .head(10)
        )

    def q6() -> pl.LazyFrame:
        in_year = shipped.is_between(date(1994, 1, 1), date(1994, 12, 31))
        items = scan("lineitem").filter(in_year, discount.is_between(0.05, 0.07), quantity < 24)
        return items.select((price * discount).sum())

    plan = {"q1": q1, "q3": q3, "q6": q6}[query]
    return lambda: plan().collect(engine="streaming").rows()


def main() -> None:
    if sys.argv[1] == "convert":
        data = Path(sys.argv[2])
        db = duckdb_with_views("csv", data).execute("SET preserve_insertion_order = true")
        for name in TABLES:
            db.table(name).write_parquet(str(data / f"{name}.parquet"))
        return
    engine, workload, folder, runs = sys.argv[1:]
    query, form = workload.split("_")
    work = {"polars": on_polars, "duckdb": on_duckdb}[engine](query, form, Path(folder))
    rows, seconds = work(), []
    for _ in range(int(runs)):
        start = time.perf_counter()
        rows = work()
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"seconds": seconds, "checksum": rows}, default=str))


if __name__ == "__main__":
    main()
