//! Inputs large enough that each kernel changes its method. Where a method is chosen by weight,
//! a few heavy items get there sooner than many light ones.

use rdd_runtime::pipeline;

use crate::inputs::{Case, Key, Modulo};
use crate::model::{self, by_key, then, trace};
use crate::{assert_same, assert_same_items, everywhere};

fn scrambled(n: u64) -> u64 {
    n.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29).wrapping_mul(0xBF58_476D_1CE4_E5B9)
}

/// About `kibibytes` of text that says which item it is.
fn heavy(n: u64, kibibytes: usize) -> String {
    format!("{n:08}").repeat(128 * kibibytes)
}

fn light(text: &str) -> u64 {
    assert_eq!(text[..8], text[text.len() - 8..]);
    text[..8].parse().unwrap()
}

fn check_reduce(len: u64, key: &(dyn Fn(u64) -> u64 + Sync)) {
    let reduced = everywhere(|sc| {
        pipeline!(
            sc.range(0..len, partitions = 1)
                .map(|n| (key(n), (trace(n), 1.0 / (n + 1) as f64)))
                .reduce_by_key(|a, b| (then(a.0, b.0), a.1 + b.1), partitions = 3)
                .collect()
        )
    });
    let traces = reduced.into_iter().map(|(key, (trace, _))| (key, trace));
    assert_same_items(traces, model::traces(&Vec::from_iter((0..len).map(|n| (key(n), n)))));
}

#[test]
fn combining_in_a_large_table() {
    check_reduce(120_000, &|n| scrambled(n) % 40_000);
}

/// A flat table marks its vacant slots with the first key that it meets.
#[test]
fn the_first_key_keeps_combining_in_a_large_table() {
    for first in 0..4 {
        check_reduce(30_000, &|n| if n % 7 == 0 { first } else { scrambled(n) });
    }
}

#[test]
fn combining_stops_while_keys_are_new_and_resumes_when_they_repeat() {
    check_reduce(330_000, &|n| (n % 80_000) << 16);
}

#[test]
fn borrowed_text_keys_pass_through_every_tier() {
    let words: Vec<String> = (0..70_000).map(String::number).collect();
    // New keys until the table is given up, then a few that repeat.
    let word = |n: u64| &words[if n < 70_000 { n } else { n % 5_000 } as usize][..];
    let reduced = everywhere(|sc| {
        pipeline!(
            sc.range(0..110_000, partitions = 1)
                .map(|n| (word(n), trace(n)))
                .reduce_by_key(then)
                .collect()
        )
    });
    let expected = model::traces(&Vec::from_iter((0..110_000).map(|n| (word(n), n))));
    assert_same_items(reduced.iter().map(|(word, trace)| (&word[..], *trace)), expected);
}

/// One source item makes them all, so that the shuffle expects little and has one bucket.
#[test]
fn a_full_table_is_sent_on_and_a_heavy_bucket_is_split() {
    let pairs = Case { len: 1_800, keys: 3_000, partitions: 1 }.pairs::<u64>();
    let (reduced, combined) = everywhere(|sc| {
        pipeline!({
            let pairs = sc
                .range(0..1, partitions = 1)
                .flat_map(|_| &pairs)
                .map(|&(k, v)| (heavy(k, 32), v));
            let reduced = pairs.map_values(trace).reduce_by_key(then);
            let combined = pairs.aggregate_by_key(
                trace(7),
                |so_far, value| then(so_far, trace(value)),
                |_, _| unreachable!("there is one partition"),
            );
            (
                reduced.map(|(key, trace)| (light(&key), trace)).collect(),
                combined.map(|(key, trace)| (light(&key), trace)).collect(),
            )
        })
    });
    let traces = model::traces(&pairs);
    assert_same_items(combined, traces.iter().map(|&(key, rest)| (key, then(trace(7), rest))));
    assert_same_items(reduced, traces);
}

#[test]
fn heavy_buckets_of_groups_and_joins_are_split() {
    let case = Case { len: 1_200, keys: 400, partitions: 1 };
    let (left, right) = (Case { len: 500, ..case }.pairs::<u64>(), case.pairs::<u64>());
    let (groups, rows) = everywhere(|sc| {
        pipeline!({
            let left = sc.parallelize(&left, partitions = 1);
            let right = sc.parallelize(&right, partitions = 1).map_values(|&n| heavy(n, 16));
            let groups = left
                .cogroup(right)
                .map_values(|(v, w)| (v, Vec::from_iter(w.iter().map(|w| light(w)))));
            let rows =
                left.full_outer_join(right).map_values(|(v, w)| (v, w.as_deref().map(light)));
            (groups.collect(), rows.collect())
        })
    });
    assert_same_items(groups, model::cogroups(&left, &right));
    assert_same(&by_key(rows), &model::outer_join(&left, &right));
}

#[test]
fn a_join_key_too_heavy_to_hold() {
    let right: Vec<(u64, u64)> = (0..700).map(|n| (if n % 100 == 0 { n } else { 7 }, n)).collect();
    for left in [vec![(7, 0), (8, 1), (100, 2), (7, 3)], vec![(8, 0)]] {
        let rows = everywhere(|sc| {
            pipeline!(
                sc.parallelize(&left, partitions = 2)
                    .full_outer_join(
                        sc.parallelize(&right, partitions = 2).map_values(|&n| heavy(n, 32))
                    )
                    .map_values(|(v, w)| (v, w.as_deref().map(light)))
                    .collect()
            )
        });
        assert_same(&by_key(rows), &model::outer_join::<u64, u64, u64>(&left, &right));
    }
}

#[test]
fn a_join_shares_either_side_or_neither() {
    let unique: Vec<(u64, u64)> = (0..36_000).map(|n| (n * 2, n)).collect();
    let repeating = Case { len: 36_000, keys: 30_000, partitions: 1 }.pairs::<u64>();
    let large = Case { len: 80_000, keys: 70_000, partitions: 1 }.pairs::<u64>();
    for (left, right) in [(&large, &repeating), (&unique, &large), (&repeating, &large)] {
        let rows = everywhere(|sc| {
            pipeline!(
                sc.parallelize(left, partitions = 2)
                    .join(sc.parallelize(right, partitions = 2))
                    .collect()
            )
        });
        assert_same(&by_key(rows), &model::inner_join(left, right));
    }
}

#[test]
fn a_side_with_few_rows_may_still_be_too_heavy_to_share() {
    let (few, many) = (Vec::from_iter((0..1_100).zip(0..)), Vec::from_iter((500..3_000).zip(0..)));
    let (from_left, from_right) = everywhere(|sc| {
        pipeline!({
            let few = sc.parallelize(&few, partitions = 2).map_values(|&n| heavy(n, 32));
            let many = sc.parallelize(&many, partitions = 2);
            (
                few.join(many).map_values(|(text, n)| (light(&text), n)).collect(),
                many.join(few).map_values(|(n, text)| (light(&text), n)).collect(),
            )
        })
    });
    let expected = model::inner_join::<u64, u64, u64>(&few, &many);
    assert_same(&by_key(from_left), &expected);
    assert_same(&by_key(from_right), &expected);
}

/// Each partition has several buckets here, and a side that stays must pick the same as one that moves.
#[test]
fn a_side_in_place_meets_a_side_that_moves() {
    let left = Case { len: 70_000, keys: 50_000, partitions: 2 }.pairs::<u64>();
    let right = Case { len: 4_000, keys: 50_000, partitions: 2 }.pairs::<u64>();
    let joins = everywhere(|sc| {
        let right = pipeline!(sc.parallelize(&right, partitions = 2).cache())?;
        let (hashed, custom, sorted) = pipeline!({
            let left = sc.parallelize(&left, partitions = 2);
            let hashed = left.partition_by(rdd_runtime::HashPartitioner::new(1));
            (hashed.cache(), left.partition_by(Modulo(1)).cache(), left.sort_by_key().cache())
        })?;
        let join = |left: &rdd_runtime::Rdd<(u64, u64)>| {
            pipeline!(right.join(left).glom().flatten().collect())
        };
        [&hashed, &custom, &sorted].into_iter().map(join).collect::<Result<Vec<_>, _>>()
    });
    let expected = model::inner_join(&right, &left);
    joins.into_iter().for_each(|rows| assert_same(&by_key(rows), &expected));
}

#[test]
fn sorting_keys_of_every_distribution() {
    const LEN: u64 = 60_000;
    let keys: [fn(u64) -> u64; 7] = [
        scrambled,
        |n| n / 3,
        |n| (LEN - n) / 3,
        |n| scrambled(n) % 2 * u64::MAX,
        |n| scrambled(n) >> (scrambled(n + LEN) % 64),
        |n| if n % 3 == 0 { scrambled(n) % 5_000 } else { 2_500 },
        |n| ((n % 4) << 62) | (scrambled(n) % 100),
    ];
    for (key, ascending) in keys.into_iter().zip([true, false].into_iter().cycle()) {
        let mut pairs = Vec::from_iter((0..LEN).map(|n| (key(n), n)));
        let sorted = everywhere(|sc| {
            pipeline!(
                sc.parallelize(&pairs, partitions = 1).sort_by_key(ascending = ascending).collect()
            )
        });
        pairs.sort_by_key(|pair| if ascending { pair.0 } else { !pair.0 });
        assert_same(&sorted, &pairs);
    }
}

#[test]
fn a_sort_bucket_too_heavy_for_the_cache_is_dealt_again() {
    let key = |n: u64| if n.is_multiple_of(3) { scrambled(n) % 200 } else { 100 };
    let sorted = everywhere(|sc| {
        pipeline!(
            sc.range(0..2_000, partitions = 2)
                .map(|n| (key(n), heavy(n, 16)))
                .repartition_and_sort_within_partitions(Modulo(1))
                .map_values(|text| light(&text))
                .collect()
        )
    });
    assert_same(&sorted, &by_key((0..2_000).map(|n| (key(n), n)).collect()));
}

#[test]
fn text_keys_of_every_length_come_through_a_shuffle() {
    let keys = [0, 1, 7, 8, 100, 512, 513, 40_000].map(|len| "é".repeat(len));
    let rows = Vec::from_iter((0..400).map(|n| (keys[n * 5 % keys.len()].clone(), n)));
    let groups = everywhere(|sc| {
        pipeline!(sc.parallelize(&rows, partitions = 3).group_by_key(partitions = 2).collect())
    });
    let values = |key| rows.iter().filter(|row| row.0 == key).map(|row| row.1).collect();
    assert_same_items(groups, keys.map(|key| (key.clone(), values(key))));
}
