//! Short summaries of results, which every engine must agree on. The other engines' are in `peers/`.

use serde_json::{Value, json};

use crate::data::Pair;
use crate::workloads::Readings;

/// How many pairs there are, and a digest that ignores their order.
pub fn pairs(rows: impl IntoIterator<Item = Pair>) -> Value {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    json!(rows.into_iter().fold((0u64, 0u64), |(count, digest), (a, b)| {
        let hash = (a as u64).wrapping_mul(ODD).wrapping_add(b as u64).wrapping_mul(ODD);
        (count + 1, digest.wrapping_add(hash ^ hash >> 32))
    }))
}

/// Of numbers in any order.
pub fn unordered(rows: impl IntoIterator<Item = i64>) -> Value {
    pairs(rows.into_iter().map(|number| (number, 0)))
}

/// Of numbers whose order matters.
pub fn ordered(rows: impl IntoIterator<Item = i64>) -> Value {
    pairs(rows.into_iter().zip(0..))
}

/// Of pairs whose keys' order matters.
pub fn sorted(rows: Vec<Pair>) -> Value {
    let order = ordered(rows.iter().map(|row| row.0));
    let content = pairs(rows);
    json!([content[0], content[1], order[1]])
}

/// Of one number.
pub fn total(total: i64) -> Value {
    json!([total])
}

/// Of the most common words, each after its count.
pub fn words(top: Vec<(u64, String)>) -> Value {
    top.into_iter().flat_map(|(count, word)| [json!(word), json!(count)]).collect()
}

/// Of each station's lowest, mean and highest temperature, weighted by its name.
pub fn stations(rows: Vec<(String, Readings)>) -> Value {
    let mut sums = [0.0; 3];
    for (name, readings) in &rows {
        let weight: f64 = name.bytes().map(f64::from).sum();
        for (sum, degrees) in sums.iter_mut().zip(readings.low_mean_high()) {
            *sum += weight * degrees;
        }
    }
    json!([rows.len(), sums[0], sums[1], sums[2]])
}

/// Of each page's rank.
pub fn ranks(rows: impl IntoIterator<Item = (i64, f64)>) -> Value {
    json!(rows.into_iter().fold((0u64, 0.0, 0.0), |(count, plain, weighted), (page, rank)| {
        (count + 1, plain + rank, weighted + rank * (page & 1023) as f64)
    }))
}

/// Equality, but for the rounding that the order of a float sum causes.
pub fn agree(a: &Value, b: &Value) -> bool {
    match (a, b, a.as_f64().zip(b.as_f64())) {
        (Value::Array(a), Value::Array(b), _) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
        }
        (_, _, Some((x, y))) if a.is_f64() => (x - y).abs() <= 1e-9 * x.abs(),
        _ => a == b,
    }
}
