//! The shuffles that move every item: sorting, grouping and partitioning.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::hash::BuildHasher;

use fastrand::Rng;
use rayon::prelude::*;
use rdd_benches::data::Pair;
use rdd_benches::random::{sparse, zipf};
use rdd_benches::wide::inputs::{self, STRINGS};
use rdd_benches::wide::on_rayon::{
    Lists, copied, fold_in_tables, group_in_runs, group_in_tables, owning, scattered, sorted,
};
use rdd_benches::wide::{self, Suite};
use rdd_runtime::{HashPartitioner, RangePartitioner, RddContext, pipeline};

fn main() {
    wide::run(|suite, sc, n| {
        sorting_integers(suite, sc, n);
        sorting_others(suite, sc, n);
        grouping(suite, sc, n);
        partitioning(suite, sc, n);
    });
}

fn sorting_integers(suite: &mut Suite, sc: &RddContext, n: usize) {
    let mut case = |shape: &str, key: &dyn Fn(i64, &mut Rng) -> i64| {
        suite.case(
            &format!("sort_by/{shape}"),
            &LazyCell::new(|| inputs::keyed(n, |i, rng| key(i as i64, rng))),
            |rows| pipeline!(sc.parallelize(rows).sort_by(|row| row.0).cache()),
            |rows| sorted(rows),
        );
    };
    case("random", &|_, rng| rng.i64(..));
    case("presorted", &|i, _| i);
    case("reversed", &|i, _| -i);
    case("nearly_sorted", &|i, rng| if rng.u8(..100) == 0 { rng.i64(0..n as i64) } else { i });
    case("all_equal", &|_, _| 7);
    case("two_valued", &|_, rng| sparse(rng.u64(..2)));
    case("100_values", &|_, rng| sparse(rng.u64(..100)));
    case("log_uniform", &|_, rng| rng.i64(0..) >> rng.u8(..63));
    case("zipf", &|_, rng| sparse(zipf(rng, n) as u64));
    case("multiples_of_2^32", &|_, rng| rng.i64(0..n as i64) << 32);
}

fn sorting_others(suite: &mut Suite, sc: &RddContext, n: usize) {
    // A macro, because a pipeline in a generic function cannot see what its keys are.
    macro_rules! by_key {
        ($kind:expr, $rows:expr) => {
            suite.case(
                &format!("sort_by_key/{}", $kind),
                &LazyCell::new(|| $rows),
                |rows| pipeline!(sc.parallelize(rows).sort_by_key().cache()),
                |rows| sorted(rows),
            )
        };
    }
    // Strings and wide values take several times the memory, so there are fewer.
    for (kind, key) in STRINGS {
        by_key!(kind, inputs::drawn(n / 4, n, key));
    }
    by_key!("tuples", inputs::drawn(n, n, inputs::tuple));
    by_key!("structs", inputs::drawn(n, n, inputs::account));
    by_key!("wide_values", inputs::items(n / 10, |i, rng| (rng.i64(..), [i as i64; 16])));
    by_key!("string_values", inputs::items(n / 4, |i, rng| (rng.i64(..), inputs::short_string(i))));
    suite.case(
        "sort_by_key/descending_collect",
        &LazyCell::new(|| inputs::pairs(n, n)),
        |rows| pipeline!(sc.parallelize(rows).sort_by_key(ascending = false).collect()),
        |rows| {
            let mut copy = copied(rows);
            copy.par_sort_by_key(|row| Reverse(row.0));
            copy
        },
    );
    suite.case(
        "sort_by/floats",
        &LazyCell::new(|| inputs::items(n, |_, rng| rng.f64())),
        |xs| pipeline!(sc.parallelize(xs).sort_by(|x| *x).cache()),
        |xs| {
            let mut copy = copied(xs);
            copy.par_sort_by(f64::total_cmp);
            copy
        },
    );
}

fn grouping(suite: &mut Suite, sc: &RddContext, n: usize) {
    let groups = |rows: &Vec<Pair>| pipeline!(sc.parallelize(rows).group_by_key().cache());
    for (spread, keys) in [("1_key", 1), ("few_keys", n.min(10_000) / 10)] {
        let rows = LazyCell::new(|| inputs::pairs(n, keys));
        suite.case(&format!("group_by_key/{spread}"), &rows, groups, |rows| {
            owning(group_in_tables(rows))
        });
    }
    let mut many = |shape: &str, key: &dyn Fn(u64, &mut Rng) -> u64| {
        let rows = LazyCell::new(|| inputs::keyed(n, |i, rng| sparse(key(i, rng))));
        suite.case(&format!("group_by_key/{shape}"), &rows, groups, |rows| group_in_runs(rows));
    };
    many("many_keys", &|_, rng| rng.u64(..n as u64 / 10));
    many("distinct_keys", &|i, _| i);
    many("zipf", &|_, rng| zipf(rng, n / 4) as u64);
    suite.case(
        "group_by_key/short_strings",
        &LazyCell::new(|| inputs::drawn(n, n / 100, inputs::short_string)),
        |rows| pipeline!(sc.parallelize(rows).group_by_key().cache()),
        |rows| owning(group_in_tables(rows)),
    );
    suite.case(
        "group_by_key/string_values",
        &LazyCell::new(|| {
            inputs::items(n / 4, |i, rng| (rng.usize(..n / 100), inputs::short_string(i)))
        }),
        |rows| pipeline!(sc.parallelize(rows).group_by_key().cache()),
        |rows| owning(group_in_tables(rows)),
    );
    suite.case(
        "group_by/few_keys",
        &LazyCell::new(|| inputs::numbers(n)),
        |xs| pipeline!(sc.parallelize(xs).group_by(|x| *x % 100).cache()),
        |xs| fold_in_tables(xs, |x| x % 100, |all: &mut Vec<i64>, x| all.push(*x), Vec::extend),
    );
}

fn partitioning(suite: &mut Suite, sc: &RddContext, n: usize) {
    let rows = LazyCell::new(|| inputs::pairs(n, n));
    let hasher = hashbrown::DefaultHashBuilder::default();
    let hashed = |rows: &Vec<Pair>, count: usize| {
        scattered(rows, count, |_, row| ((hasher.hash_one(row.0) >> 32) as usize * count) >> 32)
    };
    for count in [8, 1_000] {
        suite.case(
            &format!("partition_by/hash_into_{count}"),
            &rows,
            |rows| {
                pipeline!(sc.parallelize(rows).partition_by(HashPartitioner::new(count)).cache())
            },
            |rows| hashed(rows, count),
        );
        suite.case(
            &format!("repartition/into_{count}"),
            &rows,
            |rows| pipeline!(sc.parallelize(rows).repartition(count).cache()),
            |rows| scattered(rows, count, |index, _| index % count),
        );
    }
    let bounds: Vec<i64> = (-7..=7).map(|step| step << 60).collect();
    suite.case(
        "partition_by/ranges",
        &rows,
        |rows| {
            let ranges = RangePartitioner::from_bounds(bounds.clone());
            pipeline!(sc.parallelize(rows).partition_by(ranges).cache())
        },
        |rows| scattered(rows, 16, |_, row| bounds.partition_point(|bound| *bound < row.0)),
    );
    suite.case(
        "repartition_and_sort_within_partitions/into_8",
        &rows,
        |rows| {
            pipeline!(
                sc.parallelize(rows)
                    .repartition_and_sort_within_partitions(HashPartitioner::new(8))
                    .cache()
            )
        },
        |rows| {
            let Lists(lists) = hashed(rows, 8);
            let partitions = (0..8).into_par_iter().map(|index| {
                let mut rows = lists[index..]
                    .iter()
                    .step_by(8)
                    .map(Vec::as_slice)
                    .collect::<Vec<_>>()
                    .concat();
                rows.sort_by_key(|row| row.0);
                rows
            });
            Lists(partitions.collect())
        },
    );
}
