//! The lowest, mean and highest temperature of each weather station.
//!
//! ```text
//! cargo run --release --example stations -- [--header false] [FILE, FOLDER or GLOB]..
//! ```
//!
//! The files are CSV with the columns `station` and `temperature`, among any others. With
//! `--header false` they have only those two, as in `Hill Top;-3.5`. Missing readings are left out.

use std::error::Error;
use std::path::PathBuf;

use rdd_runtime::{RddContext, pipeline};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Reading {
    station: String,
    // With `deserialize_with`, a missing column is an error and not a file full of `None`.
    #[serde(deserialize_with = "Option::deserialize")]
    temperature: Option<f64>,
}

/// It crosses a shuffle, so it must be `Clone`, `Serialize` and `Deserialize`.
#[derive(Clone, Serialize, Deserialize)]
struct Summary {
    lowest: f64,
    highest: f64,
    sum: f64,
    count: u64,
}

impl Summary {
    fn of(temperature: f64) -> Self {
        Self { lowest: temperature, highest: temperature, sum: temperature, count: 1 }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
            sum: self.sum + other.sum,
            count: self.count + other.count,
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = pico_args::Arguments::from_env();
    let header = args.opt_value_from_str("--header").map_err(|error| error.to_string())?;
    let mut paths: Vec<PathBuf> = args.finish().into_iter().map(PathBuf::from).collect();
    if paths.is_empty() {
        paths.push(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/temperatures.csv").into());
    }

    let sc = RddContext::new()?;
    // Each thread keeps one `Summary` for each station, so memory does not grow with the input.
    let stations = pipeline!(
        sc.csv::<Reading>(&paths, header = header.unwrap_or(true))
            .filter_map(|reading| Some((reading.station, reading.temperature?)))
            .filter(|(_, temperature)| !temperature.is_nan())
            .map_values(Summary::of)
            .reduce_by_key(Summary::merge)
            .sort_by_key()
            .collect()
    )?;

    // On a cluster, every host has the result.
    if sc.rank() == 0 {
        println!("readings  lowest    mean highest  station");
        for (station, Summary { lowest, highest, sum, count }) in stations {
            let mean = sum / count as f64;
            println!("{count:>8} {lowest:>7.1} {mean:>7.1} {highest:>7.1}  {station}");
        }
    }
    Ok(())
}
