//! The actions.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::hint::black_box;

use rayon::prelude::*;
use rdd_benches::random::sparse;
use rdd_benches::wide::on_rayon::{copied, distinct_in_runs, fold_in_tables, greatest, shares};
use rdd_benches::wide::{self, Roughly, Suite, inputs};
use rdd_runtime::{RddContext, pipeline};

fn main() {
    wide::run(|suite, sc, n| {
        gathering(suite, sc, n);
        choosing(suite, sc, n);
        folding(suite, sc, n);
        measuring(suite, sc, n);
        visiting(suite, sc, n);
    });
}

fn gathering(suite: &mut Suite, sc: &RddContext, n: usize) {
    let numbers = LazyCell::new(|| inputs::numbers(n));
    let pairs = LazyCell::new(|| inputs::pairs(n, n / 100));
    let rare = |x: &&i64| **x % 100 == 0;
    suite.case(
        "collect/numbers",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).collect()),
        |xs| copied(xs),
    );
    suite.case(
        "cache/numbers",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).cache()),
        |xs| copied(xs),
    );
    suite.case(
        "collect/wide_values",
        &LazyCell::new(|| inputs::items(n / 10, |i, _| [i as i64; 16])),
        |xs| pipeline!(sc.parallelize(xs).collect()),
        |xs| copied(xs),
    );
    suite.case(
        "count/filtered",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).filter(rare).count()),
        |xs| xs.par_iter().filter(rare).count(),
    );
    suite.case(
        "is_empty/no_match",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).filter(|x| **x < 0).is_empty()),
        |xs| !xs.par_iter().any(|x| *x < 0),
    );
    suite.case(
        "num_partitions/numbers",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs, partitions = 4).num_partitions()),
        |xs| xs.par_chunks(xs.len().div_ceil(4)).count(),
    );
    suite.case(
        "first/filtered",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).filter(rare).first()),
        |xs| xs.par_iter().find_first(rare).copied(),
    );
    suite.case(
        "take/filtered",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).filter(rare).take(n / 500)),
        |xs| xs.par_iter().filter(rare).copied().take_any(n / 500).collect::<Vec<_>>(),
    );
    suite.case(
        "take_sample/100",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).take_sample(100)),
        |xs| top(xs, 100, |x| (fastrand::u64(..), *x)),
    );
    suite.case(
        "lookup/integers",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).lookup(sparse(1))),
        |rows| {
            rows.par_iter().filter(|row| row.0 == sparse(1)).map(|row| row.1).collect::<Vec<_>>()
        },
    );
    suite.case(
        "collect_as_map/distinct_keys",
        &LazyCell::new(|| inputs::keyed(n, |id, _| sparse(id))),
        |rows| pipeline!(sc.parallelize(rows).collect_as_map()),
        |rows| rows.par_iter().copied().collect::<HashMap<_, _>>(),
    );
    suite.case(
        "count_by_key/integers",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).count_by_key()),
        |rows| fold_in_tables(rows, |row| row.0, |n: &mut u64, _| *n += 1, |a, b| *a += b),
    );
    suite.case(
        "count_by_value/numbers",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).count_by_value()),
        |xs| fold_in_tables(xs, |x| *x, |n: &mut u64, _| *n += 1, |a, b| *a += b),
    );
    // Rayon has no sketch, so it counts exactly.
    suite.case(
        "count_approx_distinct/numbers",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).count_approx_distinct()),
        |xs| Roughly(distinct_in_runs(xs).len()),
    );
}

fn top<'a, T: Sync, K: Ord + Send>(
    items: &'a [T],
    n: usize,
    key: impl Fn(&'a T) -> K + Sync,
) -> Vec<K> {
    let best = shares(items).flat_map_iter(|share| greatest(share.iter().map(&key), n));
    greatest(best.collect::<Vec<_>>(), n)
}

fn choosing(suite: &mut Suite, sc: &RddContext, n: usize) {
    let numbers = LazyCell::new(|| inputs::numbers(n));
    let pairs = LazyCell::new(|| inputs::pairs(n, n));
    let by_rdd = |xs: &Vec<i64>, count| pipeline!(sc.parallelize(xs).top(count));
    for (name, count) in [("top/10", 10), ("top/a_hundredth", n / 100)] {
        suite.case(name, &numbers, |xs| by_rdd(xs, count), |xs| top(xs, count, |x| *x));
    }
    suite.case(
        "top/ascending_input",
        &LazyCell::new(|| inputs::items(n, |i, _| i as i64)),
        |xs| by_rdd(xs, 10),
        |xs| top(xs, 10, |x| *x),
    );
    suite.case(
        "top/strings",
        &LazyCell::new(|| inputs::items(n, |id, _| inputs::short_string(id))),
        |xs| pipeline!(sc.parallelize(xs).top(10)),
        |xs| top(xs, 10, |x| x).into_iter().cloned().collect::<Vec<_>>(),
    );
    suite.case(
        "take_ordered/10",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).take_ordered(10)),
        |xs| top(xs, 10, |x| Reverse(*x)),
    );
    suite.case(
        "top_by/10",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).top_by(10, |row| row.0)),
        |rows| top(rows, 10, |row| *row),
    );
    let least = |rows: &Vec<(i64, i64)>| top(rows, 10, |row| Reverse(*row));
    suite.case(
        "take_ordered_by/10",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).take_ordered_by(10, |row| row.0)),
        least,
    );
    suite.case(
        "sort_by/then_take",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).sort_by(|row| row.0).take(10)),
        least,
    );
    suite.case(
        "min/numbers",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).min()),
        |xs| xs.par_iter().copied().min(),
    );
    suite.case(
        "max/numbers",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).max()),
        |xs| xs.par_iter().copied().max(),
    );
    suite.case(
        "min_by_key/pairs",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).min_by_key(|row| row.0)),
        |rows| rows.par_iter().copied().min_by_key(|row| row.0),
    );
    suite.case(
        "max_by_key/pairs",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).max_by_key(|row| row.0)),
        |rows| rows.par_iter().copied().max_by_key(|row| row.0),
    );
}

fn folding(suite: &mut Suite, sc: &RddContext, n: usize) {
    let numbers = LazyCell::new(|| inputs::numbers(n));
    let sum = |xs: &Vec<i64>| xs.par_iter().sum::<i64>();
    suite.case("sum/exact", &numbers, |xs| pipeline!(sc.parallelize(xs).sum::<i64>()), sum);
    suite.case(
        "reduce/sum",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).reduce(|a, b| a + b)),
        sum,
    );
    suite.case("fold/sum", &numbers, |xs| pipeline!(sc.parallelize(xs).fold(0, |a, b| a + b)), sum);
    let add = |(sum, count): (i64, u64), x: i64| (sum + x, count + 1);
    let merge = |a: (i64, u64), b: (i64, u64)| (a.0 + b.0, a.1 + b.1);
    let sum_and_count =
        |xs: &Vec<i64>| xs.par_iter().copied().fold(|| (0, 0), add).reduce(|| (0, 0), merge);
    suite.case(
        "aggregate/sum_and_count",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).aggregate((0, 0), add, merge)),
        sum_and_count,
    );
    suite.case(
        "two_actions/one_scan",
        &numbers,
        |xs| {
            pipeline!({
                let all = sc.parallelize(xs);
                (all.sum::<i64>(), all.count())
            })
        },
        sum_and_count,
    );
}

fn measuring(suite: &mut Suite, sc: &RddContext, n: usize) {
    let floats = LazyCell::new(|| inputs::items(n, |_, rng| rng.f64()));
    let mean = |xs: &Vec<f64>| xs.par_iter().sum::<f64>() / n as f64;
    let squares = |xs: &Vec<f64>| {
        let mean = mean(xs);
        xs.par_iter().map(|x| (x - mean).powi(2)).sum::<f64>()
    };
    let variance = |xs: &Vec<f64>| squares(xs) / n as f64;
    let sample_variance = |xs: &Vec<f64>| squares(xs) / (n - 1) as f64;
    let range = |xs: &Vec<f64>| {
        let widen = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.max(b.1));
        xs.par_iter().map(|&x| (x, x)).reduce(|| (f64::MAX, f64::MIN), widen)
    };
    suite.case(
        "sum/floats",
        &floats,
        |xs| pipeline!(sc.parallelize(xs).sum()),
        |xs| xs.par_iter().sum::<f64>(),
    );
    suite.case(
        "max/floats",
        &floats,
        |xs| pipeline!(sc.parallelize(xs).max()),
        |xs| xs.par_iter().copied().reduce_with(f64::max),
    );
    suite.case("mean/floats", &floats, |xs| pipeline!(sc.parallelize(xs).mean()), mean);
    suite.case("variance/floats", &floats, |xs| pipeline!(sc.parallelize(xs).variance()), variance);
    suite.case(
        "stdev/floats",
        &floats,
        |xs| pipeline!(sc.parallelize(xs).stdev()),
        |xs| variance(xs).sqrt(),
    );
    suite.case(
        "sample_variance/floats",
        &floats,
        |xs| pipeline!(sc.parallelize(xs).sample_variance()),
        sample_variance,
    );
    suite.case(
        "sample_stdev/floats",
        &floats,
        |xs| pipeline!(sc.parallelize(xs).sample_stdev()),
        |xs| sample_variance(xs).sqrt(),
    );
    suite.case(
        "stats/floats",
        &floats,
        |xs| pipeline!(sc.parallelize(xs).stats()).map(|stats| black_box(stats).variance()),
        |xs| black_box((variance(xs), range(xs))).0,
    );
    suite.case(
        "histogram/floats",
        &floats,
        |xs| pipeline!(sc.parallelize(xs).histogram(100)).map(|(_, counts)| counts),
        |xs| {
            let (min, max) = range(xs);
            let counts = shares(xs).map(|share| {
                let mut counts = vec![0u64; 100];
                for x in share {
                    counts[(((x - min) / (max - min) * 100.0) as usize).min(99)] += 1;
                }
                counts
            });
            counts.reduce_with(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect())
        },
    );
}

fn visiting(suite: &mut Suite, sc: &RddContext, n: usize) {
    let numbers = LazyCell::new(|| inputs::numbers(n));
    let check = |x: &i64| assert!(*x >= 0);
    let attempt = |x: &i64| u64::try_from(*x).map(drop);
    let each = |xs: &Vec<i64>| xs.par_iter().for_each(check);
    // By shares, because rayon's own `try_for_each` is slow on items this cheap.
    let try_each =
        |xs: &Vec<i64>| shares(xs).try_for_each(|all| all.iter().try_for_each(attempt)).ok();
    suite.case(
        "foreach/numbers",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).foreach(check)),
        each,
    );
    suite.case(
        "try_foreach/numbers",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).try_foreach(attempt)),
        try_each,
    );
    suite.case(
        "foreach_partition/numbers",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).foreach_partition(|all| all.for_each(|x| check(&x)))),
        each,
    );
    suite.case(
        "try_foreach_partition/numbers",
        &numbers,
        |xs| {
            pipeline!(
                sc.parallelize(xs)
                    .try_foreach_partition(|mut all| all.try_for_each(|x| attempt(&x)))
            )
        },
        try_each,
    );
}
