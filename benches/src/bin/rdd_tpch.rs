//! The TPC-H example's queries for `tpch.py`, as an engine with the workloads `q1_csv`,
//! `q1_parquet` and so on. `generate DATA_DIR SCALE` writes the CSV tables.

#[path = "../../../examples/tpch/generate.rs"]
mod generate;
#[path = "../../../examples/tpch/queries.rs"]
mod queries;

use std::error::Error;

use queries::{FROM_CSV, FROM_PARQUET, Queries, Sums};
use rdd_benches::engine::{serve, work};
use rdd_runtime::RddContext;
use serde_json::{Value, json};

fn q1_row(((flag, status), sums): ((char, char), Sums)) -> Value {
    let Sums { quantity, price, discounted, charged, discount, count } = sums;
    let [quantities, prices, discounts] = [quantity, price, discount].map(|sum| sum / count as f64);
    json!([
        flag, status, quantity, price, discounted, charged, quantities, prices, discounts, count
    ])
}

fn main() -> Result<(), Box<dyn Error>> {
    if let [command, folder, scale] = &std::env::args().skip(1).collect::<Vec<_>>()[..]
        && command == "generate"
    {
        return Ok(generate::tables(scale.parse()?, folder.as_ref())?);
    }
    let sc = RddContext::new()?;
    serve(|name, data| {
        let (query, Queries { q1, q3, q6 }) = match name.split_once('_')? {
            (query, "csv") => (query, FROM_CSV),
            (query, "parquet") => (query, FROM_PARQUET),
            _ => return None,
        };
        let input = (sc, data.0.clone());
        Some(match query {
            "q1" => work(
                input,
                move |(sc, at)| q1(sc, at).unwrap(),
                |rows| rows.into_iter().map(q1_row).collect(),
            ),
            "q3" => work(
                input,
                move |(sc, at)| q3(sc, at).unwrap(),
                |rows| {
                    rows.into_iter()
                        .map(|((key, date, priority), sum)| json!([key, sum, date, priority]))
                        .collect()
                },
            ),
            "q6" => work(input, move |(sc, at)| q6(sc, at).unwrap(), |sum| json!([[sum]])),
            _ => return None,
        })
    })
}
