//! Finds clusters of points with k-means. The points are read once, cached, and scanned each round.
//!
//! ```text
//! cargo run --release --example k_means -- [-k 3] [--header false] [FILE, FOLDER or GLOB]..
//! ```
//!
//! The files are CSV, with a point in each row and any number of columns, all of them numbers.

use std::error::Error;
use std::path::PathBuf;

use rdd_runtime::{Rdd, RddContext, pipeline};

const MOST_ROUNDS: usize = 300;

type Point = Vec<f64>;

/// The index of the nearest centre, and the square of its distance.
fn nearest(centres: &[Point], point: &[f64]) -> (usize, f64) {
    let distance = |centre: &Point| centre.iter().zip(point).map(|(a, b)| (a - b) * (a - b)).sum();
    let distances = centres.iter().map(distance).enumerate();
    distances.min_by(|a, b| f64::total_cmp(&a.1, &b.1)).expect("there is a centre")
}

fn add((mut sum, count): (Point, u64), (more, more_count): (Point, u64)) -> (Point, u64) {
    sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
    (sum, count + more_count)
}

fn finite(point: Point) -> Result<Point, String> {
    match point.iter().find(|value| !value.is_finite()) {
        Some(value) => Err(format!("{value} cannot be a coordinate")),
        None => Ok(point),
    }
}

/// Starts from the first point, and adds the point furthest from the centres so far.
fn spread_centres(points: &Rdd<Point>, k: usize) -> Result<Vec<Point>, Box<dyn Error>> {
    let mut centres = pipeline!(points.take(1))?;
    while centres.len() < k {
        match pipeline!(points.max_by_key(|point| nearest(&centres, point).1))? {
            Some(point) if !centres.contains(&point) => centres.push(point),
            _ => Err(format!("cannot make {k} clusters of {} different points", centres.len()))?,
        }
    }
    Ok(centres)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = pico_args::Arguments::from_env();
    let usage = |error| format!("{error}; the options are `-k NUMBER` and `--header true|false`");
    let k = args.opt_value_from_str("-k").map_err(usage)?.map_or(3, std::num::NonZero::get);
    let header: Option<bool> = args.opt_value_from_str("--header").map_err(usage)?;
    let mut paths: Vec<PathBuf> = args.finish().into_iter().map(PathBuf::from).collect();
    if paths.is_empty() {
        paths.push(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/points.csv").into());
    }

    let sc = RddContext::new()?;
    // Without `header`, a first row of numbers is an error: it could be a point or the names.
    let points = match header {
        Some(header) => pipeline!(sc.csv::<Point>(&paths, header = header).try_map(finite).cache()),
        None => pipeline!(sc.csv::<Point>(&paths).try_map(finite).cache()),
    }?;
    if let [a, b] = pipeline!(points.map(Vec::len).distinct().take_ordered(2))?[..] {
        Err(format!("some points have {a} coordinates, and some have {b}"))?;
    }

    let (mut centres, mut sizes) = (spread_centres(&points, k)?, Vec::new());
    for _ in 0..MOST_ROUNDS {
        // The closure borrows `centres`, where Spark would need a broadcast variable.
        let totals = pipeline!(
            points
                .map(|point| (nearest(&centres, point).0, (point, 1u64)))
                .reduce_by_key(add)
                .collect()
        )?;
        let before = centres.clone();
        sizes = vec![0; k];
        for (cluster, (sum, count)) in totals {
            centres[cluster] = sum.iter().map(|sum| sum / count as f64).collect();
            sizes[cluster] = count;
        }
        if centres == before {
            break;
        }
    }
    let error = pipeline!(points.map(|point| nearest(&centres, point).1).sum())?;

    // On a cluster, every host has the result.
    if sc.rank() == 0 {
        println!("{} points, squared error {error:.3}", points.len());
        for (size, centre) in sizes.iter().zip(&centres) {
            println!("{size:>10} around {centre:.3?}");
        }
    }
    Ok(())
}
