//! The shuffles with two inputs.

use std::cell::LazyCell;
use std::hash::Hash;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use rdd_benches::data::Pair;
use rdd_benches::random::{sparse, zipf};
use rdd_benches::wide::inputs::{self, STRINGS};
use rdd_benches::wide::on_rayon::{distinct_in_sets, intersection, sift, sorted};
use rdd_benches::wide::{self, Suite};
use rdd_runtime::{HashPartitioner, RddContext, pipeline};

type Sides<K> = (Vec<(K, i64)>, Vec<(K, i64)>);

fn main() {
    wide::run(|suite, sc, n| {
        inner_joins(suite, sc, n);
        other_keys_and_values(suite, sc, n);
        outer_joins(suite, sc, n);
        sets(suite, sc, n);
        cached_in_a_loop(suite, sc, n);
    });
}

/// `n` rows, and a side with one row for each of `keys` keys, which nine in ten of them match.
fn lookup<K>(n: usize, keys: usize, key: impl Fn(u64) -> K) -> Sides<K> {
    (inputs::drawn(n, keys * 10 / 9, &key), inputs::keyed(keys, |id, _| key(id)))
}

/// Joins with a side whose keys are known to be distinct.
fn sum_of_lookups<K: Hash + Eq + Sync>(
    rows: impl ParallelIterator<Item = (K, i64)>,
    unique: impl Iterator<Item = (K, i64)>,
) -> i64 {
    let table: HashMap<K, i64> = unique.collect();
    rows.filter_map(|(key, a)| table.get(&key).map(|b| a * b)).sum()
}

/// Each key's rows, of rows that are sorted by key.
fn runs(sorted: &[Pair]) -> HashMap<i64, &[Pair]> {
    sorted.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run)).collect()
}

fn matches<'a>(runs: &HashMap<i64, &'a [Pair]>, key: i64) -> impl Iterator<Item = i64> + use<'a> {
    runs.get(&key).copied().unwrap_or_default().iter().map(|row| row.1)
}

fn inner_joins(suite: &mut Suite, sc: &RddContext, n: usize) {
    let products = |(left, right): &Sides<i64>| {
        pipeline!(
            sc.parallelize(left).join(sc.parallelize(right)).map(|(_, (a, b))| a * b).sum::<i64>()
        )
    };
    let mut to_one = |shape: &str, sides: &dyn Fn() -> Sides<i64>| {
        suite.case(
            &format!("join/to_one_{shape}"),
            &LazyCell::new(sides),
            products,
            |(left, right)| sum_of_lookups(left.par_iter().copied(), right.iter().copied()),
        );
    };
    to_one("tiny_right", &|| lookup(n, 100, sparse));
    to_one("small_right", &|| lookup(n, n / 20, sparse));
    to_one("both_large", &|| lookup(n, n, sparse));
    to_one("sequential", &|| lookup(n, n / 20, |id| id as i64));
    to_one("multiples_of_2^32", &|| lookup(n, n / 20, |id| (id << 32) as i64));
    to_one("zipf", &|| {
        (
            inputs::keyed(n, |_, rng| sparse(zipf(rng, n / 4) as u64)),
            inputs::keyed(n / 4, |id, _| sparse(id)),
        )
    });

    let (large, small) = (|| inputs::pairs(n, n / 400), || inputs::pairs(n / 100, n / 400));
    let mut to_many = |shape: &str, sides: &dyn Fn() -> Sides<i64>| {
        suite.case(
            &format!("join/many_to_many_{shape}"),
            &LazyCell::new(sides),
            products,
            |(left, right)| {
                let (probe, build) =
                    if left.len() < right.len() { (right, left) } else { (left, right) };
                let build = sorted(build);
                let runs = runs(&build);
                probe
                    .par_iter()
                    .map(|&(key, a)| matches(&runs, key).map(|b| a * b).sum::<i64>())
                    .sum::<i64>()
            },
        );
    };
    to_many("small_right", &|| (large(), small()));
    to_many("small_left", &|| (small(), large()));
    to_many("both_large", &|| (inputs::pairs(n, n / 4), inputs::pairs(n - 1, n / 4)));
    to_many("one_key", &|| (inputs::pairs(n.isqrt(), 1), inputs::pairs(n.isqrt(), 1)));

    suite.case(
        "join/to_one_cache",
        &LazyCell::new(|| lookup(n, n / 20, sparse)),
        |(left, right)| pipeline!(sc.parallelize(left).join(sc.parallelize(right)).cache()),
        |(left, right)| {
            let table: HashMap<i64, i64> = right.iter().copied().collect();
            left.par_iter()
                .filter_map(|&(key, a)| Some((key, (a, *table.get(&key)?))))
                .collect::<Vec<_>>()
        },
    );
}

fn other_keys_and_values(suite: &mut Suite, sc: &RddContext, n: usize) {
    // A macro, because a pipeline in a generic function cannot see what its keys are.
    macro_rules! case {
        ($kind:expr, $key:expr, $borrow:expr) => {
            suite.case(
                &format!("join/to_one_{}", $kind),
                &LazyCell::new(|| lookup(n, n / 20, $key)),
                |(left, right)| {
                    pipeline!(
                        sc.parallelize(left)
                            .join(sc.parallelize(right))
                            .map(|(_, (a, b))| a * b)
                            .sum::<i64>()
                    )
                },
                |(left, right)| {
                    sum_of_lookups(left.par_iter().map($borrow), right.iter().map($borrow))
                },
            )
        };
    }
    for (kind, key) in STRINGS {
        case!(kind, key, |row| (row.0.as_str(), row.1));
    }
    case!("tuples", inputs::tuple, |row| *row);
    case!("structs", inputs::account, Clone::clone);
    suite.case(
        "join/to_one_string_values",
        &LazyCell::new(|| {
            (
                inputs::pairs(n, n / 20),
                inputs::items(n / 20, |id, _| (sparse(id), inputs::long_string(id))),
            )
        }),
        |(left, right)| {
            pipeline!(
                sc.parallelize(left)
                    .join(sc.parallelize(right))
                    .map(|(_, (a, b))| a * i64::from(b.as_bytes()[0]))
                    .sum::<i64>()
            )
        },
        |(left, right)| {
            let table: HashMap<i64, &str> =
                right.iter().map(|row| (row.0, row.1.as_str())).collect();
            left.par_iter()
                .filter_map(|(key, a)| Some(a * i64::from(table.get(key)?.as_bytes()[0])))
                .sum::<i64>()
        },
    );
}

fn outer_joins(suite: &mut Suite, sc: &RddContext, n: usize) {
    for (shape, keys) in [("small_right", n / 20), ("both_large", n)] {
        let sides = LazyCell::new(|| lookup(n, keys, sparse));
        let each_left = |(left, right): &Sides<i64>| {
            let table: HashMap<i64, i64> = right.iter().copied().collect();
            left.par_iter().map(|(key, a)| a * table.get(key).unwrap_or(&1)).sum::<i64>()
        };
        suite.case(
            &format!("left_outer_join/{shape}"),
            &sides,
            |(left, right)| {
                pipeline!(
                    sc.parallelize(left)
                        .left_outer_join(sc.parallelize(right))
                        .map(|(_, (a, b))| a * b.unwrap_or(1))
                        .sum::<i64>()
                )
            },
            each_left,
        );
        suite.case(
            &format!("right_outer_join/{}", shape.replace("right", "left")),
            &sides,
            |(left, right)| {
                pipeline!(
                    sc.parallelize(right)
                        .right_outer_join(sc.parallelize(left))
                        .map(|(_, (b, a))| a * b.unwrap_or(1))
                        .sum::<i64>()
                )
            },
            each_left,
        );
        suite.case(
            &format!("full_outer_join/{shape}"),
            &sides,
            |(left, right)| {
                pipeline!(
                    sc.parallelize(left)
                        .full_outer_join(sc.parallelize(right))
                        .map(|(_, (a, b))| a.unwrap_or(1) * b.unwrap_or(1))
                        .sum::<i64>()
                )
            },
            |sides| {
                let seen = distinct_in_sets(&sides.0, |row| row.0);
                let unmatched = sides.1.par_iter().filter(|row| !seen.contains(&row.0));
                each_left(sides) + unmatched.map(|row| row.1).sum::<i64>()
            },
        );
        suite.case(
            &format!("cogroup/{shape}"),
            &sides,
            |(left, right)| pipeline!(sc.parallelize(left).cogroup(sc.parallelize(right)).cache()),
            |(left, right)| {
                let tagged = |side| move |&(key, value): &Pair| (key, side, value);
                let mut rows: Vec<_> =
                    left.par_iter().map(tagged(0)).chain(right.par_iter().map(tagged(1))).collect();
                rows.par_sort_by_key(|row| row.0);
                let groups = rows.par_chunk_by(|a, b| a.0 == b.0).map(|run| {
                    let values = |side| {
                        Vec::from_iter(run.iter().filter(|row| row.1 == side).map(|row| row.2))
                    };
                    (run[0].0, (values(0u8), values(1)))
                });
                groups.collect::<Vec<_>>()
            },
        );
        suite.case(
            &format!("subtract_by_key/{shape}"),
            &sides,
            |(left, right)| {
                pipeline!(sc.parallelize(left).subtract_by_key(sc.parallelize(right)).cache())
            },
            |(left, right)| {
                let unwanted: HashSet<i64> = right.iter().map(|row| row.0).collect();
                left.par_iter()
                    .filter(|row| !unwanted.contains(&row.0))
                    .copied()
                    .collect::<Vec<_>>()
            },
        );
    }
}

fn sets(suite: &mut Suite, sc: &RddContext, n: usize) {
    fn sides<K>(n: usize, keys: usize, key: impl Fn(u64) -> K) -> (Vec<K>, Vec<K>) {
        let (left, right) = lookup(n, keys, key);
        (inputs::keys_of(left), inputs::keys_of(right))
    }
    type Numbers = (Vec<i64>, Vec<i64>);
    let common = |(left, right): &Numbers| {
        pipeline!(sc.parallelize(left).intersection(sc.parallelize(right)).cache())
    };
    let rest = |(left, right): &Numbers| {
        pipeline!(sc.parallelize(left).subtract(sc.parallelize(right)).cache())
    };

    let large = LazyCell::new(|| sides(n, n, sparse));
    suite
        .case("intersection/both_large", &large, common, |(left, right)| intersection(left, right));
    suite.case("subtract/both_large", &large, rest, |(left, right)| sift(left, right, false));

    let small = LazyCell::new(|| sides(n, n / 100, sparse));
    suite.case("intersection/small_right", &small, common, |(left, right)| {
        let seen = distinct_in_sets(left, |x| *x);
        right.par_iter().filter(|x| seen.contains(*x)).copied().collect::<HashSet<_>>()
    });
    suite.case("subtract/small_right", &small, rest, |(left, right)| {
        let unwanted: HashSet<i64> = right.iter().copied().collect();
        left.par_iter().filter(|x| !unwanted.contains(*x)).copied().collect::<Vec<_>>()
    });

    let strings = LazyCell::new(|| sides(n / 4, n / 4, inputs::short_string));
    suite.case(
        "intersection/short_strings",
        &strings,
        |(left, right)| pipeline!(sc.parallelize(left).intersection(sc.parallelize(right)).cache()),
        |(left, right)| {
            let (left, right): (HashSet<&String>, HashSet<&String>) =
                rayon::join(|| left.iter().collect(), || right.iter().collect());
            left.par_intersection(&right).map(|&x| x.clone()).collect::<Vec<_>>()
        },
    );
    suite.case(
        "subtract/short_strings",
        &strings,
        |(left, right)| pipeline!(sc.parallelize(left).subtract(sc.parallelize(right)).cache()),
        |(left, right)| {
            let unwanted: HashSet<&String> = right.iter().collect();
            left.par_iter().filter(|x| !unwanted.contains(x)).cloned().collect::<Vec<_>>()
        },
    );
}

/// Both sides are cached with one partitioner, so no round shuffles. Rayon keeps its table.
fn cached_in_a_loop(suite: &mut Suite, sc: &RddContext, n: usize) {
    let input = LazyCell::new(|| {
        let (left, right) = lookup(n, n / 20, sparse);
        let cache = |rows: &[Pair]| {
            pipeline!(sc.parallelize(rows).partition_by(HashPartitioner::new(8)).cache())
                .expect("the job runs")
        };
        ((cache(&left), cache(&right)), (left, right))
    });
    suite.case(
        "join/cached_five_rounds",
        &input,
        |((left, right), _)| {
            let round = |i| pipeline!(left.join(right).map(|(_, (a, b))| a * b + i).sum::<i64>());
            (0..5).map(round).sum::<Result<i64, _>>()
        },
        |(_, (left, right))| {
            let table: HashMap<i64, i64> = right.iter().copied().collect();
            let round = |i| {
                left.par_iter().filter_map(|(key, a)| Some(a * table.get(key)? + i)).sum::<i64>()
            };
            (0..5).map(round).sum::<i64>()
        },
    );
}
