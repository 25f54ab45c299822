//! Samples are repeatable, and about as large and as even as chance makes them.

use std::collections::BTreeSet;

use rdd_runtime::pipeline;

use crate::everywhere;

const LEN: u32 = 20_000;

/// Within five standard deviations of a count of rare events.
#[track_caller]
fn assert_about(count: usize, expected: f64) {
    assert!((count as f64 - expected).abs() <= 5.0 * expected.sqrt(), "{count} for {expected}");
}

#[test]
fn a_sample_keeps_order_and_follows_its_seed() {
    let sample = |fraction, seed, with_replacement| {
        everywhere(|sc| {
            pipeline!(
                sc.range(0..LEN, partitions = 2)
                    .repartition(1)
                    .sample(fraction, seed = seed, with_replacement = with_replacement)
                    .collect()
            )
        })
    };
    let tenth = sample(0.1, 1, false);
    assert!(tenth.is_sorted_by(|a, b| a < b) && tenth != sample(0.1, 2, false));
    assert_about(tenth.len(), 2_000.0);
    assert_about(tenth.iter().filter(|&&n| n < LEN / 4).count(), 500.0);
    assert_eq!([0.0, 1.0].map(|fraction| sample(fraction, 1, false).len()), [0, LEN as usize]);

    let twice = sample(2.0, 1, true);
    assert_about(twice.len(), 40_000.0);
    assert_about(LEN as usize - BTreeSet::from_iter(twice).len(), f64::from(LEN) * (-2f64).exp());
}

#[test]
fn partitions_and_sides_of_a_union_draw_apart() {
    let (united, twice) = everywhere(|sc| {
        pipeline!({
            let numbers = sc.range(0..LEN, partitions = 2).map(|n| n % (LEN / 2));
            (
                numbers.union(numbers).sample(0.5).distinct().count(),
                numbers.sample(0.5).sample(0.5).count(),
            )
        })
    });
    // Each number has four chances.
    assert_about((LEN / 2) as usize - united as usize, f64::from(LEN / 2) / 16.0);
    assert_about(twice as usize, f64::from(LEN) / 4.0);
}

#[test]
fn each_key_is_sampled_at_its_own_fraction() {
    let counts = everywhere(|sc| {
        pipeline!(
            sc.range(0..LEN, partitions = 3)
                .key_by(|n| ["none", "some", "all", "all"][*n as usize % 4])
                .sample_by_key([("none", 0.0), ("some", 0.2), ("all", 1.0)], seed = 3)
                .count_by_key()
        )
    });
    assert_eq!((counts.get("none"), counts["all"]), (None, u64::from(LEN / 2)));
    assert_about(counts["some"] as usize, 1_000.0);
}

#[test]
fn take_sample_gives_exactly_as_many_as_it_can() {
    let take = |len: u32, n, with_replacement| {
        everywhere(|sc| {
            pipeline!(
                sc.range(0..len, partitions = 5)
                    .filter(|n| *n < LEN / 5 || n % 4 == 0)
                    .take_sample(n, seed = 9, with_replacement = with_replacement)
            )
        })
    };
    let sample = BTreeSet::from_iter(take(LEN, 1_000, false));
    assert_eq!(sample.len(), 1_000);
    // The first partition has half of the items.
    assert_about(sample.range(..LEN / 5).count(), 500.0);
    assert_eq!(BTreeSet::from_iter(take(10, usize::MAX, false)), (0..10).collect());
    assert_eq!([take(0, 5, true), take(0, 5, false), take(9, 0, true)], [[0_u32; 0]; 3]);

    let repeats = take(4, 4_000, true);
    (0..4).for_each(|n| assert_about(repeats.iter().filter(|&&item| item == n).count(), 1_000.0));
}
