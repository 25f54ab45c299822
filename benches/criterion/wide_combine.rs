//! The shuffles that combine each key's values, on every kind and pattern of key.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use rayon::prelude::*;
use rdd_benches::data::Pair;
use rdd_benches::random::{sparse, zipf};
use rdd_benches::wide::inputs::{self, STRINGS, Wide};
use rdd_benches::wide::on_rayon::{
    distinct_in_runs, distinct_in_sets, fold_in_runs, fold_in_tables, owning, sum_in_runs,
    sum_in_tables,
};
use rdd_benches::wide::{self, SMALL, Suite};
use rdd_runtime::{Error, Rdd, RddContext, pipeline};

/// Up to this many keys, rayon is faster with tables than with a sort.
const FEW: usize = 250_000;

fn main() {
    wide::run(|suite, sc, n| {
        on_integers(suite, sc, n);
        on_other_keys(suite, sc, n);
        on_other_values(suite, sc, n);
        other_operators(suite, sc, n);
        distinct(suite, sc, n);
        if n == SMALL {
            on_thread_counts(suite);
        }
    });
}

fn sums(sc: &RddContext, rows: &[Pair]) -> Result<Rdd<Pair>, Error> {
    pipeline!(sc.parallelize(rows).reduce_by_key(|a, b| a + b).cache())
}

fn on_integers(suite: &mut Suite, sc: &RddContext, n: usize) {
    let mut case = |shape: &str, keys: usize, rows: &dyn Fn() -> Vec<Pair>| {
        let (name, rows) = (format!("reduce_by_key/{shape}"), LazyCell::new(rows));
        if keys <= FEW {
            suite.case(&name, &rows, |rows| sums(sc, rows), |rows| sum_in_tables(rows));
        } else {
            suite.case(&name, &rows, |rows| sums(sc, rows), |rows| sum_in_runs(rows));
        }
    };
    for keys in [1, 100, 10_000, 100_000, 1_000_000].into_iter().filter(|&keys| keys < n) {
        case(&format!("{keys}_keys"), keys, &|| inputs::pairs(n, keys));
    }
    let keyed = |key: &dyn Fn(u64, &mut Rng) -> i64| inputs::keyed(n, key);
    case("distinct_keys", n, &|| keyed(&|i, _| sparse(i)));
    case("zipf", n / 20, &|| keyed(&|_, rng| sparse(zipf(rng, n / 4) as u64)));
    case("sequential", n, &|| keyed(&|i, _| i as i64));
    case("runs_of_equal_keys", n / 10, &|| keyed(&|i, _| sparse(i / 10)));
    for (spread, keys) in [("few", n.min(10_000) / 10), ("many", n / 4)] {
        for shift in [0, 12, 32] {
            let rows = || inputs::drawn(n, keys, |id| (id << shift) as i64);
            case(&format!("{spread}_multiples_of_2^{shift}"), keys, &rows);
        }
    }
    case("in_a_table's_order", n, &|| {
        let first = sums(sc, &keyed(&|i, _| sparse(i))).expect("the job runs");
        pipeline!(first.collect()).expect("the job runs")
    });
}

fn on_other_keys(suite: &mut Suite, sc: &RddContext, n: usize) {
    for (spread, keys) in [("few", n.min(10_000) / 10), ("many", n / 4)] {
        for (kind, key) in STRINGS {
            suite.case(
                &format!("reduce_by_key/{spread}_{kind}"),
                &LazyCell::new(|| inputs::drawn(n, keys, key)),
                |rows| pipeline!(sc.parallelize(rows).reduce_by_key(|a, b| a + b).cache()),
                |rows| {
                    owning(fold_in_tables(
                        rows,
                        |row| &row.0,
                        |sum: &mut i64, row| *sum += row.1,
                        |a, b| *a += b,
                    ))
                },
            );
        }
        suite.consuming(
            &format!("reduce_by_key/{spread}_strings_made_in_the_loop"),
            || n as u64,
            |n| {
                pipeline!(
                    sc.range(0..n)
                        .map(|i| ((i % keys as u64).to_string(), 1i64))
                        .reduce_by_key(|a, b| a + b)
                        .cache()
                )
            },
            |n| {
                let tables = (0..n as usize).into_par_iter().fold_chunks(
                    (n as usize).div_ceil(rayon::current_num_threads()),
                    hashbrown::HashMap::<String, i64>::new,
                    |mut table, i| {
                        *table.entry((i % keys).to_string()).or_default() += 1;
                        table
                    },
                );
                wide::on_rayon::merged(tables, |a, b| *a += b)
            },
        );
        // A macro, because a pipeline in a generic function cannot see what its keys are.
        macro_rules! case {
            ($kind:literal, $key:expr) => {
                let name = format!("reduce_by_key/{spread}_{}", $kind);
                let rows = LazyCell::new(|| inputs::drawn(n, keys, $key));
                suite.case(
                    &name,
                    &rows,
                    |rows| pipeline!(sc.parallelize(rows).reduce_by_key(|a, b| a + b).cache()),
                    |rows| {
                        if keys <= FEW {
                            Vec::from_iter(sum_in_tables(rows))
                        } else {
                            sum_in_runs(rows)
                        }
                    },
                );
            };
        }
        case!("tuples", inputs::tuple);
        case!("structs", inputs::account);
    }
}

fn on_other_values(suite: &mut Suite, sc: &RddContext, n: usize) {
    let add = |sum: &mut Wide, other: Wide| sum.iter_mut().zip(other).for_each(|(a, b)| *a += b);
    let longer = |a: String, b: String| if b.len() > a.len() { b } else { a };
    for (spread, keys) in [("few", 10), ("many", n as u64 / 40)] {
        suite.case(
            &format!("reduce_by_key/{spread}_keys_wide_values"),
            &LazyCell::new(|| inputs::items(n / 10, |i, rng| (rng.u64(..keys), [i as i64; 16]))),
            |rows| {
                let merge = |mut a, b| {
                    add(&mut a, b);
                    a
                };
                pipeline!(sc.parallelize(rows).reduce_by_key(merge).cache())
            },
            |rows| fold_in_tables(rows, |row| row.0, |sum, row| add(sum, row.1), add),
        );
        suite.case(
            &format!("reduce_by_key/{spread}_keys_string_values"),
            &LazyCell::new(|| {
                inputs::items(n, |i, rng| (rng.u64(..keys), inputs::short_string(i)))
            }),
            |rows| pipeline!(sc.parallelize(rows).reduce_by_key(longer).cache()),
            |rows| {
                let keep = |kept: &mut String, other| *kept = longer(std::mem::take(kept), other);
                fold_in_tables(rows, |row| row.0, |kept, row| keep(kept, row.1.clone()), keep)
            },
        );
    }
}

fn other_operators(suite: &mut Suite, sc: &RddContext, n: usize) {
    let add = |(sum, count): (i64, u64), x: i64| (sum + x, count + 1);
    let merge = |a: (i64, u64), b: (i64, u64)| (a.0 + b.0, a.1 + b.1);
    for (spread, keys) in [("few", n.min(10_000) / 10), ("many", n / 4)] {
        let rows = LazyCell::new(|| inputs::pairs(n, keys));
        let sums_and_counts = |rows: &Vec<Pair>| {
            if keys > FEW {
                return fold_in_runs(rows, |run| run.iter().map(|row| row.1).fold((0, 0), add));
            }
            let table = fold_in_tables(
                rows,
                |row| row.0,
                |a, row| *a = add(*a, row.1),
                |a, b| *a = merge(*a, b),
            );
            Vec::from_iter(table)
        };
        suite.case(
            &format!("fold_by_key/{spread}_keys"),
            &rows,
            |rows| pipeline!(sc.parallelize(rows).fold_by_key(0, |a, b| a + b).cache()),
            |rows| {
                if keys <= FEW { Vec::from_iter(sum_in_tables(rows)) } else { sum_in_runs(rows) }
            },
        );
        suite.case(
            &format!("aggregate_by_key/{spread}_keys"),
            &rows,
            |rows| pipeline!(sc.parallelize(rows).aggregate_by_key((0, 0), add, merge).cache()),
            sums_and_counts,
        );
        suite.case(
            &format!("combine_by_key/{spread}_keys"),
            &rows,
            |rows| pipeline!(sc.parallelize(rows).combine_by_key(|x| (x, 1), add, merge).cache()),
            sums_and_counts,
        );
        suite.case(
            &format!("top_per_key/{spread}_keys"),
            &rows,
            |rows| pipeline!(sc.parallelize(rows).top_per_key(3).cache()),
            |rows| top_three(rows, keys),
        );
    }
}

fn top_three(rows: &[Pair], keys: usize) -> Vec<(i64, Vec<Reverse<i64>>)> {
    let offer = |kept: &mut BinaryHeap<Reverse<i64>>, x| {
        if kept.len() < 3 {
            kept.push(x);
        } else if let Some(mut least) = kept.peek_mut().filter(|least| x < **least) {
            *least = x;
        }
    };
    if keys > FEW {
        return fold_in_runs(rows, |run| {
            let mut kept = BinaryHeap::new();
            run.iter().for_each(|row| offer(&mut kept, Reverse(row.1)));
            kept.into_sorted_vec()
        });
    }
    let merge = |kept: &mut _, other: BinaryHeap<_>| other.into_iter().for_each(|x| offer(kept, x));
    let heaps = fold_in_tables(rows, |row| row.0, |kept, row| offer(kept, Reverse(row.1)), merge);
    heaps.into_par_iter().map(|(key, kept)| (key, kept.into_sorted_vec())).collect()
}

fn distinct(suite: &mut Suite, sc: &RddContext, n: usize) {
    for (spread, keys) in [("few", n.min(10_000) / 10), ("many", n)] {
        let numbers = LazyCell::new(|| inputs::keys_of(inputs::pairs(n, keys)));
        let by_rayon = |xs: &Vec<i64>| {
            if keys <= FEW {
                Vec::from_iter(distinct_in_sets(xs, |x| *x))
            } else {
                distinct_in_runs(xs)
            }
        };
        suite.case(
            &format!("distinct/{spread}_integers"),
            &numbers,
            |xs| pipeline!(sc.parallelize(xs).distinct().cache()),
            by_rayon,
        );
        suite.case(
            &format!("distinct/{spread}_integers_counted"),
            &numbers,
            |xs| pipeline!(sc.parallelize(xs).distinct().count()),
            by_rayon,
        );
        suite.case(
            &format!("distinct/{spread}_short_strings"),
            &LazyCell::new(|| inputs::keys_of(inputs::drawn(n, keys, inputs::short_string))),
            |xs| pipeline!(sc.parallelize(xs).distinct().cache()),
            |xs| distinct_in_sets(xs, |x| x).into_par_iter().cloned().collect::<Vec<_>>(),
        );
    }
}

fn on_thread_counts(suite: &mut Suite) {
    for threads in [1, 64] {
        let input = LazyCell::new(|| {
            let sc = RddContext::builder().threads(threads).build().expect("the context starts");
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            (sc, pool.expect("the pool starts"), inputs::pairs(SMALL, SMALL / 4))
        });
        suite.case(
            &format!("reduce_by_key/on_{threads}_threads"),
            &input,
            |(sc, _, rows)| sums(sc, rows),
            |(_, pool, rows)| pool.install(|| sum_in_tables(rows)),
        );
    }
}
