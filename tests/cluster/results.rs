//! A cluster gives what one machine gives, bit for bit and in the same order.

use std::collections::{HashMap, HashSet};
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, thread};

use rdd_runtime::{Error, RddContext, pipeline};

use crate::launch::{Host, Launch, assert_contains};

/// `Debug` prints floats in full, so equal digests mean equal bits.
fn digest(value: impl Debug) -> u64 {
    let mut hasher = DefaultHasher::new();
    format!("{value:?}").hash(&mut hasher);
    hasher.finish()
}

#[track_caller]
fn same_as_alone<T: Debug>(program: impl Fn(&RddContext, &Path) -> Result<T, Error>) {
    let launch = Launch::new(program);
    let alone = launch.outcome_alone();
    assert!(!alone.contains(" error: "), "{alone}");
    assert_eq!(launch.outcome(&[]), alone);
    assert_eq!(launch.outcome(&[("RDD_MEMORY", "1")]), alone);
}

/// Pairs whose sums depend on the order they are added in.
fn pairs(len: usize, keys: u64) -> Vec<(u64, f64)> {
    let mut rng = fastrand::Rng::with_seed(keys);
    (0..len).map(|_| (rng.u64(..keys), rng.f64() * 10_f64.powi(rng.i32(-9..9)))).collect()
}

#[test]
fn shuffles() {
    let (many, few) = (pairs(150_000, 60_000), pairs(3000, 5000));
    same_as_alone(|sc, _| {
        let many = pipeline!(sc.parallelize(&many, partitions = 7).cache())?;
        let few = pipeline!(sc.parallelize(&few, partitions = 2).cache())?;
        Ok([
            digest(pipeline!(many.reduce_by_key(|a, b| a + b).glom().collect())?),
            digest(pipeline!(
                many.map(|(key, x)| (format!("key {key}"), *x)).group_by_key().collect()
            )?),
            digest(pipeline!(many.sort_by(|pair| pair.0 % 1000).glom().collect())?),
            digest(pipeline!(many.keys().distinct(partitions = 5).collect())?),
            digest(pipeline!(many.join(few).collect())?),
            digest(pipeline!(few.join(many).map(|(_, (a, b))| a * b).sum())?),
            digest(pipeline!(many.full_outer_join(few).glom().collect())?),
            digest(pipeline!(many.cogroup(few).collect())?),
            digest(pipeline!(many.keys().subtract(few.keys()).collect())?),
            digest(pipeline!(many.keys().intersection(few.keys()).collect())?),
            digest(pipeline!(many.union(few).coalesce(4).repartition(5).glom().collect())?),
            digest(pipeline!(many.coalesce(2).zip_with_index().collect())?),
            digest(pipeline!(few.cartesian(sc.range(0..9, partitions = 2)).collect())?),
        ])
    });
}

#[test]
fn actions() {
    let input = pairs(150_000, 100);
    same_as_alone(|sc, _| {
        let numbers = pipeline!(sc.parallelize(&input, partitions = 7).values().cache())?;
        Ok([
            digest(pipeline!((numbers.sum(), numbers.stats(), numbers.histogram(9)))?),
            digest(pipeline!(numbers.reduce(|a, b| a + b))?),
            digest(pipeline!(numbers.fold(0.1, |a, b| a + b))?),
            digest(pipeline!(numbers.take(50_000))?),
            digest(pipeline!(numbers.top_by(20, |x| *x as u8))?),
            digest(pipeline!(numbers.sample(0.01, seed = 3).collect())?),
            digest(pipeline!(numbers.take_sample(20, seed = 3))?),
            digest(pipeline!(numbers.map(|x| x.to_bits()).count_approx_distinct())?),
            digest(numbers.iter().collect::<Result<Vec<_>, _>>()?),
        ])
    });
}

#[test]
fn equal_input_may_hold_hash_tables() {
    same_as_alone(|sc, _| {
        let item =
            |n| ((0..n).collect::<HashSet<u32>>(), (0..n).zip(1..).collect::<HashMap<_, u32>>());
        let items: Vec<_> = (0..50).map(item).collect();
        pipeline!(sc.parallelize(items).map(|(set, map)| set.len() + map.len()).sum::<usize>())
    });
}

#[test]
fn one_item_may_be_larger_than_the_window() {
    same_as_alone(|sc, _| {
        let item = |n: u8| (n, char::from(b'a' + n).to_string().repeat(10 << 20));
        pipeline!(
            sc.range(0..3_u8, partitions = 3)
                .map(item)
                .repartition(2)
                .map(|(n, text)| (n, text.len(), text.chars().last()))
                .collect()
        )
    });
}

#[test]
fn each_host_runs_its_own_partitions() {
    let launch = Launch::new(|sc, _| {
        let inner = |_| pipeline!(sc.range(0..10).count()).map(|count| (sc.rank(), count));
        pipeline!(sc.range(0..4, partitions = 4).try_map(inner).collect())
    });
    assert_eq!(launch.outcome(&[]), "[(0, 10), (1, 10), (2, 10), (0, 10)]");
}

#[test]
#[cfg(target_os = "linux")]
fn memory_stays_within_the_limit_when_a_receiver_is_slow() {
    const ITEM_BYTES: usize = 4096;
    const ITEMS: u64 = 150_000;
    let launch = Launch::new(|sc, _| {
        let items = pipeline!(
            sc.range(0..ITEMS, partitions = 30)
                .map(|n| (0_u8, n.to_string() + &"x".repeat(ITEM_BYTES)))
                .partition_by(rdd_runtime::RangePartitioner::from_bounds(vec![9_u8]))
                .map(|(_, text)| text.len().min(1))
                .sum::<u64>()
        )?;
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let peak_kib = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
        Ok((items, peak_kib.parse::<u64>().unwrap() >> 10))
    });
    // All 600 MB go to host 0, which is stopped for most of the time.
    let mut hosts = launch.start_all(&[("RDD_MEMORY", "32M")]);
    while hosts[0].is_running() {
        for (signal, milliseconds) in [("STOP", 400), ("CONT", 100)] {
            hosts[0].signal(signal);
            thread::sleep(std::time::Duration::from_millis(milliseconds));
        }
    }
    for outcome in hosts.map(Host::outcome) {
        println!("{outcome}");
        assert_contains(&outcome, &format!("({ITEMS}, "));
        let peak_mib: u64 = outcome.split([' ', ')']).nth(1).unwrap().parse().unwrap();
        assert!(peak_mib < 32 * 3 / 2 + 50, "{peak_mib} MiB");
    }
}
