//! Times one job on generated pairs, under `RDD_MEMORY`: `rdd_out_of_core JOB ROWS`.
//! `peers/duckdb_out_of_core.py` is its twin.

use std::time::Instant;

use rdd_benches::data::Pair;
use rdd_benches::engine::peak_mib;
use rdd_runtime::{Error, RddContext, pipeline};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Scatters the numbers below 2^32, and keeps them distinct. SQL can do the same without overflow.
#[inline]
fn key(id: i64) -> i64 {
    let mixed = (id * 1_103_515_245) & 0xFFFF_FFFF;
    (((mixed ^ mixed >> 16) * 1_597_334_677) & 0xFFFF_FFFF) * 2_147_483_647
}

/// How many pairs there are, and a digest of them.
type Tally = (i64, i64);

#[inline]
fn tally((a, b): Pair) -> Tally {
    (1, (a ^ b) & 0xFF_FFFF)
}

#[inline]
fn add(a: Tally, b: Tally) -> Tally {
    (a.0 + b.0, a.1 + b.1)
}

/// Pairs that follow one another.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Run {
    first: i64,
    last: i64,
    ascends: bool,
    tally: Tally,
}

impl Run {
    #[inline]
    fn of(row: Pair) -> Self {
        Self { first: row.0, last: row.0, ascends: true, tally: tally(row) }
    }

    #[inline]
    fn then(self, next: Self) -> Self {
        let ascends = self.ascends && next.ascends && self.last <= next.first;
        Self { first: self.first, last: next.last, ascends, tally: add(self.tally, next.tally) }
    }
}

fn sort(sc: &RddContext, n: i64) -> Result<Option<Tally>, Error> {
    let all = pipeline!(
        sc.range(0..n).map(|i| (key(i), i)).sort_by_key().map(Run::of).reduce(Run::then)
    )?;
    Ok(all.filter(|all| all.ascends).map(|all| all.tally))
}

fn distinct(sc: &RddContext, n: i64) -> Result<Option<Tally>, Error> {
    pipeline!(
        sc.range(0..n)
            .map(|i| i % (n / 2))
            .map(|id| (key(id), id))
            .distinct()
            .map(tally)
            .reduce(add)
    )
}

fn reduce_by_key(sc: &RddContext, n: i64) -> Result<Option<Tally>, Error> {
    pipeline!(
        sc.range(0..n)
            .map(|i| (key(i % (n / 4)), i))
            .reduce_by_key(|a, b| a + b)
            .map(tally)
            .reduce(add)
    )
}

fn join(sc: &RddContext, n: i64) -> Result<Option<Tally>, Error> {
    pipeline!({
        let left = sc.range(0..n / 2).map(|i| (key(i), i));
        let right = sc.range(0..n / 2).map(|i| (key(i + n / 20), i));
        left.join(right).values().map(tally).reduce(add)
    })
}

/// The right answer, from a loop that needs no memory because it knows how the input was made.
fn expected(job: &str, n: i64) -> Option<Tally> {
    fn over(ids: std::ops::Range<i64>, row: impl Fn(i64) -> Pair) -> Option<Tally> {
        ids.map(row).map(tally).reduce(add)
    }
    match job {
        "sort" => over(0..n, |i| (key(i), i)),
        "distinct" => over(0..n / 2, |id| (key(id), id)),
        "reduce_by_key" => over(0..n / 4, |id| (key(id), (id..n).step_by(n as usize / 4).sum())),
        _ => over(n / 20..n / 2, |i| (i, i - n / 20)),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, rows] = &arguments[..] else {
        return Err("expected JOB ROWS".into());
    };
    let job = match name.as_str() {
        "sort" => sort,
        "distinct" => distinct,
        "reduce_by_key" => reduce_by_key,
        "join" => join,
        _ => return Err(format!("no job is named {name}").into()),
    };
    let rows = rows.parse()?;
    let (sc, idle_mib, start) = (RddContext::new()?, peak_mib()?, Instant::now());
    let checksum = job(&sc, rows)?;
    let (seconds, peak_mib) = (start.elapsed().as_secs_f64(), peak_mib()?);
    if checksum != expected(name, rows) {
        return Err(format!("{name} gives a wrong answer").into());
    }
    let reply = json!({ "seconds": seconds, "idle_mib": idle_mib, "peak_mib": peak_mib, "checksum": checksum });
    println!("{reply}");
    Ok(())
}
