"""The workloads on Polars' streaming engine, on POLARS_MAX_THREADS threads."""

from pathlib import Path

import polars as pl

import protocol

k, v = pl.col("k"), pl.col("v")


def run(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="streaming")


def wordcount(path: Path) -> pl.LazyFrame:
    # The text has no whitespace but spaces and line ends.
    words = pl.scan_lines(path, name="k").select(k.str.split(" ")).explode("k")
    counts = words.group_by("k").len().filter(k != "")
    return counts.top_k(10, by=["len", "k"]).sort("len", "k", descending=True)


def stations(path: Path) -> pl.LazyFrame:
    schema = pl.Schema({"k": pl.String, "v": pl.Float64})
    lines = pl.scan_csv(path, has_header=False, separator=";", quote_char=None, schema=schema)
    return lines.group_by("k").agg(low=v.min(), mean=v.mean(), high=v.max())


def pagerank(edges: pl.LazyFrame) -> pl.LazyFrame:
    links = run(edges.group_by("k").agg(v).with_columns(degree=v.list.len())).lazy()
    ranks = links.select(k, rank=pl.lit(1.0))
    for _ in range(10):
        shares = links.join(ranks, on="k").select(v, share=pl.col("rank") / pl.col("degree"))
        received = shares.explode("v").group_by(k=v).agg(pl.col("share").sum())
        ranks = run(received.select(k, rank=0.15 + 0.85 * pl.col("share"))).lazy()
    return ranks


def query(workload: str, data: Path, tables: dict[str, pl.LazyFrame]) -> pl.LazyFrame:
    match workload:
        case "narrow":
            # Multiplying by the condition is faster than filtering, and k // 8 is k >> 3.
            return tables["a"].select(k * 3 + 1).select((k.xor(k // 8) * (k % 7 != 0)).sum())
        case "wordcount":
            return wordcount(data / "words.txt")
        case "stations":
            return stations(data / "stations.txt")
        case "group_few" | "group_many":
            return tables["a"].group_by("k").agg(v.sum())
        case "join":
            return tables["a"].join(tables["b"], on="k").select((v * pl.col("v_right")).sum())
        case "sort":
            return tables["a"].sort("k")
        case "intersection":
            return tables["a"].join(tables["b"], on="k", how="semi").unique()
        case "subtract":
            return tables["a"].join(tables["b"], on="k", how="anti")
        case "top":
            return tables["a"].select(k.top_k(100).sort(descending=True))
        case "pagerank":
            return pagerank(tables["a"])
    raise ValueError(f"no workload is named {workload}")


def main() -> None:
    workload, data, _ = protocol.arguments()
    tables = {name: pl.LazyFrame(table) for name, table in protocol.load(workload, data).items()}
    protocol.serve(
        lambda: run(query(workload, data, tables)),
        lambda frame: [column.to_numpy() for column in frame],
    )


if __name__ == "__main__":
    main()
