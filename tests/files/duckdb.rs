//! DuckDB reads what we save, by the recipes in the manual.

use std::process::Command;

use rdd_runtime::pipeline;
use serde::{Deserialize, Serialize};

use crate::scratch::{Scratch, context};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Row {
    id: i64,
    name: Option<String>,
    price: Option<f64>,
}

const PRINT_ROWS: &str = "import duckdb, json, sys
print(json.dumps(duckdb.sql(f'select id, name, price from {sys.argv[1]}').fetchall()))";

#[test]
#[ignore = "needs a `python3` with `duckdb`"]
fn duckdb_reads_each_format_back_equal() {
    let names = [Some("a, \"b\"\nc"), Some(""), None, Some("é 12"), Some("NULL")];
    let rows = Vec::from_iter((0..).zip(names).map(|(id, name)| Row {
        id,
        name: name.map(String::from),
        price: (id != 1).then_some(id as f64 / 3.0),
    }));
    let sc = context();
    for compression in ["none", "gzip", "zstd"] {
        let scratch = Scratch::new();
        let [csv, json, parquet] = ["csv", "json", "parquet"].map(|name| scratch.path(name));
        pipeline!({
            // More partitions than rows, so that the first part is empty.
            let all = sc.parallelize(&rows, partitions = 7);
            (
                all.save_as_csv(&csv, compression = compression),
                all.save_as_json_lines(&json, compression = compression),
                all.save_as_parquet(&parquet, compression = compression),
            )
        })
        .unwrap();
        for source in [
            r#"read_csv('csv/part-*', header = true, quote = '"', escape = '"', allow_quoted_nulls = false)"#,
            "read_json('json/part-*', format = 'newline_delimited')",
            "read_parquet('parquet/part-*')",
        ] {
            let mut python = Command::new("python3");
            let output = python.args(["-c", PRINT_ROWS, source]).current_dir(scratch.path(""));
            let output = output.output().unwrap();
            assert!(output.status.success(), "{source}: {}", output.stderr.escape_ascii());
            let read: Vec<Row> = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(read, rows, "{source}, {compression}");
        }
    }
}
