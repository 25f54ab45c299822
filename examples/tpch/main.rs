//! Queries 1, 3 and 6 of the TPC-H benchmark, as pipelines.
//!
//! ```text
//! cargo run --release --example tpch -- [SCALE or FOLDER]
//! ```
//!
//! Given a scale factor (0.01 by default), it generates the tables. A folder must hold
//! `lineitem.csv`, `orders.csv` and `customer.csv`, with the usual column names in a header, or with
//! `--features parquet`, the same as `.parquet`.

mod generate;
mod queries;

use std::error::Error;
use std::path::Path;

use queries::Queries;
use rdd_runtime::RddContext;

fn main() -> Result<(), Box<dyn Error>> {
    let argument = std::env::args_os().nth(1).unwrap_or_else(|| "0.01".into());
    if Path::new(&argument).is_dir() {
        return report(Path::new(&argument));
    }
    let scale = argument.to_str().and_then(|scale| scale.parse().ok());
    let Some(scale @ 0.001..=1000.0) = scale else {
        return Err(format!(
            "{} is neither a folder nor a scale from 0.001 to 1000",
            argument.display()
        )
        .into());
    };
    let folder = tempfile::tempdir()?;
    generate::tables(scale, folder.path())?;
    report(folder.path())
}

fn report(folder: &Path) -> Result<(), Box<dyn Error>> {
    let is_parquet =
        folder.join("lineitem.parquet").exists() && !folder.join("lineitem.csv").exists();
    let Queries { q1, q3, q6 } = match is_parquet {
        false => queries::FROM_CSV,
        #[cfg(feature = "parquet")]
        true => queries::FROM_PARQUET,
        #[cfg(not(feature = "parquet"))]
        true => return Err("to read Parquet, run with `--features parquet`".into()),
    };
    let sc = RddContext::new()?;
    let (summary, orders, revenue) = (q1(&sc, folder)?, q3(&sc, folder)?, q6(&sc, folder)?);

    println!("Q1: flag, status, quantity, price, discounted, charged, three means, count");
    for ((flag, status), sums) in summary {
        let queries::Sums { quantity, price, discounted, charged, discount, count } = sums;
        let [quantities, prices, discounts] =
            [quantity, price, discount].map(|sum| sum / count as f64);
        print!("{flag} {status} {quantity:>9} {price:>15.2} {discounted:>15.2} {charged:>15.2}");
        println!(" {quantities:.2} {prices:.2} {discounts:.2} {count:>7}");
    }
    println!("Q3: order, revenue, date, priority");
    for ((order, date, priority), revenue) in orders {
        println!("{order:>8} {revenue:.4} {date} {priority}");
    }
    println!("Q6: revenue\n{revenue:.4}");
    Ok(())
}
