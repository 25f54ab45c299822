"""Writes the Parquet files in the current folder. Last run with pyarrow 27.0 and DuckDB 2.0."""

from datetime import date, time
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq


def write(name: str, columns: dict[str, object], **options: object) -> None:
    pq.write_table(pa.table(columns), f"{name}.parquet", store_schema=False, **options)


# Pages so small that some are left with no values.
lists = pa.array([list(range(n % 5)) for n in range(12)], pa.list_(pa.uint8()))
write("empty_pages", {"list": lists}, data_page_size=1, write_batch_size=1, write_statistics=False)

write(
    "halves",
    {"half": pa.array([1.5, -2, 65504, 2**-24, float("-inf"), float("nan")], pa.float16())},
)

moments = {
    "decimal": pa.array([Decimal("-12.00")], pa.decimal128(30, 2)),
    "date": [date(2024, 5, 31)],
    "time": pa.array([time(1, 2, 3, 500_000)], pa.time32("ms")),
    "local": pa.array([-500_000_000], pa.timestamp("ns")),
    "utc": pa.array([1_717_156_800_000], pa.timestamp("ms", "UTC")),
}
write("moments", moments)

duckdb.sql("copy (select interval 3 day as span) to 'interval.parquet'")
