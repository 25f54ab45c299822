//! The sources in memory, and the operators that need no shuffle.

use std::cell::LazyCell;
use std::hint::black_box;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::num::TryFromIntError;
use std::process::{Command, Stdio};

use fastrand::Rng;
use rayon::prelude::*;
use rdd_benches::random::{prose, sparse};
use rdd_benches::wide::on_rayon::{Lists, copied, shares};
use rdd_benches::wide::{self, Roughly, Suite, inputs};
use rdd_runtime::{RddContext, pipeline};

fn main() {
    wide::run(|suite, sc, n| {
        on_numbers(suite, sc, n);
        on_pairs(suite, sc, n);
        on_strings(suite, sc, n);
        on_partitions(suite, sc, n);
        on_slow_items(suite, sc, n);
    });
}

fn on_numbers(suite: &mut Suite, sc: &RddContext, n: usize) {
    let numbers = LazyCell::new(|| inputs::numbers(n));
    suite.consuming(
        "range/map_sum",
        || n as i64,
        |n| pipeline!(sc.range(0..n).map(|x| x ^ (x >> 3)).sum::<i64>()),
        |n| (0..n).into_par_iter().map(|x| x ^ (x >> 3)).sum::<i64>(),
    );
    suite.case(
        "map/collect",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).map(|x| x * 3).collect()),
        |xs| xs.par_iter().map(|x| x * 3).collect::<Vec<_>>(),
    );
    suite.consuming(
        "map/owned_input",
        || numbers.clone(),
        |xs| pipeline!(sc.parallelize(xs).map(|x| x * 3).cache()),
        |xs| xs.into_par_iter().map(|x| x * 3).collect::<Vec<_>>(),
    );
    for (name, limit) in [("filter/half", 500_000), ("filter/rare", 1_000)] {
        suite.case(
            name,
            &numbers,
            |xs| pipeline!(sc.parallelize(xs).copied().filter(|x| *x < limit).collect()),
            |xs| xs.par_iter().copied().filter(|x| *x < limit).collect::<Vec<_>>(),
        );
    }
    let halve = |x: &i64| (x % 2 == 0).then_some(x / 2);
    suite.case(
        "filter_map/sum",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).filter_map(halve).sum::<i64>()),
        |xs| xs.par_iter().filter_map(halve).sum::<i64>(),
    );
    suite.case(
        "flat_map/collect",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).flat_map(|x| 0..x % 4).collect()),
        |xs| xs.par_iter().flat_map_iter(|x| 0..x % 4).collect::<Vec<_>>(),
    );
    suite.case(
        "flatten/sum",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).map(|x| [*x, x >> 1]).flatten().sum::<i64>()),
        |xs| xs.par_iter().map(|x| [*x, x >> 1]).flatten_iter().sum::<i64>(),
    );
    suite.case(
        "inspect/count",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).inspect(|x| assert!(**x >= 0)).count()),
        |xs| xs.par_iter().inspect(|x| assert!(**x >= 0)).count(),
    );
    let narrowed = |x: &i64| i32::try_from(*x).map(i64::from);
    suite.case(
        "try_map/sum",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).try_map(narrowed).sum::<i64>()),
        |xs| xs.par_iter().map(narrowed).sum::<Result<i64, _>>().ok(),
    );
    let doubled = |x: &i64| narrowed(x).map(|x| [x, x >> 1]);
    suite.case(
        "try_flat_map/sum",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).try_flat_map(doubled).sum::<i64>()),
        |xs| {
            let sums = xs.par_iter().map(|x| Ok(doubled(x)?.iter().sum::<i64>()));
            sums.sum::<Result<i64, TryFromIntError>>().ok()
        },
    );
    suite.case(
        "key_by/cache",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).key_by(|x| *x % 10).cache()),
        |xs| xs.par_iter().map(|x| (x % 10, *x)).collect::<Vec<_>>(),
    );
    suite.case(
        "union/sum",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).union(sc.parallelize(xs)).sum::<i64>()),
        |xs| xs.par_iter().chain(xs).sum::<i64>(),
    );
    suite.case(
        "sample/half",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).sample(0.5).collect()),
        |xs| Roughly(sampled(xs, |_| 0.5)),
    );
}

fn sampled<T: Copy + Send + Sync>(items: &[T], fraction: impl Fn(&T) -> f64 + Sync) -> Vec<T> {
    let draw = |rng: &mut Rng, item: &T| (rng.f64() < fraction(item)).then_some(*item);
    items.par_iter().map_init(Rng::new, draw).flatten_iter().collect()
}

fn on_pairs(suite: &mut Suite, sc: &RddContext, n: usize) {
    let pairs = LazyCell::new(|| inputs::drawn(n, 10, |id| id as i64));
    suite.case(
        "keys/collect",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).keys().collect()),
        |rows| rows.par_iter().map(|row| row.0).collect::<Vec<_>>(),
    );
    suite.case(
        "values/sum",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).values().sum::<i64>()),
        |rows| rows.par_iter().map(|row| row.1).sum::<i64>(),
    );
    suite.case(
        "map_values/cache",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).map_values(|x| x + 1).cache()),
        |rows| rows.par_iter().map(|&(key, x)| (key, x + 1)).collect::<Vec<_>>(),
    );
    suite.case(
        "flat_map_values/cache",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).flat_map_values(|x| 0..x % 3).cache()),
        |rows| {
            let expand = |&(key, x): &(i64, i64)| (0..x % 3).map(move |x| (key, x));
            rows.par_iter().flat_map_iter(expand).collect::<Vec<_>>()
        },
    );
    suite.case(
        "filter_by_range/count",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).filter_by_range(2i64, 6i64).count()),
        |rows| rows.par_iter().filter(|row| (2..=6).contains(&row.0)).count(),
    );
    let fractions: std::collections::HashMap<i64, f64> = (0..10).map(|key| (key, 0.5)).collect();
    let quick_fractions = hashbrown::HashMap::<i64, f64>::from_iter(fractions.clone());
    suite.case(
        "sample_by_key/half",
        &pairs,
        |rows| pipeline!(sc.parallelize(rows).sample_by_key(fractions.clone()).collect()),
        |rows| Roughly(sampled(rows, |row| quick_fractions[&row.0])),
    );
    let cached = LazyCell::new(|| {
        (pipeline!(sc.parallelize(&*pairs).cache()).expect("the job runs"), &*pairs)
    });
    suite.case(
        "cached/ten_scans",
        &cached,
        |(rows, _)| {
            (0..10)
                .map(|i| pipeline!(rows.map(|row| row.1 ^ i).sum::<i64>()))
                .sum::<Result<i64, _>>()
        },
        |(_, rows)| (0..10).map(|i| rows.par_iter().map(|row| row.1 ^ i).sum::<i64>()).sum::<i64>(),
    );
}

fn on_strings(suite: &mut Suite, sc: &RddContext, n: usize) {
    let strings = LazyCell::new(|| inputs::items(n, |id, _| inputs::short_string(id)));
    suite.case(
        "cloned/strings",
        &strings,
        |xs| pipeline!(sc.parallelize(xs).cloned().collect()),
        |xs| copied(xs),
    );
    suite.case(
        "owned/strings",
        &strings,
        |xs| pipeline!(sc.parallelize(xs).map(|x| &x[1..]).owned().cache()),
        |xs| xs.par_iter().map(|x| x[1..].to_owned()).collect::<Vec<_>>(),
    );
    suite.consuming(
        "map/owned_strings",
        || strings.clone(),
        |xs| pipeline!(sc.parallelize(xs).map(|x| x.len()).sum::<usize>()),
        |xs| xs.into_par_iter().map(|x| x.len()).sum::<usize>(),
    );
    let lines =
        LazyCell::new(|| prose(&mut Rng::with_seed(1), 1_000).take(n / 4).collect::<Vec<_>>());
    suite.case(
        "flat_map/words",
        &lines,
        |lines| pipeline!(sc.parallelize(lines).flat_map(|line| line.split(' ')).count()),
        |lines| lines.par_iter().flat_map_iter(|line| line.split(' ')).count(),
    );
}

fn on_partitions(suite: &mut Suite, sc: &RddContext, n: usize) {
    let numbers = LazyCell::new(|| inputs::numbers(n));
    suite.case(
        "coalesce/cache",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs, partitions = 8).coalesce(2).cache()),
        |xs| copied(xs),
    );
    suite.case(
        "glom/sum",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).glom().map(|all| all.iter().sum::<i64>()).sum::<i64>()),
        |xs| shares(xs).map(|share| black_box(share.to_vec()).iter().sum::<i64>()).sum::<i64>(),
    );
    suite.case(
        "map_partitions/sum",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).map_partitions(|all| [all.sum::<i64>()]).sum::<i64>()),
        |xs| shares(xs).map(|share| share.iter().sum::<i64>()).sum::<i64>(),
    );
    suite.case(
        "map_partitions_with_index/cache",
        &numbers,
        |xs| {
            pipeline!(
                sc.parallelize(xs)
                    .map_partitions_with_index(|i, all| all.map(move |x| (i, x)))
                    .cache()
            )
        },
        |xs| {
            Lists(
                shares(xs)
                    .enumerate()
                    .map(|(i, all)| all.iter().map(|&x| (i, x)).collect())
                    .collect(),
            )
        },
    );
    let dot = |xs: &Vec<i64>| xs.par_iter().zip(xs).map(|(a, b)| a & (b >> 1)).sum::<i64>();
    suite.case(
        "zip/sum",
        &numbers,
        |xs| {
            pipeline!(
                sc.parallelize(xs).zip(sc.parallelize(xs)).map(|(a, b)| a & (b >> 1)).sum::<i64>()
            )
        },
        dot,
    );
    suite.case(
        "zip_partitions/sum",
        &numbers,
        |xs| {
            pipeline!(
                sc.parallelize(xs)
                    .zip_partitions(sc.parallelize(xs), |a, b| a.zip(b).map(|(a, b)| a & (b >> 1)))
                    .sum::<i64>()
            )
        },
        dot,
    );
    let numbered = |xs: &Vec<i64>| xs.par_iter().copied().enumerate().collect::<Vec<_>>();
    suite.case(
        "zip_with_index/cache",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).zip_with_index().cache()),
        numbered,
    );
    suite.case(
        "zip_with_unique_id/cache",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).zip_with_unique_id().cache()),
        numbered,
    );
    suite.case(
        "cartesian/sum",
        &LazyCell::new(|| inputs::numbers(n.isqrt())),
        |xs| {
            pipeline!(
                sc.parallelize(xs).cartesian(sc.parallelize(xs)).map(|(a, b)| a ^ b).sum::<i64>()
            )
        },
        |xs| xs.par_iter().flat_map_iter(|a| xs.iter().map(move |b| a ^ b)).sum::<i64>(),
    );
    suite.case(
        "pipe/cat",
        &numbers,
        |xs| pipeline!(sc.parallelize(xs).pipe(["cat"]).count()),
        |xs| shares(xs).map(lines_through_cat).sum::<usize>(),
    );
}

fn lines_through_cat(numbers: &[i64]) -> usize {
    let cat = Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut cat = cat.expect("cat starts");
    let (input, output) = cat.stdin.take().zip(cat.stdout.take()).expect("both are pipes");
    let lines = std::thread::scope(|scope| {
        let mut input = BufWriter::new(input);
        scope.spawn(move || numbers.iter().try_for_each(|x| writeln!(input, "{x}")));
        BufReader::new(output).lines().count()
    });
    cat.wait().expect("cat ends");
    lines
}

/// A few items that take `n` steps in all, evenly or with the first quarter taking most.
fn on_slow_items(suite: &mut Suite, sc: &RddContext, n: usize) {
    let slow = |steps: &usize| (0..*steps).fold(0, |x, _| sparse(x as u64)) & 0xFF;
    let even = LazyCell::new(|| vec![n / 8; 8]);
    let uneven = LazyCell::new(|| inputs::items(16, |i, _| if i < 4 { n / 4 } else { n / 1_000 }));
    let by_rayon = |xs: &Vec<usize>| xs.par_iter().map(slow).collect::<Vec<_>>();
    let by_rdd = |xs: &Vec<usize>| pipeline!(sc.parallelize(xs).map(slow).collect());
    suite.case("slow_map/even", &even, by_rdd, by_rayon);
    suite.case("slow_map/uneven", &uneven, by_rdd, by_rayon);
    suite.case(
        "slow_map/coalesce_to_1",
        &even,
        |xs| pipeline!(sc.parallelize(xs, partitions = 8).map(slow).coalesce(1).cache()),
        by_rayon,
    );
}
