//! The shuffles with one input.

use std::collections::{BTreeSet, HashMap};

use rdd_runtime::pipeline;

use crate::inputs::{cases, for_keys};
use crate::model::{self, then, trace};
use crate::{assert_same_items, everywhere};

for_keys!(values_combine_in_source_order<K: integers strings tuples vectors structs> {
    for case in cases() {
        let pairs = case.pairs::<K>();
        let (reduced, grouped, distinct) = everywhere(|sc| {
            pipeline!({
                let pairs = sc.parallelize(&pairs, partitions = case.partitions);
                (
                    pairs.map_values(|&value| trace(value)).reduce_by_key(then).collect(),
                    pairs.group_by_key(partitions = 2).collect(),
                    pairs.keys().distinct().collect(),
                )
            })
        });
        assert_same_items(reduced, model::traces(&pairs));
        assert_same_items(grouped, model::groups(&pairs));
        assert_same_items(distinct, model::groups(&pairs).into_keys());
    }
});

for_keys!(each_partition_starts_one_combiner_for_a_key<K: integers strings> {
    for case in cases() {
        let pairs = case.pairs::<K>();
        let (combined, aggregated, folded) = everywhere(|sc| {
            pipeline!({
                let pairs = sc.parallelize(pairs.clone(), partitions = case.partitions);
                let combined = pairs.combine_by_key(
                    |value| vec![vec![value]],
                    |mut lists, value| {
                        lists.last_mut().unwrap().push(value);
                        lists
                    },
                    |a, b| [a, b].concat(),
                );
                let aggregated = pairs.aggregate_by_key(
                    "^".to_owned(),
                    |text, value| format!("{text} {value}"),
                    |a, b| a + &b,
                    partitions = 5,
                );
                let folded = pairs.fold_by_key(1_000_000, |a, b| a + b);
                (combined.collect(), aggregated.collect(), folded.collect())
            })
        });
        let lists = model::groups_by_partition(&pairs, case.partitions);
        let text = |list: &Vec<u64>| list.iter().fold("^".to_owned(), |t, v| format!("{t} {v}"));
        let sum = |list: &Vec<u64>| 1_000_000 + list.iter().sum::<u64>();
        let each = || lists.iter().map(|(key, lists)| (key.to_owned(), lists.iter()));
        assert_same_items(aggregated, each().map(|(key, lists)| (key, lists.map(text).collect())));
        assert_same_items(folded, each().map(|(key, lists)| (key, lists.map(sum).sum())));
        assert_same_items(combined, lists);
    }
});

for_keys!(keyed_actions<K: integers strings> {
    for case in cases() {
        let pairs = case.pairs::<K>();
        let wanted = <K as crate::inputs::Key>::number(2);
        let (by_key, by_value, map, found, distinct) = everywhere(|sc| {
            pipeline!({
                let pairs = sc.parallelize(&pairs, partitions = case.partitions);
                (
                    pairs.count_by_key(),
                    pairs.keys().count_by_value(),
                    pairs.collect_as_map(),
                    pairs.lookup(&wanted),
                    pairs.keys().distinct().count(),
                )
            })
        });
        let groups = model::groups(&pairs);
        let counts = groups.iter().map(|(key, values)| (key.to_owned(), values.len() as u64));
        assert_eq!(by_key, counts.collect());
        assert_eq!(by_value, by_key);
        assert_eq!(found, groups.get(&wanted).cloned().unwrap_or_default());
        assert_eq!(distinct, groups.len() as u64);
        assert_eq!(map, HashMap::from_iter(pairs));
    }
});

#[test]
fn top_per_key_keeps_the_greatest_first() {
    for (case, n) in cases().zip([0, 1, 2, 5, usize::MAX].into_iter().cycle()) {
        let pairs: Vec<(u64, u64)> =
            case.pairs().into_iter().map(|(key, at)| (key, at * 7 % 11)).collect();
        let top = everywhere(|sc| {
            pipeline!(sc.parallelize(&pairs, partitions = case.partitions).top_per_key(n).collect())
        });
        let greatest = |values| model::sorted(values).into_iter().rev().take(n).collect();
        assert_same_items(top, model::groups(&pairs).into_iter().map(|(k, v)| (k, greatest(v))));
    }
}

#[test]
fn group_by_keeps_whole_items() {
    for case in cases() {
        let words = case.items::<String>();
        let groups = everywhere(|sc| {
            let partitions = case.partitions;
            pipeline!(
                sc.parallelize(&words, partitions = partitions).group_by(|w| w.len()).collect()
            )
        });
        let keyed: Vec<_> = words.iter().map(|word| (word.len(), word.clone())).collect();
        assert_same_items(groups, model::groups(&keyed));
    }
}

#[test]
fn borrowed_and_owned_forms_of_a_key_meet() {
    let words = crate::inputs::Case { len: 2_000, keys: 300, partitions: 3 }.items::<String>();
    let (counts, common) = everywhere(|sc| {
        pipeline!({
            let borrowed = sc.parallelize(&words, partitions = 3).map(|word| word.as_str());
            let owned = sc.parallelize(words.clone(), partitions = 2);
            (
                borrowed
                    .map(|word| ((word, word.as_bytes()), 1))
                    .reduce_by_key(|a, b| a + b)
                    .count(),
                borrowed.map(std::borrow::Cow::from).intersection(owned).collect(),
            )
        })
    });
    let distinct = BTreeSet::from_iter(words);
    assert_eq!(counts, distinct.len() as u64);
    assert_same_items(common, distinct);
}

#[test]
fn keyed_float_sums_have_the_same_bits_every_time() {
    let values = [1e16, 1.0, -1e16, 1.0];
    let sums = || {
        everywhere(|sc| {
            pipeline!({
                let numbers =
                    sc.range(0..400usize, partitions = 7).map(|at| (at % 3, values[at % 4]));
                let keyed = numbers.reduce_by_key(|a, b| a + b).map_values(f64::to_bits);
                (keyed.collect(), sc.parallelize(values, partitions = 3).sum())
            })
        })
    };
    let first = sums();
    assert!((0..33).all(|_| sums() == first));
}
